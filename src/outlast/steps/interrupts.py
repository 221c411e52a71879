"""Striking a running command with a fault at an exact event."""

from __future__ import annotations

import fnmatch
import re
import signal
from collections.abc import Set
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, model_validator

from outlast.errors import Inconclusive
from outlast.files.types import Glob, Model, Pattern, at, signal_name
from outlast.runtime.command import Command, Invocation, Trap
from outlast.runtime.context import REPORT_LIMIT_S, Context
from outlast.steps import host
from outlast.steps.engine import ApiCall, api_pattern

FILE_EVENTS = ("write", "truncate", "rename", "unlink")
EVENTS = ("output", "api", *FILE_EVENTS)
HOST_FAULTS = ("power-cut", "fill-disk")


def _fault(value: Any) -> str:
    return str(value) if value in HOST_FAULTS else signal_name(value)


class Interrupt(Model):
    by: Annotated[str, BeforeValidator(_fault)] = Field(
        description="A signal for its process group, such as `INT` or `KILL`; `power-cut`; or `fill-disk`."
    )
    output: Pattern | None = Field(None, description="When a line of its output matches this regular expression.")
    api: ApiCall | None = Field(None, description="At a Docker API call, written as for `break-api`.")
    write: Glob | None = Field(None, description="Just before it, or a child, writes to a path that matches.")
    truncate: Glob | None = Field(None, description="Just before it truncates such a path.")
    rename: Glob | None = Field(None, description="Just before it renames something to such a path.")
    unlink: Glob | None = Field(None, description="Just before it removes such a path.")
    nth: int = Field(1, ge=1, description="Which of the matching API calls or file changes.")
    when: Literal["before", "after"] = Field("before", description="For `api`: before or after the engine acts.")
    lose: host.Loss = Field("data", description="For `power-cut`: as in that step.")
    _trap: Trap | None = PrivateAttr(None)

    @model_validator(mode="after")
    def _one_event(self) -> Self:
        if len(self.given(*EVENTS)) != 1:
            raise ValueError(f"give exactly one event: {', '.join(EVENTS)}")
        applies = {"nth": not self.output, "when": bool(self.api), "lose": self.by == "power-cut"}
        for key in self.given(*applies):
            if not applies[key]:
                raise at(key, f"`{key}` has no effect with this event and fault")
        return self

    @property
    def _event(self) -> str:
        return self.given(*EVENTS)[0]

    def needs(self) -> Set[str]:
        means = {"api-proxy"} if self.api else set() if self.output else {"tracing"}
        return means | ({self.by} & set(HOST_FAULTS))

    def start(self, context: Context, invocation: Invocation) -> Command:
        if self.output:
            return context.start(invocation, awaited=self.output)
        if self.api:
            self._trap = Trap(api_pattern(self.api), nth=self.nth, when=self.when)
            context.trap_api(self._trap)
            return context.start(invocation)
        self._trap = file_trap(context, (self._event,), [getattr(self, self._event)], nth=self.nth)
        return context.start(invocation, [self._trap])

    def strike(self, context: Context, command: Command, name: str | None) -> str:
        """The call that set it off is held until the fault has landed."""
        trap, agent = self._trap, context.host.agent

        def event() -> str | None:
            return next(iter(trap.calls), None) if trap else command.seen_line

        try:
            context.wait_for(
                lambda: event() is not None or command.done, (command.invocation.limit or 0) + REPORT_LIMIT_S
            )
            if event() is None:
                context.report(command)
                which = f"{self._event} {getattr(self, self._event)}" + f" number {self.nth}" * (self.nth > 1)
                raise Inconclusive(f"the command {command.ending} without reaching the point to interrupt: {which}")
            self._land(context, command, name)
        finally:
            if trap and context.host.agent is agent and not agent.lost:
                agent.call("lift", topic=trap.topic)
        return f"struck by {self.by} at `{event()}`"

    def _land(self, context: Context, command: Command, name: str | None) -> None:
        if self.by == "fill-disk":
            host.fill(context, "~", name)
        elif self.by == "power-cut" and not command.done:
            context.restart(lambda: context.host.power_cut(self.lose))
        elif command.done or not command.signal(signal.Signals[f"SIG{self.by}"]):
            raise Inconclusive(f"the command had already ended when {self.by} was to strike it")


def file_trap(context: Context, kinds: tuple[str, ...], patterns: list[str], **rule: Any) -> Trap:
    """A trap for changes to the paths that match. The agent reports paths with their links resolved."""
    paths = [context.host.agent.call("resolve", path=context.path(pattern)) for pattern in patterns]
    either = "|".join(map(fnmatch.translate, paths))
    return Trap(f"(?:{'|'.join(map(re.escape, kinds))}) (?:{either})", kinds=kinds, **rule)
