"""One scenario that a sweep may play, and how it went."""

from __future__ import annotations

from dataclasses import dataclass, field

from outlast.faults.fault import Fault
from outlast.faults.points import END, START, Point
from outlast.model.results import Failure, Result
from outlast.model.sweeps import LedgerEntry, ScenarioStatus
from outlast.model.trials import Trial
from outlast.sweep.scripts import AnyScript, Script

GREEN: tuple[ScenarioStatus, ...] = ("known-failure", "passed")
BETWEEN = "between verbs"
FIRST_BOOT = "first boot"
CONTRACTS = "contracts"
HISTORIES = "short histories"
NO_FAULT = "no fault"


@dataclass(eq=False, kw_only=True)
class PlannedScenario:
    row: str  # This is the name of a target, of the boot, or BETWEEN, CONTRACTS or HISTORIES.
    name: str  # This is the name of its fault or contract, or NO_FAULT.
    done: str  # This says in a sentence what is done to the tool.
    script: AnyScript
    fault: Fault | None = None
    trial: Trial | None = None  # A contract has none, since it is played as it is written.
    point: Point | None = None
    looser_script: AnyScript | None = None  # This strikes at its point's `loose`, if a new host does not reach that.
    has_its_recovery_swept: bool = False
    may_stand_for_others: bool = False  # Its class has points that are skipped if the recoveries around them are alike.
    unplayed_after: int = 0  # This many points of its class lie between it and the next that has a scenario.
    is_representative: bool = False  # It has ended as that one has.
    result: Result | None = None
    earlier: LedgerEntry | None = None  # A sweep that this one resumes has judged it on the same build.
    is_duplicate: bool = False
    is_known: bool = False  # Its failure is a finding that the catalogue lists.
    waivers: list[str] = field(default_factory=list)  # Its last try left out these checks, which had been dropped.
    has_failed_again: bool = False  # At least one of its replays has shown its failure.

    @property
    def status(self) -> ScenarioStatus:
        if self.finding:
            return "known-failure" if self.is_known else "failed"
        if self.earlier:
            return self.earlier.status
        if self.result is None or self.result.out_of_time:
            return "alike" if self.is_duplicate else "untried"
        return self.result.verdict

    @property
    def outcome(self) -> str | None:
        """Two scenarios have ended alike if they have the same. One that has not been judged has none."""
        if self.finding:
            return self.finding
        if self.earlier:
            return self.earlier.recovery
        return self.result.recovery if self.result and (self.status == "passed" or self.has_a_question) else None

    @property
    def number(self) -> int:
        return self.point.number if self.point else 0

    @property
    def failure(self) -> Failure:
        assert self.result and self.result.failure
        return self.result.failure

    @property
    def finding(self) -> str | None:
        """The id of the bug that it has shown."""
        if self.earlier:
            return self.earlier.finding
        has_failed = self.result and self.result.verdict in ("failed", "known-failure") and not self.result.out_of_time
        return self.failure.finding if has_failed else None

    @property
    def may_have_needed_more_time(self) -> bool:
        """Otherwise its failure stands, even if that comes too seldom to be confirmed."""
        return self.result is not None and self.result.has_cut_a_wait_short and not self.has_failed_again

    @property
    def has_a_question(self) -> bool:
        return (
            self.status == "inconclusive"
            and self.result is not None
            and any(each.is_a_question for each in self.result.settlements)
        )

    @property
    def kind(self) -> str:
        """The name by which `--fault` knows it. The scenario's own may go on to name a rival."""
        return self.fault.name if self.fault else self.name

    @property
    def title(self) -> str:
        return f"{self.row}: {self}"

    @property
    def key(self) -> str:
        """What it is known by in another run."""
        then = self.script.then if isinstance(self.script, Script) else ()
        return f"{self.title}, and then {', '.join(then)}" if then else self.title

    def __str__(self) -> str:
        if self.point is None:
            return self.name
        return f"{self.name} {self.point}" if self.point.kind in (START, END) else f"{self.name} at {self.point}"
