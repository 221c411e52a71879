"""Probes of commands: `output` and `command`."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.context.command import CANNOT_RUN, Command
from outlast.context.context import Context
from outlast.context.vocabulary.commands import CommandLine, Exits, Script, ToolCall, accepts, describe_exits
from outlast.context.vocabulary.options import ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Word, at, key_name
from outlast.model.commands import Invocation
from outlast.probes.matching import STILL_RUNNING, TextChecks


class OutputChecks(TextChecks):
    stream: Literal["stdout", "stderr", "both"] | None = Field(
        None, description="By default both; for `equals` and `json`, stdout."
    )

    def check_output(self, command: Command) -> None:
        stream = self.stream or ("stdout" if self.given("equals", "json_") else "both")
        if stream == "both":
            what, captures = "the output", [command.stdout, command.stderr]
        else:
            what, captures = stream, [command.stdout if stream == "stdout" else command.stderr]
        parts = [part for capture in captures for part in capture.parts()]
        self.check_text(what, parts, cut=any(capture.cut for capture in captures))

    def check_output_so_far(self, command: Command) -> None:
        """Of a command that still runs, only what it has printed counts against it, and not what it has yet to."""
        forbidden = {"lacks": self.lacks, "lacks-match": self.lacks_match, "empty": self.empty, "stream": self.stream}
        OutputChecks.model_validate({key: value for key, value in forbidden.items() if value}).check_output(command)
        try:
            self.check_output(command)
        except Failed:
            raise Inconclusive(STILL_RUNNING) from None


class OutputOptions(ProbeOptions, OutputChecks):
    main = "contains"
    of: Word | None = Field(None, description="The id of a command step; by default, the last.")
    exit: Exits | None = Field(None, description="How it must have ended, written as for a command.")

    @model_validator(mode="after")
    def _check_something_is_checked(self) -> Self:
        if not self.checks_text() and not self.exit:
            raise ValueError("this checks nothing; give `contains`, `lacks`, `matches`, `equals`, `empty` or `json`")
        return self

    def check(self, scope: Scope) -> None:
        scope.command(self.of)


@probe("output")
def output(context: Context, options: OutputOptions) -> None:
    """Read what a command step printed, without its colours."""
    command = context.command(options.of)
    # This is read first, because the command may print more and end while its output is being checked.
    was_done = command.done
    if not was_done and not options.stays and not options.eventually:
        options.check_output_so_far(command)
    options.check_output(command)
    if not was_done and (options.exit or (options.needs_whole_text() and not options.stays)):
        raise Inconclusive(STILL_RUNNING)
    if options.exit and not accepts(options.exit, command):
        raise Failed(f"the command {command.ending}", expected=describe_exits(options.exit), observed=command.ending)


class CommandOptions(ProbeOptions, ToolCall, OutputChecks):
    main = "run"
    run: CommandLine | None = Field(None, description="A command line, run with no shell.")
    shell: Script | None = Field(None, description="Or: a shell script.")
    in_container: bool = Field(False, description="Run `run` in each of the instance's containers, by `docker exec`.")
    role: Word | None = Field(None, description="With `in-container`: only the containers of this role.")

    @model_validator(mode="after")
    def _check_one_command(self) -> Self:
        ways_given = [self.given("run"), self.given("shell"), self.given("verb", "args")]
        if sum(map(bool, ways_given)) != 1:
            raise ValueError("give one of `run`, `shell` and `verb`")
        has_effect = {"in_container": bool(self.run), "role": self.in_container, "build": not (self.run or self.shell)}
        for field in self.given(*has_effect):
            if not has_effect[field]:
                raise at(key_name(field), "this key has no effect here")
        return self

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.in_container:
            scope.containers(self.role)


@probe("command", runtime=True)
def command(context: Context, options: CommandOptions) -> str:
    """Run a command line, a script or a verb, and check its exit and output."""
    for invocation in _invocations(context, options):
        finished = context.finish(context.start(options.adjust(context, invocation)))
        _require_own_program_ran(context, options, finished)
        options.judge_and_note(context, finished)
        options.check_output(finished)
    return finished.ending


def _require_own_program_ran(context: Context, options: CommandOptions, finished: Command) -> None:
    """A probe that could not run its program has not looked. If that program is the tool, it has seen enough."""
    if finished.code not in CANNOT_RUN or accepts(options.exit, finished):
        return
    if not options.run and not options.shell and (not options.verb or context.tool.verb(options.verb).runs_the_tool):
        return
    if finished.invocation.argv[0] != context.tool.executable:
        raise Inconclusive(f"the probe's own command could not be run: {finished.tail() or finished.ending}")


def _invocations(context: Context, options: CommandOptions) -> list[Invocation]:
    if options.shell:
        return [options.script_invocation(context, options.shell)]
    if not options.run:
        return [options.tool_invocation(context)]
    if not options.in_container:
        return [options.line_invocation(context, options.run)]
    containers = context.find_containers(options.name, options.role)
    if not containers:
        raise Failed("there is no container to run it in")
    invocations = []
    for container in containers:
        if container.state != "running":
            raise Failed(f"{container.name} is {container.state}, so nothing can be run in it")
        invocations.append(options.line_invocation(context, ["docker", "exec", "-i", container.id, *options.run]))
    return invocations
