"""Playing stories in short sessions, and confirming each cause in the session after the one that showed it."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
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
from outlast.sweep.running import Draft, Runs
from outlast.sweep.scripts import AnyScript

REPLAYS = 2  # A manifest confirms a cause only if it fails this many times out of as many.
STORIES_TO_REPLAY = 2  # If a cause's first story does not confirm it, the next is tried, up to this many.
ATTEMPTS = 2  # A story that is inconclusive, as when its point is not reached, is tried this many times.
ENOUGH_STORIES = 2  # Once a fault has shown one confirmed cause this often in a verb, it is not tried there again.
LEAST_PATIENCE_S = 4


class Dropped(NamedTuple):
    """A check that later stories leave out, because it fails even with no fault."""

    row: str | None  # It is left out of this row's stories, or of all.
    waiver: str
    reason: str


@dataclass
class _Replay:
    """Scripts that may confirm a cause, the smallest first."""

    cause: Cause
    story: PlannedStory
    candidates: Sequence[AnyScript]


@dataclass
class Search:
    runs: Runs
    listener: Listener
    stops_at_first: bool = False
    causes: list[Cause] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    _replays: list[_Replay] = field(default_factory=list)
    _waiting: deque[PlannedStory] = field(default_factory=deque)
    # A first try gives the tool this long to come to work, so that a failure costs less. A replay waits in full.
    _patience_s: int | None = None

    @property
    def is_over(self) -> bool:
        return not self.runs.has_time or (self.stops_at_first and any(cause.manifest for cause in self.causes))

    @property
    def worst_causes_first(self) -> list[Cause]:
        return sorted(self.causes, key=lambda cause: (cause.manifest is None, WORST_HARM_FIRST.index(cause.harm)))

    def allow_for(self, slowest_start_s: float) -> None:
        patience_s = round(LEAST_PATIENCE_S + 2 * slowest_start_s)
        self._patience_s = patience_s if patience_s < START_LIMIT_S else None

    def take_in_reference(self, story: PlannedStory) -> None:
        """A promise that is broken with no fault is reported once, and is left out of the stories that follow."""
        self._note_failure(story)
        self._drop_the_check_of(story)

    def try_all(self, stories: list[PlannedStory]) -> None:
        self._waiting += stories
        while not self.is_over and (self._waiting or self._replays):
            replays, self._replays = self._replays, []
            groups = [self._drafts_of(replay) for replay in replays]
            drafts = [draft for group in groups for draft in group]
            batch = self._next_stories(self.runs.session_size - sum(not draft.mostly_waits for draft in drafts))
            drafts += map(self._first_draft, batch)
            results = iter(self.runs.play(drafts) if drafts else [])
            replayed = [[next(results) for _ in group] for group in groups]
            again = [story for story in batch if self._take_in(story, next(results), replays)]
            self._waiting.extendleft(reversed(again))
            for replay, outcomes in zip(replays, replayed, strict=True):
                self._judge(replay, outcomes)

    def _next_stories(self, most: int) -> list[PlannedStory]:
        batch: list[PlannedStory] = []
        while self._waiting and len(batch) < most:
            story = self._waiting.popleft()
            story.is_alike = self._is_like_a_known_cause(story)
            if not story.is_alike:
                batch.append(story)
        return batch

    def _waivers_for(self, story: PlannedStory) -> list[str]:
        return [each.waiver for each in self.dropped if each.row in (None, story.row)]

    def _first_draft(self, story: PlannedStory) -> Draft:
        story.had_a_short_wait = self._patience_s is not None and story.attempts == 0
        within = self._patience_s if story.had_a_short_wait else None
        return _draft("", story, story.script.for_a_first_try(self._waivers_for(story), within))

    def _take_in(self, story: PlannedStory, result: Result, running: list[_Replay]) -> bool:
        """Return True if the story is to be tried again. A question would only be asked again."""
        story.result = result
        story.attempts += 1
        if story.status == "failed":
            self._note_failure(story, running)
        return story.status == "inconclusive" and story.attempts < ATTEMPTS and not story.has_a_question

    def _note_failure(self, story: PlannedStory, running: Sequence[_Replay] = ()) -> None:
        identity = findings.identity_of(story, story.failure)
        cause = next((cause for cause in self.causes if cause.identity == identity), None)
        if cause is None:
            cause = Cause(identity)
            self.causes.append(cause)
        cause.stories.append(story)
        if not any(replay.cause is cause for replay in running):
            self._plan_replay(cause)

    def _try_again(self, stories: list[PlannedStory]) -> None:
        for story in stories:
            story.result = None
        self._waiting.extendleft(reversed(stories))

    def _plan_replay(self, cause: Cause) -> None:
        if cause.manifest or len(cause.replayed) >= STORIES_TO_REPLAY:
            return
        planned = next((replay for replay in self._replays if replay.cause is cause), None)
        if planned and planned.story in cause.replayed:
            return
        if planned:
            self._replays.remove(planned)  # The story that has just failed may make a better guard.
        if story := cause.next_to_replay():
            own = (cause.identity.check, f"{cause.identity.check}/{cause.identity.subject}")
            waivers = [waiver for waiver in self._waivers_for(story) if waiver not in own]
            self._replays.append(
                _Replay(cause, story, story.script.for_a_first_try(waivers, None).guards(story.failure))
            )

    def _drafts_of(self, replay: _Replay) -> list[Draft]:
        """The same story with no fault goes last. If that fails too, the fault is not to blame."""
        story, script = replay.story, replay.candidates[0]
        if story not in replay.cause.replayed:
            replay.cause.replayed.append(story)
        # A failure that is a wait in vain takes as long again in a replay.
        mostly_waits = replay.cause.identity.check in ("recovers", "works", "rerun")
        drafts = [_draft("replay", story, script, mostly_waits)] * REPLAYS
        if harmless := script.without_fault(story.failure):
            drafts.append(_draft("without fault", story, harmless))
        return drafts

    def _judge(self, replay: _Replay, results: list[Result]) -> None:
        cause, story, script = replay.cause, replay.story, replay.candidates[0]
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
            self._replays.append(_Replay(cause, replay.story, replay.candidates[1:]))
        elif all(story.had_a_short_wait for story in cause.stories):
            self._forget(cause)  # The tool may only have needed more time, which each story now gets.
        else:
            self._plan_replay(cause)

    def _forget(self, cause: Cause) -> None:
        self.causes.remove(cause)
        self._try_again(cause.stories)

    def _confirm(self, cause: Cause, story: PlannedStory, script: AnyScript) -> None:
        cause.shown_by = story
        number = sum(cause.manifest is not None for cause in self.causes) + 1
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


def _draft(purpose: str, story: PlannedStory, script: AnyScript, mostly_waits: bool = False) -> Draft:
    return Draft(f"{purpose} {story.row} {story.name}".strip(), story.title, script, mostly_waits)


def _would_repeat(story: PlannedStory, failed: PlannedStory) -> bool:
    if isinstance(story.fault, HostFault) and isinstance(failed.fault, HostFault):
        return failed.fault.is_a_plain_boot and story.fault.reboots
    if story.point is None or failed.point is None or not is_in_a_file(story.point):
        return False
    return (story.name, story.point.kind, story.point.pattern) == (failed.name, failed.point.kind, failed.point.pattern)
