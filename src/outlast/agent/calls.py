"""The system calls that can be watched, and where each has its arguments."""

from __future__ import annotations

import mmap
import os
import socket
from typing import NamedTuple

from . import linux
from .ptrace import NATIVE
from .seccomp import Selector


class SystemCall(NamedTuple):
    kind: str  # It is reported as this.
    numbers: tuple[int, int | None]  # These are its numbers on x86_64 and on aarch64, which lacks the older calls.
    # The rest say which of its arguments has each of these, counting from 0.
    descriptor_at: int | None = None  # This is the open file, or the folder at which a relative path starts.
    path_at: int | None = None  # For an exec, this is the list of arguments.
    flags_at: int | None = None  # The call is reported only if it has one of `flags`.
    flags: int = 0
    how_at: int | None = None  # This points at the flags, where the filter cannot look.
    only_looks: bool = False
    unless_flags: int = 0  # With this, a call without `flags` is reported too, unless it has one of these.
    source_at: tuple[int | None, int] | None = None  # These are the folder and the path of what gets a new name.
    mode_at: int | None = None
    except_for: tuple[int, int] | None = None  # It is not reported if the argument at this place has this value.

    @property
    def selector(self) -> Selector | None:
        """It is None if this architecture has no such call."""
        number = self.numbers[NATIVE.column]
        if number is None:
            return None
        return Selector(number, self.flags_at, self.flags, self.unless_flags, self.except_for)


AT_REMOVEDIR = 0x200
CLONE_UNTRACED = 0x800000
MAKING_KINDS = ("create", "mkdir", "link", "symlink")  # These change something only if their path does not exist yet.
# A trap for daemons may ask for these.
DAEMON_KINDS = (
    *("write", "allocate", "truncate", "chmod", "rename", "unlink", "rmdir", *MAKING_KINDS),
    *("mmap", "msync", "fsync", "syncfs"),
)
# One call may have several entries, as an open may either create a file or truncate it.
CALLS = {
    "write": SystemCall("write", (1, 64), descriptor_at=0),
    "pwrite64": SystemCall("write", (18, 68), descriptor_at=0),
    "writev": SystemCall("write", (20, 66), descriptor_at=0),
    "pwritev": SystemCall("write", (296, 70), descriptor_at=0),
    "pwritev2": SystemCall("write", (328, 287), descriptor_at=0),
    "sendfile": SystemCall("write", (40, 71), descriptor_at=0),
    "copy_file_range": SystemCall("write", (326, 285), descriptor_at=2),
    "splice": SystemCall("write", (275, 76), descriptor_at=2),
    "fallocate": SystemCall("allocate", (285, 47), descriptor_at=0),
    "creating open": SystemCall("create", (2, None), path_at=0, flags_at=1, flags=os.O_CREAT),
    "creating creat": SystemCall("create", (85, None), path_at=0),
    "creating openat": SystemCall("create", (257, 56), descriptor_at=0, path_at=1, flags_at=2, flags=os.O_CREAT),
    "creating openat2": SystemCall("create", (437, 437), descriptor_at=0, path_at=1, how_at=2, flags=os.O_CREAT),
    "mknod": SystemCall("create", (133, None), path_at=0),
    "mknodat": SystemCall("create", (259, 33), descriptor_at=0, path_at=1),
    "open": SystemCall("truncate", (2, None), path_at=0, flags_at=1, flags=os.O_TRUNC),
    "creat": SystemCall("truncate", (85, None), path_at=0),
    "openat": SystemCall("truncate", (257, 56), descriptor_at=0, path_at=1, flags_at=2, flags=os.O_TRUNC),
    "openat2": SystemCall("truncate", (437, 437), descriptor_at=0, path_at=1, how_at=2, flags=os.O_TRUNC),
    "truncate": SystemCall("truncate", (76, 45), path_at=0),
    "ftruncate": SystemCall("truncate", (77, 46), descriptor_at=0),
    "rename": SystemCall("rename", (82, None), path_at=1, source_at=(None, 0)),
    "renameat": SystemCall("rename", (264, 38), descriptor_at=2, path_at=3, source_at=(0, 1)),
    "renameat2": SystemCall("rename", (316, 276), descriptor_at=2, path_at=3, source_at=(0, 1)),
    "rmdir": SystemCall("rmdir", (84, None), path_at=0),
    "unlinkat of a folder": SystemCall("rmdir", (263, 35), descriptor_at=0, path_at=1, flags_at=2, flags=AT_REMOVEDIR),
    "unlink": SystemCall("unlink", (87, None), path_at=0),
    "unlinkat": SystemCall("unlink", (263, 35), descriptor_at=0, path_at=1),
    "chmod": SystemCall("chmod", (90, None), path_at=0, mode_at=1),
    "fchmod": SystemCall("chmod", (91, 52), descriptor_at=0, mode_at=1),
    "fchmodat": SystemCall("chmod", (268, 53), descriptor_at=0, path_at=1, mode_at=2),
    "fchmodat2": SystemCall("chmod", (452, 452), descriptor_at=0, path_at=1, mode_at=2),
    "mkdir": SystemCall("mkdir", (83, None), path_at=0),
    "mkdirat": SystemCall("mkdir", (258, 34), descriptor_at=0, path_at=1),
    "link": SystemCall("link", (86, None), path_at=1),
    "linkat": SystemCall("link", (265, 37), descriptor_at=2, path_at=3, source_at=(0, 1)),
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
    # Every command of fcntl that takes a lock has this bit. So has F_SETFL, which Go uses on each file that it opens.
    "fcntl": SystemCall("flock", (72, 25), descriptor_at=0, flags_at=1, flags=4, except_for=(1, 4)),
    # These are watched only for a stand-in.
    "mount": SystemCall("mount", (165, 40), flags_at=3, flags=linux.MS_REMOUNT, unless_flags=linux.MS_BIND),
    "fsopen": SystemCall("fsopen", (430, 430)),
    "mount_setattr": SystemCall("mount_setattr", (442, 442)),
    "swapon": SystemCall("swap", (167, 224)),
    "swapoff": SystemCall("swap", (168, 225)),
    "init_module": SystemCall("kernel-change", (175, 105)),
    "finit_module": SystemCall("kernel-change", (313, 273)),
    "delete_module": SystemCall("kernel-change", (176, 106)),
    "clock_settime": SystemCall("kernel-change", (227, 112)),
    "settimeofday": SystemCall("kernel-change", (164, 170)),
    "open to write": SystemCall("write-open", (2, None), flags_at=1, flags=os.O_WRONLY | os.O_RDWR),
    "openat to write": SystemCall("write-open", (257, 56), flags_at=2, flags=os.O_WRONLY | os.O_RDWR),
    "ptrace": SystemCall("ptrace", (101, 117)),
    "clone of a tracer": SystemCall("untraced-clone", (56, 220), flags_at=0, flags=CLONE_UNTRACED),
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
    "lock by fcntl": SystemCall("lock", (72, 25), descriptor_at=0, flags_at=1, flags=4, except_for=(1, 4)),
    "access": SystemCall("lock", (21, None), path_at=0, only_looks=True),
    "faccessat": SystemCall("lock", (269, 48), descriptor_at=0, path_at=1, only_looks=True),
    "faccessat2": SystemCall("lock", (439, 439), descriptor_at=0, path_at=1, only_looks=True),
    "stat": SystemCall("lock", (4, None), path_at=0, only_looks=True),
    "lstat": SystemCall("lock", (6, None), path_at=0, only_looks=True),
    "newfstatat": SystemCall("lock", (262, 79), descriptor_at=0, path_at=1, only_looks=True),
    "statx": SystemCall("lock", (332, 291), descriptor_at=0, path_at=1, only_looks=True),
}
