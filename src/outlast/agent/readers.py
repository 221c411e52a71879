"""Telling from /proc whether a process is waiting for input from a terminal."""

from __future__ import annotations

import contextlib
import os
import re
import select
import struct
from typing import NamedTuple

from . import processes

# These are the system calls in which a thread can wait for input, by their numbers.
WAITING_CALLS = {
    "x86_64": {
        "read": (0, 19),
        "poll": (7, 271),
        "select": (23, 270),
        "epoll": (232, 281, 441),
    },
    "aarch64": {
        "read": (63, 65),
        "poll": (73,),
        "select": (72,),
        "epoll": (22, 441),
    },
}
POLL_ENTRY = struct.Struct("=ihh")
MOST_DESCRIPTORS = 1024


class Wait(NamedTuple):
    """One occasion on which a thread has gone to sleep."""

    thread: int
    sleeps: int


def waiting_on(terminal: str, top: int) -> set[Wait]:
    """The threads below the process `top` that wait for input from the terminal at this path."""
    found = set()
    for process in processes.descendants([top]):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for thread in map(int, os.listdir(f"/proc/{process.pid}/task")):
                status = processes.read_proc(f"{thread}/status")
                sleeps = re.search(rb"\nvoluntary_ctxt_switches:\s*(\d+)", status)
                if sleeps and b"\nState:\tS" in status and _waits_on(terminal, thread):
                    found.add(Wait(thread, int(sleeps[1])))
    return found


def _waits_on(terminal: str, thread: int) -> bool:
    """A thread that we may not look into, such as sudo's, is taken to be waiting if it sleeps."""
    try:
        descriptors = _awaited_descriptors(thread)
        return any(os.readlink(f"/proc/{thread}/fd/{number}") in (terminal, "/dev/tty") for number in descriptors)
    except PermissionError:
        return True
    except OSError:
        return False  # It has gone on since we looked.


def _awaited_descriptors(thread: int) -> list[int]:
    with open(f"/proc/{thread}/syscall") as file:
        number, *arguments = file.read().split()
    calls = WAITING_CALLS[os.uname().machine]
    kind = next((kind for kind, numbers in calls.items() if number in map(str, numbers)), None)
    if kind is None:
        return []
    first, second = (int(argument, 16) for argument in arguments[:2])
    if kind == "read":
        return [first]
    if kind == "epoll":
        entries = re.findall(rb"tfd:\s*(\d+) events:\s*(\w+)", processes.read_proc(f"{thread}/fdinfo/{first}"))
        return [int(descriptor) for descriptor, events in entries if int(events, 16) & select.EPOLLIN]
    if kind == "poll":
        table = _memory(thread, first, min(second, MOST_DESCRIPTORS) * POLL_ENTRY.size)
        return [entry[0] for entry in POLL_ENTRY.iter_unpack(table) if entry[0] >= 0 and entry[1] & select.POLLIN]
    count = min(first, MOST_DESCRIPTORS) if second else 0
    bits = int.from_bytes(_memory(thread, second, (count + 7) // 8), "little")
    return [descriptor for descriptor in range(count) if bits >> descriptor & 1]


def _memory(thread: int, address: int, size: int) -> bytes:
    with open(f"/proc/{thread}/mem", "rb", buffering=0) as memory:
        return os.pread(memory.fileno(), size, address)
