"""A suite's own step or probe shadows a built-in, but only where the suite has written the name."""

import pytest
from support import story, toy_with, write

from outlast.errors import Invalid
from outlast.files import suite
from outlast.player.scenario import Scenario

OWN = """
from outlast import probe, step

@step("reboot")
def reboot(context): ...

@probe("container")
def container(context): ...

@probe("only-ours")
def only_ours(context): ...
"""


@pytest.fixture
def profile(tmp_path):
    write(tmp_path / "probes/own.py", OWN)
    return toy_with(tmp_path)


def own_names(path, profile):
    """The names in the story that mean a step or probe of the suite."""
    used = Scenario.unlisted(path, profile).check().used
    return {definition.name for definition in used if not definition.is_built_in}


def test_a_suites_manifest_gets_the_suites_own(tmp_path, profile):
    path = story(tmp_path / "manifests/a.yaml", ["reboot"], [{"one-of": [["container"], ["cli-installed"]]}])
    assert own_names(path, profile) == {"reboot", "container"}


def test_another_suite_gets_the_built_in(tmp_path, profile):
    assert own_names(story(tmp_path / "manifests/a.yaml", ["reboot"]), profile) == {"reboot"}
    other = tmp_path / "other"
    assert own_names(story(other / "manifests/a.yaml", ["reboot"]), toy_with(other)) == set()


def test_a_standard_contract_gets_the_built_in(profile):
    known = Scenario.unlisted(suite.contracts()["survives-reboot"], profile).vocabulary.known
    assert known["step"]["reboot"].is_built_in
    assert not known["probe"]["only-ours"].is_built_in


@pytest.mark.parametrize("folder", ["sweep", "found"])
def test_a_sweeps_story_gets_the_built_in_and_the_suites_other_names(tmp_path, profile, folder):
    run = write(tmp_path / "reports/run/results.json", "{}").parent
    assert own_names(story(run / folder / "a.yaml", ["reboot"], ["container", "only-ours"]), profile) == {"only-ours"}
    assert own_names(story(tmp_path / "manifests" / folder / "a.yaml", ["reboot"]), profile) == {"reboot"}


def test_a_profile_gets_the_built_in_even_for_the_suites_manifest(tmp_path):
    write(tmp_path / "probes/own.py", OWN)
    profile = toy_with(tmp_path, works=[{"one-of": [["container"], ["only-ours"]]}])
    assert own_names(story(tmp_path / "manifests/a.yaml", [{"tool": "status"}], ["works"]), profile) == {"only-ours"}


def test_two_files_of_one_suite_may_not_share_a_name(tmp_path, profile):
    write(tmp_path / "probes/second.py", OWN)
    with pytest.raises(Invalid, match=r"the step 'reboot' is already defined in .*own\.py"):
        own_names(story(tmp_path / "manifests/a.yaml", ["reboot"]), profile)
