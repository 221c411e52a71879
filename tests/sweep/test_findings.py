"""From a finding to its fix: the guard, `accept`, the report to send, and `bisect`."""

import json
import re
import shlex

import pytest
from support import git, write

NOTES = """
#!/bin/sh
set -e
mkdir -p ~/.notes; sync ~; cd ~/.notes
save() { @SAVE@; }
others() { grep -vx "$1=yes" index 2>/dev/null || true; }
case $1 in
add) list=$(others "$2"); printf '%s\\n' $list "$2=yes" | save ;;
show) grep -x "$2=yes" index ;;
drop) list=$(others "$2"); printf '%s\\n' $list | save ;;
--version) echo notes 1.2 ;;
esac
"""
IN_PLACE = "cat > index; sync index ."
IGNORES_CTRL_C = f"trap '' INT; {IN_PLACE}"
UNSYNCED = "cat > draft.tmp; mv draft.tmp index"
SAFE = "cat > draft.tmp; sync draft.tmp; mv draft.tmp index; sync ."
PROFILE = """
version: 1
command: ./notes
secrets: [NOTES_TOKEN]
verbs: {create: "add ${{ name }}", status: "show ${{ name }}", destroy: "drop ${{ name }}"}
state: [~/.notes]
registry: {file: ~/.notes/index, format: env, entry: '"${{ name }}"', may-be-empty: true}
"""
SWEEP = ("sweep", "destroy", "--tool", "notes", "--fault", "power-cut")


def release(root, save):
    write(root / "fixtures/notes/tool.yaml", PROFILE)
    write(root / "fixtures/notes/notes", NOTES.replace("@SAVE@", save)).chmod(0o755)
    return root


def report(cli):
    return json.loads((cli.latest / "sweep.json").read_text())


def test_a_finding_is_sent_accepted_known_and_then_fixed(cli, tmp_path):
    root, secret = release(tmp_path / "notes", UNSYNCED), {"NOTES_TOKEN": "hunter2-and-some-more"}
    write(root / "fixtures/notes/remark.txt", f"log in with {secret['NOTES_TOKEN']}")
    said = cli(*SWEEP, cwd=root, code=1)
    (finding,) = report(cli)["causes"]
    title = "`notes drop` loses the registry entry of other after a power cut"
    assert f"new: {finding['id']}: {title}" in said
    assert said.index("found: ") < said.index(f"cause of {finding['id']}: `destroy`, in the process `mv`, renamed")
    assert f"outlast accept {finding['id']} " in re.sub("<.*?>", "", (cli.latest / "sweep.html").read_text())
    assert "--resume will count none" not in said
    assert "1 new finding" in cli("compare", cli.latest)
    first_night = cli.latest

    cli("logs", "--export", tmp_path / "bug.tar.gz", "--scenario", finding["id"], cwd=root, env=secret)
    (tmp_path / "elsewhere").mkdir()
    cli.execute(["tar", "-xf", tmp_path / "bug.tar.gz", "-C", tmp_path / "elsewhere"])
    (page,) = tmp_path.glob("elsewhere/*/*/REPORT.md")
    written = page.read_text()
    assert written.startswith("# `notes drop` loses the registry entry of other after a power cut\n")
    assert all(words in written for words in ("With an fsync of draft.tmp", "Run `notes drop demo`", "notes 1.2"))
    assert "ext4 with its default options: it does not happen" in written
    assert not re.search(r"twin|verb|NAME|promise|neighbour|baseline|`destroy`", written)
    assert not (page.parent / "fixtures/notes/remark.txt").exists()
    command = shlex.split(re.search("^outlast (run .*)", page.read_text(), re.MULTILINE)[1])
    assert f"finding: {finding['id']}" in cli(*command, cwd=page.parent, code=1)

    assert "--reason" in cli("accept", finding["manifest"], "--reason", " ", cwd=root, code=2)
    cli("accept", finding["manifest"], "--reason", "see: #12", cwd=root)
    assert "already known" in cli("accept", finding["manifest"], "--reason", "again", cwd=root, code=2)
    assert "1 known-failure" in cli("run", "--suite", "nightly", cwd=root)
    assert f"known: {finding['id']}: see: #12" in cli(*SWEEP, "--stop-at-first", cwd=root)
    assert cli.results["verdict"] == "passed"
    assert "1 known finding" in cli("compare", cli.latest, "--previous", first_night)

    assert f"fixed: {finding['id']}" in cli(*SWEEP, cwd=release(root, SAFE))


@pytest.mark.full
def test_a_guard_is_green_only_for_the_whole_fix_and_never_for_a_tool_that_does_nothing(cli, tmp_path):
    root = release(tmp_path / "notes", IN_PLACE)
    cli("sweep", "destroy", "--tool", "notes", "--fault", "ctrl-c", "--fault", "kill", cwd=root, code=1)
    (finding,) = report(cli)["causes"]
    assert {part["fault"] for part in finding["parts"]} == {"kill", "ctrl-c"}
    run = ("run", finding["manifest"], "--tool", "notes")
    cli(*run, cwd=release(root, IGNORES_CTRL_C), code=1)
    cli(*run, cwd=release(root, SAFE))
    cli(*run, "--exe", "/bin/true", cwd=root, code=3)


def test_a_guard_that_any_silent_program_would_pass_is_no_pass_for_one(cli, tmp_path):
    root = release(tmp_path / "notes", SAFE)
    write(root / "fixtures/notes/tool.yaml", re.sub("registry: .*", "registry: none", PROFILE))
    phases = [
        {"name": "made", "do": [{"tool": "create"}]},
        {"name": "fault", "expect": [{"command": {"verb": "status"}}]},
    ]
    guard = write(root / "guard.yaml", json.dumps({"version": 1, "finding": "status-1", "phases": phases}))
    cli("run", guard, "--tool", "notes", cwd=root)
    assert "has shown no fix" in cli("run", guard, "--tool", "notes", "--exe", "/bin/true", cwd=root, code=3)


def test_every_story_under_also_must_pass_on_a_host_of_its_own(cli, tmp_path):
    def looking_for(state):
        return [{"name": "look", "expect": [{"registry-entry": state}]}]

    root = release(tmp_path / "notes", SAFE)
    for state, code in (("absent", 0), ("present", 1)):
        phases = [{"name": "made", "do": [{"tool": "create"}]}, *looking_for("present")]
        guard = write(
            root / "guard.yaml", json.dumps({"version": 1, "phases": phases, "also": [{"phases": looking_for(state)}]})
        )
        cli("run", guard, "--tool", "notes", cwd=root, code=code)


CUT = """
version: 1
phases:
  - {name: made, do: [tool: create]}
  - {name: cut, do: [tool: {verb: create, name: other}, power-cut], expect: [registry-entry: preserved]}
"""
LISTED = """
version: 1
tool: notes
scenarios:
  - {manifest: cut, known-failure: {at: cut/registry-entry, matches: is gone, reason: it never syncs}}
"""


@pytest.mark.full
def test_a_bug_that_a_catalogue_lists_by_hand_is_known_and_another_with_its_symptom_is_not(cli, tmp_path):
    root = release(tmp_path / "notes", "cat > index")
    write(root / "manifests/cut.yaml", CUT)
    write(root / "scenarios/notes.yaml", LISTED)
    cli(*SWEEP, cwd=root, code=1)
    statuses = {finding["cause"]["kind"]: finding["status"] for finding in report(cli)["causes"]}
    assert statuses == {"unsynced": "known", "half-done": "new"}


@pytest.mark.full
def test_a_finding_that_was_accepted_under_an_earlier_id_stays_known(cli, tmp_path):
    root = release(tmp_path / "notes", UNSYNCED)
    write(root / "manifests/cut.yaml", f"{CUT}finding: overwritten-4afc71\n")
    write(root / "scenarios/notes.yaml", re.sub("at: .*is gone", "finding: overwritten-4afc71", LISTED))
    assert "1 known-failure" in cli("run", "notes/cut", cwd=root)
    cli(*SWEEP, cwd=root)
    assert [(each["cause"]["kind"], each["status"]) for each in report(cli)["causes"]] == [("unsynced", "known")]


@pytest.mark.full
def test_bisect_names_the_commit_skips_one_that_does_not_build_and_leaves_the_work_tree_alone(cli, tmp_path):
    root = release(tmp_path / "notes", SAFE)
    write(root / "manifests/cut.yaml", CUT)
    write(root / "scenarios/notes.yaml", LISTED)
    git(root, "init", "-b", "main")
    commits = []
    for number, save in enumerate([SAFE, SAFE, "if", SAFE, UNSYNCED, UNSYNCED, "if", UNSYNCED]):
        write(release(root, save) / "number", str(number))
        git(root, "add", "-A")
        git(root, "commit", "-m", f"Change {number}")
        commits.append(git(root, "rev-parse", "HEAD"))
    write(root / "number", "not committed")
    words = ("bisect", "notes/cut", "--build-command", "sh -n fixtures/notes/notes", "--reports", cli.reports)

    said = cli(*words, "--good", commits[0], "--bad", "HEAD", cwd=root)
    assert f"the first bad commit is {commits[4]} Change 4" in said
    assert "never synced it" in said
    assert (git(root, "status", "--short"), git(root, "branch", "--show-current")) == ("M number", "main")
    assert "not good on --good: failed" in cli(*words, "--good", commits[4], "--bad", "HEAD", cwd=root, code=3)
    assert "not bad on --bad: its build exited" in cli(*words, "--good", commits[0], "--bad", "HEAD~", cwd=root, code=3)
    assert "not a commit" in cli(*words, "--good", "nonsense", "--bad", "HEAD", cwd=root, code=2)

    for number, save in enumerate([SAFE, "if", UNSYNCED]):
        release(root, save)
        git(root, "commit", "-am", f"Later {number}")
    said = cli(*words, "--good", "HEAD~2", "--bad", "HEAD", cwd=root, code=3)
    assert re.findall(r"[0-9a-f]{40} (.*)", said) == ["Later 2", "Later 1"]
