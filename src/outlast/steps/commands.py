"""Steps that run a command: `tool`, `run` and `shell`."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Set
from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from outlast.errors import Failed, Inconclusive, unknown
from outlast.files import placeholders
from outlast.files.profile import Verb
from outlast.files.scope import Scope
from outlast.files.types import Arguments, Duration, Environment, Pattern, Word, arguments, at
from outlast.runtime.command import CANNOT_RUN, Command, Invocation, name_holders
from outlast.runtime.context import Context
from outlast.steps.interrupts import Interrupt
from outlast.vocabulary.options import InstanceOptions
from outlast.vocabulary.registration import step


def _exits(value: Any) -> list[int] | str:
    if value in ("any", "nonzero"):
        return str(value)
    codes = [str(code) for code in (value if isinstance(value, list) else [value])]
    if not codes or not all(re.fullmatch("[0-9]{1,3}", code) and int(code) < 256 for code in codes):
        wrong = unknown("value", value, ["any", "nonzero"])
        raise ValueError(
            wrong if "did you" in wrong else "expected a code from 0 to 255, a list of them, nonzero or any"
        )
    return [int(code) for code in codes]


def _script(value: Any) -> tuple[str, dict[str, str]]:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("expected a shell script; quote it if it has a colon")
    return placeholders.for_shell(*placeholders.source(value))


def _command_line(value: Any) -> list[str]:
    """A line that is one placeholder is a command that the tool printed, so its value is what gets split."""
    whole = isinstance(value, str) and placeholders.PLACEHOLDER.fullmatch(placeholders.source(value)[0].strip())
    words = arguments(str(value) if whole else value)
    if not words:
        raise ValueError("there is no command in it")
    return words


Exits = Annotated[list[int] | str, PlainValidator(_exits), WithJsonSchema({"type": ["integer", "array", "string"]})]
Script = Annotated[tuple[str, dict[str, str]], PlainValidator(_script), WithJsonSchema({"type": "string"})]
CommandLine = Annotated[list[str], PlainValidator(_command_line), WithJsonSchema({"type": ["string", "array"]})]


class Running(InstanceOptions):
    """How a command is run and how it must end."""

    exit: Exits = Field([0], description="A code, a list, `nonzero` or `any`.")
    within: Duration | None = Field(None, description="It must have exited, and its pipes closed, in this time.")
    timeout: Duration | None = Field(None, description="Without `within`: when it is ended. The verb's, or 120s.")
    env: Environment = Field({}, description="Changes to the environment; `null` unsets a variable.")
    stdin: str | None = Field(None, description="Text for standard input.")
    cwd: str | None = Field(None, description="The working folder; by default HOME.")

    @model_validator(mode="after")
    def _one_limit(self) -> Self:
        if self.within and self.timeout:
            raise at("timeout", "`within` is already the limit; give one of the two")
        return self

    def adjust(self, context: Context, invocation: Invocation) -> Invocation:
        env = {key: value for key, value in {**invocation.env, **self.env}.items() if value is not None}
        return Invocation(
            invocation.argv,
            env,
            context.path(self.cwd) if self.cwd else invocation.cwd,
            invocation.stdin if self.stdin is None else self.stdin,
            self.within or self.timeout or invocation.limit,
            until_closed=self.within is not None,
        )

    def judge(self, command: Command) -> str:
        line, limit = f"`{_short(command.invocation)}`", f"{command.invocation.limit or 0:g}s"
        if command.timed_out and command.exit_s is None:
            raise Failed(
                f"{line} did not return within {limit}", expected=f"an exit within {limit}", observed="still running"
            )
        if command.timed_out:
            observed = f"exited after {command.exit_s:.1f}s; pipes held by {name_holders(command.holders)}"
            message = f"{line} exited, but its output pipes were still held after {limit}"
            raise Failed(message, expected=f"exit and closed pipes within {limit}", observed=observed)
        if not self._accepts(command):
            wanted = self.exit if isinstance(self.exit, str) else " or ".join(map(str, self.exit))
            raise Failed(f"{line} {command.ending}", expected=f"exit {wanted}", observed=command.ending)
        return command.ending

    def _accepts(self, command: Command) -> bool:
        code = command.code
        assert code is not None
        if code < 0 and -code not in command.signalled:
            return isinstance(self.exit, list) and 128 - code in self.exit
        if isinstance(self.exit, list):
            return (128 - code if code < 0 else code) in self.exit
        return code not in CANNOT_RUN and (self.exit == "any" or code != 0)


def _short(invocation: Invocation) -> str:
    """A command line with its program's folder left out."""
    return str(dataclasses.replace(invocation, argv=[os.path.basename(invocation.argv[0]), *invocation.argv[1:]]))


class StepRunning(Running):
    background: bool = Field(False, description="Go on at once; a later `wait` judges how it ended.")
    capture: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Pattern] = Field(
        {}, description="Placeholders to take from the output: each a regular expression, or its first group."
    )
    interrupt: Interrupt | None = Field(None, description="A fault to strike it with, and the event to strike at.")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if self.interrupt and self.background:
            raise at("interrupt", "a background command cannot be interrupted; hold it with `break-api`")
        if self.interrupt and self.interrupt.by == "power-cut" and (given := self.given("exit", "capture")):
            raise at(given[0], f"`{given[0]}` has no effect on a command that a power cut ends")
        if clashing := [name for name in self.capture if name in placeholders.BUILT_IN]:
            raise at("capture", f"'{clashing[0]}' is built in; capture under another name")
        return self

    def needs(self) -> Set[str]:
        return self.interrupt.needs() if self.interrupt else set()

    def check(self, scope: Scope) -> None:
        scope.commands.add(self.id)
        scope.values |= dict.fromkeys(self.capture)
        if self.id and self.interrupt and self.interrupt.by == "fill-disk":
            scope.faults.add(self.id)
        if self.background:
            scope.background.add(self.id)
            if self.given("exit", "within", "capture") and scope.place:
                scope.unwaited[self.id] = scope.place

    def perform(self, context: Context, invocation: Invocation) -> str:
        invocation = self.adjust(context, invocation)
        if self.background and not self.given("within", "timeout"):
            invocation = dataclasses.replace(invocation, limit=None)
        command = self.interrupt.start(context, invocation) if self.interrupt else context.start(invocation)
        context.commands[None] = context.commands[self.id] = command
        context.steps_commands.append(command)
        if self.background:
            context.pending[command] = lambda: self._settle(context, command)
            return f"started as process {command.pid}"
        if not self.interrupt:
            return self._settle(context, command)
        struck = self.interrupt.strike(context, command, self.id)
        if self.interrupt.by == "power-cut":
            return struck
        judge = self if self.given("exit") else self.model_copy(update={"exit": "any"})
        return f"{struck}; it {judge._settle(context, command)}"

    def _settle(self, context: Context, command: Command) -> str:
        ending = self.judge(context.finish(command))
        for name, pattern in self.capture.items():
            parts = [*command.stdout.parts(), *command.stderr.parts()]
            found = next(filter(None, (re.search(pattern, part, re.MULTILINE) for part in parts)), None)
            if not found:
                kind = Inconclusive if command.stdout.cut or command.stderr.cut else Failed
                raise kind(f"nothing in the output matches /{pattern}/, to capture as '{name}'")
            context.values[name] = found[1 if found.re.groups else 0] or ""
        return ending


class ToolCall(Running):
    verb: Word | None = Field(None, description="A verb of the profile.")
    args: Arguments = Field([], description="More arguments; without `verb`, the only ones.")
    build: Word | None = Field(None, description="Run this build of the profile instead.")

    def check(self, scope: Scope) -> None:
        if self.verb:
            scope.verb(self.verb)
        if scope.profile and self.build:
            scope.profile.build(self.build)
            if self.verb and scope.profile.file.verbs[self.verb].run:
                raise ValueError(
                    f"`build` has no effect: the verb '{self.verb}' runs a program of the fixture", "build"
                )
        super().check(scope)

    def of_tool(self, context: Context) -> Invocation:
        name = context.instance(self.name, used=True)
        invocation = context.tool.invocation(context.tool.verb(self.verb) if self.verb else Verb(), name, self.build)
        return dataclasses.replace(invocation, argv=invocation.argv + self.args)


class ToolOptions(ToolCall, StepRunning):
    main = "verb"

    @model_validator(mode="after")
    def _something_to_run(self) -> Self:
        if not self.given("verb", "args"):
            raise ValueError("give a `verb`, or `args`; `args: []` runs the tool with none")
        return self


class RunOptions(StepRunning):
    main = "command"
    command: CommandLine = Field(description="A command line, or a list of arguments.")


class ShellOptions(StepRunning):
    main = "script"
    script: Script = Field(description="A script for `sh -e`.")


def of_line(context: Context, options: Running, argv: list[str]) -> Invocation:
    """The tool's own name, as in a hint that it printed, means the build under test."""
    tool = context.tool
    if argv[0] in (os.path.basename(tool.profile.file.command), os.path.basename(tool.executable)):
        argv = [tool.executable, *argv[1:]]
    name = context.instance(options.name, used=argv[0] == tool.executable or options.name is not None)
    return Invocation(argv, tool.environment(name=name), context.host.home)


def of_script(context: Context, options: Running, script: tuple[str, dict[str, str]]) -> Invocation:
    text, variables = script
    invocation = of_line(context, options, ["sh", "-ec", text])
    return dataclasses.replace(invocation, env={**invocation.env, **variables})


@step("tool")
def tool(context: Context, options: ToolOptions) -> str:
    """Run a verb of the tool."""
    return options.perform(context, options.of_tool(context))


@step("run")
def run(context: Context, options: RunOptions) -> str:
    """Run a command line, such as a captured recovery hint, with no shell."""
    return options.perform(context, of_line(context, options, options.command))


@step("shell")
def shell(context: Context, options: ShellOptions) -> str:
    """Run a shell script. A placeholder's value reaches it as a variable, never as code."""
    return options.perform(context, of_script(context, options, options.script))
