"""Playing stories, and confirming each cause as soon as one shows it."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.faults.fault import HostFault
from outlast.faults.points import is_in_a_file
from outlast.model.results import WORST_HARM_FIRST, Result
from outlast.run.listener import Listener
from outlast.sweep import findings
from outlast.sweep.findings import Cause
from outlast.sweep.planned import NO_FAULT, PlannedStory
from outlast.sweep.queue import Draft, Priority, Queue, Tier
from outlast.sweep.running import Runs
from outlast.sweep.scripts import AnyScript
from outlast.sweep.sharing import Sharing

REPLAYS = 2  # A manifest confirms a cause only if it fails this many times out of as many.
STORIES_TO_REPLAY = 2  # If a cause's first story does not confirm it, the next is tried, up to this many.
ATTEMPTS = 2  # A story that is inconclusive, as when its point is not reached, is tried this many times.
ENOUGH_STORIES = 2  # Once a fault has shown one confirmed cause this often in a verb, it is not tried there again.
LEAST_PATIENCE_S = 4
AGAIN = Priority(Tier.PREDICTED)  # A story that has to be played again has waited for its turn once already.


class Dropped(NamedTuple):
    """A check that later stories leave out, because it fails even with no fault."""

    row: str | None  # It is left out of this row's stories, or of all.
    waiver: str
    reason: str


class _Replay(NamedTuple):
    cause: Cause
    story: PlannedStory
    candidates: Sequence[AnyScript]  # These scripts may confirm the cause, the smallest first.


@dataclass
class Search:
    runs: Runs
    queue: Queue
    listener: Listener
    sharing: Sharing
    causes: list[Cause] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    _being_replayed: set[Cause] = field(default_factory=set)
    # A first try gives the tool this long to come to work, so that a failure costs less. A replay waits in full.
    _patience_s: int | None = None

    @property
    def confirmed(self) -> list[Cause]:
        return [cause for cause in self.causes if cause.manifest]

    @property
    def worst_causes_first(self) -> list[Cause]:
        return sorted(self.causes, key=lambda cause: (cause.manifest is None, WORST_HARM_FIRST.index(cause.harm)))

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

    def _waivers_for(self, story: PlannedStory) -> list[str]:
        return [each.waiver for each in self.dropped if each.row in (None, story.row)]

    def _begin(self, story: PlannedStory) -> list[Draft]:
        story.is_alike = self._is_like_a_known_cause(story)
        if story.is_alike:
            return []
        may_hurry = story.attempts == 0 and self.runs.budget.has_time_to_spare
        within = self._patience_s if may_hurry else None
        story.had_a_short_wait, story.waivers = within is not None, self._waivers_for(story)
        script = story.script.for_a_first_try(story.waivers, within)
        return [Draft(f"{story.row} {story.name}", story.title, script, may_share=self.sharing.may_share(story))]

    def _take_in(self, story: PlannedStory, results: list[Result]) -> None:
        """A question would only be asked again, so it gets no second try."""
        (story.result,) = results
        story.attempts += story.status != "shared"
        if story.status == "failed" and self._was_dropped_meanwhile(story):
            self._try_again([story])
            return
        self._try_again(self.sharing.take_in(story))
        if story.status == "failed":
            self._note_failure(story)
        elif story.status == "inconclusive" and story.attempts < ATTEMPTS and not story.has_a_question:
            self.add({story: AGAIN})

    def _was_dropped_meanwhile(self, story: PlannedStory) -> bool:
        breach = story.failure.breach
        new = set(self._waivers_for(story)) - set(story.waivers)
        return breach is not None and bool(new & {breach.promise, f"{breach.promise}/{breach.subject}"})

    def _note_failure(self, story: PlannedStory) -> None:
        identity = findings.identity_of(story, story.failure)
        cause = next((cause for cause in self.causes if cause.identity == identity), None)
        if cause is None:
            cause = Cause(identity)
            self.causes.append(cause)
        cause.stories.append(story)
        self._plan_replay(cause)

    def _try_again(self, stories: list[PlannedStory]) -> None:
        for story in stories:
            story.result = None
        self.add(dict.fromkeys(stories, AGAIN))

    def _plan_replay(self, cause: Cause) -> None:
        story = cause.next_to_replay()
        if not story or cause.manifest or cause in self._being_replayed or len(cause.replayed) >= STORIES_TO_REPLAY:
            return
        cause.replayed.append(story)
        own = (cause.identity.check, f"{cause.identity.check}/{cause.identity.subject}")
        waivers = [waiver for waiver in self._waivers_for(story) if waiver not in own]
        # A tool that starts quickly need not be given minutes in which to bring back what it has lost.
        is_a_quick_loss = cause.harm == "lost data" and self._patience_s is not None
        within = round(START_LIMIT_S) if is_a_quick_loss else None
        self._replay(cause, story, story.script.for_a_first_try(waivers, None).guards(story.failure, within))

    def _replay(self, cause: Cause, story: PlannedStory, candidates: Sequence[AnyScript]) -> None:
        """With time for only one replay, it is of the whole story, which is the surest to fail again.

        The same story with no fault goes with it. If that fails too, the fault is not to blame.
        """
        replay = _Replay(cause, story, candidates if self.runs.budget.has_time_to_spare else candidates[-1:])
        script, name = replay.candidates[0], f"{story.row} {story.name}"
        drafts = [Draft(f"replay {name}", story.title, script, is_a_replay=True)] * REPLAYS
        if harmless := script.without_fault(story.failure):
            drafts.append(Draft(f"without fault {name}", story.title, harmless, is_a_replay=True))
        self._being_replayed.add(cause)
        self.queue.add(Priority(Tier.CONFIRMING), lambda: drafts, functools.partial(self._judge, replay))

    def _judge(self, replay: _Replay, results: list[Result]) -> None:
        cause, story, script = replay.cause, replay.story, replay.candidates[0]
        self._being_replayed.remove(cause)
        if any(result.out_of_time for result in results):
            return
        repeated = [findings.fails_alike(story, result) for result in results]
        if not all(repeated[:REPLAYS]):
            self._after_a_miss(replay)
        elif not any(repeated[REPLAYS:]):
            self._confirm(cause, story, script)
        elif story.failure.breach and story.failure.breach.is_learnt:
            self._drop_the_check_of(story)
            self._forget(cause)  # It was our guess that was wrong, and not the tool.
        else:
            self._drop_the_check_of(story)
            cause.needs_no_fault = True
            self._confirm(cause, story, script.without_fault(story.failure) or script)
            if story.failure.breach:
                # The other stories that showed it have yet to be judged by the other promises.
                self._try_again([other for other in cause.stories if other is not story and other.fault])
                cause.stories = [other for other in cause.stories if other.result]

    def _after_a_miss(self, replay: _Replay) -> None:
        cause = replay.cause
        if replay.candidates[1:]:
            self._replay(cause, replay.story, replay.candidates[1:])
        elif all(story.had_a_short_wait for story in cause.stories):
            self._forget(cause)  # The tool may only have needed more time, which each story now gets.
        else:
            self._plan_replay(cause)

    def _forget(self, cause: Cause) -> None:
        self.causes.remove(cause)
        self._try_again(cause.stories)

    def _confirm(self, cause: Cause, story: PlannedStory, script: AnyScript) -> None:
        cause.shown_by = story
        number = len(self.confirmed) + 1
        fault = NO_FAULT if cause.needs_no_fault else story.name
        name = f"{number} {story.row} {fault} {story.failure.id or story.failure.probe}"
        comment = f"Found by `outlast sweep`. It failed at {story.failure.at}.\n{cause.sentence}"
        cause.manifest = self.runs.keep(Draft(name, story.title, script), comment)
        self.listener.found(cause.sentence)

    def _drop_the_check_of(self, story: PlannedStory) -> None:
        """A wrong guess is dropped only for its subject and verb. What `destroy` leaves, it leaves in every story."""
        breach = story.failure.breach
        if breach is None:
            return
        if breach.is_learnt:
            dropped = Dropped(story.row, f"{breach.promise}/{breach.subject}", "it does not hold with no fault either")
        else:
            row = None if breach.promise == "destroy" else story.row
            dropped = Dropped(row, breach.promise, "it is broken with no fault, which is reported once")
        if dropped not in self.dropped:
            self.dropped.append(dropped)

    def _is_like_a_known_cause(self, story: PlannedStory) -> bool:
        for cause in self.causes:
            if cause.manifest and not cause.needs_no_fault:
                same = [other for other in cause.stories if (other.row, other.name) == (story.row, story.name)]
                if len(same) >= ENOUGH_STORIES or any(_would_repeat(story, other) for other in cause.stories):
                    return True
        return False


def _would_repeat(story: PlannedStory, failed: PlannedStory) -> bool:
    if isinstance(story.fault, HostFault) and isinstance(failed.fault, HostFault):
        return failed.fault.is_a_plain_boot and story.fault.reboots
    if story.point is None or failed.point is None or not is_in_a_file(story.point):
        return False
    return (story.name, story.point.kind, story.point.pattern) == (failed.name, failed.point.kind, failed.point.pattern)
