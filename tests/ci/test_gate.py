"""Plan, shards and gate, on a real git repository."""

import json
import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml
from support import ROOT, TOY, assert_reports_agree, copy_suite, git, run_of, story, until, write

CATALOGUE = """
version: 1
tool: boxctl
irrelevant: [docs, "*.md"]
scenarios:
  - {manifest: post-reboot-recovery, suites: pr, paths: [fixtures/boxctl/**]}
  - {manifest: status-changes-nothing, suites: pr, paths: [lib/*.c]}
"""
MORE = """
version: 1
tool: compose
scenarios:
  - {manifest: private, suites: nightly}
  - {manifest: survives-reboot, needs: gpu, optional: true, paths: [lib/*.c, gpu]}
"""


class Repository:
    def __init__(self, cli):
        self.cli, self.root = cli, copy_suite(cli.folder / "repository")
        shutil.rmtree(self.root / "scenarios")
        write(self.root / "scenarios/boxctl.yaml", CATALOGUE)
        write(self.root / "scenarios/more.yaml", MORE)
        story(self.root / "manifests/private.yaml", [], [{"private": "~"}])
        write(self.root / "lib/a.c", "int a;")
        write(self.root / ".gitignore", "__pycache__")
        self.git("init", "-b", "main")
        self.commit()
        self.git("checkout", "-b", "change")
        self.file = cli.folder / "plan.json"

    def git(self, *words):
        return git(self.root, *words)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "A change")

    def change(self, name, text="\n# a remark\n"):
        (self.root / name).parent.mkdir(exist_ok=True)
        with (self.root / name).open("a") as file:
            file.write(text)
        self.commit()

    def __call__(self, *words, **options):
        return self.cli(*words, cwd=self.root, **options)

    def plan(self, *words):
        self.said = self("plan", *(words or ("--changed-since", "main", "--shards", "2")), "--out", self.file)
        return {one["id"]: one for one in json.loads(self.file.read_text())["scenarios"]}

    def shard(self, number, code=0):
        self("run", "--plan", self.file, "--shard", number, "-n", "2", code=code)
        return self.cli.latest


@pytest.fixture
def repository(cli):
    return Repository(cli)


BOTH = {"boxctl/post-reboot-recovery", "boxctl/status-changes-nothing"}


def test_green_on_a_harmless_change_and_red_when_results_are_withheld_cut_or_stale(repository, tmp_path):
    repository.change("fixtures/boxctl/boxlib/status.py")
    assert set(repository.plan()) == BOTH
    assert f"outlast run --plan {repository.file} --shard 2" in repository.said
    first, second = repository.shard(1), repository.shard(2)
    files = ("--summary", tmp_path / "summary.md", "--comment", tmp_path / "comment.md")
    said = repository("gate", repository.file, repository.cli.reports, *files)
    assert "passed: 2 of 2 required scenarios passed" in said
    assert f"tested: {repository.root}/fixtures/boxctl/boxctl (boxctl 1.0.0)" in said
    assert (tmp_path / "comment.md").read_text().startswith("## Outlast gate: ✅ passed\n<!-- outlast-gate -->")

    assert "shard 2 gave no result" in repository("gate", repository.file, first, first / "results.json", code=3)
    assert "0 of 2 required scenarios passed, 2 missing" in repository("gate", repository.file, code=3)
    (tmp_path / "cut.json").write_text((second / "results.json").read_text()[:-40])
    assert "cut.json is truncated" in repository("gate", repository.file, first, tmp_path / "cut.json", code=3)
    repository.change("README.md")
    assert "the plan is stale" in repository("gate", repository.file, first, second, code=3)
    repository.plan()
    assert "2 stale" in repository("gate", repository.file, first, second, code=3)
    repository.file.write_text("{")
    repository("gate", repository.file, first, second, *files, code=2)
    assert "No plan" in (tmp_path / "comment.md").read_text()


@pytest.mark.full
def test_red_when_the_registry_wipe_comes_back_or_a_shard_is_killed(repository, cli):
    wipe = "\n\ndef not_found(entry, found):\n    from . import registry\n    registry.forget(entry['name'])\n"
    repository.change("fixtures/boxctl/boxlib/recovery.py", wipe)
    planned = repository.plan()
    guard, other = (planned[name]["shard"] for name in sorted(BOTH))
    failed = repository.shard(guard, code=1)
    said = repository("gate", repository.file, failed, repository.shard(other), code=1)
    assert re.search("failed +boxctl/post-reboot-recovery +required +simulated reboot/registry-entry", said)

    repository.git("revert", "--no-edit", "HEAD")
    repository.change("fixtures/boxctl/boxlib/status.py")
    repository.plan()
    passed = repository.shard(1)
    run = cli.start("run", "--plan", repository.file, "--shard", "2", cwd=repository.root)
    until(lambda: cli.latest != passed and cli.logged("phase-start"))
    run.kill()
    run.communicate()
    assert "1 of 2 required scenarios passed, 1 cancelled" in repository(
        "gate", repository.file, passed, cli.latest, code=3
    )
    cli("clean")


def test_what_a_change_selects(repository):
    repository.git("checkout", "main")
    repository.change("elsewhere.py")
    repository.git("checkout", "change")
    repository.change("docs/page.txt")
    assert repository.plan() == {}
    assert "declared irrelevant, so they select nothing: docs/page.txt" in repository.said
    assert "passed: the plan requires no scenario, and nothing ran" in repository("gate", repository.file, "nowhere")

    def selected_by(action):
        repository.git("reset", "--hard", "main")
        action()
        return {name: one["required"] for name, one in repository.plan().items()}

    def moved():
        repository.git("mv", "lib/a.c", "notes.md")
        repository.commit()

    assert selected_by(lambda: repository.change("src/new.py")) == dict.fromkeys(BOTH, True)
    assert "no required scenario claims src/new.py" in repository.said
    assert selected_by(lambda: repository.change("lib/b.md")) == dict.fromkeys(BOTH, True)
    assert selected_by(lambda: repository.change("probes/private_state.py")) == {"compose/private": True}
    assert selected_by(lambda: repository.change("manifests/post-reboot-recovery.yaml")) == {min(BOTH): True}
    optional = {"compose/survives-reboot": False}
    assert selected_by(lambda: repository.change("fixtures/compose/tool.yaml")) == {"compose/private": True, **optional}
    assert selected_by(lambda: repository.change("gpu/driver.c")) == {**dict.fromkeys(BOTH, True), **optional}
    assert selected_by(moved) == {max(BOTH): True, **optional}
    matrix = json.loads(repository.file.read_text())["matrix"]
    assert matrix == {
        "include": [
            {"shard": 1, "runs-on": ["ubuntu-latest"], "host": "auto"},
            {"shard": 2, "runs-on": ["self-hosted", "gpu"], "host": "pool"},
        ]
    }
    assert repository.plan("compose/survives-reboot", "--no-self-hosted")["compose/survives-reboot"]["shard"] is None
    assert "it needs a self-hosted runner" in repository("gate", repository.file, code=3)


@pytest.mark.full
def test_bad_requests_for_a_plan(repository, tmp_path):
    def refused(*words, cwd=repository.root):
        return repository.cli("plan", *words, "--out", tmp_path / "no.json", code=2, cwd=cwd)

    assert "did you mean 'boxctl/post-reboot-recovery'" in refused("boxctl/post-rebot-recovery")
    assert "did you mean 'nightly'" in refused("--suite", "nighty")
    assert "not a commit" in refused("--changed-since", "no-such-branch")
    assert "at most 256" in refused("--suite", "pr", "--shards", "257")
    assert "say what to plan" in refused()
    repository.change("README.md")
    repository.git("clone", "--depth", "1", f"file://{repository.root}", str(tmp_path / "shallow"))
    assert "shallow clone" in refused("--changed-since", "HEAD", cwd=tmp_path / "shallow")
    assert not (tmp_path / "no.json").exists()
    repository.plan("--suite", "pr")
    assert "no shard 2" in repository("run", "--plan", repository.file, "--shard", "2", code=2)


def test_compare_reports_what_is_slower(cli, tmp_path):
    (tmp_path / "old.json").write_text(run_of("passed", seconds=2).model_dump_json())
    (tmp_path / "new.json").write_text(run_of("passed", seconds=5, start=1).model_dump_json())
    said = cli("compare", tmp_path / "new.json", "--previous", tmp_path / "old.json", "--summary", tmp_path / "s.md")
    assert "2.0s before, 5.0s now" in said
    assert "| slower | `t/a` |" in (tmp_path / "s.md").read_text()


def test_only_an_inconclusive_run_is_retried(cli, engine, tmp_path):
    """Each goes wrong only the first time."""
    unsure = story(tmp_path / "unsure.yaml", [], given=[{"shell": f"! mkdir {tmp_path}/one"}])
    failing = story(tmp_path / "failing.yaml", [{"shell": f"! mkdir {tmp_path}/two"}])
    common = ("--tool", TOY, "--host", "local", "--retry-inconclusive", "2")
    said = cli("run", unsure, failing, *common, code=1, env={"DOCKER_HOST": engine})
    assert "1 failed, 1 passed (1 inconclusive and retried)" in said
    assert [(one["id"], one["attempt"], one["retried"]) for one in cli.results["scenarios"]] == [
        ("toy/unsure", 1, True),
        ("toy/failing", 1, False),
        ("toy/unsure", 2, False),
    ]
    assert_reports_agree(cli)
    (tmp_path / "two").rmdir()
    said = cli("run", failing, *common, "--repeat", "3", code=1, env={"DOCKER_HOST": engine})
    assert "flaky: toy/failing was green in 2 of 3 attempts" in said


@pytest.mark.full
def test_the_commands_of_the_action(repository):
    steps = yaml.safe_load((ROOT / "action.yml").read_text())["runs"]["steps"]
    (script,) = [step["run"] for step in steps if step["name"] == "Plan, run and gate"]
    assert "${{" not in script
    folder = repository.cli.folder
    env = {"GITHUB_STEP_SUMMARY": f"{folder}/summary", "RUNNER_TEMP": str(folder)}
    env["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"

    def run(code, **inputs):
        return repository.cli.execute(["bash", "-eo", "pipefail", "-c", script], code, repository.root, env | inputs)

    assert "1 failed" in run(1, SCENARIOS=min(BOTH), EXE="fixtures/boxctl/builds/wipes-registry.py")
    assert "nothing ran" in run(0, CHANGED_SINCE="main")
