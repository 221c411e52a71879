"""What a sweep found: its failures, grouped by their ids."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from outlast.faults.points import API, END
from outlast.judge import noise
from outlast.model.results import Cause, Failure, Result, is_among
from outlast.model.sweeps import ReportedFinding
from outlast.model.verdicts import RunVerdict
from outlast.reports.findings import reported
from outlast.sweep.planned import GREEN, NO_FAULT, PlannedScenario

# A reproducer must still reach its point once the bug is fixed. A fix is likelier to keep the earlier kinds here.
MOST_LASTING_FIRST = (END, API, "write", "rename")


def has_the_symptom(failure: Failure, result: Result) -> bool:
    return result.verdict == "failed" and result.failure is not None and look_alike(failure, result.failure)


def look_alike(failure: Failure, other: Failure) -> bool:
    """Whether the user would see the same in both, whatever the fault and the cause."""
    if failure.breach and other.breach:
        (promise, subject), (other_promise, other_subject) = failure.breach.as_seen, other.breach.as_seen
        return promise == other_promise and noise.are_alike(subject, other_subject)
    return failure.at == other.at


def may_show(result: Result, finding: str) -> bool:
    """Whether it has failed with this id, or the cure of this finding is among those to try."""
    failure = result.failure if result.verdict == "failed" else None
    return failure is not None and (finding == failure.finding or is_among(finding, failure.possible_ids))


def finding_in(result: Result) -> str | None:
    return result.failure.finding if result.verdict == "failed" and result.failure else None


@dataclass(eq=False)
class Finding:
    """The scenarios that have shown one bug."""

    id: str
    scenarios: list[PlannedScenario] = field(default_factory=list)
    replayed: list[PlannedScenario] = field(default_factory=list)  # A replay has been tried for each of these.
    shown_by: PlannedScenario | None = None  # This is the scenario that is reported.
    replay: Result | None = None  # This is a run of its part of the reproducer.
    cause_search: Result | None = None  # This is another, which has had time to explain its failure.
    is_being_explained: bool = False
    cuts_tried: int = 0  # This many of its other scenarios have been tried on default ext4.
    manifest: Path | None = None  # This is set once a replay has confirmed it.
    needs_a_second_run: bool = False  # The tour runs each verb twice, and one run does not show it.
    is_withdrawn: bool = False  # No replay has shown it, so its scenarios are played again.

    def add(self, scenario: PlannedScenario) -> None:
        self.scenarios.append(scenario)
        assert scenario.result
        scenario.result.name_its_finding(self.id)

    def take_the_more_telling(self, scenario: PlannedScenario, replay: Result, cause_search: Result) -> None:
        """A scenario that holds on default ext4 is the one to report."""
        holds = cause_search.failure and cause_search.failure.holds_on.get("ext4")
        if self.cause_search is None or (holds and self.holds_on.get("ext4") is False):
            self.shown_by, self.replay, self.cause_search = scenario, replay, cause_search

    @property
    def cause(self) -> Cause | None:
        return self.cause_search.failure.cause if self.cause_search and self.cause_search.failure else None

    @property
    def holds_on(self) -> dict[str, bool]:
        return self.cause_search.failure.holds_on if self.cause_search and self.cause_search.failure else {}

    @property
    def needs_no_fault(self) -> bool:
        return self.scenario.name == NO_FAULT

    @property
    def scenario(self) -> PlannedScenario:
        """The scenario that stands for it."""
        return self.shown_by or self.scenarios[0]

    def as_reported(self, with_rows: bool = True) -> ReportedFinding:
        scenario = self.scenario
        result = self.replay or scenario.result
        assert result
        assert result.failure
        done = f"{scenario.done}. Then"
        if self.needs_no_fault:
            precondition = (
                f"when {scenario.row} is run twice" if self.needs_a_second_run else f"in the scenario of {scenario.row}"
            )
            done = f"With no fault at all, {precondition},"
        scenarios = [scenario, *(other for other in self.scenarios if other is not scenario)]
        cells = [each.title if with_rows or " " in each.row else str(each) for each in scenarios]
        failure = result.failure.model_copy(update={"finding": self.id})
        if self.cause_search and (explained := self.cause_search.failure):
            failure.cause, failure.holds_on, failure.script = explained.cause, explained.holds_on, explained.script
        finding = reported(result, failure, done, cells)
        if self.cause_search and self.cause:
            finding.trace = self.cause_search.trace
        return finding

    def next_to_replay(self) -> PlannedScenario | None:
        return min(
            (scenario for scenario in self.scenarios if scenario not in self.replayed), key=lastingness, default=None
        )


def lastingness(scenario: PlannedScenario) -> int:
    if scenario.name == NO_FAULT:
        return -1
    kind = scenario.point.kind if scenario.point else END
    return MOST_LASTING_FIRST.index(kind) if kind in MOST_LASTING_FIRST else len(MOST_LASTING_FIRST)


def verdict(scenarios: list[PlannedScenario], found: list[ReportedFinding], is_complete: bool) -> RunVerdict:
    """A sweep fails only for a new finding that a replay confirmed, and passes only if every scenario is green."""
    statuses = {finding.status for finding in found}
    if "new" in statuses:
        return "failed"
    are_green = all(
        scenario.status in GREEN and (scenario.is_representative or not scenario.unplayed_after)
        for scenario in scenarios
    )
    if is_complete and "unconfirmed" not in statuses and are_green:
        return "passed"
    return "inconclusive"
