"""What the steps and probes that run a command share: how it is built, and how its end is judged."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Set
from typing import Annotated, Any, NamedTuple, Self

from pydantic import Field, PlainValidator, WithJsonSchema, model_validator

from outlast.context import data
from outlast.context.command import CANNOT_RUN, Command, name_holders
from outlast.context.context import Context
from outlast.context.tolerated import Ran, ToolRun
from outlast.context.vocabulary.options import InstanceOptions
from outlast.errors import Failed, Inconclusive, nearest, unknown
from outlast.files import command_lines, lists, placeholders
from outlast.files.profile import Verb
from outlast.files.scope import Scope
from outlast.files.types import Arguments, Duration, Environment, Word, arguments, at, checked_arguments
from outlast.model.commands import COMMAND_LIMIT_S, Invocation

EXIT_WORDS = ("any", "nonzero")


class ShellScript(NamedTuple):
    text: str
    variables: dict[str, str]  # The script reads the placeholders' values from these.


def _read_exits(value: Any) -> list[int] | str:
    if value in EXIT_WORDS:
        return str(value)
    codes = [str(code) for code in lists.of_names(value)]
    if codes and all(re.fullmatch("[0-9]{1,3}", code) and int(code) < 256 for code in codes):
        return [int(code) for code in codes]
    if nearest(value, EXIT_WORDS):
        raise ValueError(unknown("value", value, EXIT_WORDS))
    raise ValueError("expected a code from 0 to 255, a list of them, nonzero or any")


def _read_script(value: Any) -> ShellScript:
    if not isinstance(value, str) or not value.strip():
        raise ValueError("expected a shell script; quote it if it has a colon")
    placeholders.check_braces(placeholders.source(value).template)
    return ShellScript(*placeholders.for_shell(*placeholders.source(value)))


def _read_command_line(value: Any) -> list[str]:
    if isinstance(value, str) and placeholders.PLACEHOLDER.fullmatch(placeholders.source(value).template.strip()):
        # A line that is one placeholder is a command that the tool printed, so its value is what gets split.
        command_lines.check_printed_line(str(value))
        words = arguments(str(value))
    else:
        words = checked_arguments(value)
    if not words:
        raise ValueError("there is no command in it")
    return words


Exits = Annotated[
    list[int] | str, PlainValidator(_read_exits), WithJsonSchema({"type": ["integer", "array", "string"]})
]
Script = Annotated[ShellScript, PlainValidator(_read_script), WithJsonSchema({"type": "string"})]
CommandLine = Annotated[list[str], PlainValidator(_read_command_line), WithJsonSchema({"type": ["string", "array"]})]


class Running(InstanceOptions):
    """How a command is run and how it must end."""

    exit: Exits = Field([0], description="A code, a list, `nonzero` or `any`.")
    within: Duration | None = Field(None, description="It must have exited, and its pipes closed, in this time.")
    timeout: Duration | None = Field(
        None, description=f"Without `within`: when it is ended. The verb's, or {COMMAND_LIMIT_S}s."
    )
    env: Environment = Field({}, description="Changes to the environment; `null` unsets a variable.")
    stdin: str | None = Field(None, description="Text for standard input.")
    cwd: str | None = Field(None, description="The working folder; by default HOME.")
    sudo: bool = Field(False, description="Run it through `sudo`, keeping HOME. This needs `systemd`.")
    tty: bool = Field(False, description="Run it on a terminal, on which `stdin` is typed. All it shows is stdout.")

    @model_validator(mode="after")
    def _check_one_limit(self) -> Self:
        if self.within and self.timeout:
            raise at("timeout", "`within` is already the limit; give one of the two")
        return self

    def needs(self) -> Set[str]:
        return {"systemd"} if self.sudo else set()

    def line_invocation(self, context: Context, argv: list[str]) -> Invocation:
        """How to run a command line. The tool's own name, as in a hint that it printed, means the build under test."""
        tool = context.tool
        if argv[0] in (os.path.basename(tool.profile.file.command), os.path.basename(tool.executable)):
            argv = [tool.executable, *argv[1:]]
        name = context.instance(self.name, used=argv[0] == tool.executable or self.name is not None)
        return Invocation(argv, tool.environment(name=name), context.host.home)

    def script_invocation(self, context: Context, script: ShellScript) -> Invocation:
        invocation = self.line_invocation(context, ["sh", "-ec", script.text])
        return dataclasses.replace(invocation, env=invocation.env | script.variables)

    def adjust(self, context: Context, invocation: Invocation) -> Invocation:
        """Apply these options to a command."""

        def adjust_part(part: Invocation) -> Invocation:
            env = {**part.env, **self.env}
            return dataclasses.replace(
                part,
                env={key: value for key, value in env.items() if value is not None},
                cwd=context.path(self.cwd) if self.cwd else part.cwd,
                sudo=part.sudo or self.sudo,
                tty=self.tty if self.given("tty") else part.tty,
                stdin=part.stdin if self.stdin is None else self.stdin,
            )

        limit = self.within or self.timeout or invocation.limit
        return dataclasses.replace(invocation.each(adjust_part), limit=limit, until_closed=self.within is not None)

    def judge(self, command: Command) -> str:
        """Say how a finished command ended. Raises Failed if that is not how it had to."""
        if not command.invocation.is_all_glue:
            command.require_glue_worked()
        line = f"`{_without_folder(command.invocation)}`"
        limit = f"{command.limit or 0:g}s"
        if command.timed_out and command.exit_s is None:
            raise Failed(
                f"{line} did not return within {limit}", expected=f"an exit within {limit}", observed="still running"
            )
        if command.timed_out:
            raise Failed(
                f"{line} exited, but its output pipes were still held after {limit}",
                expected=f"exit and closed pipes within {limit}",
                observed=f"exited after {command.exit_s:.1f}s; pipes held by {name_holders(command.holders)}",
            )
        if not accepts(self.exit, command):
            raise Failed(f"{line} {command.ending}", expected=describe_exits(self.exit), observed=command.ending)
        return command.ending

    def judge_and_note(self, context: Context, command: Command) -> str:
        """Like `judge`, but also record what the command shows about the tool."""
        ending = self.judge(command)
        self._note_tool_run(context, command, build=None)
        return ending

    def _note_tool_run(self, context: Context, command: Command, build: str | None) -> None:
        if command.signalled:
            return  # The scenario itself made it fail.
        if ran := _what_ran(context, command.invocation, build):
            context.tolerated.add(ToolRun(build, ran, command.code == 0, self.exit in EXIT_WORDS))


def accepts(exits: list[int] | str, command: Command) -> bool:
    """Whether a command that has exited did so as `exit` allows."""
    code = command.code
    assert code is not None
    if isinstance(exits, list):
        # As in a shell, a death by a signal has the code 128 plus the signal's number.
        return (128 - code if code < 0 else code) in exits
    # Not even `any` covers a crash, or a program that could not be run. But a fault may keep a tool from running one,
    # and Docker and Podman then pass those codes on.
    crashed = code < 0 and -code not in command.signalled
    if crashed or (code in CANNOT_RUN and not command.has_met_a_fault):
        return False
    return exits == "any" or code != 0


def describe_exits(exits: list[int] | str) -> str:
    return "exit " + (exits if isinstance(exits, str) else " or ".join(map(str, exits)))


def _require_tool_met_the_full_disk(context: Context, command: Command) -> None:
    """A verb that is allowed to fail has tested nothing if it ended before the tool was run."""
    parts = command.parts_started
    has_run_the_tool = any(part.owner == "tool" for part in parts)
    if context.commands.full_disks.folders and not has_run_the_tool and command.code != 0 and not command.is_in_glue:
        raise Inconclusive(
            f"only `{parts[-1]}` met the full disk, and the verb ended there; in the profile, give that command "
            "`stand-in: true` if it is your own, or `stand-in: false` if it is a part of the tool"
        )


def _what_ran(context: Context, invocation: Invocation, build: str | None) -> Ran | None:
    """A command is known by its arguments, so it does not matter whether the manifest named the verb."""
    tool = context.tool
    if tool.has_verb("status"):
        for name in context.names:
            status = tool.invocation(tool.verb("status"), name, build).argv
            if invocation.argv == status:
                return "status"
            if invocation.argv[: len(status)] == status and len(status) > 1:
                return "status with arguments"
    executable = tool.invocation(Verb(), build=build).argv[0]
    return "another command" if any(part.argv[0] == executable for part in invocation.parts) else None


def _without_folder(invocation: Invocation) -> str:
    """A command line with its program's folder left out."""

    def shorten(part: Invocation) -> Invocation:
        return dataclasses.replace(part, argv=[os.path.basename(part.argv[0]), *part.argv[1:]])

    return str(invocation.each(shorten))


class ToolCall(Running):
    """Options that say how to call the tool."""

    verb: Word | None = Field(None, description="A verb of the profile.")
    args: Arguments = Field([], description="More arguments; without `verb`, the only ones.")
    build: Word | None = Field(None, description="Run this build of the profile instead.")

    def check(self, scope: Scope) -> None:
        if self.verb:
            scope.verb(self.verb)
        if scope.profile and self.build:
            scope.profile.build(self.build)
            if self.verb and not scope.profile.verbs[self.verb].runs_the_tool:
                message = f"`build` has no effect: the verb '{self.verb}' runs a program of the fixture"
                raise ValueError(message, "build")
        super().check(scope)

    def judge_and_note(self, context: Context, command: Command) -> str:
        try:
            ending = self.judge(command)
        except Failed as error:
            if self.verb and context.tool.verb(self.verb).stand_in:
                raise Inconclusive(f"{error}, but `{self.verb}` is the fixture's stand-in and not the tool") from None
            raise
        _require_tool_met_the_full_disk(context, command)
        self._note_tool_run(context, command, self.build)
        if self.verb == "create" and command.code == 0:
            context.instances.starting.add(context.instance(self.name))
        return ending

    def tool_invocation(self, context: Context) -> Invocation:
        name = context.instance(self.name, used=True)
        verb = context.tool.verb(self.verb) if self.verb else Verb()
        if self.verb and self.verb == context.tool.profile.put_verb:
            invocation = data.putting(context, name, self.build)
        else:
            invocation = context.tool.invocation(verb, name, self.build)
        return dataclasses.replace(
            invocation, argv=invocation.argv + self.args, verb=self.verb or " ".join(self.args[:1]), instance=name
        )
