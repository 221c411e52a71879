"""Describing every file below some folders, and later telling what has changed there.

A file is read again unless its inode, size and time of change are all as they were. That is not enough for a file that
was read within a tick of its last change, for one that a process has mapped, or for one that is only in memory.
"""

from __future__ import annotations

import fnmatch
import hashlib
import json
import os
import re
import stat
import time
from collections.abc import Callable

from . import linux
from .files import FILLER, KERNEL_FOLDERS, is_within
from .messages import FileChanges, FileContent, FileKind, FileRecord

TEXT_LIMIT = 64 << 10  # A larger file is compared by its digest, and is not shown in a diff.
CHUNK = 1 << 20
MAX_BEHIND_LINKS = 50_000
SQLITE_HEADER = b"SQLite format 3\0"
KINDS: dict[int, FileKind] = {
    stat.S_IFREG: "file",
    stat.S_IFDIR: "directory",
    stat.S_IFLNK: "link",
    stat.S_IFSOCK: "socket",
}
TICK_NS = 50_000_000  # The clock that dates a change moves on sooner than this.
SECOND_NS = 1_000_000_000
TMPFS_MAGIC_NUMBER = 0x01021994

Version = tuple[int, int, int, int]  # These are the device, the inode, the size and the time of change.


class Scanner:
    """What is behind a symbolic link is listed below the link's own path."""

    def __init__(self, roots: list[str], ignore: list[str], mapped_files: Callable[[], list[str]] | None) -> None:
        """Without `mapped_files`, there is no telling which files are mapped, so each is read every time."""
        self._roots = roots
        self._is_ignored = re.compile("|".join(map(fnmatch.translate, [f"*{FILLER}", *ignore]))).match
        self._mapped_files = mapped_files
        self._records: dict[str, FileRecord] = {}  # The last scan has found these.
        self._versions: dict[str, Version] = {}  # A path's record holds for as long as it has this version.
        self._found: dict[str, FileRecord] = {}
        self._described: dict[str, Version] = {}  # This scan has had to describe these anew.
        self._mapped: set[tuple[int, ...]] | None = None  # These are their devices and inodes, once they are needed.
        self._began = 0
        self._texts: dict[str, bytes] = {}  # This scan has read these small files, by their digests.
        self._contents: dict[Version, FileContent] = {}  # A root with busybox has one file under 400 names.

    def changes(self) -> bytes:
        """Return a line of JSON with `FileChanges`, and then its texts. In JSON, a database's would be megabytes."""
        self._began = time.time_ns()
        self._found, self._described, self._contents, self._mapped = {}, {}, {}, None
        self._scan()
        earlier, self._records = self._records, self._found
        gone = list(earlier.keys() - self._records.keys())
        for path in (*gone, *self._described):
            self._versions.pop(path, None)
        self._versions |= self._that_will_hold()

        changed = {path: self._records[path] for path in self._described if self._records[path] != earlier.get(path)}
        known = {record.get("sha256") for record in earlier.values()} if changed else set()
        texts, self._texts = {digest: text for digest, text in self._texts.items() if digest not in known}, {}
        head: FileChanges = {"changed": changed, "gone": gone, "texts": {key: len(texts[key]) for key in texts}}
        return b"".join([json.dumps(head).encode(), b"\n", *texts.values()])

    def _that_will_hold(self) -> dict[str, Version]:
        mapped = self._mapped
        if mapped is None:
            return {}
        settled = {path: version for path, version in self._described.items() if _is_settled(version[3], self._began)}
        on_each_device = {version[0]: path for path, version in settled.items()}
        on_a_disk = {device for device, path in on_each_device.items() if _is_on_a_disk(path)}
        return {path: each for path, each in settled.items() if each[0] in on_a_disk and each[:2] not in mapped}

    def _scan(self) -> None:
        links = [link for root in self._roots for link in self._scan_tree(root)]
        covered = [os.path.realpath(root) for root in self._roots] if links else []
        most = len(self._found) + MAX_BEHIND_LINKS
        while links:
            link = links.pop(0)
            if os.path.isdir(link) and self._is_worth_following(link, covered):
                covered.append(os.path.realpath(link))
                links += self._scan_tree(link, most)

    def _is_worth_following(self, link: str, covered: list[str]) -> bool:
        """A folder below a covered one has been seen already, and one above the link would lead round in a loop."""
        target = os.path.realpath(link)
        if is_within(os.path.realpath(os.path.dirname(link)), target):
            return False
        return not any(is_within(target, top) for top in (*covered, *KERNEL_FOLDERS)) and not self._is_ignored(target)

    def _scan_tree(self, top: str, most: int | None = None) -> list[str]:
        """Add the files at or below `top`, and return the links among them. A link is followed only at the top."""
        links = []
        found, records, versions = self._found, self._records, self._versions
        waiting = [top]
        while waiting:
            path = waiting.pop()
            if path not in records and self._is_ignored(path):
                continue
            try:
                status = os.stat(path) if path == top and os.path.exists(path) else os.lstat(path)
                if stat.S_ISDIR(status.st_mode):
                    folder = path.rstrip("/")
                    waiting += [f"{folder}/{name}" for name in os.listdir(path)]
                if path in found:
                    continue
                version = _version(status)
                if stat.S_ISLNK(status.st_mode):
                    links.append(path)
                    version = _version_of_a_link(path, version)
                if versions.get(path) == version:
                    found[path] = records[path]
                else:
                    found[path], self._described[path] = self._describe(path, status), version
            except (FileNotFoundError, NotADirectoryError):
                continue
            if most is not None and len(found) > most:
                raise OSError(
                    f"more than {MAX_BEHIND_LINKS:,} files are behind links such as {top}; add it to `ignore`"
                )
        return sorted(links)

    def _describe(self, path: str, status: os.stat_result) -> FileRecord:
        if self._mapped is None and self._mapped_files and _is_settled(status.st_ctime_ns, self._began):
            # This comes before any read that will be trusted, since a file's last store comes before it is unmapped.
            self._mapped = {_version(os.stat(each))[:2] for each in self._mapped_files() if os.path.exists(each)}
        kind = KINDS.get(stat.S_IFMT(status.st_mode), "special file")
        record: FileRecord = {"kind": kind, "mode": f"{stat.S_IMODE(status.st_mode):04o}"}
        if kind == "link":
            record["target"] = os.readlink(path)
        if kind == "file" or (kind == "link" and _leads_to_a_readable_file(path)):
            version = _version(status if kind == "file" else os.stat(path))
            if version not in self._contents:
                self._contents[version] = self._content(path)
            return {**record, **self._contents[version]}
        return record

    def _content(self, path: str) -> FileContent:
        with open(path, "rb", buffering=0) as file:
            first = file.read(TEXT_LIMIT + 1)
            digest = hashlib.sha256(first)
            while chunk := file.read(CHUNK):
                digest.update(chunk)
            found: FileContent = {"size": file.tell(), "sha256": digest.hexdigest()}
        if first.startswith(SQLITE_HEADER):
            found["is_database"] = True
        if len(first) <= TEXT_LIMIT:
            self._texts[found["sha256"]] = first
        return found


def _version(status: os.stat_result) -> Version:
    return status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns


def _version_of_a_link(link: str, own: Version) -> Version:
    """Its record has the content of the file that it leads to, so a change of either counts."""
    try:
        device, inode, size, changed_at = _version(os.stat(link))
    except OSError:
        return own
    return device, inode, size, max(changed_at, own[3])


def _is_settled(changed_at: int, now: int) -> bool:
    """Whether a later change would have a later date. Some file systems keep only whole seconds."""
    return changed_at + (TICK_NS if changed_at % SECOND_NS else TICK_NS + SECOND_NS) < now


def _is_on_a_disk(path: str) -> bool:
    try:
        return linux.magic_number(path) != TMPFS_MAGIC_NUMBER
    except OSError:
        return False


def _leads_to_a_readable_file(link: str) -> bool:
    target = os.path.realpath(link)
    in_kernel = any(is_within(target, folder) for folder in KERNEL_FOLDERS)
    return not in_kernel and os.path.isfile(target) and os.access(target, os.R_OK)
