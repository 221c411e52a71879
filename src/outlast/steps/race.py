"""The `race` step: one run of a verb is held half-way while another tries to overtake it."""

from __future__ import annotations

import contextlib
from collections.abc import Set
from typing import Self

from pydantic import Field, model_validator

from outlast.context import looks, naming
from outlast.context.command import Command
from outlast.context.commands import time_to_report
from outlast.context.context import Context
from outlast.context.patterns import DATA_EVENTS, registry_globs, state_globs
from outlast.context.traps import Trap
from outlast.context.vocabulary import health
from outlast.context.vocabulary.commands import Exits, ToolCall, accepts
from outlast.context.vocabulary.options import InstanceOptions
from outlast.context.vocabulary.registration import step
from outlast.errors import Failed, Inconclusive, NotApplicable
from outlast.files.scope import Scope
from outlast.files.types import MAX_SECONDS, Duration, Names, Word
from outlast.judge import refusal
from outlast.model.commands import Invocation, TrapRule
from outlast.model.facts import Look
from outlast.model.holds import HELD_CALLS, Hold
from outlast.steps import interrupts, onlookers
from outlast.steps.engine import api_pattern
from outlast.steps.lock_waits import LockWatch

POLL_S = 0.2
DAEMON_HOLD_S = 1.0  # Every command may wait for a daemon, with no lock to be seen, and may soon give up.
HOLDS: dict[Hold, str] = {
    "first-write": "a change to its state",
    "registry": "a change to its registry",
    "name": "a call that creates a container",
    "port": "a call that starts a container",
}


class RaceOptions(InstanceOptions):
    main = "verb"
    verb: Word = Field(description="A verb of the profile.")
    rival: Word | None = Field(None, description="The instance that the second run is for.")
    same_instance: bool = Field(False, description="Or: the second run changes the same one. See the promise `order`.")
    rival_verb: Word | None = Field(None, description="The verb of the second run, if it is another.")
    at: interrupts.Moment | None = Field(None, description="Where to hold the first, written as for `interrupt`.")
    before: Hold | None = Field(
        None,
        description="Or: hold it before its first change under `state`, or to the registry; "
        "or before a container takes its name or its port.",
    )
    exit: Exits = Field([0], description="How both must end, written as for a command.")
    may_refuse: bool = Field(
        False,
        description="A run may fail instead of waiting, if it has changed nothing and works when it is run again.",
    )
    ask: Names[Word] = Field(
        [], description="Verbs that change nothing, to run meanwhile. The promise `neighbour` judges them."
    )
    hold_for: Duration | None = Field(
        None, description="Let the first go on after this long, even if the second was not seen to wait."
    )

    @model_validator(mode="after")
    def _check_one_place_to_hold(self) -> Self:
        if self.at and self.before:
            raise ValueError("give `at` or `before`, not both")
        if bool(self.rival) == self.same_instance:
            raise ValueError("give either `rival` or `same-instance: true`")
        return self

    def needs(self) -> Set[str]:
        return {"tracing"} | (self.at.needs() if self.at else set())

    def check(self, scope: Scope) -> None:
        for verb in (self.verb, self.rival_verb or self.verb, *self.ask):
            scope.verb(verb)
        scope.may_strike_daemons |= not self.at and not self.before
        scope.commands.add(self.id)
        scope.needs |= interrupts.needs_for_halfway(scope)
        if self.at and self.at.output:
            raise ValueError("a command cannot be held at a line of its output", "at")
        if self.at and self.at.in_daemons:
            raise ValueError("a race holds the verb itself, so it takes no `in-daemons`", "at")


@step("race")
def race(context: Context, options: RaceOptions) -> str:
    """Hold the verb half-way, and run a second command until that ends or is seen to wait for a lock.

    The step's id then stands for the first run, and the second is the last command.
    """
    usual_limit = context.tool.invocation(context.tool.verb(options.verb)).limit
    assert usual_limit
    # Neither run may be out of time merely because this step holds it up.
    limit = min(3 * usual_limit, MAX_SECONDS)
    first_call = ToolCall(verb=options.verb, name=context.instance(options.name), timeout=limit, exit=options.exit)
    second_call = ToolCall(
        verb=options.rival_verb or options.verb, name=options.rival or first_call.name, timeout=limit, exit=options.exit
    )

    invocation = first_call.adjust(context, first_call.tool_invocation(context))
    context.instance(second_call.name)
    seen = [looks.take(context)] if options.may_refuse else []
    if options.before:
        first, hold = _start_held_before(context, options.before, invocation)
    elif options.at:
        first, hold = interrupts.start_held(context, options.at, invocation)
    else:
        first, hold = interrupts.start_held_halfway(context, invocation)
    assert hold
    context.commands.note_step(first, options.id)
    try:
        context.wait_for(lambda: hold.calls or first.done, time_to_report(first))
        context.wait_for(lambda: hold.calls, interrupts.DAEMONS_LAG_S if hold.partner else 0)
        if not hold.calls:
            context.commands.report(first)
            if options.before and first.succeeded:
                raise NotApplicable(f"`{options.verb}` itself never makes {HOLDS[options.before]}, to be held before")
            point = options.at.point if options.at else interrupts.halfway_point(context)
            if options.before:
                point = HOLDS[options.before]
            raise Inconclusive(f"the first run {first.ending} without reaching {point}")
        if hold.partner and not hold.caught[0].in_daemon:
            hold.partner.lift()  # It would take the second run for a daemon, and hold that too.
        if context.curing.has("in turn"):
            hold.lift()
            context.finish(first)
        strike = context.tracer.note_strike("overtaking", f"it is held, and `{second_call.verb}` starts", hold.calls[0])
        locks, hold_for = LockWatch(), DAEMON_HOLD_S if hold.caught[0].in_daemon else options.hold_for
        invocation = second_call.adjust(context, second_call.tool_invocation(context))
        second = context.start(invocation, [locks.trap])
        first.has_met_a_fault = second.has_met_a_fault = True
        context.commands.note_step(second, None)
        asked = onlookers.start(context, options.ask, first.invocation.instance, limit)
        how = _watch_second(context, second, locks, hold_for or usual_limit)
        context.wait_for(
            lambda: [each.locks.has_ended_or_waits(each.command) for each in asked].count(False) == 0,
            hold_for or usual_limit,
            POLL_S,
        )
        if how is None and not hold_for:
            raise Inconclusive(
                f"in {usual_limit:g}s the second run neither ended nor was seen to wait for a lock, "
                "so the two may not have raced"
            )
        strike.has_let_the_rival_finish = second.done
        # A registry counts as damaged only if it has been read before, and this may be its last whole state.
        context.snapshots.refresh()
        shared_files = _shared_files(context) if asked else set()
        seen += [looks.take(context)] if options.may_refuse and second.done else []
    finally:
        hold.lift()
    context.finish(first)
    context.finish(second)
    context.look_again()
    if asked:
        onlookers.finish(context, asked, first.invocation.instance, bool(shared_files - _shared_files(context)))
        context.look_again()
    for command in (first, second) if hold.caught[0].in_daemon else ():
        with contextlib.suppress(Failed):  # A daemon may still be at its work. The probes judge how that ends.
            health.wait_until_working(context, command.invocation.instance)
        context.look_again()
    refused = [each for each in (first, second) if seen and _has_refused(context, each, seen)]
    for call, raced in ((first_call, first), (second_call, second)):
        command = _run_again(context, call, raced) if raced in refused else raced
        context.commands.last = command
        call.judge_and_note(context, command)
    return how or "the second run was still going when the first was let go"


def _has_failed(command: Command) -> bool:
    return not command.timed_out and accepts("nonzero", command)


def _has_refused(context: Context, command: Command, seen: list[Look]) -> bool:
    name = naming.shown(context, command.invocation.instance)
    return _has_failed(command) and refusal.has_changed_nothing(name, [*seen, looks.take(context)])


def _run_again(context: Context, call: ToolCall, refused: Command) -> Command:
    """Return the command to judge. A refusal that has left things half done is no clean one, so then it stands."""
    again = context.finish(context.start(call.adjust(context, call.tool_invocation(context))))
    if _has_failed(again):
        return refused
    context.note(f"in a race, `{call.verb}` {refused.ending}, so it was run again")
    return again


def _start_held_before(context: Context, hold: Hold, invocation: Invocation) -> tuple[Command, Trap | None]:
    tool, names = context.tool, [invocation.instance]
    if hold in HELD_CALLS:
        tool.criteria(invocation.instance)  # This raises NotApplicable if the tool has no containers.
        trap = Trap(TrapRule(api_pattern(HELD_CALLS[hold]), in_helpers=True))
        context.proxy.set_trap(trap)
        return context.start(invocation), trap
    globs = registry_globs(tool, names) if hold == "registry" else state_globs(tool, context.now, names)
    if not globs:
        raise NotApplicable(f"the profile of {tool.name} does not say where {HOLDS[hold]} would be")
    pattern = context.file_pattern(DATA_EVENTS, globs)
    if ignored := [each for path in tool.paths(tool.profile.file.ignore, names) for each in (path, f"{path}/*")]:
        pattern = f"(?!{context.file_pattern(DATA_EVENTS, ignored)}){pattern}"
    trap = Trap(TrapRule(pattern, kinds=DATA_EVENTS))
    return context.start(invocation, [trap]), trap


def _watch_second(context: Context, second: Command, locks: LockWatch, seconds: float) -> str | None:
    context.wait_for(lambda: locks.has_ended_or_waits(second), seconds, POLL_S)
    if second.done:
        return "the second run ended while the first was held"
    return f"the second run waited for {context.short(locks.awaited)}" if locks.awaited else None


def _shared_files(context: Context) -> set[str]:
    return {path for path in context.now.parts.get("files", {}) if naming.owner_of(context, path) is None}
