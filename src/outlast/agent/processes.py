"""Finding, describing and ending processes, by reading /proc."""

from __future__ import annotations

import contextlib
import os
import signal
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .messages import ProcessRecord

LONGEST_NAME = 15  # The kernel cuts a process's name to this length.
GRACE_S = 1.0  # The time between TERM and KILL.
KILL_MARKED_LIMIT_S = 10
DEAD_STATES = ("Z", "X")


class Process(NamedTuple):
    pid: int
    parent: int
    state: str
    started: int  # Clock ticks since the boot. With the pid, it identifies a process.


def read_proc(path: str) -> bytes:
    """Read a file below /proc. The result is empty if the process has gone, or if we may not look at it."""
    try:
        with open(f"/proc/{path}", "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""


def table() -> dict[int, Process]:
    """Return every live process, by pid."""
    found = {}
    for entry in os.listdir("/proc"):
        if entry.isdigit() and (process := parse_stat(int(entry), read_proc(f"{entry}/stat"))):
            found[process.pid] = process
    return found


def parse_stat(pid: int, stat: bytes) -> Process | None:
    """Parse /proc/PID/stat. The result is None for a process that is dead."""
    if not stat:
        return None
    fields = stat.rpartition(b")")[2].split()  # The name before these fields may hold spaces and brackets.
    state, parent, threads, started = fields[0].decode(), int(fields[1]), int(fields[17]), int(fields[19])
    # A process whose first thread has ended reads as a zombie while its other threads run.
    if state in DEAD_STATES and threads <= 1:
        return None
    return Process(pid, parent, state, started)


def descendants(roots: Iterable[int]) -> list[Process]:
    """Return everything below these processes, but not the processes themselves."""
    parents = list(roots)
    if not parents:
        return []
    children: dict[int, list[Process]] = {}
    for process in table().values():
        children.setdefault(process.parent, []).append(process)
    found = []
    while parents:
        for child in children.pop(parents.pop(), []):
            found.append(child)
            parents.append(child.pid)
    return found


def command_line(pid: int) -> str:
    return read_proc(f"{pid}/cmdline").rstrip(b"\0").replace(b"\0", b" ").decode(errors="replace")


def program_of(thread: int) -> str:
    """The name of a thread's process. That of a script is the script's own."""
    _, _, rest = read_proc(f"{thread}/status").partition(b"\nTgid:")
    if not rest:
        return ""
    pid = int(rest.split()[0])
    name = read_proc(f"{pid}/comm").decode(errors="replace").strip()
    if len(name) < LONGEST_NAME:
        return name
    return next((word for word in map(os.path.basename, command_line(pid).split()) if word.startswith(name)), name)


def threads_of(thread: int) -> set[int]:
    """Return every thread of this one's process."""
    try:
        return set(map(int, os.listdir(f"/proc/{thread}/task")))
    except OSError:
        return set()


def describe(process: Process) -> ProcessRecord:
    return {
        "pid": process.pid,
        "parent": process.parent,
        "state": process.state,
        "started": process.started,
        "command": command_line(process.pid),
    }


def open_files(pid: int) -> set[str]:
    """Return what a process has open, as /proc names it: a path, "pipe:[INODE]" or "socket:[INODE]"."""
    found = set()
    with contextlib.suppress(OSError):  # The process may exit, and any descriptor may close, while we look.
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                found.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return found


def send(pids: Iterable[int], number: int) -> None:
    """Send a signal to each of these processes that is still there and that we may signal."""
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def end_trees(roots: list[int], grace_s: float = GRACE_S, is_awaited: Callable[[int], bool] = lambda pid: True) -> None:
    """Send TERM to everything below `roots`, and then KILL, which is repeated in case something forks."""
    living = [process.pid for process in descendants(roots)]
    send(living, signal.SIGTERM)
    send(living, signal.SIGCONT)  # A stopped process acts on TERM only once it runs again.
    began = time.monotonic()
    while any(map(is_awaited, living)):
        waited = time.monotonic() - began
        if waited >= grace_s + GRACE_S:
            return
        if waited >= grace_s:
            send(living, signal.SIGKILL)
        time.sleep(0.003 if waited < GRACE_S else 0.05)
        living = [process.pid for process in descendants(roots)]


def marked(marker: str) -> list[int]:
    """Return the processes whose environment holds this NAME=VALUE."""
    wanted = marker.encode()
    return [pid for pid in table() if wanted in read_proc(f"{pid}/environ").split(b"\0")]


def kill_marked(marker: str) -> None:
    """Kill the processes whose environment holds this NAME=VALUE, and wait until they have gone."""
    deadline = time.monotonic() + KILL_MARKED_LIMIT_S
    while living := marked(marker):
        if time.monotonic() > deadline:
            raise OSError(f"process {living[0]} does not end")
        send(living, signal.SIGKILL)
        time.sleep(0.01)
