"""Each kind of cause, on a small tool that makes that one mistake. A failure with no such mistake is given none."""

import json

import pytest
from support import BOXCTL, build, play, story, toy_with, write

from outlast.files import reader
from outlast.reports import text

SAFELY = 'cat > "$1.new"; sync "$1.new"; mv "$1.new" "$1"; sync .'
KEEPER = """
#!/bin/sh
set -e
mkdir -p ~/.toy; sync ~; cd ~/.toy
save() { @SAVE@; }
others() { grep -vx "$1=yes" index 2>/dev/null || true; }
case $1 in
create) @LOCK@; list=$(others "$2"); printf '%s\\n' $list "$2=yes" | save index; @UNLOCK@ ;;
status) grep -x "$2=yes" index; @STATUS@ ;;
destroy) list=$(others "$2"); printf '%s\\n' $list | save index @DESTROY@ ;;
esac
"""
CREATED = [{"tool": "create"}]
SECOND = {"verb": "create", "name": "${{ name }}b"}


def keeper(folder, **parts):
    script = KEEPER
    for name, value in ({"save": SAFELY, "lock": ":", "unlock": ":", "status": ":", "destroy": ""} | parts).items():
        script = script.replace(f"@{name.upper()}@", value)
    write(folder / "keeper", script).chmod(0o755)
    verbs = {verb: verb + " ${{ name }}" for verb in ("create", "status", "destroy")}
    registry = {"file": "~/.toy/index", "format": "env", "entry": '"${{ name }}"', "may-be-empty": True}
    return toy_with(folder, command="./keeper", verbs=verbs, containers=None, registry=registry)


def killed(**moment):
    return [{"tool": {**SECOND, "interrupt": {"by": "KILL", **moment}}}]


CASES = {
    "a draft that is not synced": (
        {"save": 'cat > "$1.new"; mv "$1.new" "$1"'},
        [{"tool": SECOND}, "power-cut"],
        "unsynced",
        "`create`, in the process `mv`, renamed ~/.toy/index.new over ~/.toy/index and never synced it.",
    ),
    "a file that is not synced": (
        {"save": 'cat > "$1"'},
        [{"tool": SECOND}, "power-cut"],
        "unsynced",
        "`create`, in the process `cat`, wrote ~/.toy/index and never synced it.",
    ),
    "a folder that is not synced": (
        {"save": 'cat > "$1.new"; sync "$1.new"; mv "$1.new" "$1"'},
        [{"tool": SECOND}, {"power-cut": "everything"}],
        "unsynced-folder",
        "`create`, in the process `mv`, renamed a draft to ~/.toy/index and never synced the folder that holds it.",
    ),
    "a write in place": (
        {"save": 'cat > "$1"; sync "$1"'},
        killed(write="~/.toy/index"),
        "in-place",
        "`create`, in the process `cat`, emptied ~/.toy/index and wrote it again in place, with no draft.",
    ),
    "a lock that is a folder": (
        {"lock": "mkdir index.lock", "unlock": "rmdir index.lock"},
        killed(rename="~/.toy/index"),
        "stale-lock",
        "`create`, in the process `mkdir`, took the lock ~/.toy/index.lock by making it, and no later command saw",
    ),
    "no lock": (
        {"save": SAFELY.replace(".new", ".new$$")},
        [{"race": {**SECOND, "rival": "${{ name }}r", "before": "registry"}}],
        "lost-update",
        "`create`, in the process `mv`, wrote ~/.toy/index over what another `create` had put there meanwhile",
    ),
    "a status that writes": (
        {"status": "test -e /tmp/booted || echo | save index", "unlock": "touch /tmp/booted"},
        ["reboot"],
        "overwritten",
        "`status`, in the process `mv`, renamed a new file over ~/.toy/index, and left out the entry of NAME.",
    ),
    "an error that is not passed on": (
        {"save": 'cat > "$1.new" && mv "$1.new" "$1" || true'},
        [{"tool": {**SECOND, "id": "verb", "interrupt": {"by": "fill-disk", "write": "~/.toy/*"}}}, {"lift": "verb"}],
        "ignored-error",
        "met an error and exited 0 all the same: the disk is full",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_cause_says_what_was_done_wrong_and_by_which_process(tmp_path, case):
    parts, steps, kind, sentence = CASES[case]
    promises = {"promises": {"waive": ["census", "destroy", "data"], "within": 1}}
    result = play(story(tmp_path / "s.yaml", steps, [promises], CREATED), tmp_path / "run", keeper(tmp_path, **parts))
    told = text.explain(result)
    assert result.failure.cause, told
    assert (result.failure.cause.kind, result.failure.finding.rpartition("-")[0]) == (kind, kind), told
    assert sentence in result.failure.cause.sentence
    assert f"  remedy: {result.failure.cause.remedy}" in told
    assert any(row.mark == "fault" for row in result.trace)


def test_the_id_is_the_same_in_every_run_and_for_half_a_fix_and_the_baseline_is_drawn_beside_the_story(tmp_path):
    manifest = story(
        tmp_path / "s.yaml", [{"tool": SECOND}, "power-cut"], [{"promise": ["neighbour", "census"]}], CREATED
    )
    ids = set()
    for number, save in enumerate(('cat > "$1"', 'cat > "$1.new"; mv "$1.new" "$1"')):
        result = play(manifest, tmp_path / f"run{number}/run", keeper(tmp_path / str(number), save=save))
        ids.add(result.failure.finding)
    assert len(ids) == 1
    rows = [(row.call, row.twin, row.mark, row.is_blamed) for row in result.trace]
    rename = "rename ~/.toy/index.new to ~/.toy/index"
    assert rows[rows.index((rename, rename, "unsynced", True)) + 1] == ("the power is cut", "", "fault", False)


@pytest.mark.parametrize(
    ("steps", "kind"),
    [([{"tool": SECOND}, "power-cut"], "unsynced"), (killed(rename="~/.gitconfig"), "stale-lock")],
)
def test_the_draft_and_the_lock_beside_a_lone_state_file_are_traced(tmp_path, steps, kind):
    verbs = {"create": "alias.${{ name }} log", "status": "alias.${{ name }}", "destroy": "--unset alias.${{ name }}"}
    verbs = {verb: f"config --global {words}" for verb, words in verbs.items()}
    registry = {"file": "~/.gitconfig", "format": "ini", "entry": 'alias."${{ name }}"', "may-be-empty": True}
    git = toy_with(tmp_path, command="git", verbs=verbs, containers=None, state="~/.gitconfig", registry=registry)
    manifest = story(tmp_path / "s.yaml", steps, [{"promise": {"that": ["neighbour", "rerun"], "within": 1}}], CREATED)
    result = play(manifest, tmp_path / "run", git)
    assert result.failure.cause.kind == kind, text.explain(result)
    assert "~/.gitconfig.lock" in result.failure.cause.sentence


def test_an_unsynced_file_is_not_blamed_for_a_failure_that_it_has_no_part_in(tmp_path):
    tool = keeper(tmp_path, unlock="echo x > scratch; touch /tmp/up", status="test -e /tmp/up")
    manifest = story(tmp_path / "s.yaml", [{"tool": "create"}, "power-cut"], [{"command": {"verb": "status"}}])
    result = play(manifest, tmp_path / "run", tool)
    assert (result.verdict, result.failure.cause) == ("failed", None)
    assert "cause: The trace shows no cause." in text.explain(result)


@pytest.mark.parametrize(
    ("bug", "steps", "promise", "kind"),
    [
        ("no-restart-policy", ["reboot"], "recovers", "no-restart-policy"),
        ("registers-last", killed(api="POST /containers/*/start"), "rerun", "recorded-late"),
    ],
)
def test_causes_in_docker(tmp_path, bug, steps, promise, kind):
    keys = {**reader.read(BOXCTL), "command": str(build(bug)), "builds": {}, "files": []}
    profile = write(tmp_path / "t.yaml", json.dumps(keys))
    manifest = story(tmp_path / "s.yaml", steps, [{"promise": {"that": promise, "within": 3}}], [*CREATED, "put-data"])
    result = play(manifest, tmp_path / "run", profile)
    assert result.failure.cause.kind == kind, text.explain(result)


def test_an_ignored_error_is_one_finding_however_the_call_fails(tmp_path):
    create = 'flock ~ true; sync ~; docker volume create --label toy=$0 || exit 0; "$1" register $0'
    tool = toy_with(tmp_path, verbs={"create": {"run": ["sh", "-c", create, "${{ name }}", "${{ tool }}"]}})
    ids = set()
    for number, how in enumerate(({}, {"when": "after"}, {"when": "after", "action": "drop"})):
        steps = [{"break-api": {"call": "POST /volumes/create", **how}}, {"tool": {"verb": "create", "exit": "any"}}]
        manifest = story(tmp_path / "s.yaml", steps, [{"promise": {"that": "result", "within": 1}}])
        result = play(manifest, tmp_path / f"run{number}/run", tool)
        assert result.failure.cause.kind == "ignored-error", text.explain(result)
        assert "flock" not in result.failure.cause.sentence  # It merely ran first.
        ids.add(result.failure.finding)
    assert len(ids) == 1


def test_a_file_that_a_cut_boot_has_emptied_is_the_cause_of_a_next_boot_that_fails(tmp_path):
    cut = {"reboot": {"cut-at": {"write": "~/.boxctl/boxes.json"}, "lose": "nothing"}}
    manifest = story(tmp_path / "s.yaml", [cut], ["cli-installed"], CREATED)
    keys = {**reader.read(BOXCTL), "command": str(build("tidies-at-boot")), "builds": {}, "files": []}
    result = play(manifest, tmp_path / "run", write(tmp_path / "t.yaml", json.dumps(keys)))
    assert "the boot command" in result.failure.message
    assert (result.failure.cause.kind, result.failure.cause.subject) == ("in-place", "~/.boxctl/boxes.json")
