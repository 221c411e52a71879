"""One story that a sweep may play, and how it went."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from outlast.faults.fault import Fault
from outlast.faults.points import END, START, Point
from outlast.model.results import Failure, Result
from outlast.model.verdicts import Verdict
from outlast.sweep.scripts import AnyScript

# A story is "shared" if its fault left a state that had already passed, and so was not judged again.
# It is "alike" if it was not played, because one like it has shown a cause that is confirmed.
StoryStatus = Verdict | Literal["shared", "untried", "alike"]
GREEN: tuple[StoryStatus, ...] = ("passed", "shared")
BETWEEN = "between verbs"
CONTRACTS = "contracts"
NO_FAULT = "no fault"


@dataclass(eq=False, kw_only=True)
class PlannedStory:
    row: str  # This is the name of a target, BETWEEN or CONTRACTS.
    name: str  # This is the name of its fault or contract, or NO_FAULT.
    done: str  # This says in a sentence what is done to the tool.
    script: AnyScript
    fault: Fault | None = None
    point: Point | None = None
    number: int = 0  # This is the point's place in the verb, counting from 1.
    result: Result | None = None
    attempts: int = 0
    is_alike: bool = False
    is_audited: bool = False  # It has shared a pass, and is to be played in full all the same.
    waivers: list[str] = field(default_factory=list)  # Its last try left out these checks, which had been dropped.
    had_a_short_wait: bool = False  # Its last try gave the tool less time to come to work than a guard does.

    @property
    def status(self) -> StoryStatus:
        if self.result is None or self.result.out_of_time:
            return "alike" if self.is_alike else "untried"
        return "shared" if self.result.judged_in and self.result.verdict == "passed" else self.result.verdict

    @property
    def failure(self) -> Failure:
        assert self.result and self.result.failure
        return self.result.failure

    @property
    def has_a_question(self) -> bool:
        return self.status == "inconclusive" and self.failure.breach is not None

    @property
    def kind(self) -> str:
        """The name by which `--fault` knows it. The story's own may go on to name a rival."""
        return self.fault.name if self.fault else self.name

    @property
    def title(self) -> str:
        return f"{self.row}: {self}"

    def __str__(self) -> str:
        if self.point is None:
            return self.name
        return f"{self.name} {self.point}" if self.point.kind in (START, END) else f"{self.name} at {self.point}"
