"""Which changes of a trace were not safe from a power cut at its end."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from outlast.context.timeline import Call
from outlast.model.files import is_at_or_below

NAMINGS = ("rename", "unlink", "rmdir", "mkdir", "link", "symlink")


def unsynced_data(calls: Iterable[Call]) -> dict[str, list[Call]]:
    """For each file, by its latest name, the writes that no sync has followed and the renames that have moved them."""
    found: dict[str, list[Call]] = {}
    for call in calls:
        kind, path, source = call.traced.kind, call.traced.path, call.traced.source
        if kind in ("write", "truncate"):
            found.setdefault(path, []).append(call)
        elif kind in ("sync", "syncfs"):
            found.clear()
        elif kind in ("fsync", "unlink"):
            found.pop(path, None)
        elif kind == "rename":
            found.pop(path, None)
            for moved in [each for each in found if is_at_or_below(each, source)]:
                found[path + moved.removeprefix(source)] = [*found.pop(moved), call]
    return found


def unsynced_names(calls: Iterable[Call]) -> dict[str, Call]:
    """For each path, the call that last made, replaced or removed it, if its folder has not been synced since."""
    found: dict[str, Call] = {}
    for call in calls:
        kind, path = call.traced.kind, call.traced.path
        if kind in NAMINGS:
            found[path] = call
        elif kind in ("sync", "syncfs"):
            found.clear()
        elif kind == "fsync":
            found = {each: naming for each, naming in found.items() if posixpath.dirname(each) != path}
    return found
