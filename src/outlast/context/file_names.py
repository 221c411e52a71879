"""Guessing from a file's name what it is for.

`init` writes these guesses into a profile, where its user sees them. They also choose where a sweep looks first, and
which logs a report quotes. The judge cannot import them, so they never make a pass or a failure.
"""

from __future__ import annotations

import posixpath
import re

from outlast.model.files import is_at_or_below

CLEARED_AT_BOOT = ("/run", "/var/run", "/var/lock", "/dev/shm")
# This is a pid file or a lock, or a folder of them.
PID_OR_LOCK = re.compile(r"(^|[._-])(pid|lock|lck)(file|dir|s)?($|\.)", re.IGNORECASE)
LARGEST_LOCK = 1024  # A larger file with such a name, like package-lock.json, is data.
# These are a writer's temporary files and a database's journals, which go once their content is in the real file.
TEMPORARY = re.compile(r"(\.tmp|\.temp|\.swp|-wal|-shm|-journal)$|(^|\.)tmp[._-]")
BACKUP = re.compile(r"(\.bak|\.backup|\.old|\.prev|\.orig|~)$")
# A log has such a name, perhaps rotated and packed, or is in a folder of logs.
LOG = re.compile(r"\.(log|out|err)([.-][\d-]+)?(\.(gz|xz|zst|bz2))?$|/logs?/[^/]+$|/(log|history)(\.\w+)?$")
# A database's own logs hold data that may be nowhere else. LevelDB's and RocksDB's have only a number for a name.
DATA_LOG = re.compile(r"/\d+\.log$|(wal|journal|commit|txn|binlog)[^/]*(/[^/]*)?$", re.IGNORECASE)


def is_pid_file_or_lock(path: str) -> bool:
    folder, name = posixpath.split(path)
    return bool(PID_OR_LOCK.search(name) or PID_OR_LOCK.search(posixpath.basename(folder)))


def is_log(path: str) -> bool:
    return bool(LOG.search(f"/{path}")) and not DATA_LOG.search(f"/{path}")


def is_housekeeping(path: str, size: int) -> bool:
    """Whether a tool may rewrite or remove this file as it likes, with no harm to its user."""
    return is_log(path) or bool(BACKUP.search(path)) or not is_meant_to_last(path, size)


def is_meant_to_last(path: str, size: int) -> bool:
    if any(is_at_or_below(path, folder) for folder in CLEARED_AT_BOOT):
        return False
    if is_pid_file_or_lock(path) and size <= LARGEST_LOCK:
        return False
    return not TEMPORARY.search(posixpath.basename(path))
