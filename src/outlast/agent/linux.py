"""System calls that Python 3.10 does not wrap, and the usual ways to mount with them."""

from __future__ import annotations

import ctypes
import os
import signal
from collections.abc import Callable
from typing import NamedTuple

MS_RDONLY = 0x1
MS_REMOUNT = 0x20
MS_NOATIME = 0x400
MS_BIND = 0x1000
MS_REC = 0x4000
MS_PRIVATE = 0x40000
MS_SHARED = 0x100000
MNT_DETACH = 2

NEW_MOUNTS = 0x20000
NEW_TIME = 0x80
NEW_CGROUP = 0x2000000
NEW_UTS = 0x4000000
NEW_IPC = 0x8000000
NEW_PIDS = 0x20000000
NEW_NETWORK = 0x40000000

PR_SET_PDEATHSIG = 1
PR_CAPBSET_DROP = 24
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38

STATFS_WORDS = 15

_libc = ctypes.CDLL(None, use_errno=True)


def call(function: str, *arguments: object) -> int:
    """Call the C library, and raise OSError if it fails."""
    result: int = getattr(_libc, function)(*(_native(argument) for argument in arguments))
    if result < 0:
        number = ctypes.get_errno()
        named = " ".join(argument for argument in arguments if isinstance(argument, str))
        raise OSError(number, f"{function} {named}".strip() + f": {os.strerror(number)}")
    return result


def _native(argument: object) -> object:
    if isinstance(argument, str):
        return os.fsencode(argument)
    return ctypes.c_long(argument) if isinstance(argument, int) else argument


def mount(source: str | None, target: str, kind: str | None = None, flags: int = 0, options: str | None = None) -> None:
    call("mount", source, target, kind, flags, options)


def bind(source: str, target: str, read_only: bool = False) -> None:
    """The target is made if it is not there."""
    if os.path.isdir(source):
        folder(target)
    elif not os.path.exists(target):
        os.mknod(target)
    mount(source, target, flags=MS_BIND)
    if read_only:
        mount(None, target, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def make_read_only(path: str) -> None:
    """What is mounted below the path stays as it is."""
    mount(path, path, flags=MS_BIND | MS_REC)
    mount(None, path, flags=MS_BIND | MS_REMOUNT | MS_RDONLY)


def folder(path: str) -> str:
    """Make the folder if it is not there, and return its path."""
    os.makedirs(path, exist_ok=True)
    return path


def magic_number(path: str) -> int:
    """The number by which the kernel names the kind of file system that the path is on."""
    status = (ctypes.c_long * STATFS_WORDS)()
    call("statfs", path, status)
    return int(status[0])


def prctl(option: int, value: int) -> None:
    call("prctl", option, value, 0, 0, 0)


def fork(work: Callable[[], None]) -> int:
    """Do the work in a child process that dies with this one, and return the child's pid."""
    pid = os.fork()
    if pid == 0:
        try:
            prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))
            work()
        finally:
            os._exit(0)
    return pid


class Mount(NamedTuple):
    device: str
    root: str  # It shows this folder of its file system.
    point: str


def mount_table(pid: int | str = "self") -> list[Mount]:
    """The mounts that a process sees, in the order in which they were made."""
    with open(f"/proc/{pid}/mountinfo", "rb") as table:
        rows = [line.split()[2:5] for line in table]
    # The kernel writes a space or a line break in a path as an octal escape.
    return [Mount(*(os.fsdecode(word.decode("unicode_escape").encode("latin-1")) for word in row)) for row in rows]


def mounts() -> list[str]:
    """The mount points of this namespace."""
    return [mount.point for mount in mount_table()]
