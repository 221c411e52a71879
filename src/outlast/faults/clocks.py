"""The time of day jumps between two verbs. Only a host that offers `clock` can have that."""

from __future__ import annotations

from outlast.faults.fault import HostFault
from outlast.model.instructions import CLOCK_STEP, instruction

FAULTS = (
    HostFault(
        name="clock-back",
        asks_every_verb=True,
        words="The clock went back by an hour",
        rank=11,
        marks={CLOCK_STEP, "backwards"},
        fits=lambda instance: instance.has_a_clock,
        steps=lambda _: [instruction(CLOCK_STEP, by="-1h")],
    ),
    HostFault(
        name="clock-forward",
        asks_every_verb=True,
        words="The clock went forward by two days",
        rank=11,
        marks={CLOCK_STEP},
        fits=lambda instance: instance.has_a_clock,
        steps=lambda _: [instruction(CLOCK_STEP, by="+2d")],
    ),
)
