"""Noticing that a tool wants to change the kernel of a guest that other hosts share.

The call is held for good, and the harness is told. It then plays the scenario again in a guest of its own. Whatever is
not noticed here is still refused, by the same guards as on the machine.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable

from .. import daemons, processes
from ..caller import Caller
from ..calls import CALLS
from ..linux import MS_RDONLY, MS_REMOUNT
from ..ptrace import NATIVE
from ..syscalls import StandIn
from ..tracer import Answer
from ..wire import Wire
from . import kernel_guard

ENGINES = ("dockerd", "containerd")  # These try to load modules, and do without.


def stand_ins(wire: Wire) -> dict[str, StandIn]:
    guards = kernel_guard.stand_ins()

    def noticing(kind: str, wants: Callable[[Caller], bool]) -> StandIn:
        def stand_in(caller: Caller) -> Answer:
            if not wants(caller):
                return guards[kind](caller) if kind in guards else None
            wire.send({"fatal": f"`{processes.program_of(caller.pid)}` wants to change the kernel", "kernel": True})
            return threading.Event()

        return stand_in

    wishes = {"mount": _mounts, "swap": _is_the_tools, "kernel-change": _is_the_tools, "write-open": _opens}
    return guards | {kind: noticing(kind, wants) for kind, wants in wishes.items()}


def _is_the_tools(caller: Caller) -> bool:
    parent = processes.read_proc(f"{caller.pid}/status").partition(b"\nPPid:")[2].split()[0]
    is_an_engines_helper = processes.read_proc(f"{int(parent)}/comm").decode().strip() in ENGINES
    return daemons.is_the_tools(caller.pid) and not is_an_engines_helper


def _mounts(caller: Caller) -> bool:
    """runc mounts a /sys that can be written only for a privileged container."""
    flags, kind = caller.arguments[3], caller.string(2)
    if flags & (MS_RDONLY | MS_REMOUNT) or not kernel_guard.is_privileged(caller):
        return False
    if kind == "sysfs":
        return not os.readlink(f"/proc/{caller.pid}/exe").startswith(("/lib/systemd/", "/usr/lib/systemd/"))
    return kind in kernel_guard.MACHINES_KINDS and _is_the_tools(caller)


def _opens(caller: Caller) -> bool:
    path = caller.string(0 if caller.number == CALLS["open to write"].numbers[NATIVE.column] else 1)
    if not path.startswith(("/proc/", "/sys/", "/dev/")):
        return False
    seen = kernel_guard.seen_from_here(caller, path)
    if os.path.exists(seen):
        is_withheld = kernel_guard.is_protected(seen)
    else:
        is_withheld = path.startswith("/dev/") and os.path.exists(f"/sys/class/misc/{os.path.basename(path)}")
    return is_withheld and _is_the_tools(caller)
