"""`outlast prove`, and the guards of this suite."""

import json
import shutil
from collections import Counter

import pytest
from support import BOXCTL, ROOT, STORY, TOY, build

from outlast.files import suite
from outlast.player import selection

GOOD = BOXCTL.with_name("boxctl")
GUARD = "boxctl/post-reboot-recovery"


def proofs(cli):
    return json.loads((cli.latest / "proof.json").read_text())


@pytest.mark.full
def test_the_catalogue_is_proved_and_unproved_scenarios_are_listed(cli):
    said = cli("prove", "boxctl/survives-power-cut", "compose/post-reboot-recovery", "-n", "2", code=3)
    assert "2 of 2 proved" in said
    assert "never seen red:\n  compose/post-reboot-recovery" in said
    assert proofs(cli)["proofs"][0]["at"] == "power cut/entry"


@pytest.mark.parametrize(
    ("words", "code", "why"),
    [
        (["--bad", build("wipes-registry"), "--good", GOOD, "-n", "2"], 0, "1 of 1 proved"),
        (["--bad", GOOD, "--good", GOOD], 1, "the broken build passes"),
        pytest.param(
            ["--bad", build("wipes-registry"), "--good", build("swaps-container")],
            1,
            "the good build fails too",
            marks=pytest.mark.full,
        ),
        pytest.param(
            ["--bad", build("swaps-container"), "--good", GOOD, "--at", "simulated reboot/registry-entry"],
            1,
            "elsewhere",
            marks=pytest.mark.full,
        ),
        (["--bad", shutil.which("false"), "--good", GOOD], 3, "the broken build is inconclusive"),
        (["--bad", GOOD], 2, "together"),
        (["--bad", GOOD, "--good", GOOD, "--at", "onboard/container"], 2, "unknown step or probe 'container'"),
    ],
)
def test_only_red_at_the_named_probe_and_then_green_is_proof(cli, words, code, why):
    assert why in cli("prove", GUARD, *words, code=code)


def test_nothing_to_prove_is_not_green(cli):
    assert "never seen red:\n  toy/post-reboot-recovery" in cli("prove", STORY, "--tool", TOY, code=3)


def test_every_boxctl_guard_names_a_broken_build_and_every_broken_build_is_caught():
    scenarios = [one for one in selection.listed(suite.Suite(ROOT)) if one.tool == "boxctl"]
    assert [one.id for one in scenarios if not one.listing.catches and "hardware" not in one.listing.suites] == []
    caught = {name for one in scenarios for name in one.listing.catches}
    assert set(scenarios[0].profile.file.builds) - caught == {"release-0", "previous"}


def test_boxctl_knows_nothing_of_outlast():
    sources = [path.read_text() for path in BOXCTL.parent.glob("boxlib/*.py")]
    assert sources
    assert not [source for source in sources if "import outlast" in source or "from outlast" in source]


@pytest.mark.full
def test_the_openshell_stand_in_forgets_its_sandboxes_at_a_reboot(cli, tmp_path):
    def get(**checks):
        return {"command": {"run": "openshell sandbox get ${{ name }}", **checks}}

    phases = [
        {"name": "ready", "do": [{"tool": "create"}], "expect": ["registry-entry", get(contains="Phase: Ready")]},
        {"name": "stopped", "do": ["stop-container"], "expect": [get(contains="Phase: Error")]},
        {"name": "rebooted", "do": ["reboot"], "expect": [get(exit=1, contains="sandbox not found")]},
        {"name": "started", "do": ["start-container"], "expect": [get(contains="Phase: Ready")]},
    ]
    (tmp_path / "s.yaml").write_text(json.dumps({"version": 1, "phases": phases}))
    cli("run", tmp_path / "s.yaml", "--tool", "nemoclaw", "--exe", shutil.which("true"))
    assert cli.only["verdict"] == "passed"


def test_scenarios_of_absent_tools_are_skipped_with_the_reason(cli):
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "NVIDIA_API_KEY": "unused"}
    cli("run", "--suite", "nemoclaw", "--suite", "nemoclaw-live", "--suite", "tx9", code=3, env=env)
    reasons = {one["reason"].partition(";")[0] for one in cli.results["scenarios"]}
    assert reasons == {"the executable nemoclaw is not on PATH", "the executable tx9 is not on PATH"}


@pytest.mark.full
def test_every_catch_is_proved(cli):
    """Those that need a clock of their own are proved in tests/vm/."""
    cli("prove", "-n", "2", code=3)
    unproved = [proof for proof in proofs(cli)["proofs"] if proof["outcome"] != "proved"]
    # In so long a run, the machine may flush its disks just before some power cut. Outlast then asks for another try.
    spoiled = [proof for proof in unproved if "this machine saved the tool's writes" in proof["why"]]
    assert ["pass --host vm" in proof["why"] for proof in unproved if proof not in spoiled] == [True, True]
    for proof in spoiled:
        cli("prove", proof["id"])


@pytest.mark.full
def test_compose_keeps_the_contracts_but_for_its_known_failures(cli):
    cli("run", "--tool", "compose", "--suite", "nightly", "--suite", "contracts", "-n", "2")
    assert Counter(one["verdict"] for one in cli.results["scenarios"]) == {"passed": 12, "known-failure": 2}


@pytest.mark.full
def test_a_missing_fsync_is_caught_every_time(cli):
    words = ("run", "boxctl/survives-power-cut", "--repeat", "10", "-n", "2")
    cli(*words, "--build", "no-fsync", code=1)
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["failed"] * 10
    assert {one["failure"]["phase"] for one in cli.results["scenarios"]} == {"power cut"}
    cli(*words)
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["passed"] * 10
