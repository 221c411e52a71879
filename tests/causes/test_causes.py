"""Each kind of cause, on a small tool that makes that one mistake. A failure with no such mistake is given none."""

import itertools
import json
import re
from unittest import mock

import pytest
from shell_tools import tool
from support import BOXCTL, TOY, build, play, story, toy_with, write

from outlast.causes.suspect import Blame, Suspect
from outlast.context.history import History
from outlast.files import reader
from outlast.model.cures import Cure
from outlast.model.results import digest, is_among
from outlast.player.cause_search import CauseSearch, Replayed
from outlast.player.problems import Problem
from outlast.redact import Redactor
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


def explained(folder, profile, steps, probe=None, given=CREATED):
    probe = probe or {"promises": {"waive": ["census", "destroy", "data"], "within": 1}}
    result = play(story(folder / "s.yaml", steps, [probe], given), folder / "run", profile, cause_search_s=120)
    assert result.verdict == "failed", text.explain(result)
    return result


def cause_of(result):
    cause = result.failure.cause
    assert cause, "\n".join([text.explain(result), *result.replays])
    assert result.failure.finding == cause.id
    assert is_among(cause.id, result.failure.possible_ids)
    return cause.kind, cause.sentence


CASES = {
    "a draft that is not synced": (
        {"save": 'cat > "$1.new"; mv "$1.new" "$1"'},
        [{"tool": SECOND}, "power-cut"],
        "unsynced",
        "`create`, in the process `mv`, renamed ~/.toy/index.new to ~/.toy/index and never synced it. "
        "With an fsync of index.new before the rename, this passes.",
    ),
    "a folder that is not synced": (
        {"save": 'cat > "$1.new"; sync "$1.new"; mv "$1.new" "$1"'},
        [{"tool": SECOND}, {"power-cut": "everything"}],
        "unsynced-folder",
        "`create`, in the process `mv`, renamed a file to ~/.toy/index and never synced the folder that holds it.",
    ),
    "a write in place": (
        {"save": 'cat > "$1"; sync "$1"'},
        killed(write="~/.toy/index"),
        "half-done",
        "`create` did not finish as it wrote ~/.toy/index in place, with no temporary file."
        " With that put back, this passes.",
    ),
    "a lock that is a folder, beside a draft that does no harm": (
        {"lock": "mkdir busy", "unlock": "rmdir busy"},
        killed(rename="~/.toy/index"),
        "half-done",
        "`create` did not finish, and left ~/.toy/busy behind",
    ),
    "a lock outside the state": (
        {"lock": "test ! -e ~/held; touch ~/held", "unlock": "rm ~/held"},
        killed(rename="~/.toy/index"),
        "half-done",
        "`create` did not finish, and left ~/held behind",
    ),
    "no lock": (
        {"save": SAFELY.replace(".new", ".new$$")},
        [{"race": {**SECOND, "rival": "${{ name }}r", "before": "registry"}}],
        "lost-update",
        "`create`, in the process `mv`, wrote ~/.toy/index after another `create` had changed it meanwhile.",
    ),
    "a status that writes": (
        {"status": "test -e /tmp/booted || echo | save index", "unlock": "touch /tmp/booted"},
        ["reboot"],
        "overwritten",
        "`status`, in the process `mv`, changed ~/.toy/index. With that put back afterwards, this passes.",
    ),
    "an error that is not passed on": (
        {"save": 'cat > "$1.new" && mv "$1.new" "$1" || true'},
        [{"tool": {**SECOND, "id": "verb", "interrupt": {"by": "fill-disk", "write": "~/.toy/*"}}}, {"lift": "verb"}],
        "ignored-error",
        "went on and exited 0 after an error: the disk is full",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_cause_says_what_was_done_wrong_and_what_has_cured_it(tmp_path, case):
    parts, steps, kind, sentence = CASES[case]
    result = explained(tmp_path, keeper(tmp_path, **parts), steps)
    assert cause_of(result)[0] == kind, result.failure.cause
    assert sentence in result.failure.cause.sentence
    assert f"  remedy: {result.failure.cause.remedy}" in text.explain(result)
    assert any(row.mark == "fault" for row in result.trace)


def test_one_cure_has_one_id_and_says_on_which_file_systems_it_holds(tmp_path):
    probe, ids = {"promise": {"that": ["neighbour", "census"], "within": 1}}, set()
    for number, save in enumerate(('cat > "$1"', 'cat > "$1.new"; mv "$1.new" "$1"')):
        folder = tmp_path / str(number)
        result = explained(folder, keeper(folder, save=save), [{"tool": SECOND}, "power-cut"], probe)
        ids.add(result.failure.finding)
    assert len(ids) == 1
    assert (list(result.failure.holds_on), result.failure.holds_on["ext4"]) == (["ext4", "XFS"], False)
    rows = [(row.call, row.twin, row.mark, row.is_blamed) for row in result.trace]
    rename = "rename ~/.toy/index.new to ~/.toy/index"
    assert rows[rows.index((rename, rename, "unsynced", True)) + 1] == ("the power is cut", "", "fault", False)


def test_an_entry_of_a_cache_with_a_random_name_is_found_among_bystanders_and_shown_by_a_script(tmp_path):
    cache = "test -e ~/.cache || { mkdir ~/.cache; echo x > ~/.cache/$(cat /proc/sys/kernel/random/uuid); }"
    bystanders = "echo x > .gitignore; echo x > ~/.other"
    found = []
    for folder in (tmp_path / "one", tmp_path / "two"):
        profile = keeper(folder, unlock=f"{cache}; {bystanders}", status="grep x ~/.cache/*")
        found.append(explained(folder, profile, [{"tool": "create"}, "power-cut"], {"command": {"verb": "status"}}, []))
    assert re.fullmatch(
        r"The tool wrote ~/.cache/[0-9a-f-]{36} and never synced it. With an fsync .*", cause_of(found[0])[1]
    )
    assert found[0].failure.finding == found[1].failure.finding
    assert found[0].failure.holds_on == {"ext4": True, "XFS": True}
    assert 'truncate -s 0 "$HOME"/.cache/*' in found[0].failure.script


def test_a_scratch_file_with_a_random_name_is_not_blamed_for_the_files_beside_it(tmp_path):
    scratch = "id=$(cat /proc/sys/kernel/random/uuid); touch $id; rm $id"
    profile = keeper(tmp_path, unlock=f"echo x > notes; {scratch}", status="grep -qs x notes")
    steps = [{"tool": "create"}, {"power-cut": "everything"}]
    result = explained(tmp_path, profile, steps, {"command": {"verb": "status"}}, [])
    assert result.failure.cause.subject == "~/.toy/notes"


def test_a_failure_that_no_cure_removes_has_no_cause_and_an_id_of_its_verb_and_fault(tmp_path):
    ids = set()
    for number, fault in enumerate(("power-cut", "reboot")):
        folder = tmp_path / str(number)
        profile = keeper(folder, unlock="echo x > scratch; touch /tmp/up", status="test -e /tmp/up")
        result = explained(folder, profile, [{"tool": "create"}, fault], {"command": {"verb": "status"}}, [])
        assert result.failure.cause is None
        assert result.replays or fault == "reboot"
        ids.add(result.failure.finding)
    assert len(ids) == 2


def test_a_verb_is_not_blamed_for_doing_the_work_that_a_boot_undoes(tmp_path):
    keys = {
        "boot": [{"run": ["sh", "-c", "mkdir -p .toy spare; cp -r spare/. .toy"]}],
        "registry": {"file": "~/.toy/${{ name }}.json"},
    }
    create = "echo '{\"size\": 1}' | tee spare/$0.json > .toy/$0.json"
    profile = tool(tmp_path, keys, create=create, status="test -e .toy/$0.json", destroy="rm -f .toy/$0.json")
    probe = {"promise": {"that": "finished", "within": 1}}
    result = explained(tmp_path, profile, [{"tool": "destroy"}, "reboot"], probe)
    assert "is back" in result.failure.message
    assert result.failure.cause is None


def searching(is_failing, **options):
    """`is_failing` says how each replay ends."""
    suspect = Suspect(cure=Cure("in turn"), kinds=("no-lock",), blame=lambda _: Blame(*"abcd"), identity=str)
    problem = Problem("failed", "it is gone", "main", "file", suspects=(suspect,))
    context = mock.Mock(names=["name"], general=str, history=History(), redactor=Redactor.of([]))
    context.commands.of_steps, context.host.stretch = [], 1
    return CauseSearch(
        context, [problem], lambda experiment, _: Replayed([problem] * is_failing(experiment)), **options
    )


def test_a_failure_that_does_not_come_again_is_given_no_cause():
    assert searching(lambda _: False).prove(is_confirmed=False) is None
    needs_the_cure = searching(lambda experiment: not experiment.cures)
    assert needs_the_cure.prove(is_confirmed=False).cause.sentence == "b c, this passes."


@pytest.mark.parametrize(("lucky_replays", "has_a_cause"), [(2, False), (5, False), (6, True)])
def test_a_failure_that_comes_and_goes_is_not_cured_by_a_few_lucky_replays(lucky_replays, has_a_cause):
    replays = itertools.count()
    search = searching(lambda _: next(replays) >= lucky_replays, is_intermittent=True)
    assert bool(search.prove(is_confirmed=True)) == has_a_cause


def test_a_file_that_is_made_only_after_the_cut_is_not_suspected_of_lacking_a_sync(tmp_path):
    profile = keeper(tmp_path, unlock="echo x > notes", status="echo x > later; grep -qs x notes")
    result = explained(tmp_path, profile, [{"tool": "create"}, "power-cut"], {"command": {"verb": "status"}}, [])
    suspected = [
        is_among(digest("unsynced", f"~/.toy/{name}"), result.failure.possible_ids) for name in ("notes", "later")
    ]
    assert suspected == [True, False]


def test_a_state_that_is_saved_only_at_shutdown_is_named(tmp_path):
    daemon = (
        "mkdir -p .toy; test -e .toy/up && touch /run/up; trap 'touch .toy/up; exit' TERM; echo ready; sleep 999 & wait"
    )
    boot = [{"run": ["sh", "-c", daemon], "ready": "ready"}]
    profile = tool(tmp_path, {"boot": boot}, create="touch /run/up", status="test -e /run/up")
    result = explained(tmp_path, profile, [{"power-cut": "nothing"}], {"promise": {"that": "recovers", "within": 1}})
    assert cause_of(result) == ("saved-at-shutdown", mock.ANY)
    assert "brings ~/.toy/up up to date only when" in result.failure.cause.sentence
    assert result.failure.logs == {"the daemon's output": "ready"}


def test_a_verb_whose_change_shows_only_after_a_cut_is_named(tmp_path):
    status = "test -e /run/checked || grep -q made .toy/$0/config; touch /run/checked"
    profile = tool(tmp_path, status=status, rotate="echo spoilt | save .toy/$0/config")
    result = explained(tmp_path, profile, [{"tool": "rotate"}, "power-cut"], {"command": {"verb": "status"}})
    assert cause_of(result) == ("overwritten", mock.ANY)
    assert result.failure.cause.subject == "~/.toy/NAME/config by rotate"


def test_the_end_of_a_log_is_quoted_although_the_profile_ignores_it(tmp_path):
    profile = tool(tmp_path, status="seq 30 > .toy/server.log; echo Bad file format >> .toy/server.log; false")
    result = play(story(tmp_path / "s.yaml", CREATED, [{"command": {"verb": "status"}}]), tmp_path / "run", profile)
    assert result.failure.logs["~/.toy/server.log"].split("\n") == [*map(str, range(24, 31)), "Bad file format"]


def boxctl(folder, bug):
    keys = {**reader.read(BOXCTL), "command": str(build(bug)), "builds": {}, "files": []}
    return write(folder / "t.yaml", json.dumps(keys))


@pytest.mark.parametrize(
    ("bug", "steps", "promise", "kind"),
    [
        ("no-restart-policy", ["reboot"], "recovers", "no-restart-policy"),
        ("registers-last", killed(api="POST /containers/*/start"), "rerun", "stray-container"),
        pytest.param("no-restart-policy", ["restart-engine"], "recovers", "no-restart-policy", marks=pytest.mark.full),
        pytest.param("forgets-the-port", ["kill-container"], "settings", "replaced-container", marks=pytest.mark.full),
    ],
)
def test_causes_in_docker(tmp_path, bug, steps, promise, kind):
    given = [{"tool": {"verb": "create", "args": "--port 9000"}}]
    result = explained(tmp_path, boxctl(tmp_path, bug), steps, {"promise": {"that": promise, "within": 3}}, given)
    assert cause_of(result)[0] == kind


@pytest.mark.full
def test_an_ignored_error_is_one_finding_however_the_call_fails(tmp_path):
    create = 'flock ~ true; sync ~; docker volume create --label toy=$0 || exit 0; "$1" register $0'
    verbs = {**reader.read(TOY)["verbs"], "create": {"run": ["sh", "-c", create, "${{ name }}", "${{ tool }}"]}}
    profile, ids = toy_with(tmp_path, verbs=verbs, works=[{"registry-entry": "present"}]), set()
    for number, how in enumerate(({}, {"when": "after"}, {"when": "after", "action": "drop"})):
        steps = [{"break-api": {"call": "POST /volumes/create", **how}}, {"tool": {"verb": "create", "exit": "any"}}]
        result = explained(tmp_path / str(number), profile, steps, {"promise": {"that": "result", "within": 1}}, [])
        assert cause_of(result)[0] == "ignored-error"
        ids.add(result.failure.finding)
    assert len(ids) == 1


@pytest.mark.full
def test_a_file_that_a_cut_boot_has_emptied_is_the_cause_of_a_next_boot_that_fails(tmp_path):
    cut = {"reboot": {"cut-at": {"write": "~/.boxctl/boxes.json"}, "lose": "nothing"}}
    result = explained(tmp_path, boxctl(tmp_path, "tidies-at-boot"), [cut], "cli-installed")
    assert "the boot command" in result.failure.message
    assert (cause_of(result)[0], result.failure.cause.subject) == ("half-done", "~/.boxctl/boxes.json")
