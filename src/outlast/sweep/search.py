"""Playing stories, and confirming each finding as soon as one shows it."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.context.timeline import BOOT
from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.faults.fault import HostFault
from outlast.faults.points import is_in_a_file
from outlast.model.results import Result
from outlast.reports.findings import harm_of
from outlast.run.listener import Listener
from outlast.sweep import findings, guards
from outlast.sweep.findings import Finding
from outlast.sweep.guards import Guards
from outlast.sweep.planned import BETWEEN, PlannedStory
from outlast.sweep.queue import Draft, Priority, Queue, Tier
from outlast.sweep.running import Runs
from outlast.sweep.scripts import AnyScript
from outlast.sweep.sharing import Sharing

REPLAYS = 2  # A manifest confirms a finding only if it fails this many times out of as many.
STORIES_TO_REPLAY = 2  # If a finding's first story does not confirm it, the next is tried, up to this many.
ATTEMPTS = 2  # A story that is inconclusive, as when its point is not reached, is tried this many times.
ENOUGH_STORIES = 2  # Once a fault has shown one new finding this often in a verb, it is not tried there again.
LEAST_PATIENCE_S = 4
AGAIN = Priority(Tier.PREDICTED)  # A story that has to be played again has waited for its turn once already.


class Dropped(NamedTuple):
    """A check that later stories leave out, because it fails even with no fault."""

    row: str | None  # It is left out of this row's stories, or of all.
    waiver: str
    reason: str


class _Replay(NamedTuple):
    finding: Finding
    story: PlannedStory
    candidates: Sequence[AnyScript]  # These scripts may confirm it, the smallest first.


@dataclass
class Search:
    runs: Runs
    queue: Queue
    listener: Listener
    sharing: Sharing
    guards: Guards
    known: Mapping[str, str] = field(default_factory=dict)  # This has the reason, by the id. It may grow.
    on_failure: Callable[[], None] = lambda: None
    found: list[Finding] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    parts_to_shrink: int = 0  # This many parts of guards are as they failed, and so may not fit a fixed tool.
    _being_replayed: set[Finding] = field(default_factory=set)
    # A first try gives the tool this long to come to work, so that a failure costs less. A replay waits in full.
    _patience_s: int | None = None

    @property
    def confirmed(self) -> list[Finding]:
        """Those that are new."""
        return [finding for finding in self.found if finding.manifest and finding.id not in self.known]

    def allow_for(self, slowest_start_s: float) -> None:
        patience_s = round(LEAST_PATIENCE_S + 2 * slowest_start_s)
        self._patience_s = patience_s if patience_s < START_LIMIT_S else None

    def take_in_reference(self, story: PlannedStory) -> None:
        """A promise that is broken with no fault is reported once, and is left out of the stories that follow."""
        self._drop_the_check_of(story)
        self._note_failure(story)

    def add(self, priorities: Mapping[PlannedStory, Priority]) -> None:
        for story, priority in priorities.items():
            self.queue.add(priority, functools.partial(self._begin, story), functools.partial(self._take_in, story))

    def resume_the_alike(self, stories: list[PlannedStory]) -> None:
        """Call this when more findings have become known. What was left out as like one of them is wanted after all."""
        wanted = [story for story in stories if story.status == "alike" and not self._is_like_a_new_finding(story)]
        for story in wanted:
            story.is_alike = False
        self.add(dict.fromkeys(wanted, Priority(Tier.ALIKE)))

    def _waivers_for(self, story: PlannedStory) -> list[str]:
        return [each.waiver for each in self.dropped if each.row in (None, story.row)]

    def _begin(self, story: PlannedStory) -> list[Draft]:
        story.is_alike = self._is_like_a_new_finding(story)
        if story.is_alike:
            return []
        may_hurry = story.attempts == 0 and self.runs.budget.has_time_to_spare
        within = self._patience_s if may_hurry else None
        story.had_a_short_wait, story.waivers = within is not None, self._waivers_for(story)
        script = story.script.for_a_first_try(story.waivers, within)
        may_share, known = self.sharing.may_share(story), frozenset(self.known)
        return [
            Draft(f"{story.row} {story.name}", story.title, script, may_share=may_share, trial=story.trial, known=known)
        ]

    def _take_in(self, story: PlannedStory, results: list[Result]) -> None:
        """A question would only be asked again, so it gets no second try."""
        (story.result,) = results
        story.attempts += story.status != "shared"
        if story.finding and self._was_dropped_meanwhile(story):
            self._try_again([story])
            return
        self._try_again(self.sharing.take_in(story))
        if story.finding:
            self._note_failure(story)
        elif story.status == "inconclusive" and story.attempts < ATTEMPTS and not story.has_a_question:
            self.add({story: AGAIN})

    def _was_dropped_meanwhile(self, story: PlannedStory) -> bool:
        breach = story.failure.breach
        new = set(self._waivers_for(story)) - set(story.waivers)
        return breach is not None and bool(new & {breach.promise, f"{breach.promise}/{breach.subject}"})

    def _note_failure(self, story: PlannedStory) -> None:
        assert story.finding
        self.on_failure()
        finding = self._finding(story.finding)
        finding.stories.append(story)
        if finding.manifest:
            self._widen_the_guard(finding)
        else:
            self._plan_replay(finding)

    def _finding(self, finding_id: str) -> Finding:
        if all(finding.id != finding_id for finding in self.found):
            self.found.append(Finding(finding_id))
        return next(finding for finding in self.found if finding.id == finding_id)

    def _try_again(self, stories: list[PlannedStory]) -> None:
        for story in stories:
            story.result = None
        self.add(dict.fromkeys(stories, AGAIN))

    # Confirming.

    def _plan_replay(self, finding: Finding) -> None:
        story = finding.next_to_replay()
        is_settled = finding.manifest or finding.id in self.known or len(finding.replayed) >= STORIES_TO_REPLAY
        if story and not is_settled and finding not in self._being_replayed:
            finding.replayed.append(story)
            self._replay(finding, story, self._candidates(story))

    def _candidates(self, story: PlannedStory) -> Sequence[AnyScript]:
        breach = story.failure.breach
        own = (breach.promise, f"{breach.promise}/{breach.subject}") if breach else ()
        waivers = [waiver for waiver in self._waivers_for(story) if waiver not in own]
        # A tool that starts quickly need not be given minutes in which to bring back what it has lost.
        is_a_quick_loss = harm_of(story.failure) == "lost data" and self._patience_s is not None
        within = round(START_LIMIT_S) if is_a_quick_loss else None
        return story.script.for_a_first_try(waivers, None).guards(story.failure, within)

    def _replay(self, finding: Finding, story: PlannedStory, candidates: Sequence[AnyScript]) -> None:
        """With time for only one replay, it is of the whole story, which is the surest to fail again."""
        replay = _Replay(finding, story, candidates if self.runs.budget.has_time_to_spare else candidates[-1:])
        script, name = replay.candidates[0], f"{story.row} {story.name}"
        drafts = [Draft(f"replay {name}", story.title, script, is_a_replay=True, known=frozenset(self.known))] * REPLAYS
        self._being_replayed.add(finding)
        self.queue.add(Priority(Tier.CONFIRMING), lambda: drafts, functools.partial(self._judge, replay))

    def _judge(self, replay: _Replay, results: list[Result]) -> None:
        finding, story, script = replay.finding, replay.story, replay.candidates[0]
        self._being_replayed.remove(finding)
        if any(result.out_of_time for result in results):
            return
        if self._has_failed_again(replay, results):
            self._confirm(finding, story, script, results[0])
        else:
            self._after_a_miss(replay)

    def _has_failed_again(self, replay: _Replay, results: list[Result]) -> bool:
        """A smaller story has to show the same cause. The whole one need only show the same symptom."""
        ids = {findings.finding_in(result) for result in results}
        if ids == {replay.finding.id}:
            return True
        is_whole = len(replay.candidates) == 1
        return is_whole and len(ids) == 1 and findings.has_the_symptom(replay.story.failure, results[0])

    def _after_a_miss(self, replay: _Replay) -> None:
        finding = replay.finding
        if replay.candidates[1:]:
            self._replay(finding, replay.story, replay.candidates[1:])
        elif all(story.had_a_short_wait for story in finding.stories):
            self._forget(finding)  # The tool may only have needed more time, which each story now gets.
        else:
            self._plan_replay(finding)

    def _forget(self, finding: Finding) -> None:
        self.found.remove(finding)
        self._try_again(finding.stories)

    def _confirm(self, finding: Finding, story: PlannedStory, script: AnyScript, replay: Result) -> None:
        """A finding has the id that its guard fails with."""
        if (shown := findings.finding_in(replay)) and shown != finding.id:
            self.found.remove(finding)
            finding, other = self._finding(shown), finding
            finding.stories += other.stories
            for each in other.stories:
                each.failure.finding = shown
        if not finding.manifest:
            finding.shown_by, finding.replay = story, replay
            reported = finding.as_reported()
            finding.manifest = self.guards.add(reported, [guards.part_of(story, script)])
            if finding.id not in self.known:
                self.listener.found(f"{reported.sentence} {reported.opening}")
        self._widen_the_guard(finding)

    # A guard for every fault.

    def _widen_the_guard(self, finding: Finding) -> None:
        """A story goes in as it has failed. It is replaced by a smaller one once that has been seen to fail too."""
        for story in sorted(finding.stories, key=findings.lastingness) if not finding.needs_no_fault else []:
            if not self.guards.covers(finding.id, story.row, story.kind):
                *smaller, whole = self._candidates(story)
                self.guards.add(finding.as_reported(), [guards.part_of(story, whole)])
                self._try_smaller(_Replay(finding, story, smaller))

    def _try_smaller(self, replay: _Replay) -> None:
        finding, story, candidates = replay
        if not candidates:
            return

        def take_in(results: list[Result]) -> None:
            self.parts_to_shrink -= 1
            if findings.finding_in(results[0]) == finding.id:
                self.guards.add(finding.as_reported(), [guards.part_of(story, candidates[0])])
            elif not results[0].out_of_time:
                self._try_smaller(_Replay(finding, story, candidates[1:]))

        draft = Draft(f"replay {story.row} {story.name}", story.title, candidates[0], is_a_replay=True)
        self.parts_to_shrink += 1
        self.queue.add(Priority(Tier.CONFIRMING, 1), lambda: [draft], take_in)

    def _drop_the_check_of(self, story: PlannedStory) -> None:
        """What `destroy` leaves, it leaves in every story."""
        breach = story.failure.breach
        if breach is None:
            return
        row = None if breach.promise == "destroy" else story.row
        dropped = Dropped(
            row, f"{breach.promise}/{breach.subject}", "it is broken with no fault, which is reported once"
        )
        if dropped not in self.dropped:
            self.dropped.append(dropped)

    def _is_like_a_new_finding(self, story: PlannedStory) -> bool:
        """A known finding leaves nothing out, because the sweep could then pass with stories that it never judged."""
        for finding in self.confirmed:
            if not finding.needs_no_fault:
                same = [other for other in finding.stories if (other.row, other.name) == (story.row, story.name)]
                if len(same) >= ENOUGH_STORIES or any(_would_repeat(story, other) for other in finding.stories):
                    return True
        return False


def _would_repeat(story: PlannedStory, failed: PlannedStory) -> bool:
    """Another verb may have its own copy of a mistake, so it is tried once, and then the guard has it too."""
    if isinstance(failed.fault, HostFault) and failed.fault.is_a_plain_boot and failed.row == BETWEEN:
        return story.row == BOOT or (isinstance(story.fault, HostFault) and story.fault.reboots)
    if story.point is None or failed.point is None or not is_in_a_file(story.point) or story.row != failed.row:
        return False
    return (story.name, story.point.kind, story.point.pattern) == (failed.name, failed.point.kind, failed.point.pattern)
