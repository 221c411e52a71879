"""Probes of commands and processes: `output`, `command` and `process`."""

from __future__ import annotations

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.errors import Failed, Inconclusive, Subject
from outlast.files.scope import Scope
from outlast.files.types import Pattern, Word, at
from outlast.probes.matching import STILL_RUNNING, TextChecks
from outlast.runtime.command import Command
from outlast.runtime.context import Context
from outlast.steps import commands
from outlast.steps.containers import Selector
from outlast.steps.host import find_processes
from outlast.vocabulary.options import ProbeOptions
from outlast.vocabulary.registration import probe


class OutputChecks(TextChecks):
    stream: Literal["stdout", "stderr", "both"] | None = Field(
        None, description="By default both; for `equals` and `json`, stdout."
    )

    def check_output(self, command: Command) -> None:
        stream = self.stream or ("stdout" if self.given("equals", "json_") else "both")
        captures = [command.stdout, command.stderr] if stream == "both" else [getattr(command, stream)]
        parts = [part for capture in captures for part in capture.parts()]
        self.check_text("the output" if stream == "both" else stream, parts, any(capture.cut for capture in captures))


class OutputOptions(ProbeOptions, OutputChecks):
    main = "contains"
    of: Word | None = Field(None, description="The id of a command step; by default, the last.")

    @model_validator(mode="after")
    def _checks_something(self) -> Self:
        if not self.checks_text():
            raise ValueError("this checks nothing; give `contains`, `lacks`, `matches`, `equals`, `empty` or `json`")
        return self

    def check(self, scope: Scope) -> None:
        scope.command(self.of)


@probe("output")
def output(context: Context, options: OutputOptions) -> None:
    """Read what a command step printed, without its colours."""
    command = context.command(options.of)
    done = command.done  # read first: it may print more and end while its output is being checked
    options.check_output(command)
    whole = options.empty or options.given("lacks", "lacks_match", "equals", "json_")
    if whole and not done and not options.stays:
        raise Inconclusive(STILL_RUNNING)


class CommandOptions(ProbeOptions, commands.ToolCall, OutputChecks):
    main = "run"
    run: commands.CommandLine | None = Field(None, description="A command line, run with no shell.")
    shell: commands.Script | None = Field(None, description="Or: a shell script.")
    in_container: bool = Field(False, description="Run `run` in each of the instance's containers, by `docker exec`.")
    role: Word | None = Field(None, description="With `in-container`: only the containers of this role.")

    @model_validator(mode="after")
    def _one_command(self) -> Self:
        if len(self.given("run", "shell")) + bool(self.given("verb", "args")) != 1:
            raise ValueError("give one of `run`, `shell` and `verb`")
        applies = {"in_container": bool(self.run), "role": self.in_container, "build": not (self.run or self.shell)}
        for key in self.given(*applies):
            if not applies[key]:
                raise at(key.replace("_", "-"), "this key has no effect here")
        return self

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.in_container:
            scope.containers(self.role)


@probe("command", runtime=True)
def command(context: Context, options: CommandOptions) -> str:
    """Run a command line, a script or a verb, and check its exit and output."""
    if options.shell:
        invocations = [commands.of_script(context, options, options.shell)]
    elif options.run and options.in_container:
        found = context.containers(options.name, options.role)
        if not found:
            raise Failed("there is no container to run it in")
        if stopped := [one for one in found if one["state"] != "running"]:
            raise Failed(f"{stopped[0]['name']} is {stopped[0]['state']}, so nothing can be run in it")
        invocations = [
            commands.of_line(context, options, ["docker", "exec", "-i", one["id"], *options.run]) for one in found
        ]
    else:
        invocations = [commands.of_line(context, options, options.run) if options.run else options.of_tool(context)]
    for invocation in invocations:
        finished = context.finish(context.start(options.adjust(context, invocation)))
        options.judge(finished)
        options.check_output(finished)
    return finished.ending


class ProcessOptions(ProbeOptions, Selector):
    main = "matches"
    matches: Pattern = Field(description="A regular expression to find in the command line.")
    state: Literal["present", "absent"] = Field("present", description="Whether there must be one.")
    count: int | None = Field(None, ge=1, description="How many there must be.")
    in_container: bool = Field(False, description="Look in the instance's running containers, not on the host.")
    anywhere: bool = Field(False, description="On a shared host, look beyond what this run started.")

    @model_validator(mode="after")
    def _keys_have_an_effect(self) -> Self:
        if not self.in_container and (given := self.given("name", "role", "matching")):
            raise at(given[0], f"`{given[0]}` has an effect only with `in-container`")
        if self.count and self.state == "absent":
            raise at("count", "`count` has no effect with `absent`")
        return self

    def check(self, scope: Scope) -> None:
        if self.in_container:
            super().check(scope)


@probe("process")
def process(context: Context, options: ProcessOptions) -> str:
    """Look for a process."""
    if options.in_container:
        running = [one for one in options.find(context) if one["state"] == "running"]
        lines = [row[-1] for one in running for row in context.docker.top(one["id"])["Processes"] or []]
        found = [line for line in lines if re.search(options.matches, line)]
    else:
        everything = options.anywhere or not context.host.shared
        found = [one["command"] for one in find_processes(context, options.matches, everything)]
    if bool(found) == (options.state == "absent") or options.count not in (None, len(found)):
        subject = Subject(
            f"the process /{options.matches}/",
            lambda look: sorted(
                key for key, one in look["processes"].items() if re.search(options.matches, one["name"])
            ),
        )
        message = (
            f"{len(found) or 'no'} process{'es' * (len(found) > 1)} match{'es' * (len(found) < 2)} /{options.matches}/"
        )
        raise Failed(message, expected=str(options.count or options.state), observed="\n".join(found), subject=subject)
    return f"{len(found)} found"
