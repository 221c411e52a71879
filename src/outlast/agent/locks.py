"""Seeing that a command is waiting for a lock."""

from __future__ import annotations

import contextlib
import os
import re

from . import processes

LOCK_NAME = re.compile(r"(^|[._-])(lock|lck|pid|mutex)(file|dir)?$", re.IGNORECASE)


def awaited(pids: list[int]) -> str | None:
    """A file that one of these processes has open, and on which only some other process holds a write lock."""
    ours = set()
    open_files = {}
    for pid in pids:
        with contextlib.suppress(OSError):  # The process may exit, and any descriptor may close, while we look.
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                link = f"/proc/{pid}/fd/{descriptor}"
                open_files[os.stat(link).st_ino] = os.readlink(link)
                ours |= _write_locked_inodes(processes.read_proc(f"{pid}/fdinfo/{descriptor}"))
    for inode in (_locked_by_others(set(pids)) - ours) & open_files.keys():
        return open_files[inode]
    return None


def is_locked_by_another(pid: int, path: str) -> bool:
    return os.stat(path).st_ino in _locked_by_others({pid})


def is_held(path: str, is_exclusive_creation: bool) -> bool:
    """Whether a call on this path is an attempt to take a lock that exists.

    A lock can be a file or folder that only one process can create. Its name is the only sign of that when a process
    merely looks for it.
    """
    if not os.path.lexists(path):
        return False
    if LOCK_NAME.search(os.path.basename(path)):
        return True
    # `mkdir -p` also tries to create a folder that exists, but such a folder is seldom empty.
    return is_exclusive_creation and not (os.path.isdir(path) and os.listdir(path))


def _locked_by_others(pids: set[int]) -> set[int]:
    """/proc/locks hides a lock whose taker has exited, as flock(1) does in a script. So each descriptor is asked."""
    inodes: set[int] = set()
    for pid in processes.table().keys() - pids:
        with contextlib.suppress(OSError):
            for descriptor in os.listdir(f"/proc/{pid}/fdinfo"):
                inodes |= _write_locked_inodes(processes.read_proc(f"{pid}/fdinfo/{descriptor}"))
    return inodes


def _write_locked_inodes(fdinfo: bytes) -> set[int]:
    """A line looks like `lock:  1: FLOCK  ADVISORY  WRITE 77 08:01:1234 0 EOF`, where 1234 is the inode."""
    return {int(inode) for inode in re.findall(rb"^lock:.* WRITE +-?\d+ \w+:\w+:(\d+) ", fdinfo, re.MULTILINE)}
