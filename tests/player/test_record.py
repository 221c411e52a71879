"""What the observer sees of a verb, as the `record` step logs it for a sweep."""

import json

from support import TOY, play, story, toy_with

from outlast.context import noise
from outlast.model.events import Recorded
from outlast.model.facts import Thing


def test_a_recording_has_the_calls_in_order_and_the_state_on_both_sides(tmp_path):
    steps = [{"record": {"verb": verb, "ask-works": True}} for verb in ("create", "destroy")]
    assert play(story(tmp_path / "story.yaml", steps), tmp_path / "run").verdict == "passed"
    (log,) = (tmp_path / "run").rglob("events.jsonl")
    events = [json.loads(line) for line in log.read_text().splitlines()]
    create, destroy = (Recorded.model_validate(event) for event in events if event["event"] == "recording")
    state, container = f"{create.home}/.toy", f"toy-{create.instance}"

    assert [noise.mask_ids(call, "ID") for call in create.calls if not call.startswith("truncate")] == [
        "POST /containers/create",
        "POST /containers/ID/start",
        f"mkdir {state}",
        f"write {state}/draft",
        f"rename {state}/toys.json",
    ]
    assert (create.before.entry, create.before.running) == (None, [])
    assert (create.after.entry["size"], create.after.running) == (3, [container])
    assert (Thing("field", "size", "NAME"), 1, ["3"], []) in create.effect
    assert (Thing("state", "toy-NAME"), 1, ["running"], []) in create.effect
    assert create.works

    assert [noise.mask_ids(call, "ID") for call in destroy.calls] == ["DELETE /containers/ID"]
    assert "GET /containers/json" in destroy.lookups
    assert any(line.startswith("exec ") and "xargs" in line for line in destroy.lookups)
    assert (Thing("container", "toy-NAME"), -1, [], []) in destroy.effect
    assert not destroy.works


def test_a_recording_has_that_the_tool_ran_a_helper_and_nothing_that_the_helper_or_the_glue_did(tmp_path):
    helped = "mkdir .toy/helper; docker volume create helper; docker volume ls"
    commands = [
        {"run": ["sh", "-c", "mkdir .toy; docker network ls"], "stand-in": True},
        {"run": ["sh", "-c", f"helper do '{helped}'; mkdir .toy/own"]},
    ]
    profile = toy_with(tmp_path, helpers=[str(TOY.with_name("helper"))], verbs={"create": {"commands": commands}})
    assert play(story(tmp_path / "story.yaml", [{"record": "create"}]), tmp_path / "run", profile).verdict == "passed"
    (log,) = (tmp_path / "run").rglob("events.jsonl")
    events = [json.loads(line) for line in log.read_text().splitlines()]
    (create,) = (Recorded.model_validate(event) for event in events if event["event"] == "recording")

    assert create.calls == [f"mkdir {create.home}/.toy/own"]
    assert create.lookups == [
        f"exec sh -c helper do '{helped}'; mkdir .toy/own",
        f"exec helper do {helped}",
        "exec mkdir .toy/own",
    ]
