"""Planning the scenarios in which other verbs follow a fault, before the instance is repaired."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator, Sequence

from outlast import faults
from outlast.faults.fault import EarlyVerbsFault, VerbFault
from outlast.faults.points import END, Point
from outlast.sweep import planning
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.scripts import Script
from outlast.sweep.tour import Reference


def after_a_fault_in(reference: Reference, verbs: Sequence[str]) -> Iterator[PlannedScenario]:
    """Each of `verbs` works on a new instance, and keeps its data. They take turns to go first."""
    target = reference.target
    another = ["create"] if not target.is_alone and target.names_an_instance else []
    may_destroy = target.verb != "destroy" and not target.profile.verbs["destroy"].stand_in and not target.is_first_use
    turn = 0
    for fault in faults.WITH_EARLY_VERBS:
        for first, point in _moments(reference, fault):
            turn = (turn + 1) % max(len(verbs), 1)
            early = ["destroy"] * may_destroy if fault.only_destroys else [*another, *verbs[turn:], *verbs[:turn]]
            if early:
                yield _with(planning.at_a_point(reference, first, point), fault, early)


def _moments(reference: Reference, fault: EarlyVerbsFault) -> list[tuple[VerbFault, Point]]:
    """A cut is worst once the verb has returned. A kill leaves most undone in its middle, and at its last change."""
    for first in (each for each in faults.IN_VERBS if each.name in fault.first_faults):
        points = [point for point in reference.points if first.fits(point)]
        if ends := [point for point in points if point.kind == END]:
            return [(first, ends[0])]
        if points:
            chosen = [points[len(points) // 2], *([] if fault.only_destroys else [points[-1]])]
            return [(first, point) for point in dict.fromkeys(chosen)]
    return []


def _with(scenario: PlannedScenario, fault: EarlyVerbsFault, verbs: list[str]) -> PlannedScenario:
    assert isinstance(scenario.script, Script)
    looser = scenario.looser_script
    return dataclasses.replace(
        scenario,
        name=fault.name,
        fault=fault,
        done=f"{scenario.done}, {fault.words}",
        script=dataclasses.replace(scenario.script, before_repair=verbs),
        looser_script=dataclasses.replace(looser, before_repair=verbs) if isinstance(looser, Script) else None,
    )
