"""Patterns by which traps pick out the file changes that matter."""

from __future__ import annotations

import fnmatch
import functools
import glob
import posixpath
from collections.abc import Sequence
from pathlib import PurePosixPath

from outlast.context.tool import Tool
from outlast.hosts.protocol import Host
from outlast.model.commands import SystemCall
from outlast.model.snapshots import Snapshot

DATA_EVENTS: tuple[SystemCall, ...] = ("write", "truncate", "rename", "unlink", "rmdir")

_as_an_expression = functools.lru_cache(maxsize=1024)(fnmatch.translate)  # Each traced command has the same globs.


def state_globs(tool: Tool, snapshot: Snapshot, names: Sequence[str]) -> list[str]:
    """Patterns for every path that is a part of these instances' state.

    A file that stands alone, such as ~/.gitconfig, has its temporary files, lock and journal beside it, under like
    names. A path that is not there yet may become such a file. A temporary file that has no name yet is seen as `#1`.
    """
    known = snapshot.parts.get("files", {})
    # A root with busybox has 400 links to one file, and any of them will do.
    links = {_target_of(path, file.target or ""): path for path, file in known.items() if file.kind == "link"}.values()
    state, registries = tool.paths(tool.profile.file.state, list(names)), tool.registry_files(list(names))
    globs = [pattern for path in map(glob.escape, [*state, *registries, *links]) for pattern in (path, f"{path}/*")]
    for path in [*registries, *(path for path in state if path not in known or known[path].kind == "file")]:
        folder, name = map(glob.escape, posixpath.split(path))
        globs += [f"{folder}/{name}[-.~]*", f"{folder}/.{name}.*", f"{folder}/#[0-9]*"]
    return globs


@functools.lru_cache(maxsize=4096)
def _target_of(link: str, written: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(link), written))


def registry_globs(tool: Tool, names: Sequence[str]) -> list[str]:
    """A registry may be a folder, or come with a folder that is renamed. A database first writes to its journal."""
    paths = [glob.escape(path) for path in tool.registry_files(list(names))]
    above = [str(folder) for path in paths for folder in PurePosixPath(path).parents]
    return [*(pattern for path in paths for pattern in (path, f"{path}/*", f"{path}-*")), *dict.fromkeys(above)]


def file_pattern(host: Host, tool: Tool, kinds: Sequence[SystemCall], globs: Sequence[str]) -> str:
    """A trap's pattern for these changes to the paths that match.

    The agent reports paths with links resolved, but a rename or a removal acts on a link itself. So both are matched.
    """
    written = [tool.path(pattern) for pattern in globs]
    resolved = host.agent.resolve_each([*written, *map(posixpath.dirname, written)])
    targets, folders = resolved[: len(written)], resolved[len(written) :]
    paths = dict.fromkeys([*targets, *map(posixpath.join, folders, map(posixpath.basename, written))])
    any_kind = "|".join(kinds)
    any_path = "|".join(map(_as_an_expression, paths))
    return f"(?:{any_kind}) (?:{any_path})"
