"""A call to Docker goes wrong."""

from __future__ import annotations

from outlast.faults.fault import FAULT_ID, VerbFault, under
from outlast.faults.points import API, LOOKUP, Point
from outlast.model.instructions import Instruction, instruction


def _break(verb: str, point: Point, **how: object) -> list[Instruction]:
    nth = point.nth if point.nth > 1 else None
    onward = True if point.kind == LOOKUP else None
    return under(instruction("break-api", id=FAULT_ID, call=point.pattern, nth=nth, onward=onward, **how), verb)


FAULTS = (
    VerbFault(
        name="api-error",
        words="Docker refused a call of `{verb}`",
        rank=6,
        marks={"break-api"},
        fits=lambda point: point.kind in (API, LOOKUP),
        steps=_break,
    ),
    VerbFault(
        name="api-error-after",
        words="Docker did what `{verb}` asked, but answered with an error",
        rank=8,
        marks={"break-api", "when: after"},
        fits=lambda point: point.kind == API,
        steps=lambda verb, point: _break(verb, point, when="after", status=504),
    ),
    VerbFault(
        name="api-lost",
        words="Docker did what `{verb}` asked, but its answer was lost",
        rank=28,
        marks={"break-api", "when: after", "action: drop"},
        fits=lambda point: point.kind == API,
        steps=lambda verb, point: _break(verb, point, when="after", action="drop"),
    ),
)
