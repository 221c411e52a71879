"""Where `accept` writes, and what it refuses."""

import json

import pytest
from support import write

from outlast import cli
from outlast.errors import Invalid
from outlast.model.sweeps import SweepReport, Swept
from outlast.player.scenario import load_catalogue
from outlast.sweep.accepting import AcceptSettings, accept

PLAIN = [{"name": "main", "do": [{"tool": "create"}], "expect": ["cli-installed"]}]
UPGRADING = [{"name": "main", "do": [{"tool": "create"}, "upgrade-tool"], "expect": ["cli-installed"]}]


def found(project, previous=None, builds=None, **keys):
    """Write a suite below the project's top, and a sweep's folder with one finding. Return its manifest."""
    (project / ".git").mkdir(parents=True)
    tool = {"version": 1, "command": "true", "verbs": {"create": "up"}, "registry": "none", "builds": builds or {}}
    profile = write(project / "e2e/fixtures/tin/tool.yaml", json.dumps(tool))
    swept = Swept(profile=str(profile), previous=previous)
    report = SweepReport(verdict="failed", tool="tin", verb=None, tally="", swept=swept, causes=[], grid=[])
    write(project / "reports/run/sweep.json", report.model_dump_json())
    manifest = {"version": 1, "finding": "lost-1", "phases": PLAIN, **keys}
    return str(write(project / "reports/run/found/lost-1.yaml", json.dumps(manifest)))


@pytest.mark.parametrize("other_folder", ["src", "manifests"])
@pytest.mark.parametrize("typed_in", [".", "src", "e2e/fixtures"])
def test_it_writes_into_the_tools_suite_from_anywhere_in_the_project(tmp_path, monkeypatch, typed_in, other_folder):
    reproducer = found(tmp_path)
    for name in {"src", other_folder}:
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / typed_in)
    accepted = accept(AcceptSettings(findings=[reproducer], reason="tracked"))
    catalogue = tmp_path / "e2e/scenarios/known/tin-lost-1.yaml"
    assert catalogue in accepted.files
    assert load_catalogue(catalogue).scenarios[0].source == tmp_path / "e2e/manifests/tin/lost-1.yaml"


def test_it_does_not_write_into_another_checkout(tmp_path, monkeypatch):
    reproducer = found(tmp_path / "theirs")
    (tmp_path / "ours").mkdir()
    monkeypatch.chdir(tmp_path / "ours")
    with pytest.raises(Invalid, match="outside this project"):
        accept(AcceptSettings(findings=[reproducer], reason="tracked"))


@pytest.mark.parametrize("keys", [{"phases": UPGRADING}, {"also": [{"phases": UPGRADING}]}])
@pytest.mark.parametrize("listed", [None, "/bin/true", "/bin/false"])
def test_an_upgrade_finding_is_accepted_only_if_the_profile_has_that_release(tmp_path, monkeypatch, keys, listed):
    reproducer = found(tmp_path, "/bin/false", {"previous": listed} if listed else None, **keys)
    monkeypatch.chdir(tmp_path)
    assert cli.main(["accept", reproducer, "--reason", "tracked"]) == (0 if listed == "/bin/false" else 2)
    assert (tmp_path / "e2e/scenarios").exists() == (listed == "/bin/false")


@pytest.mark.parametrize("reason", ["é: #1, ${{ name }} {{ x }}", "a\nb\x1b[0m\x7f\x85\u2028\ufeff\ufffe", "0123"])
def test_a_reason_is_read_back_as_it_was_typed(tmp_path, monkeypatch, reason):
    monkeypatch.chdir(tmp_path)
    accepted = accept(AcceptSettings(findings=[found(tmp_path)], reason=reason))
    assert accepted.scenarios == ["tin/lost-1"]
    (scenario,) = load_catalogue(tmp_path / "e2e/scenarios/known/tin-lost-1.yaml").scenarios
    scenario.check()
    assert scenario.listing.known_failure[0].reason == reason


@pytest.mark.parametrize(
    "words", [["accept", "x", "--reason"], ["init", "--create"], ["init", "--build-command"], ["run", "--reports"]]
)
def test_a_byte_that_is_not_utf8_is_refused_before_anything_is_written(tmp_path, monkeypatch, capsys, words):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        cli.main([*words, "caf\udce9"])
    assert "not UTF-8" in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
