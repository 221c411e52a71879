"""Patterns by which traps pick out the file changes that matter."""

from __future__ import annotations

import fnmatch
import glob
from collections.abc import Sequence

from outlast.context.tool import Tool
from outlast.hosts.protocol import Host
from outlast.model.commands import SystemCall
from outlast.model.snapshots import Snapshot

DATA_EVENTS: tuple[SystemCall, ...] = ("write", "truncate", "rename", "unlink")


def state_globs(tool: Tool, snapshot: Snapshot, names: Sequence[str]) -> list[str]:
    """Patterns for every path that is a part of these instances' state."""
    links = [path for path, file in snapshot.parts.get("files", {}).items() if file.kind == "link"]
    paths = [*tool.paths(tool.profile.file.state, list(names)), *tool.registry_files(list(names)), *links]
    return [pattern for path in map(glob.escape, paths) for pattern in (path, f"{path}/*")]


def registry_globs(tool: Tool, names: Sequence[str]) -> list[str]:
    """A registry may be a folder, and a database's first write goes to its journal."""
    paths = map(glob.escape, tool.registry_files(list(names)))
    return [pattern for path in paths for pattern in (path, f"{path}/*", f"{path}-*")]


def file_pattern(host: Host, tool: Tool, kinds: Sequence[SystemCall], globs: Sequence[str]) -> str:
    """A trap's pattern for these changes to the paths that match. The agent reports paths with links resolved."""
    paths = [host.agent.resolve(tool.path(pattern)) for pattern in globs]
    any_kind = "|".join(kinds)
    any_path = "|".join(map(fnmatch.translate, paths))
    return f"(?:{any_kind}) (?:{any_path})"
