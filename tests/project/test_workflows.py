"""The workflows that `init --ci github` writes, and our own, which come from the same templates."""

import json
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from github import GitHub
from support import ROOT, git, write

from outlast.ci import origin, workflows
from outlast.files import suite

UV = [sys.executable, "-m", "uv", "--quiet"]
SOURCE = """
#!/bin/sh
# Built in @FOLDER@.
set -e
mkdir -p ~/.notes
case $1 in
add) echo "$2" > ~/.notes/"$2" ;;
show) cat ~/.notes/"$2" ;;
drop) rm -f ~/.notes/"$2" ;;
--version) echo notes 1 ;;
esac
"""
BUILD = 'mkdir -p out && sed "s:@FOLDER@:$PWD:" src/notes.sh > out/notes && chmod +x out/notes # as: "ever"'
PROFILE = """
version: 1
command: ../../../../out/notes
verbs: {create: "add ${{ name }}", status: "show ${{ name }}", destroy: "drop ${{ name }}"}
state: [~/.notes]
registry: {file: "~/.notes/${{ name }}", format: opaque}
"""
CATALOGUE = """
version: 1
tool: notes
irrelevant: [docs/**]
scenarios:
  - {manifest: survives-reboot, suites: [pr, nightly]}
  - {manifest: status-changes-nothing, suites: [pr]}
"""


@pytest.fixture
def adopter(cli, tmp_path):
    """A repository whose tool needs building, with workflows from an Outlast whose wheel has since been deleted."""
    subprocess.run([*UV, "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    subprocess.run([*UV, "venv", "--python", sys.executable, tmp_path / "venv"], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    subprocess.run([*UV, "pip", "install", "--python", tmp_path / "venv/bin/python", wheel], check=True)
    wheel.unlink()
    root = tmp_path / "notes"
    write(root / "src/notes.sh", SOURCE)
    git(root, "init", "-b", "main")
    flags = ["--tool", "notes", "--ci", "github", "--build-command", BUILD]
    cli.execute([tmp_path / "venv/bin/outlast", "init", "test/my suite", *flags], cwd=root)
    write(root / "test/my suite/fixtures/notes/tool.yaml", PROFILE)
    write(root / "test/my suite/scenarios/notes.yaml", CATALOGUE)
    commit(root)
    return GitHub(cli, root)


def commit(root):
    git(root, "add", "-A")
    git(root, "commit", "-m", "A change")


def pull_request(hub, name, text):
    base = git(hub.repository, "rev-parse", "HEAD")
    write(hub.repository / name, text)
    commit(hub.repository)
    return hub.call_scenarios("pr", {"github.event.pull_request.base.sha": base})


@pytest.mark.full
def test_a_change_that_breaks_the_tool_is_red_its_fix_is_green_and_a_change_to_the_docs_runs_nothing(adopter):
    forgets = SOURCE.replace('show) cat ~/.notes/"$2"', 'show) cat ~/.notes/"$2"; rm ~/.notes/*')
    assert pull_request(adopter, "src/notes.sh", forgets) == 1, adopter.said
    assert 1 in adopter.shard_codes
    assert "❌ failed" in (adopter.artifacts / "comment/comment.md").read_text()
    assert pull_request(adopter, "src/notes.sh", SOURCE) == 0, adopter.said
    assert adopter.shard_codes == [0, 0]
    assert "2 of 2 required scenarios passed" in adopter.summary.read_text()
    assert pull_request(adopter, "docs/page.txt", "Words.") == 0, adopter.said
    assert "The plan requires no scenario, and nothing ran." in adopter.summary.read_text()


@pytest.mark.full
def test_the_nightly_run_keeps_its_history(adopter):
    assert adopter.call_scenarios("nightly", {"inputs.scenarios": "$(touch hacked) --help"}) == 2
    assert "unknown scenario '$(touch'" in adopter.said
    assert not list(adopter.cli.folder.rglob("hacked"))
    assert adopter.call_scenarios("nightly", {}) == 0, adopter.said
    nightly = adopter.workflow("nightly")
    assert adopter.job(nightly, "trend", {"needs.scenarios.outputs.plan": adopter.outputs["plan"]})[0] == 0
    assert list(adopter.cli.folder.glob("machine-*/temp/history/**/results.json"))


# It makes its notes safely. Its bug is that nothing makes a removal last.
FORGETS_A_SYNC = """
#!/bin/sh
set -e
mkdir -p ~/.notes; sync ~; cd ~/.notes
case $1 in
add) echo "$2" > "$2.tmp"; sync "$2.tmp"; mv "$2.tmp" "$2"; sync . ;;
show) cat "$2" ;;
drop) rm -f "$2.tmp" "$2" ;;
--version) echo notes 1 ;;
esac
"""


def ledgers(hub):
    reports = [json.loads(path.read_text()) for path in hub.artifacts.glob("*/notes/*/sweep.json")]
    played = [(each, report["start"]) for report in reports for each in report["ledger"] if each["played_at"]]
    return {each["story"] for each, start in played if each["played_at"] > start}


@pytest.mark.full
def test_three_nights_a_finding_then_a_green_night_that_goes_on_and_then_a_fix(adopter):
    root = adopter.repository
    write(root / "src/notes.sh", FORGETS_A_SYNC)
    nightly = root / ".github/workflows/outlast-nightly.yml"
    nightly.write_text(nightly.read_text().replace("[1/4, 2/4, 3/4, 4/4]", "[1/2, 2/2]"))
    commit(root)
    # The bug is in the second shard. Without the first, work is left for the next night on a machine of any speed.
    assert adopter.sweep_for_a_night("10m", lost_shard="1/2") == [1], adopter.said
    assert "1 new finding" in adopter.summary.read_text()
    judged, total = map(int, re.search(r"(\d+) of (\d+) scenarios are judged", adopter.summary.read_text()).groups())
    assert 0 < judged < total
    first_night = ledgers(adopter)

    (guard,) = adopter.artifacts.glob("*/notes/*/found/*.yaml")
    adopter.cli.execute(["sh", "-c", BUILD], cwd=root)
    adopter.cli("accept", guard, "--reason", "It is tracked", cwd=root / "test/my suite")
    shutil.rmtree(root / "out")
    commit(root)
    assert adopter.sweep_for_a_night("10m") == [0, 0], adopter.said
    assert "1 known finding" in adopter.summary.read_text()
    assert f"{total} of {total} scenarios are judged" in adopter.summary.read_text()
    assert ledgers(adopter)
    assert not ledgers(adopter) & first_night

    write(root / "src/notes.sh", FORGETS_A_SYNC.replace('"$2.tmp" "$2" ;;', '"$2.tmp" "$2"; sync . ;;'))
    commit(root)
    assert adopter.sweep_for_a_night("30s") == [0, 0], adopter.said
    assert f"| fixed finding | `notes/{guard.stem}`" in adopter.summary.read_text()


QUICK_TOOLS = ("nemoclaw", "nemoclaw-live", "my-tool")
OTHER_TOOLS = [tool for tool in suite.Suite(ROOT).profiles() if tool not in QUICK_TOOLS]


@pytest.mark.parametrize("tool", [*QUICK_TOOLS, *(pytest.param(tool, marks=pytest.mark.full) for tool in OTHER_TOOLS)])
def test_init_for_each_tool_can_be_planned_at_once(cli, tmp_path, tool):
    root = write(tmp_path / "new/src/main.c", "").parents[1]
    git(root, "init", "-b", "main")
    commit(root)
    cli("init", "e2e", "--tool", tool, "--ci", "github", cwd=root)
    write(root / "src/main.c", "int changed;")
    cli("plan", "--changed-since", "main", "--no-self-hosted", "--out", tmp_path / "plan.json", cwd=root / "e2e")
    planned = {one["id"]: one for one in json.loads((tmp_path / "plan.json").read_text())["scenarios"]}
    assert planned
    assert any(one["required"] for one in planned.values()) == (tool != "nemoclaw-live")  # That one needs hardware.
    assert all(one["shard"] for one in planned.values() if one["required"])
    check_workflows({path.name: yaml.safe_load(path.read_text()) for path in root.glob(".github/workflows/*")})


def check_workflows(by_name):
    jobs = [job for workflow in by_name.values() for job in workflow["jobs"].values()]
    assert not [step for job in jobs for step in job.get("steps", []) if "${{" in step.get("run", "")]
    assert all(workflow["permissions"] == {"contents": "read"} for workflow in by_name.values())
    assert "ubuntu-latest" not in json.dumps(by_name)
    by_kind = {name.removeprefix(workflows.PREFIX): workflow for name, workflow in by_name.items()}
    assert "merge_group" in by_kind["pr.yml"][True]
    assert by_kind["scenarios.yml"]["jobs"]["gate"]["if"] == "always()"
    assert not re.search("secrets|self-hosted|pull_request_target", json.dumps(by_kind["pr.yml"]))


def test_our_own_workflows_are_up_to_date(cli, tmp_path):
    cli.execute([sys.executable, "scripts/workflows.py", tmp_path])
    for name in (*workflows.paths(True, prefix="").values(), "action.yml"):
        assert (ROOT / name).read_text() == (tmp_path / name).read_text(), "run `make docs`"
    check_workflows({path.name: yaml.safe_load(path.read_text()) for path in ROOT.glob(".github/workflows/*")})


def test_init_adds_workflows_to_a_suite_and_overwrites_none(cli, tmp_path):
    root = tmp_path / "new"
    assert "found none" in cli("init", root, "--ci", "github", code=2)
    assert "give --ci github too" in cli("init", root, "--build-command", "make", code=2)
    mine = write(root / ".github/workflows/outlast-pr.yml", "mine")
    git(root, "init")
    assert "nothing was written" in cli("init", root / "e2e", "--ci", "github", code=2)
    assert (mine.read_text(), list(root.glob("[!.]*"))) == ("mine", [])
    mine.unlink()
    cli("init", root / "e2e", "--tool", "my-tool")
    (root / "e2e/conftest.py").write_text("# edited")
    assert "is left as it is" in cli("init", root / "e2e", "--ci", "github")
    assert "outlast-scenarios.yml" in mine.read_text()


@pytest.mark.parametrize("asked", [[], ["--hardware"]])
def test_the_hardware_workflow_is_written_only_when_it_is_asked_for(cli, tmp_path, asked):
    git(tmp_path, "init")
    cli("init", tmp_path / "e2e", "--tool", "my-tool", "--ci", "github", *asked)
    assert (tmp_path / ".github/workflows/outlast-hardware.yml").exists() == bool(asked)
    assert "give --ci github too" in cli("init", tmp_path / "other", "--hardware", code=2)


@pytest.mark.parametrize(
    ("record", "address"),
    [
        ({"url": "https://a.example/o", "vcs_info": {"vcs": "git", "commit_id": "c1"}}, "git+https://a.example/o@c1"),
        (
            {"url": "https://a.example/o.zip", "archive_info": {"hashes": {"sha256": "ff"}}, "subdirectory": "x"},
            "https://a.example/o.zip#sha256=ff&subdirectory=x",
        ),
        ({"url": "file:///home/o", "vcs_info": {"vcs": "git", "commit_id": "c1"}}, None),
        ({}, None),
    ],
)
def test_only_an_address_that_a_runner_can_reach_is_used(record, address):
    assert origin.remote_address(json.dumps(record)) == address
