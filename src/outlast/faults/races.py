"""The verb is held while another command overtakes it."""

from __future__ import annotations

from outlast.faults.fault import RivalFault, VerbFault
from outlast.faults.points import Point, is_its_own_change
from outlast.judge.noise import NAME
from outlast.model.instructions import VERB_ID, Instruction, instruction

HOLD_FOR = "15s"


def _race(verb: str, point: Point, rival_verb: str, **whose: object) -> list[Instruction]:
    rivalry = {**whose, "rival_verb": rival_verb, "exit": "any", "hold_for": HOLD_FOR}
    return [instruction("race", id=VERB_ID, verb=verb, at=point.as_written, **rivalry)]


FAULTS = (
    RivalFault(
        name="same-instance",
        words="`{verb}` was overtaken by `{rival}` on the same instance",
        rank=9,
        marks={"race", "same-instance: true"},
        steps=lambda verb, point, rival: _race(verb, point, rival, same_instance=True),
    ),
    VerbFault(
        name="race",
        words="`{verb}` was overtaken by a `create`",
        rank=14,
        marks={"race"},
        fits=is_its_own_change,
        steps=lambda verb, point: _race(verb, point, "create", rival=f"{NAME}r"),
        grain="by_trees",
        rival="create",
    ),
    VerbFault(
        name="race-status",
        asks_every_verb=True,
        words="`{verb}` was overtaken by `status`",
        rank=24,
        marks={"race", "rival-verb: status"},
        fits=is_its_own_change,
        steps=lambda verb, point: _race(verb, point, "status", rival=NAME),
        grain="by_trees",
        rival="status",
    ),
)
