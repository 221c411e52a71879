"""The verb is held while another command overtakes it."""

from __future__ import annotations

from outlast.context.noise import NAME
from outlast.faults.fault import RivalFault, VerbFault
from outlast.faults.points import Point, is_its_own_change
from outlast.model.instructions import VERB_ID, Instruction, instruction

HOLD_FOR = "15s"


def _race(verb: str, point: Point, rival_verb: str, rival: str) -> list[Instruction]:
    rivalry = {"rival": rival, "rival_verb": rival_verb, "exit": "any", "hold_for": HOLD_FOR}
    return [instruction("race", id=VERB_ID, verb=verb, at=point.as_written, **rivalry)]


def _contest(verb: str, point: Point, rival_verb: str) -> list[Instruction]:
    rivalry = {"same_instance": True, "rival_verb": rival_verb, "exit": "any", "hold_for": HOLD_FOR}
    return [instruction("race", id=VERB_ID, verb=verb, at=point.as_written, **rivalry)]


FAULTS = (
    RivalFault(
        name="same-instance",
        words="`{verb}` was overtaken by `{rival}` on the same instance",
        rank=9,
        marks={"race", "same-instance: true"},
        steps=_contest,
    ),
    VerbFault(
        name="race",
        words="`{verb}` was overtaken by a `create`",
        rank=14,
        marks={"race"},
        fits=is_its_own_change,
        steps=lambda verb, point: _race(verb, point, "create", f"{NAME}r"),
        rival="create",
    ),
    VerbFault(
        name="race-status",
        words="`{verb}` was overtaken by `status`",
        rank=24,
        marks={"race", "rival-verb: status"},
        fits=is_its_own_change,
        steps=lambda verb, point: _race(verb, point, "status", NAME),
        rival="status",
    ),
)
