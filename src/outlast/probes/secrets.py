"""The `secrets` probe. It reads what the tool left, before any redaction."""

from __future__ import annotations

import fnmatch
import glob
from collections.abc import Iterator, Set
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.output import Scanner
from outlast.context.secrets import MAX_COMMAND_LINE_SHOWN
from outlast.context.vocabulary.options import ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.types import Glob, HostPath, Many, at
from outlast.model.files import is_at_or_below

Where = Literal["output", "files", "logs", "arguments"]


class SecretsOptions(ProbeOptions):
    main = "state"
    state: Literal["hidden"] = Field("hidden", description="No secret or canary may be found.")
    in_: Many[Where] = Field(
        ["output", "files", "logs", "arguments"], min_length=1, description="Where to look; by default, everywhere."
    )
    paths: Many[HostPath] = Field([], description="More files and folders to search, besides HOME and `state`.")
    allow: Many[Glob] = Field([], description="Paths where a secret belongs, such as the tool's credentials file.")

    @model_validator(mode="after")
    def _check_files_are_searched(self) -> Self:
        if "files" not in self.in_ and (given := self.given("paths", "allow")):
            raise at(given[0], f"`{given[0]}` has an effect only when `in` has `files`")
        return self

    def needs(self) -> Set[str]:
        return {"argument-watch"} if "arguments" in self.in_ else set()


@probe("secrets")
def secrets(context: Context, options: SecretsOptions) -> str:
    """No secret is in any command's output, a file or archive, a container's log, or any process's arguments."""
    if not context.secrets.given:
        raise Inconclusive(
            "the tool was never given a secret: set one of the profile's `secrets`, or pass ${{ canary }}"
        )
    searches = {"output": _in_output, "files": _in_files, "logs": _in_logs, "arguments": _in_arguments}
    leaks = [leak for where in options.in_ for leak in searches[where](context, options)]
    if leaks:
        raise Failed(leaks[0], expected="no secret anywhere", observed="\n".join(dict.fromkeys(leaks)))
    for written in options.paths:
        if not context.host.agent.exists(context.path(written)):
            raise Inconclusive(f"there is no {written} to search")
    return f"looked for {', '.join(sorted(context.secrets.given))}"


def _in_output(context: Context, _: SecretsOptions) -> Iterator[str]:
    for command in context.commands.all:
        for stream, capture in (("stdout", command.stdout), ("stderr", command.stderr)):
            for name in sorted(capture.leaked):
                yield f"{name} is in the {stream} of `{command.invocation}`"


def _in_files(context: Context, options: SecretsOptions) -> Iterator[str]:
    host = context.host
    roots = {*context.tool.paths(context.tool.profile.file.state, context.names), *map(context.path, options.paths)}
    if host.own_home:
        roots.add(host.home)
    if not host.shared:
        roots.add("/tmp")
    allowed = [*map(context.path, options.allow), *map(glob.escape, context.secrets.seeded_files)]
    roots |= _link_targets(context, allowed)
    needles, strands = context.redactor.needles, context.redactor.strands
    names = [*needles.values(), *strands.values()]
    for place, number in host.agent.search(sorted(roots), allowed, list(needles), list(strands)):
        yield f"{names[number]} is in {context.short(place)}"


def _link_targets(context: Context, allowed: list[str]) -> set[str]:
    """The files that are behind links under `state`. The search itself follows no link."""
    files = context.now.parts.get("files", {})
    links = [path for path, file in files.items() if file.kind == "link"]
    behind = [path for path, file in files.items() if file.sha256 and any(is_at_or_below(path, link) for link in links)]
    patterns = [*allowed, *(f"{pattern}/*" for pattern in allowed)]
    return {
        path
        for path in behind
        if not any(fnmatch.fnmatchcase(name, pattern) for name in _spellings(context, path) for pattern in patterns)
    }


def _spellings(context: Context, path: str) -> tuple[str, str]:
    return path, context.host.agent.resolve(path)


def _in_logs(context: Context, _: SecretsOptions) -> Iterator[str]:
    for container in context.now.containers.values():
        scanner = Scanner(context.redactor)
        for chunk in context.host.engine.logs(container.id):
            scanner.feed(chunk)
        for name in sorted(scanner.leaked):
            yield f"{name} is in the log of the container {container.name}"


def _in_arguments(context: Context, _: SecretsOptions) -> Iterator[str]:
    """Every exec below a command was seen as it happened. Containers' command lines are read from the engine."""
    if not context.secrets.watching_arguments:
        raise Inconclusive("arguments were not watched: give this Python scenario `needs: [argument-watch]`")
    for name, line in context.secrets.argument_leaks.items():
        yield f"{name} is in the arguments of `{line}`"
    host = context.host
    lines = [process.command for process in host.agent.processes(everything=not host.shared)]
    lines += [host.engine.entry_command(container_id) for container_id in context.now.containers]
    for line in lines:
        for name in sorted(context.secrets.found_in(line)):
            yield f"{name} is in the arguments of `{context.redactor.brief(line, MAX_COMMAND_LINE_SHOWN)}`"
