"""Faults of the host's clock."""

from __future__ import annotations

from pydantic import Field

from outlast.context.context import Context
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive
from outlast.files.calls import Options
from outlast.files.types import LongDuration, Shift

TOLERANCE_S = 2  # The battery clock counts in whole seconds.


class SetClockOptions(Options):
    main = "by"
    by: Shift = Field(description="How far, and in which direction, as in `+2d` or `-1h`.")


@step("set-clock", needs={"clock"})
def set_clock(context: Context, options: SetClockOptions) -> None:
    """Move the time of day, as NTP or a person does. The uptime is not moved, and a reboot does not undo it."""
    context.host.set_clock(options.by)


class SuspendOptions(Options):
    main = "for"
    for_: LongDuration = Field(description="How much time has gone when the host wakes, as in `8h`.")


@step("suspend", needs={"clock"})
def suspend(context: Context, options: SuspendOptions) -> None:
    """Suspend the host to RAM, and wake it. The time of day and the uptime jump, and the monotonic clock does not."""
    before = context.host.agent.time_asleep()
    context.host.suspend(options.for_)
    slept = context.host.agent.time_asleep() - before
    if slept < options.for_ - TOLERANCE_S:
        raise Inconclusive(f"the host's kernel has counted only {slept:.0f}s of the suspend")
