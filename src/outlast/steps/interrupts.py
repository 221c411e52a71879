"""Striking a running command with a fault at an exact event."""

from __future__ import annotations

import dataclasses
import signal
from collections.abc import Set
from typing import Annotated, Any, Literal, Self, cast

from pydantic import BeforeValidator, Field, model_validator

from outlast.context.command import Command
from outlast.context.commands import time_to_report
from outlast.context.context import Context
from outlast.context.patterns import DATA_EVENTS, registry_globs, state_globs
from outlast.context.traps import Trap
from outlast.errors import Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Glob, Model, Pattern, Size, at, key_name, signal_name
from outlast.model.commands import FILE_CHANGES, Invocation, Sprung, SystemCall, TrapRule
from outlast.model.holds import CREATE_CALL
from outlast.steps import disks, power
from outlast.steps.engine import ApiCall, api_pattern

EVENTS = ("output", "api", *FILE_CHANGES, "halfway")
SERVICE_CALL = "POST /services/create"  # The engine then creates the containers itself.
HOST_FAULTS = ("power-cut", "fill-disk")
DAEMONS_LAG_S = 10.0  # A daemon may make its call this long after the command has returned.


def _read_fault(value: Any) -> str:
    return str(value) if value in HOST_FAULTS else signal_name(value)


class Moment(Model):
    """An event in the life of a command."""

    output: Pattern | None = Field(None, description="When a line of its output matches this regular expression.")
    api: ApiCall | None = Field(None, description="At a Docker API call, written as for `break-api`.")
    create: Glob | None = Field(None, description="Just before it, or a child, creates a file at a path that matches.")
    write: Glob | None = Field(None, description="Just before it writes to such a path.")
    allocate: Glob | None = Field(None, description="Just before it calls `fallocate` on such a file.")
    truncate: Glob | None = Field(None, description="Just before it truncates such a path.")
    chmod: Glob | None = Field(None, description="Just before it changes the mode of such a path.")
    rename: Glob | None = Field(None, description="Just before it renames something to such a path, or exchanges it.")
    unlink: Glob | None = Field(None, description="Just before it removes a file or a link at such a path.")
    mkdir: Glob | None = Field(None, description="Just before it makes a folder at such a path.")
    rmdir: Glob | None = Field(None, description="Just before it removes a folder at such a path.")
    link: Glob | None = Field(None, description="Just before it makes a hard link at such a path.")
    symlink: Glob | None = Field(None, description="Just before it makes a symbolic link at such a path.")
    mmap: Glob | None = Field(None, description="Just before it maps such a file into memory, to write to it.")
    msync: Glob | None = Field(None, description="Just before it syncs such a mapping.")
    halfway: bool = Field(
        False, description="When it has created a container. With none, just before it or a daemon changes its state."
    )
    nth: int = Field(1, ge=1, description="Which of the matching API calls or file changes.")
    when: Literal["before", "after"] = Field("before", description="For `api`: before or after the engine acts.")
    in_helpers: bool = Field(False, description="Also count and target the calls that the profile's `helpers` make.")
    in_daemons: bool = Field(
        False,
        description="Wait for a file change by one of the tool's daemons or containers, and not by the command. "
        "A signal then goes to both.",
    )

    @model_validator(mode="after")
    def _check_one_event(self) -> Self:
        if len(self.given(*EVENTS)) != 1 or not getattr(self, self.event):
            raise ValueError(f"give exactly one event: {', '.join(EVENTS)}")
        is_a_call = not self.output and not self.halfway
        has_effect = {"nth": is_a_call, "when": bool(self.api), "in_helpers": is_a_call}
        has_effect["in_daemons"] = self.event in FILE_CHANGES
        for key in self.given(*has_effect):
            if not has_effect[key]:
                raise at(key_name(key), f"`{key_name(key)}` has no effect with this event and fault")
        return self

    @property
    def event(self) -> str:
        """The key of the event that was given."""
        return self.given(*EVENTS)[0]

    @property
    def point(self) -> str:
        """The point to strike at, as a message names it."""
        point = f"{self.event} {getattr(self, self.event)}"
        return f"{point} number {self.nth}" if self.nth > 1 else point

    def needs(self) -> Set[str]:
        needs = set()
        if self.api:
            needs.add("api-proxy")
        if self.event in FILE_CHANGES:
            needs.add("daemon-tracing" if self.in_daemons else "tracing")
        return needs


class Interrupt(Moment):
    by: Annotated[str, BeforeValidator(_read_fault)] = Field(
        description="A signal for its process group, such as `INT` or `KILL`; `power-cut`; or `fill-disk`."
    )
    lose: power.Loss = Field("data", description="For `power-cut`: as in that step.")
    leave: Size = Field(0, description="For `fill-disk`: as in that step.")

    @model_validator(mode="after")
    def _check_options_fit_the_fault(self) -> Self:
        for key, fault in (("lose", "power-cut"), ("leave", "fill-disk")):
            if self.given(key) and self.by != fault:
                raise at(key, f"`{key}` has no effect with this event and fault")
        return self

    def needs(self) -> Set[str]:
        return super().needs() | ({self.by} if self.by in HOST_FAULTS else set())


def run_interrupted(
    context: Context, interrupt: Interrupt, invocation: Invocation, step_id: str | None
) -> tuple[Command, str]:
    """Start a command and strike it. Return the command, and the call or the line of output that it was struck at."""
    command, trap = start_held(context, interrupt, invocation)
    context.commands.note_step(command, step_id)

    def event_seen() -> str | None:
        if trap is None:
            return command.seen_line
        return trap.calls[0] if trap.calls else None

    try:
        context.wait_for(lambda: event_seen() is not None or command.done, time_to_report(command))
        if interrupt.in_daemons or (trap and trap.partner):
            context.wait_for(lambda: event_seen() is not None, DAEMONS_LAG_S)
        event = event_seen()
        if event is None:
            context.commands.report(command)
            point = halfway_point(context) if interrupt.halfway else interrupt.point
            command.require_glue_worked()
            raise Inconclusive(f"the command {command.ending} without reaching the point to interrupt: {point}")
        held = event if trap and trap.rule.when == "before" else None
        if trap and (interrupt.in_daemons or trap.caught[0].in_daemon):
            _strike_with_a_daemon(context, interrupt, command, step_id, trap.caught[0])
        else:
            _strike(context, interrupt, command, step_id, held)
    finally:
        # The call that was caught has been held until now, so the fault landed at exactly that point.
        if trap:
            trap.lift()
    return command, event


def start_held(context: Context, interrupt: Moment, invocation: Invocation) -> tuple[Command, Trap | None]:
    """Start a command that is held at this moment, until the trap is lifted. A line of output holds nothing."""
    if interrupt.output:
        return context.start(invocation, awaited=interrupt.output), None
    if interrupt.halfway:
        return start_held_halfway(context, invocation, when="after")
    if interrupt.api:
        pattern = api_pattern(interrupt.api)
        trap = Trap(TrapRule(pattern, nth=interrupt.nth, when=interrupt.when, in_helpers=interrupt.in_helpers))
        context.proxy.set_trap(trap)
        return context.start(invocation), trap
    kinds = (cast(SystemCall, interrupt.event),)
    pattern = context.file_pattern(kinds, [getattr(interrupt, interrupt.event)])
    if interrupt.in_daemons and "daemon-tracing" not in context.host.offers:
        raise Inconclusive("daemons were not watched: give this Python scenario `needs: [daemon-tracing]`")
    rule = TrapRule(pattern, kinds=kinds, nth=interrupt.nth, in_helpers=interrupt.in_helpers)
    trap = Trap(dataclasses.replace(rule, in_daemons=interrupt.in_daemons))
    return context.start(invocation, [trap]), trap


def _strike(context: Context, interrupt: Interrupt, command: Command, step_id: str | None, held: str | None) -> None:
    too_late = Inconclusive(f"the command had already ended when {interrupt.by} was to strike it")
    if command.is_in_glue:
        raise Inconclusive(f"{interrupt.by} would have hit a stand-in, and not the tool")
    if command.done and interrupt.by != "fill-disk":
        raise too_late
    if interrupt.by in HOST_FAULTS:
        _strike_the_host(context, interrupt, step_id, held)
        if context.curing.has("stop") and not command.done:
            command.signal(signal.SIGKILL)
        return
    context.tracer.note_strike("kill", f"it gets SIG{interrupt.by}", held)
    if not command.signal(signal.Signals[f"SIG{interrupt.by}"]):
        raise too_late


def _strike_with_a_daemon(
    context: Context, interrupt: Interrupt, command: Command, step_id: str | None, daemon: Sprung
) -> None:
    """The command need not wait for its daemon, so it may have returned already."""
    if interrupt.by in HOST_FAULTS:
        _strike_the_host(context, interrupt, step_id, daemon.call)
    else:
        context.tracer.note_strike("kill", f"it and its daemon get SIG{interrupt.by}", daemon.call)
        number = signal.Signals[f"SIG{interrupt.by}"]
        if not command.done:
            command.signal(number)
        context.host.agent.kill([daemon.pid], number)
        command.was_struck_with_a_daemon = True
    command.was_struck_late = command.succeeded


def _strike_the_host(context: Context, interrupt: Interrupt, step_id: str | None, held: str | None) -> None:
    if interrupt.by == "power-cut":
        power.cut(context, interrupt.lose, held=held)
    else:
        disks.fill(context, None, step_id, interrupt.leave, held)


def needs_for_halfway(scope: Scope) -> set[str]:
    return {"api-proxy"} if scope.profile and scope.profile.file.containers else {"tracing"}


def halfway_point(context: Context) -> str:
    if context.tool.profile.file.containers:
        return CREATE_CALL
    if context.commands.glue.paths & set(context.tool.registry_files(context.names)):
        return "a change to its state, which only a stand-in made"
    return "a change to its state"


def start_held_halfway(
    context: Context, invocation: Invocation, when: Literal["before", "after"] = "before"
) -> tuple[Command, Trap]:
    """Start a command that is held when it creates a container, or else when it first changes the tool's state."""
    tool = context.tool
    if tool.profile.file.containers:
        # A tool that has a helper create its container is just as far along.
        pattern = "|".join(f"(?:{api_pattern(call)})" for call in (CREATE_CALL, SERVICE_CALL))
        trap = Trap(TrapRule(pattern, when=when, in_helpers=True))
        context.proxy.set_trap(trap)
        return context.start(invocation), trap
    # By the time that it changes its registry, it has read what was there and has done most of its work.
    globs = registry_globs(tool, context.names) or state_globs(tool, context.now, context.names)
    trap = Trap(TrapRule(context.file_pattern(DATA_EVENTS, globs), kinds=DATA_EVENTS))
    return context.start(invocation, trap.and_in_daemons() if "daemon-tracing" in context.host.offers else [trap]), trap
