"""What else is so at a command's call, from which a sweep can tell that a fault there would only be a kill."""

from __future__ import annotations

import contextlib
import os
import re
import signal

from . import files, processes, signals

NUMBER = re.compile(rb"(?<!\d)\d{1,7}(?!\d)")
LARGEST_READ = 64 << 10  # A larger file is taken to have a pid.
NAMING_KINDS = ("create", "write", "rename", "mkdir", "link", "symlink")


class Circumstances:
    """Each is for the calls that one trap sees."""

    def __init__(self) -> None:
        self._last_written: str | None = None
        self._has_seen_a_pid = False

    def at(self, call: str, pid: int) -> dict[str, bool]:
        """The keys are fields of `outlast.model.traces.Traced`. The call before this one has been made by now."""
        lineage = _lineage(pid)
        if self._last_written and not self._has_seen_a_pid:
            self._has_seen_a_pid = not lineage or _has_a_pid(self._last_written, oldest=lineage[-1])
        kind, _, path = call.partition(" ")
        self._last_written = path if kind in NAMING_KINDS else None
        dies = bool(lineage) and all(map(_dies_of_ctrl_c, lineage))
        return {"dies_of_ctrl_c": dies, "follows_a_pid": self._has_seen_a_pid}


def _dies_of_ctrl_c(pid: int) -> bool:
    """A process that blocks the signal goes on, and may take it later, as with `sigwait`."""
    state = signals.of(pid)
    return bool(state.fatal & ~state.blocked & signals.bit(signal.SIGINT))


def _lineage(pid: int) -> list[int]:
    """The process and its ancestors up to the command. It is empty for a process that no command has started."""
    found: list[int] = []
    while process := processes.parse_stat(pid, processes.read_proc(f"{pid}/stat")):
        if process.parent == os.getpid():
            return found  # This is the command's supervisor.
        found.append(pid)
        pid = process.parent
    return []


def _has_a_pid(path: str, oldest: int) -> bool:
    """Whether its name or its content has a number that has been handed out as a pid since `oldest` was."""
    newest = int(processes.read_proc("loadavg").split()[-1])
    text = os.fsencode(os.path.basename(path))
    try:
        with contextlib.suppress(IsADirectoryError):
            text += b" " + (os.fsencode(os.readlink(path)) if os.path.islink(path) else _content(path))
    except OSError:
        return True
    return newest < oldest or any(oldest <= int(number) <= newest for number in NUMBER.findall(text))


def _content(path: str) -> bytes:
    content = files.read(path, LARGEST_READ)
    if content is None:
        raise FileNotFoundError(path)  # It has no name yet.
    return content
