"""What the observer sees of a verb, as the `record` step logs it for a sweep."""

import json

import pytest
from support import TOY, play, story, toy_with

from outlast.context.contents import token_of
from outlast.judge import noise
from outlast.model.events import Recorded
from outlast.model.facts import Thing


def changes(recorded):
    calls = [each.call for each in recorded.trace if each.kind not in ("create", "truncate", "fsync", "flock", "sync")]
    return [noise.mask_ids(call, "ID") for call in calls]


def recording_of(tmp_path, verbs, **keys):
    """Record the verb `note`, with the daemons, after `create`."""
    verbs = {verb: {"run": ["sh", "-ec", script]} for verb, script in verbs.items()}
    manifest = story(
        tmp_path / "story.yaml", [{"record": {"verb": "note", "in-daemons": True}}], given=[{"tool": "create"}]
    )
    assert play(manifest, tmp_path / "run", toy_with(tmp_path, verbs=verbs, **keys)).verdict == "passed"
    (log,) = (tmp_path / "run").rglob("events.jsonl")
    (event,) = (event for event in map(json.loads, log.read_text().splitlines()) if event["event"] == "recording")
    return Recorded.model_validate(event)


def test_a_recording_has_locks_syncs_and_what_a_rename_moves(tmp_path):
    note = "cd .toy; flock lock true; echo a > new; sync new; mv new note; sync -f ."
    recorded = recording_of(tmp_path, {"create": "mkdir .toy", "note": note})
    state = f"{recorded.home}/.toy"
    assert [(each.program, each.call, each.source) for each in recorded.trace] == [
        ("flock", f"create {state}/lock", ""),
        ("flock", f"flock {state}/lock", ""),
        ("sh", f"create {state}/new", ""),
        ("sh", f"write {state}/new", ""),
        ("sync", f"fsync {state}/new", ""),
        ("mv", f"rename {state}/note", f"{state}/new"),
        ("sync", f"syncfs {state}", ""),
    ]


SERVE = "while read word < {0}/asks; do echo $word > {1}/served; echo > {0}/answers; done"
ASK = "echo hello > /tmp/asks; cat /tmp/answers"
DAEMON = f"sh -c '{SERVE.format('/tmp', '/outlast/home/.toy')}'"
CONTAINER = "docker run -d -v /tmp:/pipes -v {}:/data outlast/busybox sh -c '" + SERVE.format("/pipes", "/data") + "'"


@pytest.mark.parametrize(
    ("start", "needs", "folder"),
    [
        (f"setsid {DAEMON} >/dev/null 2>&1 &", [], "/outlast/home/.toy"),
        (f"systemd-run -p PrivateMounts=yes {DAEMON.replace('$word', 'it')}", ["systemd"], "/outlast/home/.toy"),
        (CONTAINER.format("$HOME/.toy"), [], "/outlast/home/.toy"),
        (CONTAINER.format("kept"), ["systemd"], "/var/lib/docker/volumes/kept/_data"),
    ],
    ids=["daemon", "unit", "container", "container under systemd"],
)
def test_a_recording_has_what_a_daemon_or_a_container_wrote_meanwhile(tmp_path, start, needs, folder):
    create = f"mkdir .toy; mkfifo /tmp/asks /tmp/answers; {start}"
    recorded = recording_of(tmp_path, {"create": create, "note": ASK}, needs=needs)
    expected = [(f"{kind} {folder}/served", True) for kind in ("create", "write")]
    assert [(each.call, each.in_daemon) for each in recorded.trace] == expected


def test_a_recording_names_a_file_that_a_daemon_has_changed_through_a_mapping(tmp_path):
    serve = "import mmap, os; m = mmap.mmap(os.open('.toy/db', os.O_RDWR), 0); open('/tmp/up', 'w')"
    serve += "; m[:1] = open('/tmp/asks', 'rb').read(1); open('/tmp/answers', 'w').close(); os.system('sleep 99')"
    create = "mkdir .toy; echo old > .toy/db; mkfifo /tmp/up /tmp/asks /tmp/answers"
    create += f'; setsid python3 -c "{serve}" >/dev/null 2>&1 & cat /tmp/up'
    recorded = recording_of(tmp_path, {"create": create, "note": ASK})
    assert (recorded.trace, recorded.mapped) == ([], [f"{recorded.home}/.toy/db"])


def test_a_recording_has_the_calls_in_order_and_the_state_on_both_sides(tmp_path):
    steps = [{"record": {"verb": verb, "ask-works": True}} for verb in ("create", "destroy")]
    assert play(story(tmp_path / "story.yaml", steps), tmp_path / "run").verdict == "passed"
    (log,) = (tmp_path / "run").rglob("events.jsonl")
    events = [json.loads(line) for line in log.read_text().splitlines()]
    create, destroy = (Recorded.model_validate(event) for event in events if event["event"] == "recording")
    state, container = f"{create.home}/.toy", f"toy-{create.instance}"

    assert changes(create) == [
        "POST /containers/create",
        "POST /containers/ID/start",
        f"mkdir {state}",
        f"write {state}/draft",
        f"rename {state}/toys.json",
    ]
    assert (create.before.entry, create.before.running) == (None, [])
    assert (create.after.entry["size"], create.after.running) == (3, [container])
    assert (Thing("field", "size", "NAME"), 1, [token_of("3")], []) in create.effect
    assert (Thing("state", "toy-NAME"), 1, [token_of("running")], []) in create.effect
    assert create.works

    assert changes(destroy) == ["DELETE /containers/ID"]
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

    assert changes(create) == [f"mkdir {create.home}/.toy/own"]
    assert create.lookups == [
        f"exec sh -c helper do '{helped}'; mkdir .toy/own",
        f"exec helper do {helped}",
        "exec mkdir .toy/own",
    ]
