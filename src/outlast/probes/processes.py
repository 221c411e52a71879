"""The `process` probe."""

from __future__ import annotations

import re
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.vocabulary.options import InstanceOptions, ProbeOptions
from outlast.context.vocabulary.processes import find_processes
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Subject
from outlast.files.scope import Scope
from outlast.files.types import Glob, Pattern, Word, at
from outlast.model.snapshots import Snapshot
from outlast.wording import counted


class ProcessOptions(ProbeOptions, InstanceOptions):
    main = "matches"
    matches: Pattern = Field(description="A regular expression to find in the command line.")
    state: Literal["present", "absent"] = Field("present", description="Whether there must be one.")
    count: int | None = Field(None, ge=1, description="How many there must be.")
    in_container: bool = Field(False, description="Look in the instance's running containers, not on the host.")
    role: Word | None = Field(None, description="With `in-container`: only the containers of this role.")
    matching: Glob | None = Field(None, description="With `in-container`: only those whose names match this pattern.")
    anywhere: bool = Field(False, description="On a shared host, look beyond what this run started.")

    @model_validator(mode="after")
    def _check_keys_have_an_effect(self) -> Self:
        if not self.in_container and (given := self.given("name", "role", "matching")):
            raise at(given[0], f"`{given[0]}` has an effect only with `in-container`")
        if self.count and self.state == "absent":
            raise at("count", "`count` has no effect with `absent`")
        return self

    def check(self, scope: Scope) -> None:
        if self.in_container:
            scope.containers(self.role)

    def accepts(self, number_found: int) -> bool:
        if self.state == "absent":
            return number_found == 0
        if self.count:
            return number_found == self.count
        return number_found > 0


@probe("process")
def process(context: Context, options: ProcessOptions) -> str:
    """Look for a process."""
    found = _matching_command_lines(context, options)
    if options.accepts(len(found)):
        return f"{len(found)} found"

    def view(snapshot: Snapshot) -> list[str]:
        return sorted(key for key, process in snapshot.processes.items() if re.search(options.matches, process.line))

    how_many = counted(len(found), "process matches", "processes match") if found else "no process matches"
    raise Failed(
        f"{how_many} /{options.matches}/",
        expected=str(options.count or options.state),
        observed="\n".join(found),
        subject=Subject(f"the process /{options.matches}/", view),
    )


def _matching_command_lines(context: Context, options: ProcessOptions) -> list[str]:
    if not options.in_container:
        everything = options.anywhere or not context.host.shared
        return [process.command for process in find_processes(context, options.matches, everything)]
    lines = []
    for container in context.find_containers(options.name, options.role, options.matching):
        if container.state == "running":
            lines += context.host.engine.command_lines(container.id)
    return [line for line in lines if re.search(options.matches, line)]
