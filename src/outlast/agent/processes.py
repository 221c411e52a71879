"""Reading /proc: process trees, who holds a pipe, who listens."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

GRACE_S = 1.0  # between TERM and KILL
TCP_LISTENING = "0A"
UNIX_LISTENING = "00010000"


class Process(NamedTuple):
    pid: int
    parent: int
    state: str
    started: int  # clock ticks since boot; with the pid it identifies a process


def table() -> dict[int, Process]:
    """Every live process."""
    found = {}
    for entry in os.listdir("/proc"):
        if entry.isdigit() and (stat := _read(f"/proc/{entry}/stat")):
            fields = stat.rpartition(b")")[2].split()
            # A process whose first thread has ended reads as a zombie while its other threads run.
            if fields[0] not in b"ZX" or int(fields[17]) > 1:
                found[int(entry)] = Process(int(entry), int(fields[1]), fields[0].decode(), int(fields[19]))
    return found


def descendants(roots: Iterable[int]) -> list[Process]:
    waiting = list(roots)
    if not waiting:
        return []
    children: dict[int, list[Process]] = {}
    for process in table().values():
        children.setdefault(process.parent, []).append(process)
    found = []
    while waiting:
        for child in children.pop(waiting.pop(), []):
            found.append(child)
            waiting.append(child.pid)
    return found


def describe(process: Process) -> dict[str, Any]:
    arguments = _read(f"/proc/{process.pid}/cmdline").rstrip(b"\0").replace(b"\0", b" ")
    return {**process._asdict(), "command": arguments.decode(errors="replace")}


def send(pids: Iterable[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(pid, number)


def end_trees(roots: list[int]) -> None:
    """TERM, then KILL, for everything below `roots`, again and again in case it forks."""
    living = [process.pid for process in descendants(roots)]
    send(living, signal.SIGTERM)
    send(living, signal.SIGCONT)
    began = time.monotonic()
    while living and (waited := time.monotonic() - began) < 2 * GRACE_S:
        if waited >= GRACE_S:
            send(living, signal.SIGKILL)
        time.sleep(0.003)
        living = [process.pid for process in descendants(roots)]


def marked(marker: str) -> list[int]:
    """The processes whose environment holds this NAME=VALUE."""
    wanted = marker.encode()
    return [pid for pid in table() if wanted in _read(f"/proc/{pid}/environ").split(b"\0")]


def kill_marked(marker: str) -> None:
    deadline = time.monotonic() + 10
    while living := marked(marker):
        if time.monotonic() > deadline:
            raise OSError(f"process {living[0]} does not end")
        send(living, signal.SIGKILL)
        time.sleep(0.01)


def open_files(pid: int) -> set[str]:
    found = set()
    with contextlib.suppress(OSError):
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                found.add(os.readlink(f"/proc/{pid}/fd/{descriptor}"))
    return found


def listeners(held: set[str] | None = None) -> dict[str, str]:
    """The listening sockets, as /proc names an open socket, each with its address; at least those among `held`.

    Reading a TCP table walks the kernel's whole hash, for 5 ms or so, and is left out where it could add nothing.
    """
    unix = {f"socket:[{fields[6]}]": fields for fields in _rows("unix") if len(fields) > 6}
    found = {name: "unix " + " ".join(row[7:]) for name, row in unix.items() if row[7:] and row[3] == UNIX_LISTENING}
    if held is not None and all(name in unix for name in held if name.startswith("socket:")):
        return found
    for name, family in (("tcp", socket.AF_INET), ("tcp6", socket.AF_INET6)):
        for fields in _rows(name):
            if fields[3] == TCP_LISTENING:
                address, port = fields[1].split(":")
                words = b"".join(bytes.fromhex(address[i : i + 8])[::-1] for i in range(0, len(address), 8))
                found[f"socket:[{fields[9]}]"] = f"tcp {socket.inet_ntop(family, words)}:{int(port, 16)}"
    return found


def _rows(name: str) -> list[list[str]]:
    return [line.split() for line in _read(f"/proc/net/{name}").decode(errors="replace").splitlines()[1:]]


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read()
    except OSError:
        return b""
