"""What a sweep found: its failures, grouped by their ids."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from outlast.faults.points import API, END
from outlast.model.results import Failure, Result
from outlast.model.sweeps import ReportedFinding
from outlast.model.verdicts import RunVerdict
from outlast.reports.findings import reported
from outlast.sweep.planned import GREEN, NO_FAULT, PlannedStory

# A guard must still reach its point once the bug is fixed. A fix is likelier to keep the kinds that come first here.
MOST_LASTING_FIRST = (END, API, "write", "rename")


def has_the_symptom(failure: Failure, result: Result) -> bool:
    """Whether the user would see the same in this result, whatever its cause."""
    other = result.failure
    if result.verdict != "failed" or other is None:
        return False
    if failure.breach and other.breach:
        return (failure.breach.promise, failure.breach.subject) == (other.breach.promise, other.breach.subject)
    return failure.at == other.at


def finding_in(result: Result) -> str | None:
    return result.failure.finding if result.verdict == "failed" and result.failure else None


@dataclass(eq=False)
class Finding:
    """The stories that have shown one bug."""

    id: str
    stories: list[PlannedStory] = field(default_factory=list)
    replayed: list[PlannedStory] = field(default_factory=list)  # A replay has been tried for each of these.
    shown_by: PlannedStory | None = None  # This is the story that the guard begins with.
    replay: Result | None = None  # This is a run of that part of the guard.
    manifest: Path | None = None  # This is set once a replay has confirmed it.
    needs_a_second_run: bool = False  # The tour runs each verb twice, and one run does not show it.
    is_withdrawn: bool = False  # No replay has shown it, so its stories are played again.

    @property
    def needs_no_fault(self) -> bool:
        return self.story.name == NO_FAULT

    @property
    def story(self) -> PlannedStory:
        """The story that stands for it."""
        return self.shown_by or self.stories[0]

    def as_reported(self, with_rows: bool = True) -> ReportedFinding:
        """The first try is drawn if only that had a baseline, unless it is not the fault that is to blame."""
        story = self.story
        result = self.replay or story.result
        assert result
        assert result.failure
        done = f"{story.done}. Then"
        if self.needs_no_fault:
            occasion = (
                f"when {story.row} is run twice" if self.needs_a_second_run else f"in the scenario of {story.row}"
            )
            done = f"With no fault at all, {occasion},"
        stories = [story, *(other for other in self.stories if other is not story)]
        cells = [each.title if with_rows or " " in each.row else str(each) for each in stories]
        finding = reported(result, result.failure, done, cells)
        if (
            story.result
            and story.result.trace
            and not self.needs_no_fault
            and not any(row.twin for row in result.trace)
        ):
            finding.trace = story.result.trace
        return finding

    def next_to_replay(self) -> PlannedStory | None:
        return min((story for story in self.stories if story not in self.replayed), key=lastingness, default=None)


def lastingness(story: PlannedStory) -> int:
    if story.name == NO_FAULT:
        return -1
    kind = story.point.kind if story.point else END
    return MOST_LASTING_FIRST.index(kind) if kind in MOST_LASTING_FIRST else len(MOST_LASTING_FIRST)


def verdict(stories: list[PlannedStory], found: list[ReportedFinding], is_complete: bool) -> RunVerdict:
    """A sweep fails only for a new finding that a replay confirmed, and passes only if every story is green."""
    statuses = {finding.status for finding in found}
    if "new" in statuses:
        return "failed"
    are_green = all(story.status in GREEN and (story.stands_for_those or not story.unplayed_after) for story in stories)
    if is_complete and "unconfirmed" not in statuses and are_green:
        return "passed"
    return "inconclusive"
