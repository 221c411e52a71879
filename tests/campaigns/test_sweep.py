"""`outlast sweep`."""

import json
from pathlib import Path

import pytest
from support import BOXCTL, story, write


def report(cli):
    return json.loads((cli.latest / "sweep.json").read_text())


def replay(cli, manifest, bug, times):
    words = ("run", manifest, "--tool", "boxctl", "-n", "2")
    cli(*words, "--build", bug, "--repeat", times, code=1)
    assert [one["verdict"] for one in cli.results["scenarios"]] == ["failed"] * times
    cli(*words)


@pytest.mark.full
def test_it_finds_an_in_place_write_and_writes_a_guard_for_it(cli):
    cli("sweep", "create", "--tool", "boxctl", "--build", "in-place-write", code=1)
    (cause,) = report(cli)["causes"]
    assert cause["words"] == "the registry ~/.boxctl/boxes.json is damaged"
    assert "kill at write ~/.boxctl/boxes.json" in cause["cells"]
    assert report(cli)["grid"][2] == {
        "point": "POST /containers/create",
        "faults": {fault: {"status": "passed", "why": ""} for fault in ("kill", "power-cut", "api-error")},
    }
    assert "truncate ~/.boxctl/boxes.json" in (cli.latest / "sweep.html").read_text()
    (manifest,) = (cli.latest / "found").iterdir()
    assert manifest.read_text().count("- name:") == 2
    replay(cli, manifest, "in-place-write", 10)


def test_what_the_budget_leaves_untried_is_not_a_pass(cli):
    assert "the budget left 19 untried" in cli("sweep", "create", "--tool", "boxctl", "--budget", "1ms", code=3)


def test_a_verb_that_changes_nothing_is_not_a_pass(cli):
    assert "no point to try" in cli("sweep", "list", "--tool", "boxctl", code=3)
    assert "did you mean 'resources-set'" in cli("sweep", "resource", "set", "--tool", "boxctl", code=2)


def test_a_manifest_sets_up_adds_a_check_and_waives_others(cli, tmp_path):
    """The verb only appends to a file of its own, so a power cut loses the line, and a kill comes before it."""
    text = BOXCTL.read_text().partition("builds:")[0].replace("./boxctl", str(BOXCTL.with_name("boxctl")))
    profile = write(
        tmp_path / "noting.yaml", text.replace("verbs:", "verbs:\n  note: {run: [sh, -c, echo a >> .boxctl/notes]}")
    )
    manifest = story(tmp_path / "with.yaml", [{"tool": "create"}, {"write-file": "~/.boxctl/notes"}])
    settings = {
        "waive": dict.fromkeys(("rerun", "destroy"), "not now"),
        "expect": [{"file": {"path": "~/.boxctl/notes", "empty": False}}],
    }
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "sweep": settings}))
    said = cli("sweep", "note", "--tool", profile, "--with", manifest, code=1)
    assert "waived: rerun: not now" in said
    (cause,) = report(cli)["causes"]
    assert (cause["at"], cause["cells"][0]) == ("fault/file", "power-cut after it has returned")
    assert "neighbour" not in Path(cause["manifest"]).read_text()
    assert "destroy" not in (cli.latest / "sweep/001-kill.yaml").read_text()


@pytest.mark.full
@pytest.mark.parametrize("verb", ["create", "destroy", "resources set"])
def test_good_boxctl_comes_out_clean(cli, verb):
    cli("sweep", *verb.split(), "--tool", "boxctl")
    assert len(report(cli)["grid"]) > 3


@pytest.mark.full
@pytest.mark.parametrize(
    ("verb", "bug", "at"),
    [
        ("create", "no-fsync", "fault/neighbour's entry"),
        ("create", "registers-last", "rerun/rerun"),
        ("resources-set", "half-applied-limits", "status/limits"),
    ],
)
def test_each_bug_is_found_and_its_manifest_fails_every_time(cli, verb, bug, at):
    cli("sweep", verb, "--tool", "boxctl", "--build", bug, code=1)
    causes = report(cli)["causes"]
    assert at in [cause["at"] for cause in causes]
    for cause in causes:
        replay(cli, cause["manifest"], bug, 10)
