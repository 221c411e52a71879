"""The power fails during a verb, or just after it has returned."""

from __future__ import annotations

from outlast.faults.fault import VerbFault, run, struck
from outlast.faults.points import END, Point, is_a_change
from outlast.model.instructions import Instruction, instruction


def _fits(point: Point) -> bool:
    return is_a_change(point) or point.kind == END


def _can_differ(point: Point) -> bool:
    """A cut loses each write that is not synced, so it leaves the same disk anywhere in a run of them."""
    return not point.continues_a_write


def _cut(verb: str, point: Point, **how: object) -> list[Instruction]:
    if point.kind == END:
        return [run(verb), instruction("power-cut", **how)]
    return [struck(verb, point, by="power-cut", **how)]


FAULTS = (
    VerbFault(
        name="power-cut",
        asks_every_verb=True,
        words="The power was cut during `{verb}`",
        rank=0,
        marks={"power-cut"},
        fits=_fits,
        can_differ=_can_differ,
        steps=_cut,
        cuts_a_boot="data",
        strikes_again=True,
        takes_down=True,
        restarts=True,
    ),
    VerbFault(
        name="power-cut-all",
        words="The power was cut during `{verb}`, and took its renames too",
        rank=26,
        marks={"power-cut", "lose: everything"},
        fits=_fits,
        can_differ=_can_differ,
        steps=lambda verb, point: _cut(verb, point, lose="everything"),
        takes_down=True,
        restarts=True,
        grain="by_syncs",
        undoes_docker=True,
        cuts_a_boot="everything",
        strikes_again=True,
    ),
)
