"""A program that the verb runs misbehaves."""

from __future__ import annotations

import re

from outlast.faults.fault import FAULT_ID, VerbFault, run, under
from outlast.faults.points import HELPER, Point
from outlast.model.instructions import VERB_ID, Instruction, instruction

HANG_FOR = "5s"


def _fits(point: Point) -> bool:
    return point.kind == HELPER


def _shim(point: Point, **how: object) -> Instruction:
    program, _, word = point.pattern.partition(" ")
    calls = f"(^| ){re.escape(word)}( |$)" if word else None
    return instruction("shim", id=FAULT_ID, program=program, args=calls, **how)


def _hang(verb: str, point: Point) -> list[Instruction]:
    """`status` has to give up. Any other verb may wait, so its helper goes on after a while."""
    shim = _shim(point, action="hang")
    if verb == "status":
        return under(shim, verb, within="30s")
    return [
        shim,
        run(verb, exit="any", background=True),
        instruction("wait", for_=FAULT_ID),
        instruction("wait", for_=VERB_ID, timeout=HANG_FOR, required=False),
        instruction("lift", fault=FAULT_ID),
        instruction("wait", for_=VERB_ID),
    ]


FAULTS = (
    VerbFault(
        name="helper-junk",
        words="A helper of `{verb}` printed junk",
        rank=4,
        marks={"shim", "action: junk"},
        fits=_fits,
        steps=lambda verb, point: under(_shim(point, action="junk", run_first=True), verb),
        reports_false_success=True,
    ),
    VerbFault(
        name="helper-fails",
        words="A helper of `{verb}` failed",
        rank=12,
        marks={"shim"},
        fits=_fits,
        steps=lambda verb, point: under(_shim(point), verb),
    ),
    VerbFault(
        name="helper-silent",
        words="A helper of `{verb}` printed nothing",
        rank=22,
        marks={"shim", "action: junk", "stdout: "},
        fits=_fits,
        steps=lambda verb, point: under(_shim(point, action="junk", stdout="", run_first=True), verb),
        reports_false_success=True,
    ),
    VerbFault(
        name="helper-hangs",
        words="A helper of `{verb}` hung",
        rank=30,
        marks={"shim", "action: hang"},
        fits=_fits,
        steps=_hang,
    ),
)
