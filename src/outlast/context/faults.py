"""The faults that a scenario has begun. They stack, and are lifted newest first."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from outlast.errors import Inconclusive


@dataclass
class Fault:
    what: str
    id: str | None
    undo: Callable[[], object]
    on_disk: bool = False  # A fault that is on the disk outlasts a reboot.
    sprung: Callable[[], bool] | None = None  # For a trap, this says whether the tool has triggered it.
    required: bool = True  # For a trap, this says whether the tool has to.
    in_force: bool = True

    def has_sprung(self) -> bool:
        return self.sprung is not None and self.sprung()

    def require_sprung(self) -> None:
        """A trap that the tool never triggered has tested nothing."""
        if self.required and self.sprung and not self.sprung():
            raise Inconclusive(f"the tool never triggered {self.what}")

    def lift(self) -> None:
        self.in_force = False
        self.undo()


class Faults:
    def __init__(self) -> None:
        self._all: list[Fault] = []

    def add(self, fault: Fault) -> None:
        self._all.append(fault)

    def find(self, fault_id: str) -> Fault | None:
        return next((fault for fault in self._all if fault.id == fault_id), None)

    def in_force(self) -> list[Fault]:
        """The faults that have not been lifted, newest first."""
        return [fault for fault in reversed(self._all) if fault.in_force]

    def forget(self) -> None:
        self._all.clear()

    def note_reboot(self) -> None:
        for fault in self._all:
            if not fault.on_disk:
                fault.in_force = False

    def require_traps_sprung(self) -> None:
        for fault in self._all:
            fault.require_sprung()
