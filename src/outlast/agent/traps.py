"""Traps: rules that pick out the Nth matching API call or system call, tell the harness, and may hold the call."""

from __future__ import annotations

import re
import threading

from . import helpers, processes
from .messages import TrapRecord
from .wire import Wire


class Trap:
    def __init__(self, wire: Wire, topic: str, rule: TrapRecord) -> None:
        self._wire = wire
        self._topic = topic
        self._pattern = re.compile(rule["pattern"], re.DOTALL)
        self._seen = 0
        self._counting = threading.Lock()
        self.rule = rule
        self.has_caught = False
        self.lifted = threading.Event()

    @property
    def is_holding(self) -> bool:
        return self.has_caught and self.rule["action"] == "hold" and not self.lifted.is_set()

    def catches(self, call: str, pid: int) -> bool:
        """Count this process's `call` if it matches, and say whether it is one to act on."""
        if self.lifted.is_set() or not self._pattern.fullmatch(call):
            return False
        if not self.rule["in_helpers"] and helpers.is_in_a_helper(pid):
            return False
        with self._counting:
            self._seen += 1
            if self.rule["onward"]:
                return self._seen >= self.rule["nth"]
            return self._seen == self.rule["nth"]

    def report(self, call: str, pid: int, source: str = "") -> None:
        """`source` is the path that a rename moves."""
        self.has_caught = True
        self._wire.emit(self._topic, "sprung", call=call, pid=pid, program=processes.program_of(pid), source=source)

    def spring(self, call: str, pid: int, source: str = "") -> None:
        """Report the call; under the action `hold`, return only when the trap is lifted."""
        self.report(call, pid, source)
        if self.rule["action"] == "hold":
            self.lifted.wait()
