"""The `secrets` probe. It reads what the tool left, before any redaction."""

from __future__ import annotations

import fnmatch
import glob
from collections.abc import Iterator, Set
from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from outlast.context import volumes
from outlast.context.context import Context
from outlast.context.diffs import SINGULAR
from outlast.context.output import Scanner
from outlast.context.secrets import MAX_COMMAND_LINE_SHOWN
from outlast.context.vocabulary.options import ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.types import Glob, HostPath, Many, at
from outlast.model.containers import Volume
from outlast.model.files import is_at_or_below
from outlast.model.snapshots import DOCKER_PARTS

Where = Literal["output", "files", "volumes", "labels", "logs", "arguments"]
IN_MEMORY = ("/run", "/dev/shm")
# The engine keeps each container's environment here, which is a proper way to give it a secret.
ENGINES_OWN = ("/run/docker", "/run/containerd", "/run/engine.log")


class SecretsOptions(ProbeOptions):
    main = "state"
    state: Literal["hidden"] = Field("hidden", description="No secret or canary may be found.")
    in_: Many[Where] = Field(list(get_args(Where)), min_length=1, description="Where to look; by default, everywhere.")
    paths: Many[HostPath] = Field(
        [],
        description="More paths to search, besides HOME, `state` and all that a disposable host has written.",
    )
    allow: Many[Glob] = Field(
        [], description="Paths where a secret belongs, such as a credentials file. In a volume, write `VOLUME/path`."
    )

    @model_validator(mode="after")
    def _check_files_are_searched(self) -> Self:
        if self.given("paths") and "files" not in self.in_:
            raise at("paths", "`paths` has an effect only when `in` has `files`")
        if self.given("allow") and not {"files", "volumes"} & set(self.in_):
            raise at("allow", "`allow` has an effect only when `in` has `files` or `volumes`")
        return self

    def needs(self) -> Set[str]:
        return {"argument-watch"} if "arguments" in self.in_ else set()


@probe("secrets")
def secrets(context: Context, options: SecretsOptions) -> str:
    """No secret is in any output, a file or archive, a volume, a label, a container's log, or a process's arguments."""
    if not context.secrets.given:
        raise Inconclusive(
            "the tool was never given a secret: set one of the profile's `secrets`, or pass ${{ canary }}"
        )
    searches = {
        "output": _in_output,
        "files": _in_files,
        "volumes": _in_volumes,
        "labels": _in_labels,
        "logs": _in_logs,
        "arguments": _in_arguments,
    }
    leaks = [leak for where in options.in_ for leak in searches[where](context, options)]
    if leaks:
        raise Failed(
            leaks[0], expected="no secret anywhere", observed="\n".join(dict.fromkeys(leaks)), is_plain_harm=True
        )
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
    allowed = [*map(context.path, options.allow), *map(glob.escape, context.secrets.seeded_files)]
    if not host.shared:
        roots |= {"/tmp", *IN_MEMORY}
        allowed += [*ENGINES_OWN, glob.escape(host.work)]
        roots |= {
            path
            for path in host.agent.footprint()["files"]
            if not any(is_at_or_below(path, root) for root in roots) and not _is_allowed(path, allowed)
        }
    roots |= _link_targets(context, allowed)
    for name, place in _search(context, roots, allowed):
        yield f"{name} is in {context.short(place)}"


def _search(context: Context, roots: Set[str], allowed: list[str]) -> list[tuple[str, str]]:
    """The name of each secret that is found, with its place."""
    needles, strands = context.redactor.needles, context.redactor.strands
    names = [*needles.values(), *strands.values()]
    found = context.host.agent.search(sorted(roots), allowed, list(needles), list(strands))
    return [(names[number], place) for place, number in found]


def _is_allowed(path: str, allowed: list[str]) -> bool:
    return any(fnmatch.fnmatchcase(path, pattern) or fnmatch.fnmatchcase(path, f"{pattern}/*") for pattern in allowed)


def _in_volumes(context: Context, options: SecretsOptions) -> Iterator[str]:
    for volume in context.now.volumes.values():
        for name, path in _search_volume(context, volume):
            file = path.partition("!")[0]  # What follows is a member of an archive.
            if not _is_allowed(f"{volume.name}/{file}", options.allow):
                yield f"{name} is in {path} in the volume {volume.name}"


def _search_volume(context: Context, volume: Volume) -> Iterator[tuple[str, str]]:
    if volume.folder and not context.host.shared:
        for name, place in _search(context, {volume.folder}, []):
            yield name, place.removeprefix(f"{volume.folder}/")
        return
    for path, file in volumes.files_in(context, volume).items():
        if file.size and file.text is None:
            context.note(f"the volume {volume.name} has files that are too large to search for secrets on this host")
        for name in sorted(context.secrets.found_in(file.text or "")):
            yield name, path


def _in_labels(context: Context, _: SecretsOptions) -> Iterator[str]:
    for part in DOCKER_PARTS:
        for thing in context.now[part].values():
            for key, value in thing["labels"].items():
                for name in sorted(context.secrets.found_in(f"{key}={value}")):
                    yield f"{name} is in the label {key} of the {SINGULAR[part]} {thing['name']}"


def _link_targets(context: Context, allowed: list[str]) -> set[str]:
    """The files that are behind links under `state`. The search itself follows no link."""
    files = context.now.parts.get("files", {})
    links = [path for path, file in files.items() if file.kind == "link"]
    behind = [path for path, file in files.items() if file.sha256 and any(is_at_or_below(path, link) for link in links)]
    return {path for path in behind if not any(_is_allowed(name, allowed) for name in _spellings(context, path))}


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
