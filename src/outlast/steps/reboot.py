"""The step `reboot`, which can also watch what the boot runs by itself, or cut the power under that."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Callable, Set
from typing import Self, cast

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.traps import Trap
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import at
from outlast.model.commands import FILE_CHANGES, SystemCall, TrapRule
from outlast.model.snapshots import Snapshot
from outlast.steps import power, record
from outlast.steps.interrupts import DAEMONS_LAG_S, Moment
from outlast.wording import counted

QUIET_S = 2.0  # Once all is back, a boot is over when nothing has changed a file for this long.
LOOK_EVERY_S = 0.25


class RebootOptions(power.BootOptions):
    cut_at: Moment | None = Field(
        None, description="Cut the power when something that this boot runs reaches this file change, and boot again."
    )
    lose: power.Loss = Field("data", description="For `cut-at`: as in the step `power-cut`.")
    first: bool = Field(False, description="The profile's `boot` commands run for the first time in this boot.")
    trace: bool = Field(False, description="Log the file changes of all that this boot runs, and wait until they end.")

    @model_validator(mode="after")
    def _check_options_fit_together(self) -> Self:
        if self.cut_at and self.cut_at.event not in FILE_CHANGES:
            raise at("cut-at", "a boot can be cut only at a file change")
        if self.given("lose") and not self.cut_at:
            raise at("lose", "`lose` has no effect without `cut-at`")
        if self.trace and self.cut_at:
            raise at("trace", "a boot that is cut is traced anyway")
        return self

    def needs(self) -> Set[str]:
        tracing = {"daemon-tracing"} if self.cut_at or self.trace else set()
        return super().needs() | tracing | ({"power-cut"} if self.cut_at else set())

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.first and scope.commands:
            raise ValueError("the first boot comes before every command", "first")
        scope.starts_unbooted |= self.first


@step("reboot", needs={"reboot"})
def reboot(context: Context, options: RebootOptions) -> str | None:
    """Shut the host down cleanly and boot it again. Restart policies and boot commands apply."""
    if not options.cut_at and not options.trace:
        _boot(context, options, [])
        return None
    before = context.now
    timeline = context.tracer.timeline
    with context.tracer.following_a_boot() as (run, traps):
        if options.cut_at:
            return _cut_the_boot(context, options, options.cut_at, traps, before)
        _boot(context, options, traps)
        _wait_until_all_is_back(context, before, lambda: False)
        back_at, quiet_s = time.monotonic(), QUIET_S * context.host.stretch
        context.wait_for(
            lambda: time.monotonic() > max(back_at, timeline.last_call_at) + quiet_s, DAEMONS_LAG_S, LOOK_EVERY_S
        )
    calls = [call.traced for call in timeline.calls_of(run)]
    context.look_again()
    context.log.write(record.recording_of(context, context.instance(None), calls, before, context.now))
    return counted(len(calls), "call")


def _cut_the_boot(context: Context, options: RebootOptions, moment: Moment, traps: list[Trap], before: Snapshot) -> str:
    kinds = (cast(SystemCall, moment.event),)
    pattern = context.file_pattern(kinds, [getattr(moment, moment.event)])
    hold = Trap(TrapRule(pattern, kinds=kinds, nth=moment.nth, in_helpers=moment.in_helpers, in_daemons=True))
    try:
        _boot(context, options, [*traps, hold], lambda: hold.calls)
        _wait_until_all_is_back(context, before, lambda: hold.calls)
        if not context.wait_for(lambda: hold.calls, DAEMONS_LAG_S):
            raise Inconclusive(f"nothing that the boot ran reached the point to cut at: {moment.point}")
        power.cut(context, options.lose, held=hold.calls[0])
    finally:
        hold.lift()
    return f"the power was cut at `{hold.calls[0]}`"


def _boot(
    context: Context, options: RebootOptions, traps: list[Trap], is_held_up: Callable[[], object] = lambda: False
) -> None:
    def set_traps() -> None:
        agent = context.host.agent
        for trap in traps:
            agent.trap_daemons(trap.subscribe(agent, context.waiter), trap.rule)

    faults = dataclasses.replace(options.faults(context), before_anything_starts=set_traps)
    context.boots.restart(lambda: context.host.reboot(faults), is_held_up)


def _wait_until_all_is_back(context: Context, before: Snapshot, is_held_up: Callable[[], object]) -> None:
    """No command may ask whether the instance works, because its calls would pass for the boot's."""

    def living(snapshot: Snapshot) -> tuple[int, int]:
        running = [each for each in snapshot.containers.values() if each.state == "running"]
        return len(running), len(snapshot.listeners)

    def is_back() -> bool:
        context.look_again()
        has_processes = bool(context.now.processes) or not before.processes
        return has_processes and all(now >= then for now, then in zip(living(context.now), living(before), strict=True))

    profile = context.tool.profile.file
    if profile.autostart:
        context.wait_for(lambda: is_held_up() or is_back(), profile.start_limit, LOOK_EVERY_S)
