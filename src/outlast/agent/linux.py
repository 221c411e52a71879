"""System calls that Python 3.10 does not wrap."""

from __future__ import annotations

import ctypes
import os
import signal
from collections.abc import Callable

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


def mounts() -> list[str]:
    """The mount points of this namespace."""
    with open("/proc/self/mountinfo", "rb") as table:
        written = [line.split()[4] for line in table]
    # The kernel writes a space or a line break in a path as an octal escape.
    return [os.fsdecode(point.decode("unicode_escape").encode("latin-1")) for point in written]
