"""What each format version looked like. These files never change; a new version adds a folder."""

import pytest
from support import ROOT

VERSIONS = sorted((ROOT / "tests/stored").iterdir())


@pytest.mark.parametrize("folder", VERSIONS, ids=lambda folder: folder.name)
def test_a_stored_plan_results_and_event_log_are_read(cli, folder):
    assert "passed: 1 of 1 required" in cli("gate", folder / "plan.json", folder / "run")
    assert "no change" in cli("compare", folder / "run")
    assert "phase-start: simulated reboot" in cli("logs", "--run", folder / "run")


def test_a_newer_format_is_refused_with_advice(cli, tmp_path):
    newer = tmp_path / "plan.json"
    newer.write_text((VERSIONS[0] / "plan.json").read_text().replace('"version": 1', '"version": 99'))
    assert "upgrade Outlast" in cli("gate", newer, code=2)
