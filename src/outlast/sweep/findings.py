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
from outlast.sweep.planned import GREEN, NO_FAULT, PlannedStory

# A guard must still reach its point once the bug is fixed. A fix is likelier to keep the kinds that come first here.
MOST_LASTING_FIRST = (END, API, "write", "rename")


def has_the_symptom(failure: Failure, result: Result) -> bool:
    return result.verdict == "failed" and result.failure is not None and look_alike(failure, result.failure)


def look_alike(failure: Failure, other: Failure) -> bool:
    """Whether the user would see the same in both, whatever the fault and the cause."""
    if failure.breach and other.breach:
        seen = (failure.breach.as_seen, other.breach.as_seen)
        return len({(promise, noise.shape_of(subject)) for promise, subject in seen}) == 1
    return failure.at == other.at


def may_show(result: Result, finding: str) -> bool:
    """Whether it has failed with this id, or the cure of this finding is among those to try."""
    failure = result.failure if result.verdict == "failed" else None
    return failure is not None and (finding == failure.finding or is_among(finding, failure.possible_ids))


def finding_in(result: Result) -> str | None:
    return result.failure.finding if result.verdict == "failed" and result.failure else None


@dataclass(eq=False)
class Finding:
    """The stories that have shown one bug."""

    id: str
    stories: list[PlannedStory] = field(default_factory=list)
    replayed: list[PlannedStory] = field(default_factory=list)  # A replay has been tried for each of these.
    shown_by: PlannedStory | None = None  # This is the story that is reported.
    replay: Result | None = None  # This is a run of its part of the guard.
    inquiry: Result | None = None  # This is another, which has had time to explain its failure.
    is_being_explained: bool = False
    cuts_tried: int = 0  # This many of its other stories have been tried on default ext4.
    manifest: Path | None = None  # This is set once a replay has confirmed it.
    needs_a_second_run: bool = False  # The tour runs each verb twice, and one run does not show it.
    is_withdrawn: bool = False  # No replay has shown it, so its stories are played again.

    def add(self, story: PlannedStory) -> None:
        self.stories.append(story)
        assert story.result
        story.result.name_its_finding(self.id)

    def take_the_more_telling(self, story: PlannedStory, replay: Result, inquiry: Result) -> None:
        """A story that holds on default ext4 is the one to report."""
        holds = inquiry.failure and inquiry.failure.holds_on.get("ext4")
        if self.inquiry is None or (holds and self.holds_on.get("ext4") is False):
            self.shown_by, self.replay, self.inquiry = story, replay, inquiry

    @property
    def cause(self) -> Cause | None:
        return self.inquiry.failure.cause if self.inquiry and self.inquiry.failure else None

    @property
    def holds_on(self) -> dict[str, bool]:
        return self.inquiry.failure.holds_on if self.inquiry and self.inquiry.failure else {}

    @property
    def needs_no_fault(self) -> bool:
        return self.story.name == NO_FAULT

    @property
    def story(self) -> PlannedStory:
        """The story that stands for it."""
        return self.shown_by or self.stories[0]

    def as_reported(self, with_rows: bool = True) -> ReportedFinding:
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
        failure = result.failure.model_copy(update={"finding": self.id})
        if self.inquiry and (explained := self.inquiry.failure):
            failure.cause, failure.holds_on, failure.script = explained.cause, explained.holds_on, explained.script
        finding = reported(result, failure, done, cells)
        if self.inquiry and self.cause:
            finding.trace = self.inquiry.trace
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
