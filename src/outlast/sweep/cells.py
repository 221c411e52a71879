"""A cell: one story that a sweep may run, and how it went."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from outlast.model.results import Result
from outlast.model.verdicts import Verdict
from outlast.sweep.phases import Item, Phase
from outlast.sweep.points import END, Point

# A cell is "alike" if it was not run because a cell like it has shown a cause that is confirmed.
CellStatus = Verdict | Literal["untried", "alike"]
BETWEEN = "between verbs"
CONTRACTS = "contracts"
NO_FAULT = "no fault"
OWN_VERB = "verb"  # This starts the id of a probe that runs one of the tool's own verbs after a fault between verbs.


@dataclass(eq=False, kw_only=True)
class Cell:
    row: str  # This is the name of a target, BETWEEN or CONTRACTS.
    fault: str
    done: str  # This says in a sentence what is done to the tool.
    phases: list[Phase]
    point: Point | None = None
    number: int = 0  # This is the point's place in the verb, counting from 1.
    guard_phases: list[Phase] | None = None  # These would make a better guard than `phases`.
    harmless_steps: list[Item] | None = None  # In place of the fault's steps, these tell the story with no fault.
    manifest_keys: Mapping[str, object] = field(default_factory=dict)
    result: Result | None = None
    attempts: int = 0
    is_alike: bool = False
    was_hurried: bool = False  # Its last run gave the tool less time to come to work than a guard does.

    @property
    def status(self) -> CellStatus:
        if self.result is None or self.result.out_of_time:
            return "alike" if self.is_alike else "untried"
        return self.result.verdict

    def __str__(self) -> str:
        if self.point is None:
            return self.fault
        return f"{self.fault} {self.point}" if self.point.kind == END else f"{self.fault} at {self.point}"
