"""The trial that each of a sweep's scripts stands for. A worker is given this, and need not guess it."""

from __future__ import annotations

from outlast import faults
from outlast.faults.fault import Fault
from outlast.faults.points import END, Point
from outlast.model.instructions import UPGRADE_STEP, VERB_ID
from outlast.model.trials import FaultTraits, Trial
from outlast.sweep.scripts import Script
from outlast.sweep.target import Target

UPGRADE = next(fault for fault in faults.IN_VERBS if fault.name == "upgrade")


def in_a_verb(target: Target, script: Script, fault: Fault, point: Point) -> Trial:
    earlier: list[FaultTraits] = [
        *([target.prior_fault.fault] if target.prior_fault else []),
        *[UPGRADE] * target.is_upgraded,
    ]
    traits, start = faults.together([fault, *earlier]), _set_up_steps(script)
    has_upgraded = target.is_upgraded or fault is UPGRADE
    if target.prior_fault:
        return Trial(set_up_steps=start, fault=traits, strikes_a_recovery=True)
    steps = [*script.prelude, *script.steps]
    place = next(place for place, step in enumerate(steps) if step.options.get("id") == VERB_ID)
    return Trial(
        set_up_steps=start,
        verb=target.verb,
        verb_step=start + place,
        fault=traits,
        strikes_the_verb=point.kind != END or target.is_upgraded,
        strikes_after_the_verb=point.kind == END or fault.reuses_pids,
        has_upgraded=has_upgraded,
    )


def in_a_race(target: Target, fault: Fault, rival_verb: str) -> Trial:
    start = _set_up_steps(target.script)
    return Trial(
        set_up_steps=start,
        verb=target.verb,
        verb_step=start,
        fault=faults.together([fault]),
        strikes_the_verb=True,
        rival_verb=rival_verb,
    )


def between_verbs(script: Script, fault: Fault) -> Trial:
    names = [step.name for step in script.steps]
    return Trial(
        set_up_steps=_set_up_steps(script),
        fault=faults.together([fault]),
        has_upgraded=UPGRADE_STEP in names,
    )


def _set_up_steps(script: Script) -> int:
    return sum(len(phase.do) for phase in (*filter(None, [script.neighbour]), *script.set_up)) + len(script.history)
