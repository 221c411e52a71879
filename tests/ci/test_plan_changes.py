"""What a plan sees of a repository whose suite is in a subfolder, and what the gate learns of the tool that ran."""

import json
import re
import shutil

import pytest
from support import git, story, write

from outlast.ci import changes
from outlast.ci import git as asking
from outlast.files.suite import Suite
from outlast.player.scenario import load_catalogue

PROFILE = """
version: 1
command: ../../../tool/run
helpers: [../other/helper, ../../../scripts/helper.md]
env: {SETTINGS: "${{ fixture }}/../../../docs/my settings.md", TOP: "${{ fixture }}/../../.."}
verbs: {status: {run: ../../../docs/status.sh}}
registry: none
"""
CATALOGUE = """
version: 1
tool: mine
irrelevant: [".*", "*.md", "**/*.md", docs, tool, ../notes]
scenarios:
  - {manifest: one, suites: [pr]}
  - {manifest: two, suites: [pr]}
  - {manifest: slow, suites: [nightly]}
  - {manifest: deep, suites: [nightly], paths: [vendor/src/*.c]}
"""
PR = {"mine/one", "mine/two"}
ALL = {*PR, "mine/slow", "mine/deep"}


def commit(folder):
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "A change")


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "repository"
    write(root / "e2e/fixtures/mine/tool.yaml", PROFILE)
    write(root / "e2e/scenarios/mine.yaml", CATALOGUE)
    for name in ALL:
        story(root / f"e2e/manifests/{name}.yaml", [])
    for name in ("e2e/fixtures/other/helper", "scripts/helper.md", "docs/status.sh", "docs/linked.md", "tool/run"):
        write(root / name, "#!/bin/sh\necho mine 1\n").chmod(0o755)
    (root / "e2e/fixtures/mine/link").symlink_to("../../../docs/linked.md")
    git(root, "init", "-b", "main")
    commit(root)
    git(root, "switch", "-c", "change")
    return root


def planned(root):
    scenarios = load_catalogue(root / "e2e/scenarios/mine.yaml").scenarios
    return set(changes.assess(Suite(root / "e2e"), scenarios, asking.changed_since(root, "main")).reasons)


@pytest.mark.parametrize(
    ("name", "selected"),
    [
        ("src/main.c", PR),
        ("tool/run", PR),
        ("tool/unused", set()),
        ("notes/a", set()),
        ("docs/page.md", set()),
        (".editorconfig", set()),
        ("e2e/fixtures/other/helper", ALL),
        ("e2e/fixtures/other/its-library", ALL),
        ("scripts/helper.md", ALL),
        ("docs/my settings.md", ALL),
        ("docs/status.sh", ALL),
        ("docs/linked.md", ALL),
    ],
)
def test_a_change_selects_what_it_can_affect(root, name, selected):
    write(root / name, "changed")
    commit(root)
    assert planned(root) == selected


def test_an_untracked_file_counts_only_if_a_scenario_is_made_of_it(root):
    git(root, "rm", "--cached", "e2e/manifests/mine/slow.yaml", "tool/run")
    git(root, "commit", "-m", "Forget two files")
    git(root, "branch", "--force", "main")
    write(root / "built/by-the-build", "")
    assert planned(root) == {"mine/slow"}


@pytest.mark.parametrize(("place", "selected"), [("tool", PR), ("vendor", {*PR, "mine/deep"})])
def test_a_submodule_is_seen_even_if_git_is_told_to_ignore_it(root, tmp_path, place, selected):
    shutil.move(root / "tool", tmp_path / "upstream")
    git(tmp_path / "upstream", "init")
    commit(tmp_path / "upstream")
    commit(root)
    git(root, "-c", "protocol.file.allow=always", "submodule", "add", tmp_path / "upstream", place)
    git(root, "config", "-f", ".gitmodules", f"submodule.{place}.ignore", "all")
    commit(root)
    git(root, "branch", "--force", "main")
    write(root / place / "run", "changed")
    commit(root / place)
    git(root, "update-index", "--cacheinfo", f"160000,{git(root / place, 'rev-parse', 'HEAD')},{place}")
    git(root, "commit", "-m", "Bump")
    assert planned(root) == selected


def test_the_gate_refuses_a_modified_tree_and_two_executables_and_looks_into_links(cli, root, tmp_path):
    plan, results = tmp_path / "plan.json", tmp_path / "results"

    def shard(number, reports, *more):
        return cli("run", "--plan", plan, "--shard", number, "--reports", reports, *more, cwd=root / "e2e")

    cli("plan", "--suite", "pr", "--shards", "2", "--out", plan, cwd=root / "e2e")
    write(root / "left-by-the-build", "")
    shard(1, results / "1")
    shard(2, tmp_path / "other", "--exe", write(root / "tool/run", "#!/bin/sh\necho mine 1 \n").resolve())
    assert "these differed: tool/run" in cli("gate", plan, results, tmp_path / "other", code=3, cwd=root)
    shutil.copy(root / "tool/run", tmp_path / "run")
    git(root, "checkout", ".")

    shard(2, results / "2", "--exe", tmp_path / "run")
    assert "are from different executables" in cli("gate", plan, results, code=3, cwd=root)
    run = json.loads((results / "2/latest/results.json").read_text())
    run["scenarios"][0]["verdict"] = "failed"
    write(tmp_path / "elsewhere/results.json", json.dumps(run))
    (tmp_path / "elsewhere/loop").symlink_to(results)
    (results / "first-attempt").symlink_to(tmp_path / "elsewhere")
    assert re.search(f"failed +{run['scenarios'][0]['id']}", cli("gate", plan, results, code=1, cwd=root))
    shutil.rmtree(tmp_path / "elsewhere")
    assert "first-attempt is a link to something that is not there" in cli("gate", plan, results, code=3, cwd=root)
