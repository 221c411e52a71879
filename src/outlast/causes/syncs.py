"""Which changes of a trace were not safe from a power cut at its end."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from outlast.context.timeline import Call
from outlast.model.files import is_at_or_below
from outlast.model.traces import Traced

NAMINGS = ("rename", "unlink", "rmdir", "mkdir", "link", "symlink")
SAVED_WITH_THE_FILE = ("create", "chmod")  # ext4 saves these when the file itself is synced.


def unsynced_data(calls: Iterable[Call]) -> dict[str, list[Call]]:
    """For each file, by its latest name, the writes that no sync has followed and the calls that have moved them."""
    found: dict[str, list[Call]] = {}
    for call in calls:
        kind, path = call.traced.kind, call.traced.path
        if call.traced.is_synced:
            # It saves the file's size along with its own data, but not what other calls have written.
            if writes := [each for each in found.pop(path, []) if each.traced.kind not in ("truncate", "allocate")]:
                found[path] = writes
        elif kind in ("write", "allocate", "truncate"):
            found.setdefault(path, []).append(call)
        elif kind in ("sync", "syncfs"):
            found.clear()
        elif kind in ("fsync", "unlink"):
            found.pop(path, None)
        elif call.traced.source:
            found.update({new: [*earlier, call] for new, earlier in _take_the_moved(found, call.traced).items()})
    return found


def unsynced_names(calls: Iterable[Call]) -> dict[str, Call]:
    """For each path, the call that last made, replaced or removed it or changed its mode, if that is not yet saved."""
    namings: dict[str, Call] = {}
    own: dict[str, Call] = {}  # These are of the kinds that are saved with the file.
    for call in calls:
        traced = call.traced
        kind, path = traced.kind, traced.path
        if kind in NAMINGS:
            namings.update(dict.fromkeys(traced.paths, call))
            own.pop(traced.source or path, None)
        elif kind in SAVED_WITH_THE_FILE:
            own.setdefault(path, call)
        elif kind in ("sync", "syncfs"):
            namings.clear()
            own.clear()
        elif kind == "fsync" or traced.is_synced:
            own = {each: change for each, change in own.items() if not _saves(path, change.traced)}
            namings = {each: naming for each, naming in namings.items() if posixpath.dirname(each) != path}
    return namings | {path: call for path, call in own.items() if path not in namings}


def _saves(synced: str, change: Traced) -> bool:
    return synced == change.path or (change.kind == "create" and synced == posixpath.dirname(change.path))


def _take_the_moved(found: dict[str, list[Call]], move: Traced) -> dict[str, list[Call]]:
    """Take out what the call moves or replaces, and return the former under its new names."""
    ways = [(move.source, move.path), *([(move.path, move.source)] if move.is_exchange else [])]
    moved = {
        new + each.removeprefix(old): found.pop(each)
        for old, new in ways
        for each in list(found)
        if is_at_or_below(each, old)
    }
    found.pop(move.path, None)
    return moved
