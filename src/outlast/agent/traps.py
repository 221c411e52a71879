"""Traps: rules that pick out the Nth matching API call or system call, tell the harness, and may hold the call."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable, Iterable

from . import processes
from .circumstances import Circumstances
from .messages import TrapRecord
from .wire import Wire


class Trap:
    def __init__(self, wire: Wire, topic: str, rule: TrapRecord) -> None:
        self._wire = wire
        self._topic = topic
        self._pattern = re.compile(rule["pattern"], re.DOTALL)
        self._seen = 0
        self._counting = threading.Lock()
        self._circumstances = Circumstances()
        self.rule = rule
        self._kinds = set(rule["kinds"])  # It still waits for system calls of these kinds.
        self.has_caught = False
        self.lifted = threading.Event()

    @property
    def is_holding(self) -> bool:
        return self.has_caught and self.rule["action"] == "hold" and not self.lifted.is_set()

    def waits_for(self, kinds: Iterable[str]) -> bool:
        return not self._kinds.isdisjoint(kinds) and not self.lifted.is_set()

    def catches(self, call: str, is_in_a_helper: Callable[[], bool], also_called: str | None = None) -> bool:
        """Count a process's `call` if it matches under either name, and say whether it is one to act on."""
        matches = self._pattern.fullmatch(call) or (also_called and self._pattern.fullmatch(also_called))
        if self.lifted.is_set() or not matches:
            return False
        if not self.rule["in_helpers"] and is_in_a_helper():
            return False
        with self._counting:
            self._seen += 1
            if self.rule["onward"]:
                return self._seen >= self.rule["nth"]
            return self._seen == self.rule["nth"]

    def report(self, call: str, pid: int, program: str, **details: object) -> None:
        """The arguments are the fields of `outlast.model.commands.Sprung`."""
        self.has_caught = True
        if self.rule["once_per_kind"]:
            self._kinds.discard(call.partition(" ")[0])
        if self.rule["notes_circumstances"]:
            details |= self._circumstances.at(call, pid)
        self._wire.emit(self._topic, "sprung", b"", call=call, pid=pid, program=program, **details)

    def spring(self, call: str, pid: int) -> None:
        """Report the call; under the action `hold`, return only when the trap is lifted."""
        self.report(call, pid, processes.program_of(pid))
        if self.rule["action"] == "hold":
            self.lifted.wait()
