"""Telling the upkeep of a log from a change. A log may be begun, appended to and rotated, but not wiped."""

from __future__ import annotations

import posixpath
from collections.abc import Collection

from outlast.context import noise
from outlast.context.diffs import Change
from outlast.context.loss import DATA_LOG, is_log
from outlast.model.files import FileInfo, is_at_or_below


def without_log_upkeep(found: list[Change], registries: Collection[str] = ()) -> list[Change]:
    """A registry is never a log, whatever it looks like."""
    files = [change for change in found if change.part == "files" and change.key not in registries]
    logs = [change for change in files if _is_of_a_log(change)]
    upkeep = {log.key for log in logs if only_adds(log) or _was_rotated(log, logs)}
    # A new folder counts only for what is in it, unless it is empty.
    folders_of_logs = {
        change.key
        for change in files
        if change.before is None and any(is_at_or_below(path, change.key) for path in upkeep)
    }
    return [change for change in found if change.part != "files" or change.key not in upkeep | folders_of_logs]


def only_adds(change: Change) -> bool:
    """Whether the file is new or was appended to. Of a large file, it is known only that it has grown."""
    old, new = change.before, change.after
    if not isinstance(old, FileInfo) or not isinstance(new, FileInfo):
        return old is None
    if old.is_database or old.mode != new.mode or (new.size or 0) <= (old.size or 0):
        return False
    return new.text is None or new.text.startswith(old.text or "")


def _is_of_a_log(change: Change) -> bool:
    """A log is known by its name, or because it has grown and each of its lines has a time."""
    file = change.after or change.before
    if not isinstance(file, FileInfo) or file.kind == "directory" or file.is_database:
        return False
    if is_log(change.key):
        return True
    has_grown = change.before is not None and only_adds(change)
    if not has_grown or not file.text or DATA_LOG.search(change.key):
        return False
    return all(map(noise.has_time, file.text.splitlines()))


def _was_rotated(log: Change, logs: list[Change]) -> bool:
    """Another log in its folder is new, or has been replaced."""
    others = [other for other in logs if other is not log and other.after is not None]
    return any(
        posixpath.dirname(other.key) == posixpath.dirname(log.key) and (other.before is None or not only_adds(other))
        for other in others
    )
