"""Steps that run a command: `tool`, `run` and `shell`."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Set
from typing import Annotated, Self

from pydantic import Field, model_validator

from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.vocabulary.commands import CommandLine, Running, Script, ToolCall
from outlast.context.vocabulary.registration import step
from outlast.errors import Failed, Inconclusive
from outlast.files import placeholders
from outlast.files.scope import Scope
from outlast.files.types import Pattern, at
from outlast.model.commands import Invocation
from outlast.steps.interrupts import Interrupt, needs_for_halfway, run_interrupted


class StepRunning(Running):
    """The further options that a command has when a step runs it."""

    background: bool = Field(False, description="Go on at once; a later `wait` judges how it ended.")
    capture: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Pattern] = Field(
        {}, description="Placeholders to take from the output: each a regular expression, or its first group."
    )
    interrupt: Interrupt | None = Field(None, description="A fault to inject, and the event at which to inject it.")

    @model_validator(mode="after")
    def _check_options_fit_together(self) -> Self:
        if self.interrupt and self.background:
            raise at("interrupt", "a background command cannot be interrupted; hold it with `break-api`")
        if self.interrupt and self.interrupt.by == "power-cut" and (given := self.given("exit", "capture")):
            raise at(given[0], f"`{given[0]}` has no effect on a command that a power cut ends")
        for name in self.capture:
            if name in placeholders.BUILT_IN:
                raise at("capture", f"'{name}' is built in; capture under another name")
        return self

    def needs(self) -> Set[str]:
        return super().needs() | (self.interrupt.needs() if self.interrupt else set())

    def check(self, scope: Scope) -> None:
        scope.commands.add(self.id)
        scope.values |= dict.fromkeys(self.capture)
        if self.id and self.interrupt and self.interrupt.by == "fill-disk":
            scope.faults.add(self.id)
        if self.interrupt and self.interrupt.halfway:
            scope.needs |= needs_for_halfway(scope)
            scope.may_strike_daemons = True
        if self.background:
            scope.background.add(self.id)
            if self.given("exit", "within", "capture") and scope.place:
                scope.unwaited[self.id] = scope.place


class ToolOptions(ToolCall, StepRunning):
    main = "verb"

    @model_validator(mode="after")
    def _check_something_to_run(self) -> Self:
        if not self.given("verb", "args"):
            raise ValueError("give a `verb`, or `args`; `args: []` runs the tool with none")
        return self


class RunOptions(StepRunning):
    main = "command"
    command: CommandLine = Field(description="A command line, or a list of arguments.")


class ShellOptions(StepRunning):
    main = "script"
    script: Script = Field(description="A script for `sh -e`.")


@step("tool")
def tool(context: Context, options: ToolOptions) -> str:
    """Run a verb of the tool."""
    return _perform(context, options, options.tool_invocation(context))


@step("run")
def run(context: Context, options: RunOptions) -> str:
    """Run a command line, such as a captured recovery hint, with no shell."""
    return _perform(context, options, options.line_invocation(context, options.command))


@step("shell")
def shell(context: Context, options: ShellOptions) -> str:
    """Run a shell script. A placeholder's value reaches it as a variable, never as code."""
    return _perform(context, options, options.script_invocation(context, options.script))


def _perform(context: Context, options: StepRunning, invocation: Invocation) -> str:
    invocation = options.adjust(context, invocation)
    if options.interrupt:
        return _perform_interrupted(context, options, options.interrupt, invocation)
    if options.background and not options.given("within", "timeout"):
        invocation = dataclasses.replace(invocation, limit=None)
    command = context.start(invocation)
    context.commands.note_step(command, options.id)
    if options.background:
        context.commands.in_background[command] = lambda: _finish(context, options, command)
        return f"started as process {command.pid}"
    return _finish(context, options, command)


def _perform_interrupted(context: Context, options: StepRunning, interrupt: Interrupt, invocation: Invocation) -> str:
    command, event = run_interrupted(context, interrupt, invocation, options.id)
    command.has_met_a_fault = invocation.verb is not None
    struck = f"struck by {interrupt.by} at `{event}`"
    if interrupt.by == "power-cut":
        return struck
    if not options.given("exit"):
        options = options.model_copy(update={"exit": "any"})
    return f"{struck}; it {_finish(context, options, command)}"


def _finish(context: Context, options: StepRunning, command: Command) -> str:
    """Wait for the command, judge how it ended, and take the captures from its output."""
    ending = options.judge_and_note(context, context.finish(command))
    for name, pattern in options.capture.items():
        context.values[name] = _capture(command, name, pattern)
    return ending


def _capture(command: Command, name: str, pattern: str) -> str:
    for text in [*command.stdout.parts(), *command.stderr.parts()]:
        if found := re.search(pattern, text, re.MULTILINE):
            return found[1 if found.re.groups else 0] or ""
    message = f"nothing in the output matches /{pattern}/, to capture as '{name}'"
    if command.stdout.cut or command.stderr.cut:
        raise Inconclusive(message)
    raise Failed(message)
