"""Telling a file that was lost from one that merely changed, or that was never meant to last."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Mapping

from outlast.model.files import FileInfo, is_at_or_below

CLEARED_AT_BOOT = ("/run", "/var/run", "/var/lock", "/dev/shm")
# This is a pid file or a lock, or a folder of them.
PID_OR_LOCK = re.compile(r"(^|[._-])(pid|lock|lck)(file|dir|s)?($|\.)", re.IGNORECASE)
LARGEST_LOCK = 1024  # A larger file with such a name, like package-lock.json, is data.
# These are a writer's drafts and a database's journals, which go once their content is in the real file.
DRAFT = re.compile(r"(\.tmp|\.temp|\.swp|-wal|-shm|-journal)$|(^|\.)tmp[._-]")
BACKUP = re.compile(r"(\.bak|\.backup|\.old|\.prev|\.orig|~)$")
# A log has such a name, perhaps rotated and packed, or is in a folder of logs.
LOG = re.compile(r"\.(log|out|err)([.-][\d-]+)?(\.(gz|xz|zst|bz2))?$|/logs?/[^/]+$|/(log|history)(\.\w+)?$")
# A database's own logs hold data that may be nowhere else. LevelDB's and RocksDB's have only a number for a name.
DATA_LOG = re.compile(r"/\d+\.log$|(wal|journal|commit|txn|binlog)[^/]*(/[^/]*)?$", re.IGNORECASE)
PACKED = (".gz", ".xz", ".zst", ".bz2")
SHORTEST_TELLING = 8  # Fewer bytes than this can turn up in another file by chance.


def is_pid_file_or_lock(path: str) -> bool:
    folder, name = posixpath.split(path)
    return bool(PID_OR_LOCK.search(name) or PID_OR_LOCK.search(posixpath.basename(folder)))


def is_log(path: str) -> bool:
    return bool(LOG.search(f"/{path}")) and not DATA_LOG.search(f"/{path}")


def is_housekeeping(path: str, size: int) -> bool:
    """Whether a tool may rewrite or remove this file as it likes, with no harm to its user."""
    return is_log(path) or bool(BACKUP.search(path)) or not is_meant_to_last(path, size)


def losses(
    before: Mapping[str, FileInfo], after: Mapping[str, FileInfo], only_gone: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield the path of each file whose data is lost, with a word or two on how.

    A log is never lost, since a tool may rotate and expire it. Nor is data that has moved to other files.
    """
    arrivals = {path: file for path, file in after.items() if file.sha256 and before.get(path) != file}
    for path, old in sorted(before.items()):
        if not holds_lasting_data(path, old) or is_log(path):
            continue
        new = after.get(path)
        if new is None or new.sha256 is None:
            if not _has_moved(path, before, arrivals):
                yield path, "is gone"
        elif is_blank(new) and not only_gone:
            # A backup does not excuse this: the tool will read the empty file.
            kept = {other: file for other, file in arrivals.items() if not is_housekeeping(other, file.size or 0)}
            if not _has_moved(path, before, kept):
                yield path, "was emptied"


def _has_moved(path: str, before: Mapping[str, FileInfo], arrivals: Mapping[str, FileInfo]) -> bool:
    """Whether the file was renamed or packed, or all its lines have been added to other files."""
    old = before[path]
    is_telling = (old.size or 0) >= SHORTEST_TELLING
    folder, name = posixpath.split(path)
    for other, file in arrivals.items():
        is_related = posixpath.dirname(other) == folder or posixpath.basename(other) == name
        is_the_same = file.sha256 == old.sha256 or (bool(old.content) and file.content == old.content)
        if is_the_same and (is_telling or is_related):
            return True
        if other not in before and other.startswith(path) and other[len(path) :] in PACKED and not is_blank(file):
            return True
    if not is_telling or not old.text or old.is_binary:
        return False
    lines = {line.strip() for line in old.text.splitlines()} - {""}
    for other, file in arrivals.items():
        if file.text and not is_log(other):
            earlier = (before[other].text or "") if other in before else ""
            lines = {line for line in lines if file.text.count(line) <= earlier.count(line)}
    return not lines


def holds_lasting_data(path: str, file: FileInfo) -> bool:
    return file.sha256 is not None and not is_blank(file) and is_meant_to_last(path, file.size or 0)


def is_meant_to_last(path: str, size: int) -> bool:
    if any(is_at_or_below(path, folder) for folder in CLEARED_AT_BOOT):
        return False
    if is_pid_file_or_lock(path) and size <= LARGEST_LOCK:
        return False
    return not DRAFT.search(posixpath.basename(path))


def is_blank(file: FileInfo) -> bool:
    """A crash can leave a file of the right size that holds only zeros."""
    return not file.size or (file.text is not None and not file.text.strip("\0"))
