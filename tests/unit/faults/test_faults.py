"""Every fault, whichever file adds it: its steps make a valid story, and lead back to it."""

import pytest
from support import BOXCTL

from outlast import faults
from outlast.faults.fault import Instance, RivalFault, VerbFault
from outlast.faults.points import Point
from outlast.faults.reading import fault_in, trial_in
from outlast.model.instructions import instruction
from outlast.player.scenario import Scenario, load_profile
from outlast.sweep.scripts import Phase, Script, to_yaml

POINTS = [
    Point("write", "~/notes", 2),
    Point("write", "~/large", size=80_000),
    Point("write", "~/served", in_daemons=True),
    Point("api", "POST /containers/create"),
    Point("lookup", "GET /containers/json"),
    Point("helper", "git fetch"),
    Point("start"),
    Point("end"),
]


def ways_to_strike(fault):
    if isinstance(fault, RivalFault):
        return [fault.steps("upgrade", POINTS[0], "destroy")]
    if isinstance(fault, VerbFault):
        return [fault.steps("upgrade", point) for point in POINTS if fault.fits(point)]
    return [fault.steps(Instance(load_profile(BOXCTL), ["db", "app"], has_processes=True))]


@pytest.mark.parametrize("fault", [*faults.IN_VERBS, *faults.WITH_RIVALS, *faults.BETWEEN_VERBS], ids=lambda f: f.name)
def test_a_fault_is_known_again_in_the_manifest_that_it_makes(fault, tmp_path):
    assert ways_to_strike(fault)
    for number, steps in enumerate(ways_to_strike(fault)):
        script = Script(set_up=[Phase("instance", do=[{"tool": "create"}, "put-data"])], steps=steps)
        path = tmp_path / f"{number}.yaml"
        path.write_text(to_yaml({}, script.phases()))
        scenario = Scenario.unlisted(path, BOXCTL)
        scenario.check()
        phases = {phase.name: [call.instruction({}) for call in phase.do] for phase in scenario.manifest.phases}
        trial = trial_in(phases, since=None)
        assert trial.verb == ("upgrade" if isinstance(fault, VerbFault | RivalFault) else None)
        for trait in ("name", "takes_down", "restarts", "undoes_docker", "reports_false_success"):
            assert getattr(trial.fault, trait) == getattr(fault, trait), trait


def test_no_two_faults_have_one_name():
    assert len({fault.name for fault in faults.ALL}) == len(faults.ALL)


def test_steps_that_make_several_faults_have_the_traits_of_all():
    junk = instruction("shim", program="git", action="junk")
    found = fault_in([junk, instruction("tool", verb="upgrade"), instruction("reboot")])
    assert (found.name, found.reports_false_success, found.restarts) == ("helper-junk", True, True)


def test_an_unknown_step_may_have_stopped_the_instance_and_a_command_is_no_fault():
    assert fault_in([instruction("unplug-the-gpu")]).takes_down
    assert fault_in([instruction("tool", verb="create"), instruction("put-data")]).name == ""


@pytest.mark.parametrize(
    ("phases", "since", "expected"),
    [
        ({"a": ["create"], "b": ["reboot", "status"]}, None, (1, None, "reboot")),
        ({"a": ["create"], "b": ["reboot"], "c": []}, None, (1, None, "reboot")),
        ({"a": ["create", "resize", "power-cut"]}, None, (1, "resize", "power-cut")),
        ({"a": ["create"], "b": ["resize"], "c": ["reboot"]}, "a", (1, "resize", "reboot")),
        ({"a": ["create", "reboot"], "b": ["destroy"]}, None, (2, "destroy", None)),
    ],
)
def test_the_verb_and_the_fault_are_found_among_the_steps(phases, since, expected):
    def step(word):
        return instruction(word) if word in ("reboot", "power-cut") else instruction("tool", verb=word)

    trial = trial_in({name: [step(word) for word in words] for name, words in phases.items()}, since)
    assert (trial.set_up_steps, trial.verb, trial.fault.name or None) == expected
