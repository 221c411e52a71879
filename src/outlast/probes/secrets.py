"""The `secrets` probe. It reads what the tool left, before any redaction."""

from __future__ import annotations

import glob
from collections.abc import Iterator, Set
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.errors import Failed, Inconclusive
from outlast.files.types import Glob, HostPath, Many, at
from outlast.runtime.context import Context
from outlast.runtime.output import Scanner
from outlast.vocabulary.options import ProbeOptions
from outlast.vocabulary.registration import probe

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
    def _files_are_searched(self) -> Self:
        if "files" not in self.in_ and (given := self.given("paths", "allow")):
            raise at(given[0], f"`{given[0]}` has an effect only when `in` has `files`")
        return self

    def needs(self) -> Set[str]:
        return {"argument-watch"} if "arguments" in self.in_ else set()


@probe("secrets")
def secrets(context: Context, options: SecretsOptions) -> str:
    """No secret is in any command's output, a file or archive, a container's log, or any process's arguments."""
    if not context.planted:
        raise Inconclusive(
            "the tool was never given a secret: set one of the profile's `secrets`, or pass ${{ canary }}"
        )
    searches = {"output": _output, "files": _files, "logs": _logs, "arguments": _arguments}
    leaks = list(dict.fromkeys(leak for where in options.in_ for leak in searches[where](context, options)))
    if leaks:
        raise Failed(leaks[0], expected="no secret anywhere", observed="\n".join(leaks))
    for written in options.paths:
        if not context.host.agent.call("exists", path=context.path(written)):
            raise Inconclusive(f"there is no {written} to search")
    return f"looked for {', '.join(sorted(context.planted))}"


def _output(context: Context, _: SecretsOptions) -> Iterator[str]:
    for command in context.started:
        for stream, capture in (("stdout", command.stdout), ("stderr", command.stderr)):
            yield from (f"{name} is in the {stream} of `{command.invocation}`" for name in sorted(capture.leaked))


def _files(context: Context, options: SecretsOptions) -> Iterator[str]:
    host, needles = context.host, list(context.redactor.needles.items())
    own = [host.home] * host.own_home + ["/tmp"] * (not host.shared)
    roots = [
        *own,
        *context.tool.paths(context.tool.profile.file.state, context.names),
        *map(context.path, options.paths),
    ]
    skipped = [*map(context.path, options.allow), *map(glob.escape, context.seeded)]
    wanted = [needle.decode("latin-1") for needle, _ in needles]
    for place, index in host.agent.call(
        "search", roots=sorted(set(roots)), ignore=skipped, needles=wanted, patience=300
    ):
        yield f"{needles[index][1]} is in {context.short(place)}"


def _logs(context: Context, _: SecretsOptions) -> Iterator[str]:
    for container in context.now["containers"].values():
        scanner = Scanner(context.redactor)
        for chunk in context.docker.logs(container["id"], stream=True, follow=False):
            scanner.feed(chunk)
        yield from (f"{name} is in the log of the container {container['name']}" for name in sorted(scanner.leaked))


def _arguments(context: Context, _: SecretsOptions) -> Iterator[str]:
    """Every exec below a command was seen as it happened. Containers' command lines are read from the engine."""
    if not context.watch_arguments:
        raise Inconclusive("arguments were not watched: give this Python scenario `needs: [argument-watch]`")
    yield from (f"{name} is in the arguments of `{line}`" for name, line in context.argument_leaks.items())
    lines = [process["command"] for process in context.host.agent.call("processes", everything=not context.host.shared)]
    for container in context.now["containers"]:
        inspected = context.docker.inspect_container(container)
        lines.append(" ".join([inspected["Path"], *inspected["Args"]]))
    for line in lines:
        for name in sorted(context.redactor.leaks(line.encode(errors="replace"))):
            yield f"{name} is in the arguments of `{context.redactor.brief(line, 300)}`"
