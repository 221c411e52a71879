"""A tolerated failure counts only if the tool has been seen to work."""

import json

import pytest
from support import play, story, write

from outlast.player import control

TOOL = """
#!/bin/sh
case $1 in
    create) test -z "$NEEDS_CONFIG" || test -e config && touch up ;;
    status) test -z "$BROKEN" || { echo "cannot find a module" >&2; exit 1; }; echo >> asked; test -e up ;;
    *) exit 1 ;;
esac
"""
TOLERATING = [{"run": "rm up"}, {"tool": {"verb": "status", "exit": "any"}}]


@pytest.fixture
def profile(tmp_path, monkeypatch):
    monkeypatch.setattr(control, "START_LIMIT_S", 0.5)
    write(tmp_path / "tool/tool", TOOL).chmod(0o755)

    def with_env(**env):
        verbs = {"create": {"run": ["sh", "${{ fixture }}/tool", "create"]}, "status": "status", "connect": "connect"}
        written = {"version": 1, "command": "./tool", "env": env, "verbs": verbs, "registry": "none"}
        return write(tmp_path / "tool/tool.yaml", json.dumps(written))

    return with_env


def controls(tmp_path):
    return [path.parent for path in tmp_path.glob("run/baselines/*/events.jsonl")]


def test_one_control_serves_a_run_and_leaves_the_state_under_test_alone(profile, tmp_path):
    asked_once = {"command": {"run": "wc -l asked", "matches": "^1 "}}
    for name in ("one", "two"):
        manifest = story(tmp_path / f"{name}.yaml", TOLERATING, [asked_once], given=[{"tool": "create"}])
        assert play(manifest, tmp_path / "run", profile()).verdict == "passed"
    (folder,) = controls(tmp_path)
    assert (folder / "events.jsonl").read_text().count("/tool create") == 1


@pytest.mark.parametrize(
    ("step", "expect"),
    [
        ({"tool": {"verb": "status", "exit": "any"}}, "cli-installed"),
        ({"run": {"command": "tool status", "exit": [0, 1]}}, "cli-installed"),
        ({"tool": {"verb": "connect", "exit": "nonzero"}}, {"output": "a failure, were the tool built"}),
    ],
)
def test_a_tool_that_cannot_start_is_neither_green_nor_red(profile, tmp_path, step, expect):
    manifest = story(tmp_path / "m.yaml", [step], [expect], given=[{"tool": "create"}])
    result = play(manifest, tmp_path / "run", profile(BROKEN="1"))
    assert (result.verdict, result.failure.observed) == ("inconclusive", "cannot find a module")


def test_no_control_is_needed_once_the_scenario_has_seen_status_work(profile, tmp_path):
    manifest = story(tmp_path / "m.yaml", TOLERATING, given=[{"tool": "create"}, {"tool": "status"}])
    assert play(manifest, tmp_path / "run", profile()).verdict == "passed"
    assert controls(tmp_path) == []


def test_the_control_borrows_the_scenarios_set_up_if_create_needs_it(profile, tmp_path):
    manifest = story(tmp_path / "m.yaml", TOLERATING, given=[{"write-file": "config"}, {"tool": "create"}])
    assert play(manifest, tmp_path / "run", profile(NEEDS_CONFIG="1")).verdict == "passed"
