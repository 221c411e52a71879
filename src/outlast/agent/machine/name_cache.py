"""Asking the kernel's cache of names which paths have been looked up on a mount."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import stat
import struct
from collections.abc import Collection

from .. import linux

SYS_OPENAT2 = 437
RESOLVE_CACHED = 0x20
O_PATH = 0o10000000  # A controller on macOS imports this module too, and its `os` lacks the flag.
ONLY_IF_CACHED = struct.pack("QQQ", O_PATH | os.O_NOFOLLOW | os.O_CLOEXEC, 0, RESOLVE_CACHED)
ONLY_IF_CACHED_SIZE = ctypes.c_size_t(len(ONLY_IF_CACHED))
# The kernel denies a name that it has if anything is mounted or unmounted at that instant, in any namespace. That
# comes in bursts, so the search is repeated as a whole, and not name by name.
SEARCHES = 2

_syscall = ctypes.PyDLL(None).syscall


def cached_paths(trees: dict[str, int], left_out: Collection[str]) -> list[str]:
    """`trees` has each mount, open, by its path. The current folder is the root of the files that they show.

    The cache cannot be listed, so it is asked for each name that those files have. Before Linux 5.12 it cannot be
    asked at all, and this raises `OSError`.
    """
    with contextlib.suppress(BlockingIOError):
        os.close(linux.call("syscall", SYS_OPENAT2, trees["/"], b".", ONLY_IF_CACHED, ONLY_IF_CACHED_SIZE))
    found = set(trees)
    names_in = functools.cache(_names_in)

    def search(path: str, folder: int) -> None:
        for name in names_in(path):
            # This runs thousands of times for each boot, and `linux.call` would take several times as long.
            entry = _syscall(SYS_OPENAT2, folder, name, ONLY_IF_CACHED, ONLY_IF_CACHED_SIZE)
            if entry < 0:
                continue
            below = os.path.join(path, os.fsdecode(name))
            if below not in left_out:
                found.add(below)
                if stat.S_ISDIR(os.fstat(entry).st_mode):
                    search(below, entry)
            os.close(entry)

    for _ in range(SEARCHES):
        for path, tree in trees.items():
            search(path, tree)
    return sorted(found)


def _names_in(path: str) -> list[bytes]:
    try:
        return os.listdir(os.fsencode(f".{path}"))
    except (NotADirectoryError, FileNotFoundError):
        return []
