"""Watching a command's file changes and execs, children included, through seccomp's user notification.

The kernel stops each watched call before it acts and waits for an answer. So calls are counted in one order across
the whole tree, any path pattern can be matched, and a fault lands exactly between two calls. strace counts for each
process apart and matches only whole paths, which rules out a temporary file with a random name.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import os
import select
import socket
import struct
import threading

from . import linux
from .traps import Trap

# What a call is reported as, and which arguments name its file: (directory or open file, path).
CALLS: dict[str, tuple[str, int | None, int | None]] = {
    **dict.fromkeys(("write", "pwrite64", "writev", "pwritev", "pwritev2", "sendfile"), ("write", 0, None)),
    "copy_file_range": ("write", 2, None),
    "splice": ("write", 2, None),
    "open": ("truncate", None, 0),
    "creat": ("truncate", None, 0),
    "openat": ("truncate", 0, 1),
    "truncate": ("truncate", None, 0),
    "ftruncate": ("truncate", 0, None),
    "rename": ("rename", None, 1),
    "renameat": ("rename", 2, 3),
    "renameat2": ("rename", 2, 3),
    "unlink": ("unlink", None, 0),
    "unlinkat": ("unlink", 0, 1),
    "execve": ("exec", None, 1),
    "execveat": ("exec", None, 2),
}
OPEN_FLAGS = {"open": 1, "openat": 2}
# For each machine: its audit architecture, the number of seccomp(2), and the numbers of CALLS in their order.
MACHINES: dict[str, tuple[int, int, list[int | None]]] = {
    "x86_64": (
        0xC000003E,
        317,
        [1, 18, 20, 296, 328, 40, 326, 275, 2, 85, 257, 76, 77, 82, 264, 316, 87, 263, 59, 322],
    ),
    "aarch64": (
        0xC00000B7,
        277,
        [64, 68, 66, 70, 287, 71, 285, 76, None, None, 56, 45, 46, None, 38, 276, None, 35, 221, 281],
    ),
}
LOAD, JUMP_IF_EQUAL, JUMP_IF_SET, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000
SET_FILTER, NEW_LISTENER, WAIT_KILLABLE = 1, 8, 32
RECEIVE, ANSWER, CONTINUE = 0xC0502100, 0xC0182101, 1
NOTICE = struct.Struct("=QIIiIQ6Q")
AT_FDCWD = -100


class Watch:
    """Made in the agent before the fork. The child calls `install`, the agent `follow`."""

    def __init__(self, traps: list[Trap]) -> None:
        kinds = {kind for trap in traps for kind in trap.rule["kinds"]}
        machine = os.uname().machine
        if machine not in MACHINES:
            raise OSError(errno.ENOSYS, f"system calls cannot be watched on {machine}")
        architecture, self._seccomp, numbers = MACHINES[machine]
        pairs = zip(CALLS, numbers, strict=True)
        self._names = {number: name for name, number in pairs if number is not None and CALLS[name][0] in kinds}
        self._program = _compile(architecture, self._names)
        self._traps = traps
        self._ours, self._theirs = socket.socketpair()

    def install(self) -> None:
        if os.geteuid() != 0:
            linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
        code = ctypes.create_string_buffer(self._program)
        program = struct.pack("HP", len(self._program) // 8, ctypes.addressof(code))
        try:
            listener = linux.call("syscall", self._seccomp, SET_FILTER, NEW_LISTENER | WAIT_KILLABLE, program)
        except OSError:  # WAIT_KILLABLE needs Linux 5.19
            listener = linux.call("syscall", self._seccomp, SET_FILTER, NEW_LISTENER, program)
        socket.send_fds(self._theirs, [b"."], [listener])

    def follow(self) -> None:
        self._theirs.close()
        with self._ours:
            listeners = socket.recv_fds(self._ours, 1, 1)[1]
        if not listeners:
            raise OSError(errno.ENOSYS, "the command could not be started with its system calls watched")
        threading.Thread(target=self._answer, args=listeners, daemon=True).start()

    def _answer(self, listener: int) -> None:
        poller = select.poll()
        poller.register(listener, select.POLLIN)
        while poller.poll()[0][1] & select.POLLIN:
            notice = bytearray(NOTICE.size)
            with contextlib.suppress(OSError):  # the caller was killed while it waited
                fcntl.ioctl(listener, RECEIVE, notice)
                ticket, pid, _, number, _, _, *arguments = NOTICE.unpack(notice)
                if call := _describe(pid, self._names[number], arguments):
                    for trap in [trap for trap in self._traps if trap.catches(call)]:
                        trap.spring(call)
                fcntl.ioctl(listener, ANSWER, struct.pack("=QqiI", ticket, 0, 0, CONTINUE))
        os.close(listener)


def _compile(architecture: int, names: dict[int, str]) -> bytes:
    """A BPF program that notifies us of these calls, and of an open only if it truncates."""
    allow, notify = (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, NOTIFY)
    program = [(LOAD, 0, 0, 4), (JUMP_IF_EQUAL, 1, 0, architecture), allow, (LOAD, 0, 0, 0)]
    for number, name in names.items():
        body = [notify]
        if name in OPEN_FLAGS:
            body = [(LOAD, 0, 0, 16 + 8 * OPEN_FLAGS[name]), (JUMP_IF_SET, 0, 1, os.O_TRUNC), notify, allow]
        program += [(JUMP_IF_EQUAL, 0, len(body), number), *body]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*program, allow])


def _describe(pid: int, name: str, arguments: list[int]) -> str | None:
    """The call as `write /path` or `exec program argument...`; None if it can change no file."""
    kind, descriptor_at, path_at = CALLS[name]
    descriptor = AT_FDCWD if descriptor_at is None else ctypes.c_int(arguments[descriptor_at]).value
    base = f"/proc/{pid}/cwd" if descriptor == AT_FDCWD else f"/proc/{pid}/fd/{descriptor}"
    try:
        if path_at is None:
            path = os.readlink(base)
            return f"{kind} {path}" if path.startswith("/") else None
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            if kind == "exec":
                return "exec " + " ".join(_strings(memory.fileno(), arguments[path_at]))
            path = _string(memory.fileno(), arguments[path_at])
        folder, file = os.path.split(path if path.startswith("/") else os.path.join(os.readlink(base), path))
        path = os.path.join(os.path.realpath(folder), file)
    except (OSError, OverflowError):
        return None
    return f"{kind} {path}" if kind == "rename" or os.path.lexists(path) else None


def _string(memory: int, address: int) -> str:
    found = b""
    while b"\0" not in found and (data := os.pread(memory, 256, address + len(found))):
        found += data
    return os.fsdecode(found.partition(b"\0")[0])


def _strings(memory: int, address: int) -> list[str]:
    found: list[str] = []
    while pointer := int.from_bytes(os.pread(memory, 8, address + 8 * len(found)), "little"):
        found.append(_string(memory, pointer))
    return found
