"""Watching a command's file changes and execs, children included, through seccomp's user notification.

The kernel stops each watched call before it acts and waits for an answer. So calls are counted in one order across
the whole tree, any path pattern can be matched, and a fault lands exactly between two calls. strace counts for each
process apart and matches only whole paths, which rules out a temporary file with a random name.

A process can have only one watcher, so the same watch also serves the stand-ins, which answer a call themselves.
Nor can a watch be added later. So where a trap is to catch a daemon, every process is watched from its start.
"""

from __future__ import annotations

import contextlib
import ctypes
import errno
import fcntl
import functools
import mmap
import os
import select
import socket
import struct
import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

from . import daemons, linux, locks
from .traps import Trap


class SystemCall(NamedTuple):
    kind: str  # It is reported as this.
    numbers: tuple[int, int | None]  # These are its numbers on x86_64 and on aarch64, which lacks the older calls.
    # The rest say which of its arguments has each of these, counting from 0.
    descriptor_at: int | None = None  # This is the open file, or the folder at which a relative path starts.
    path_at: int | None = None  # For an exec, this is the list of arguments.
    flags_at: int | None = None  # An open is reported only if it has one of `flags`.
    flags: int = os.O_TRUNC
    how_at: int | None = None  # This points at the flags, where the filter cannot look.
    only_looks: bool = False
    unless_flags: int = 0  # With this, a call without `flags` is reported too, unless it has one of these.
    source_at: tuple[int | None, int] | None = None  # A rename has the folder and the path of its source in these.


AT_REMOVEDIR = 0x200
MAKING_KINDS = ("mkdir", "link", "symlink")  # These change something only if their path does not exist yet.
# A trap for daemons may ask for these.
DAEMON_KINDS = ("write", "truncate", "rename", "unlink", "rmdir", *MAKING_KINDS, "mmap", "msync", "fsync", "syncfs")
FCNTL_LOCKS = (6, 7, 37, 38)  # These are F_SETLK and F_OFD_SETLK, each with and without waiting.
CALLS = {
    "write": SystemCall("write", (1, 64), descriptor_at=0),
    "pwrite64": SystemCall("write", (18, 68), descriptor_at=0),
    "writev": SystemCall("write", (20, 66), descriptor_at=0),
    "pwritev": SystemCall("write", (296, 70), descriptor_at=0),
    "pwritev2": SystemCall("write", (328, 287), descriptor_at=0),
    "sendfile": SystemCall("write", (40, 71), descriptor_at=0),
    "copy_file_range": SystemCall("write", (326, 285), descriptor_at=2),
    "splice": SystemCall("write", (275, 76), descriptor_at=2),
    "open": SystemCall("truncate", (2, None), path_at=0, flags_at=1),
    "creat": SystemCall("truncate", (85, None), path_at=0),
    "openat": SystemCall("truncate", (257, 56), descriptor_at=0, path_at=1, flags_at=2),
    "openat2": SystemCall("truncate", (437, 437), descriptor_at=0, path_at=1, how_at=2),
    "truncate": SystemCall("truncate", (76, 45), path_at=0),
    "ftruncate": SystemCall("truncate", (77, 46), descriptor_at=0),
    "rename": SystemCall("rename", (82, None), path_at=1, source_at=(None, 0)),
    "renameat": SystemCall("rename", (264, 38), descriptor_at=2, path_at=3, source_at=(0, 1)),
    "renameat2": SystemCall("rename", (316, 276), descriptor_at=2, path_at=3, source_at=(0, 1)),
    "rmdir": SystemCall("rmdir", (84, None), path_at=0),
    # Where unlinks are watched too, the entry for those takes this one's place.
    "unlinkat of a folder": SystemCall("rmdir", (263, 35), descriptor_at=0, path_at=1, flags_at=2, flags=AT_REMOVEDIR),
    "unlink": SystemCall("unlink", (87, None), path_at=0),
    "unlinkat": SystemCall("unlink", (263, 35), descriptor_at=0, path_at=1),
    "mkdir": SystemCall("mkdir", (83, None), path_at=0),
    "mkdirat": SystemCall("mkdir", (258, 34), descriptor_at=0, path_at=1),
    "link": SystemCall("link", (86, None), path_at=1),
    "linkat": SystemCall("link", (265, 37), descriptor_at=2, path_at=3),
    "symlink": SystemCall("symlink", (88, None), path_at=1),
    "symlinkat": SystemCall("symlink", (266, 36), descriptor_at=1, path_at=2),
    "execve": SystemCall("exec", (59, 221), path_at=1),
    "execveat": SystemCall("exec", (322, 281), path_at=2),
    "mmap": SystemCall("mmap", (9, 222), descriptor_at=4, flags_at=3, flags=mmap.MAP_SHARED),
    "msync": SystemCall("msync", (26, 227)),
    "fsync": SystemCall("fsync", (74, 82), descriptor_at=0),
    "fdatasync": SystemCall("fsync", (75, 83), descriptor_at=0),
    "syncfs": SystemCall("syncfs", (306, 267), descriptor_at=0),
    "sync": SystemCall("sync", (162, 81)),
    "flock taken": SystemCall("flock", (73, 32), descriptor_at=0),
    # Every command of fcntl that takes a lock has this bit.
    "fcntl": SystemCall("flock", (72, 25), descriptor_at=0, flags_at=1, flags=4),
    # These are watched only for a stand-in.
    "mount": SystemCall("mount", (165, 40), flags_at=3, flags=linux.MS_REMOUNT, unless_flags=linux.MS_BIND),
    "fsopen": SystemCall("fsopen", (430, 430)),
    "mount_setattr": SystemCall("mount_setattr", (442, 442)),
    "swapon": SystemCall("swap", (167, 224)),
    "swapoff": SystemCall("swap", (168, 225)),
    # Go's runtime asks this before it runs any of a program, and with a buffer of this size, which no C program gives.
    "sched_getaffinity": SystemCall("go-start", (204, 123), flags_at=1, flags=8192),
    # SOCK_RAW has the bit of SOCK_DGRAM too. It is through such sockets that programs ask the kernel about the network.
    "socket": SystemCall("datagram-socket", (41, 198), flags_at=1, flags=socket.SOCK_DGRAM),
    # These are the ways to take a lock that is a file, and to look whether one is there.
    "exclusive open": SystemCall("lock", (2, None), path_at=0, flags_at=1, flags=os.O_EXCL),
    "exclusive openat": SystemCall("lock", (257, 56), descriptor_at=0, path_at=1, flags_at=2, flags=os.O_EXCL),
    "lock by mkdir": SystemCall("lock", (83, None), path_at=0),
    "lock by mkdirat": SystemCall("lock", (258, 34), descriptor_at=0, path_at=1),
    "lock by link": SystemCall("lock", (86, None), path_at=1),
    "lock by linkat": SystemCall("lock", (265, 37), descriptor_at=2, path_at=3),
    "lock by symlink": SystemCall("lock", (88, None), path_at=1),
    "lock by symlinkat": SystemCall("lock", (266, 36), descriptor_at=1, path_at=2),
    "flock": SystemCall("lock", (73, 32), descriptor_at=0),
    "access": SystemCall("lock", (21, None), path_at=0, only_looks=True),
    "faccessat": SystemCall("lock", (269, 48), descriptor_at=0, path_at=1, only_looks=True),
    "faccessat2": SystemCall("lock", (439, 439), descriptor_at=0, path_at=1, only_looks=True),
    "stat": SystemCall("lock", (4, None), path_at=0, only_looks=True),
    "lstat": SystemCall("lock", (6, None), path_at=0, only_looks=True),
    "newfstatat": SystemCall("lock", (262, 79), descriptor_at=0, path_at=1, only_looks=True),
    "statx": SystemCall("lock", (332, 291), descriptor_at=0, path_at=1, only_looks=True),
}


class Architecture(NamedTuple):
    column: int
    audit_id: int
    seccomp_number: int


ARCHITECTURES = {"x86_64": Architecture(0, 0xC000003E, 317), "aarch64": Architecture(1, 0xC00000B7, 277)}

# These are BPF's instructions, the offsets of what it can load, and the answers that a filter can give.
LOAD, JUMP_IF_EQUAL, JUMP_IF_SET, RETURN = 0x20, 0x15, 0x45, 0x06
NUMBER_OFFSET, ARCHITECTURE_OFFSET, ARGUMENTS_OFFSET = 0, 4, 16
ALLOW, NOTIFY = 0x7FFF0000, 0x7FC00000
# These are the operation and the flags of seccomp(2), and the ioctls of its listener.
SET_FILTER, NEW_LISTENER, WAIT_KILLABLE = 1, 8, 32
RECEIVE, ANSWER, CONTINUE = 0xC0502100, 0xC0182101, 1
NOTICE = struct.Struct("=QIIiIQ6Q")
AT_FDCWD = -100


class Caller(NamedTuple):
    """A process that waits in a system call, and the arguments that it has given."""

    pid: int
    arguments: list[int]

    def string(self, position: int) -> str:
        """The text that an argument points at. It is empty for a null pointer."""
        if not self.arguments[position]:
            return ""
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return _string(memory.fileno(), self.arguments[position])

    def word(self, address: int) -> int:
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return _word(memory.fileno(), address)

    def descriptor(self, position: int | None) -> str:
        """A path to the open file in this argument, or else to the working folder."""
        number = AT_FDCWD if position is None else ctypes.c_int(self.arguments[position]).value
        return f"/proc/{self.pid}/cwd" if number == AT_FDCWD else f"/proc/{self.pid}/fd/{number}"


# A stand-in answers a call in the kernel's place, with 0 or an error number. With None, it leaves it to the kernel.
StandIn = Callable[[Caller], int | None]


class Watch:
    """Made in the agent before the fork. The child calls `install`, the agent `follow`."""

    def __init__(
        self, traps: list[Trap], stand_ins: Mapping[str, StandIn] | None = None, daemon_traps: list[Trap] | None = None
    ) -> None:
        """`stand_ins` has a stand-in for each of some kinds of call.

        `daemon_traps` is the host's list, which later commands add to. Those among `traps` are meant for others.
        """
        self._stand_ins = stand_ins or {}
        self._daemon_traps = daemon_traps
        kinds = {kind for trap in traps for kind in trap.rule["kinds"]} | set(self._stand_ins)
        if daemon_traps is not None:
            kinds.update(DAEMON_KINDS)
        machine = os.uname().machine
        if machine not in ARCHITECTURES:
            raise OSError(errno.ENOSYS, f"system calls cannot be watched on {machine}")
        architecture = ARCHITECTURES[machine]
        self._seccomp = architecture.seccomp_number
        self._calls: dict[int, SystemCall] = {}
        for call in CALLS.values():
            number = call.numbers[architecture.column]
            if number is not None and call.kind in kinds:
                self._calls[number] = call
        self._program = _compile(architecture.audit_id, self._calls)
        self._traps = traps
        self._ours, self._theirs = socket.socketpair()

    def install(self) -> None:
        """If this fails, so does `follow`."""
        with self._theirs:
            try:
                listener = self._set_filter()
            except PermissionError:
                # Without CAP_SYS_ADMIN, which even root may lack, the command has to give up set-uid programs.
                linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
                listener = self._set_filter()
            socket.send_fds(self._theirs, [b"."], [listener])

    def _set_filter(self) -> int:
        code = ctypes.create_string_buffer(self._program)
        program = struct.pack("HP", len(self._program) // 8, ctypes.addressof(code))
        try:
            return linux.call("syscall", self._seccomp, SET_FILTER, NEW_LISTENER | WAIT_KILLABLE, program)
        except OSError:  # WAIT_KILLABLE needs Linux 5.19.
            return linux.call("syscall", self._seccomp, SET_FILTER, NEW_LISTENER, program)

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
            with contextlib.suppress(OSError):  # The caller was killed while it waited.
                fcntl.ioctl(listener, RECEIVE, notice)
                ticket, pid, _, number, _, _, *arguments = NOTICE.unpack(notice)
                self._handle(Caller(pid, arguments), self._calls[number], functools.partial(_reply, listener, ticket))
        os.close(listener)

    def _handle(self, caller: Caller, call: SystemCall, reply: Callable[[int | None], None]) -> None:
        own = [trap for trap in self._traps if not trap.rule["in_daemons"]]
        for trap, seen in _caught(own, caller, call, lambda path: path):
            trap.spring(seen.line, caller.pid, seen.source)

        others = [trap for trap in self._daemon_traps or [] if trap not in self._traps and not trap.lifted.is_set()]
        if others and daemons.is_the_tools(caller.pid):
            for trap, seen in _caught(others, caller, call, functools.partial(daemons.path_on_the_host, caller.pid)):
                trap.report(seen.line, caller.pid, seen.source)
                if trap.rule["action"] == "hold":
                    # Docker or systemd may be under the same watch, and has to go on meanwhile.
                    threading.Thread(target=_reply_when_lifted, args=(trap, reply), daemon=True).start()
                    return

        stand_in = self._stand_ins.get(call.kind)
        try:
            error = stand_in(caller) if stand_in else None
        except (OSError, OverflowError):
            error = None  # The call names a file or an address that is not there, and the kernel will say so.
        reply(error)


def _reply(listener: int, ticket: int, error: int | None) -> None:
    """`error` is what a stand-in returns."""
    flags = CONTINUE if error is None else 0
    with contextlib.suppress(OSError):  # The caller was killed while it waited.
        fcntl.ioctl(listener, ANSWER, struct.pack("=QqiI", ticket, 0, -(error or 0), flags))


def _reply_when_lifted(trap: Trap, reply: Callable[[int | None], None]) -> None:
    trap.lifted.wait()
    reply(None)


class _Seen(NamedTuple):
    line: str  # This is the call as `write /path` or `exec program argument...`.
    source: str = ""


def _caught(
    traps: list[Trap], caller: Caller, call: SystemCall, locate: Callable[[str], str]
) -> list[tuple[Trap, _Seen]]:
    """`locate` says where the host has a path of the caller's."""
    waiting = [trap for trap in traps if call.kind in trap.rule["kinds"]]
    try:
        seen = _describe(caller, call, locate) if waiting else None
    except (OSError, OverflowError):
        return []
    return [(trap, seen) for trap in waiting if seen and trap.catches(seen.line, caller.pid)]


def _compile(architecture: int, calls: dict[int, SystemCall]) -> bytes:
    """A BPF program that notifies us of these calls.

    An instruction is its code, how many instructions to skip if its test holds, how many if not, and its operand.
    """
    allow = (RETURN, 0, 0, ALLOW)
    notify = (RETURN, 0, 0, NOTIFY)
    program = [(LOAD, 0, 0, ARCHITECTURE_OFFSET), (JUMP_IF_EQUAL, 1, 0, architecture), allow]
    program.append((LOAD, 0, 0, NUMBER_OFFSET))
    for number, call in calls.items():
        if call.flags_at is None:
            body = [notify]
        else:
            load_flags = (LOAD, 0, 0, ARGUMENTS_OFFSET + 8 * call.flags_at)
            body = [load_flags, (JUMP_IF_SET, 0, 1, call.flags), notify]
            if call.unless_flags:
                body += [(JUMP_IF_SET, 1, 0, call.unless_flags), notify]
            body.append(allow)
        program += [(JUMP_IF_EQUAL, 0, len(body), number), *body]
    program.append(allow)
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def _describe(caller: Caller, call: SystemCall, locate: Callable[[str], str]) -> _Seen | None:
    """Return None if the call can do nothing to a file."""
    kind = call.kind
    if call.path_at is None:
        path = _file_without_a_path(caller, call)
        return _Seen(f"{kind} {locate(path)}") if path.startswith("/") else None
    if kind == "exec":
        with open(f"/proc/{caller.pid}/mem", "rb", buffering=0) as memory:
            return _Seen("exec " + " ".join(_strings(memory.fileno(), caller.arguments[call.path_at])))
    if call.how_at and not caller.word(caller.arguments[call.how_at]) & call.flags:
        return None

    def path_in(descriptor_at: int | None, path_at: int) -> str:
        given = caller.string(path_at).rstrip("/")
        whole = given if given.startswith("/") else os.path.join(os.readlink(caller.descriptor(descriptor_at)), given)
        folder, file = os.path.split(locate(whole))
        return os.path.join(os.path.realpath(folder), file)

    path = path_in(call.descriptor_at, call.path_at)
    if call.source_at:
        return _Seen(f"{kind} {path}", path_in(*call.source_at))
    if kind == "lock" and not locks.is_held(path, is_exclusive_creation=not call.only_looks):
        return None
    return _Seen(f"{kind} {path}") if os.path.lexists(path) != (kind in MAKING_KINDS) else None


def _file_without_a_path(caller: Caller, call: SystemCall) -> str:
    """The file that a call names by a descriptor or an address. It is empty if the call is of no interest."""
    pid, arguments = caller
    if call.kind == "sync":
        return "/"
    if call.kind == "msync":
        return next((path for addresses, path in daemons.mappings(pid).items() if arguments[0] in addresses), "")
    if call.kind == "mmap" and not arguments[2] & mmap.PROT_WRITE:
        return ""
    if call is CALLS["fcntl"] and arguments[1] not in FCNTL_LOCKS:
        return ""
    descriptor = caller.descriptor(call.descriptor_at)
    if call.kind == "lock" and not locks.is_locked_by_another(pid, descriptor):
        return ""
    return os.readlink(descriptor)


def _word(memory: int, address: int) -> int:
    return int.from_bytes(os.pread(memory, 8, address), "little")


def _string(memory: int, address: int) -> str:
    found = b""
    while b"\0" not in found and (data := os.pread(memory, 256, address + len(found))):
        found += data
    return os.fsdecode(found.partition(b"\0")[0])


def _strings(memory: int, address: int) -> list[str]:
    found: list[str] = []
    while pointer := _word(memory, address + 8 * len(found)):
        found.append(_string(memory, pointer))
    return found
