"""Answering the system calls by which a program on the host would get a way to change the machine's kernel.

The host's own /proc and /sys are read-only, but root can mount new ones, and every privileged container does. So the
agent makes those mounts in the caller's place, protected like the host's own. This stops what installers and
container engines ordinarily do. It does not stop a program that sets out to get round it.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Callable

from .. import linux
from ..caller import OWN_DESCRIPTOR, Caller
from ..linux import MS_RDONLY, MS_REMOUNT
from ..syscalls import StandIn
from . import capabilities, kernel_files

PROTECTED_KINDS = ("proc", "sysfs")
PROTECTED_MAGIC_NUMBERS = (0x9FA0, 0x62656572)  # This is how statfs(2) names those two.
# The machine has only one of each of these, so a host gets none.
MACHINES_KINDS = ("binfmt_misc", "configfs", "debugfs", "devtmpfs", "efivarfs", "pstore", "securityfs", "tracefs")
MOUNT_ATTR_RDONLY = 0x1
DONE = 0


def stand_ins() -> dict[str, StandIn]:
    return {"mount": _mount, "fsopen": _fsopen, "mount_setattr": _mount_setattr, "swap": lambda _: errno.EPERM}


def _mount(caller: Caller) -> int | None:
    flags = caller.arguments[3]
    if not is_privileged(caller):
        return None  # The kernel itself lets such a caller mount nothing that it could not already write.
    if flags & MS_REMOUNT:
        # It is told that it has succeeded, because it may only want the settings of its own network.
        return DONE if not flags & MS_RDONLY and is_protected(seen_from_here(caller, caller.string(1))) else None
    kind = caller.string(2)
    if kind in MACHINES_KINDS:
        return errno.EPERM
    if kind not in PROTECTED_KINDS or flags & MS_RDONLY:
        return None
    target, options = caller.string(1), caller.string(4) or None
    return _in_child(lambda: _mount_in_place_of(caller.pid, kind, target, flags, options))


def _fsopen(caller: Caller) -> int | None:
    """Programs that use this newer call fall back on mount(2) when they are told that it does not exist."""
    is_guarded = caller.string(0) in (*PROTECTED_KINDS, *MACHINES_KINDS)
    return errno.ENOSYS if is_guarded and is_privileged(caller) else None


def _mount_setattr(caller: Caller) -> int | None:
    """This is the newer way to remount. The second word of its `struct mount_attr` has the flags to clear."""
    if not caller.word(caller.arguments[3] + 8) & MOUNT_ATTR_RDONLY:
        return None
    path = caller.string(1)
    target = seen_from_here(caller, path) if path.startswith("/") else f"{caller.descriptor(0)}/{path}".rstrip("/")
    return DONE if is_protected(target) else None


def is_privileged(caller: Caller) -> bool:
    is_in_our_user_namespace = os.path.samefile(f"/proc/{caller.pid}/ns/user", "/proc/self/ns/user")
    return is_in_our_user_namespace and capabilities.has(caller.pid, capabilities.SYS_ADMIN)


def seen_from_here(caller: Caller, path: str) -> str:
    if found := OWN_DESCRIPTOR.fullmatch(path):
        return f"/proc/{caller.pid}/{found[1]}"
    return f"/proc/{caller.pid}/root{path}" if path.startswith("/") else f"/proc/{caller.pid}/cwd/{path}"


def is_protected(path: str) -> bool:
    return linux.magic_number(path) in PROTECTED_MAGIC_NUMBERS and bool(os.statvfs(path).f_flag & os.ST_RDONLY)


def _mount_in_place_of(pid: int, kind: str, target: str, flags: int, options: str | None) -> int:
    """Call this in a child, because it takes on the caller's namespaces, root and working folder."""
    process = os.open(f"/proc/{pid}", os.O_PATH)
    root, folder = (os.open(name, os.O_PATH, dir_fd=process) for name in ("root", "cwd"))
    for namespace in ("net", "ipc", "uts", "pid", "mnt"):
        linux.call("setns", os.open(f"ns/{namespace}", os.O_RDONLY, dir_fd=process), 0)
    os.fchdir(root)
    os.chroot(".")
    os.fchdir(folder)
    if found := OWN_DESCRIPTOR.fullmatch(target):
        target = os.readlink(found[1], dir_fd=process)

    def mount() -> int:
        kernel_files.mount_for_container(kind, os.path.abspath(target), flags, options)
        return DONE

    return _in_child(mount)  # Only a child is in the PID namespace that the new /proc is to show.


def _in_child(work: Callable[[], int]) -> int:
    """Return the error number that the work returns or raises."""
    pid = os.fork()
    if pid == 0:
        number = errno.EIO
        try:
            number = work()
        except OSError as error:
            number = error.errno or errno.EIO
        finally:
            os._exit(number)
    return abs(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
