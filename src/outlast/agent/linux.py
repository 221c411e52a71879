"""System calls that Python 3.10 does not wrap."""

from __future__ import annotations

import ctypes
import os
import signal

MS_RDONLY, MS_REMOUNT, MS_NOATIME, MS_BIND, MS_REC, MS_PRIVATE = 0x1, 0x20, 0x400, 0x1000, 0x4000, 0x40000
MS_SHARED, MNT_DETACH = 0x100000, 2
NEW_MOUNTS, NEW_UTS, NEW_IPC, NEW_PIDS, NEW_NETWORK = 0x20000, 0x4000000, 0x8000000, 0x20000000, 0x40000000
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 36, 38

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


def die_with_parent() -> None:
    prctl(PR_SET_PDEATHSIG, int(signal.SIGKILL))


def mounts() -> list[str]:
    """The mount points of this namespace."""
    with open("/proc/self/mountinfo", "rb") as table:
        return [os.fsdecode(line.split()[4].decode("unicode_escape").encode("latin-1")) for line in table]
