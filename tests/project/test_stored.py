"""What earlier releases wrote, and what was written for them. These files never change; a new version adds a folder."""

import json
import shutil

import pytest
from support import ROOT, assert_reports_agree

from outlast.model import sweeps

VERSIONS = sorted((ROOT / "tests/stored").iterdir())
each_version = pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)


@each_version
def test_a_stored_plan_results_and_event_log_are_read(cli, folder):
    assert "passed: 1 of 1 required" in cli("gate", folder / "plan.json", folder / "run")
    assert "no change" in cli("compare", folder / "run")
    assert "phase-start: simulated reboot" in cli("logs", "--run", folder / "run")


def test_a_newer_format_is_refused_with_advice(cli, tmp_path):
    newer = tmp_path / "plan.json"
    newer.write_text((VERSIONS[0] / "plan.json").read_text().replace('"version": 1', '"version": 99'))
    assert "upgrade Outlast" in cli("gate", newer, code=2)


@pytest.fixture
def suite(tmp_path):
    return shutil.copytree(ROOT / "tests/stored/1/suite", tmp_path / "suite")


def test_a_stored_suite_runs_with_its_own_steps_probes_and_python_scenario(cli, suite):
    said = cli("run", code=1, cwd=suite)
    results = {result["id"]: result for result in cli.results["scenarios"]}
    assert {name: result["verdict"] for name, result in results.items()} == {
        "notes/extensions": "passed",
        "notes/wrong-note": "failed",
        "notes/nothing-to-halt": "inconclusive",
        "notes/listed": "passed",
    }, said
    assert_reports_agree(cli)

    items = {item["name"]: item for phase in results["notes/extensions"]["phases"] for item in phase["items"]}
    assert items["has-gateway"]["status"] == "not-applicable"
    assert items["note-says"]["message"].startswith("~/.notes/note has ")
    failure = results["notes/wrong-note"]["failure"]
    assert (failure["probe"], failure["expected"], failure["observed"]) == ("note-says", "another", "one thing")
    assert results["notes/nothing-to-halt"]["failure"]["message"] == "there is no container to halt"


def test_a_stored_suite_runs_under_pytest_without_its_conftest(cli, suite):
    (suite / "conftest.py").unlink()
    said = cli.pytest("-p", "outlast.plugin", "scenarios", "-k", "test_marked", "--host", "isolated", cwd=suite)
    assert "outlast: passed on isolated: 1 passed" in said


def test_a_stored_sweep_is_read_whole_and_resumed_and_its_manifest_still_fails(cli):
    folder = ROOT / "tests/stored/1/sweep"
    stored = json.loads((folder / "sweep.json").read_text())
    assert sweeps.load(folder / "sweep.json").model_dump(exclude_unset=True) == stored
    profile = folder / "git/tool.yaml"
    cli("run", folder / "found/3-destroy-kill-rerun.yaml", "--tool", profile, code=1)
    assert "new: half-done-" in cli("sweep", "destroy", "--tool", profile, "--fault=kill", "--resume", folder, code=1)
