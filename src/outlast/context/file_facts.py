"""The facts about files."""

from __future__ import annotations

import fnmatch
from collections.abc import Iterator
from typing import Literal

from outlast.context import naming
from outlast.context.context import Context
from outlast.model.facts import Fact, Thing
from outlast.model.files import FileInfo, is_at_or_below
from outlast.model.snapshots import Snapshot

IN_MEMORY = ("/run", "/var/run", "/var/lock", "/dev/shm")  # Nothing here outlasts a boot, whatever the tool does.
# What the host's own services write says nothing about the tool.
SYSTEM_FILES = ("/var/lib/systemd", "/var/lib/polkit-1", "/var/log/journal", "/etc/docker/key.json")
# Outside `state`, a program may leave what it likes in the places that the system has for that.
NOT_KEPT = ("/tmp", "/var/tmp", "/var/cache", "/var/log", "~/.cache")

Facts = Iterator[tuple[Thing, Fact]]


def under_state(context: Context, snapshot: Snapshot) -> Facts:
    """A file's fact is worked out again only if the file has changed, or what says whose it is."""
    known, files = context.history.file_facts, snapshot.parts.get("files", {})
    known.forget_those_with(_markers(context))
    registries = context.tool.registry_files(context.names)
    for path, file in files.items():
        entry = known.by_path.get(path)
        if entry is None or entry[0] is not file:
            is_the_same = entry is not None and entry[0] == file  # After a boot, every file has been read anew.
            found = entry[1] if entry and is_the_same else _in_state(context, path, file, registries)
            entry = known.by_path[path] = file, found
        if entry[1]:
            yield entry[1]
    for path in known.by_path.keys() - files.keys():
        del known.by_path[path]


def _markers(context: Context) -> set[str]:
    """Whose a file is, and who has made it, depends on which of these are in its path."""
    ids = [each for ids in context.history.ids.values() for each in ids]
    return {*context.names, *ids, *context.checks.made, *context.checks.changed, *context.commands.glue.paths}


def _in_state(context: Context, path: str, file: FileInfo, registries: list[str]) -> tuple[Thing, Fact] | None:
    """The registry's entries stand for it. It is there as a whole only because content may move into it."""
    if file.kind in ("socket", "special file") or any(is_at_or_below(path, top) for top in IN_MEMORY):
        return None
    fact = of_file(context, path, file, naming.owner_of(context, path))
    if not any(is_at_or_below(path, top) for top in registries):
        return Thing("folder" if file.kind == "directory" else "file", naming.shown(context, path)), fact
    return (Thing("registry", naming.shown(context, path)), fact) if file.sha256 else None


def of_file(context: Context, path: str | None, file: FileInfo, owner: str | None) -> Fact:
    mode = int(file.mode, 8) if file.mode and file.kind != "link" else None
    text, form = context.contents.of_file(path, file)
    origin = _origin(context, path, file) if path else None
    return Fact(text, owner, form, size=file.size, mode=mode, is_a_link=file.kind == "link", origin=origin)


def _origin(
    context: Context, path: str, file: FileInfo
) -> Literal["glue", "made by a check", "changed by a check"] | None:
    """A file that `data.put` has made is the user's if it has the value."""
    checks, of_the_glue = context.checks, context.commands.glue.paths
    if path in checks.made or path in checks.changed:
        has_a_value = any(value in (file.content or file.text or "") for value in context.history.values)
        return "made by a check" if path in checks.made and not has_a_value else "changed by a check"
    # What glue has made for an instance, such as a project's folder, is the user's to remove.
    folders = [top for top in of_the_glue if any(name in top for name in context.names)]
    is_the_glues = (path in of_the_glue and file.sha256) or any(is_at_or_below(path, top) for top in folders)
    return "glue" if is_the_glues else None


def _is_outlasts_own(context: Context, path: str) -> bool:
    """HOME is inside the folder in which Outlast works."""
    return is_at_or_below(path, context.host.work) and not is_at_or_below(path, context.host.home)


def written_anywhere(context: Context) -> Facts:
    """On a disposable host, the files and links outside `state` that have been written since the set-up began."""
    at_start, tool = context.history.footprint_at_start, context.tool
    if at_start is None:
        return
    ignored = [*tool.paths([*tool.profile.file.ignore, *NOT_KEPT], context.names), *SYSTEM_FILES]
    ignored += tool.registry_files(context.names)
    in_state = context.now.parts.get("files", {})
    agent = context.host.agent
    now = agent.footprint()

    def new_in(ours: dict[str, str], earlier: dict[str, str]) -> list[str]:
        return [
            path
            for path, version in ours.items()
            if version != earlier.get(path)
            and path not in in_state
            and not _is_outlasts_own(context, path)
            and not any(is_at_or_below(path, top) or fnmatch.fnmatchcase(path, f"{top}*") for top in ignored)
        ]

    files = context.snapshots.databases.with_rows(agent, agent.scan(new_in(now["files"], at_start["files"])))
    files |= {path: FileInfo("link", target=now["links"][path]) for path in new_in(now["links"], at_start["links"])}
    for path, file in files.items():
        kind: Literal["folder", "file"] = "folder" if file.kind == "directory" else "file"
        yield Thing(kind, naming.shown(context, path)), of_file(context, path, file, naming.owner_of(context, path))
