"""The faults that are in force. They stack, and are lifted newest first."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from outlast.errors import Inconclusive


@dataclass
class Fault:
    what: str
    id: str | None
    undo: Callable[[], None]
    on_disk: bool = False  # so it outlasts a reboot
    sprung: Callable[[], bool] | None = None  # for a trap: whether the tool has walked into it
    required: bool = True
    in_force: bool = True

    def missed(self) -> bool:
        return self.required and self.sprung is not None and not self.sprung()


class Faults:
    def __init__(self) -> None:
        self._all: list[Fault] = []

    def __len__(self) -> int:
        return len(self._all)

    def add(self, fault: Fault) -> None:
        self._all.append(fault)

    def find(self, name: str) -> Fault | None:
        return next((fault for fault in self._all if fault.id == name), None)

    def in_force(self) -> list[Fault]:
        return [fault for fault in reversed(self._all) if fault.in_force]

    def lift(self, fault: Fault) -> None:
        fault.in_force = False
        fault.undo()

    def rebooted(self) -> None:
        for fault in self._all:
            fault.in_force &= fault.on_disk

    def check_traps(self) -> None:
        if missed := [fault for fault in self._all if fault.missed()]:
            raise Inconclusive(f"the tool never walked into {missed[0].what}")
