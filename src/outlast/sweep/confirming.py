"""From a failed story to a finding: replaying it, having its cause proved, and giving it a guard."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.model.results import Result, is_among
from outlast.reports.tools_words import harm_of
from outlast.run.listener import Listener
from outlast.sweep import findings, guards
from outlast.sweep.findings import Finding
from outlast.sweep.guards import Guards
from outlast.sweep.known import Known
from outlast.sweep.planned import PlannedStory
from outlast.sweep.queue import Activity, Draft, Priority, Queue, Stage, Task, play
from outlast.sweep.running import Runs
from outlast.sweep.scripts import AnyScript, Script

REPLAYS = 2  # A manifest confirms a finding only if it fails this many times out of as many.
STORIES_TO_REPLAY = 2  # If a finding's first story does not confirm it, the next is tried, up to this many.
CUTS_TO_TRY_ON_EXT4 = 4  # If a finding does not hold on default ext4, it may in another of its stories.


class _Shown(NamedTuple):
    """A script that has shown a finding again, and one of its runs."""

    script: AnyScript
    replay: Result


class _OutOfTime(Exception):
    pass


@dataclass
class Confirming:
    runs: Runs
    queue: Queue
    listener: Listener
    guards: Guards
    known: Known
    waivers_for: Callable[[PlannedStory], list[str]]
    found: list[Finding] = field(default_factory=list)
    patience_s: int | None = None  # A first try gives the tool this long to come to work. A replay waits in full.
    unfinished: int = 0  # This many inquiries are under way, or parts of guards are yet to be made smaller.
    _tasks: dict[Finding, Task] = field(default_factory=dict)
    _ext4_trials: dict[Finding, Task] = field(default_factory=dict)  # Each waits for the one before it.
    _ids: dict[str, str] = field(default_factory=dict)  # A story with the first id has had a guard with the second.

    @property
    def confirmed(self) -> list[Finding]:
        """Those that are new."""
        return [finding for finding in self.found if finding.manifest and finding.id not in self.known.reasons]

    def take_in(self, story: PlannedStory) -> tuple[Finding, Task]:
        """Return the story's finding, and the task that confirms it."""
        assert story.finding
        self.known.hurry()
        finding = self._with_the_cause_of(story) or self._finding(self._ids.get(story.finding, story.finding))
        finding.add(story)
        if finding not in self._tasks or self._tasks[finding].is_done:
            self._tasks[finding] = self.queue.start(self._confirm(finding))
        return finding, self._tasks[finding]

    def _finding(self, finding_id: str) -> Finding:
        if all(finding.id != finding_id for finding in self.found):
            self.found.append(Finding(finding_id))
        return next(finding for finding in self.found if finding.id == finding_id)

    def _with_the_cause_of(self, story: PlannedStory) -> Finding | None:
        """This spares replays. A mistake here hides nothing, since the finding is new and its guard gets the story."""
        failure = story.failure
        if failure.finding in self.known.reasons:
            return None
        for finding in self.confirmed:
            if finding.cause and is_among(finding.id, failure.possible_ids):
                is_the_likeliest = failure.possible_ids[0] == finding.id
                if is_the_likeliest or any(findings.look_alike(failure, each.failure) for each in finding.stories):
                    return finding
        return None

    def _confirm(self, finding: Finding) -> Activity[None]:
        yield from self.known.settle()  # Until then, a finding that looks new may be a known one.
        if finding in self.found and not finding.manifest and self.runs.is_on_disposable_hosts:
            yield from self._wait_for_those_like(finding)
        while finding in self.found and not finding.manifest and finding.id not in self.known.reasons:
            story = finding.next_to_replay()
            if story is None or len(finding.replayed) >= STORIES_TO_REPLAY:
                return
            finding.replayed.append(story)
            try:
                shown = yield from self._replay_alone(story)
                shown = shown or (yield from self._replay_with_its_history(story))
            except _OutOfTime:
                return
            if shown:
                finding = self._keep(finding, story, shown)
                if finding.shown_by is story:
                    finding = yield from self._explain(finding, story, shown)
            elif all(each.had_a_short_wait for each in finding.stories) and not finding.manifest:
                finding.is_withdrawn = True  # The tool may only have needed more time, which each story now gets.
                self.found.remove(finding)
                return
        if finding in self.found and finding.manifest and not finding.is_being_explained:
            self._widen_the_guard(finding)

    def _wait_for_those_like(self, finding: Finding) -> Activity[None]:
        """An earlier finding that looks the same is about to get its cause, which may be this one's too."""
        for other in self.found[: self.found.index(finding)]:
            is_pending = other in self.found and other in self._tasks
            if is_pending and findings.look_alike(other.story.failure, finding.story.failure):
                yield self._tasks[other]
        for story in [each for each in finding.stories if self._with_the_cause_of(each)]:
            finding.stories.remove(story)
            self.take_in(story)
        if not finding.stories and finding in self.found:
            self.found.remove(finding)

    def _replay_alone(self, story: PlannedStory) -> Activity[_Shown | None]:
        """With time for only one replay, it is of the whole story, which is the surest to fail again."""
        *smaller, whole = self._candidates(story)
        for script in smaller:
            if self.runs.budget.has_time_to_spare and (shown := (yield from self._replay(story, script))):
                return shown
        return (yield from self._replay(story, whole))

    def _replay_with_its_history(self, story: PlannedStory) -> Activity[_Shown | None]:
        """Play the last of what its host had played before it too, then the last two, and so on up to all."""
        assert story.result
        earlier = self.runs.used_hosts.played_before(story.result)
        # Only the broken promise is asked for, since a baseline may itself fail after such a history.
        with_a_neighbour = [each for each in self._candidates(story) if isinstance(each, Script) and each.neighbour]
        script = next(iter(with_a_neighbour), self._candidates(story)[-1])
        count = 0
        while isinstance(script, Script) and count < len(earlier):
            count = max(2 * count, 1) if self.runs.budget.has_time_to_spare else len(earlier)
            if shown := (yield from self._replay(story, script.after(earlier[-count:]))):
                return shown
        return None

    def _replay(self, story: PlannedStory, script: AnyScript) -> Activity[_Shown | None]:
        results = yield from play(Priority(Stage.CONFIRMING), [self._draft("replay", story, script)] * REPLAYS)
        if any(result.out_of_time for result in results):
            raise _OutOfTime
        is_shown = all(findings.has_the_symptom(story.failure, result) for result in results)
        return _Shown(script, results[0]) if is_shown else None

    def _draft(self, purpose: str, story: PlannedStory, script: AnyScript) -> Draft:
        name, known = f"{purpose} {story.row} {story.name}", frozenset(self.known.reasons)
        return Draft(name, story.title, script, is_a_replay=True, known=known)

    def _candidates(self, story: PlannedStory) -> Sequence[AnyScript]:
        """These scripts may confirm its failure, the smallest first."""
        breach = story.failure.breach
        own = (breach.promise, f"{breach.promise}/{breach.subject}") if breach else ()
        waivers = [waiver for waiver in self.waivers_for(story) if waiver not in own]
        # A tool that starts quickly need not be given minutes in which to bring back what it has lost.
        is_a_quick_loss = harm_of(story.failure) == "lost data" and self.patience_s is not None
        within = round(START_LIMIT_S) if is_a_quick_loss else None
        return story.script.for_a_first_try(waivers, None).guards(story.failure, within)

    def _keep(self, finding: Finding, story: PlannedStory, shown: _Shown) -> Finding:
        """A finding has the id that its guard fails with, so it may turn out to be another one."""
        its_id = findings.finding_in(shown.replay)
        if its_id and its_id != finding.id:
            if its_id not in self.known.reasons:
                self._ids[finding.id] = its_id
            finding = self._merge(finding, its_id, story, is_alike=lambda _: True)
        if not finding.manifest:
            self._begin_the_guard(finding, story, shown)
            if finding.id not in self.known.reasons:
                self.listener.found(finding.as_reported().sentence)
        return finding

    def _merge(
        self, finding: Finding, into: str, shown: PlannedStory, is_alike: Callable[[PlannedStory], bool]
    ) -> Finding:
        """The other stories begin again if they are not alike. To join a known finding, each needs its own replay."""
        self.found.remove(finding)
        other = self._finding(into)
        self._tasks.setdefault(other, self._tasks[finding])
        for story in finding.stories:
            if story is shown or (is_alike(story) and into not in self.known.reasons):
                other.add(story)
            else:
                self.take_in(story)
        return other

    def _begin_the_guard(self, finding: Finding, story: PlannedStory, shown: _Shown) -> None:
        finding.shown_by, finding.replay = story, shown.replay
        finding.needs_a_second_run = isinstance(shown.script, Script) and len(shown.script.steps) > 1
        finding.manifest = self.guards.add(finding.as_reported(), [guards.part_of(story, shown.script)])

    # The cause.

    def _explain(self, finding: Finding, story: PlannedStory, shown: _Shown) -> Activity[Finding]:
        """Once its cause is proved, a finding has the id of that."""
        if finding.id in self.known.reasons:
            return finding
        finding.is_being_explained = True
        inquiry = yield from self._inquire(story, shown.script)
        finding.is_being_explained = False
        if inquiry is None:
            return finding
        assert inquiry.failure
        its_id = inquiry.failure.finding or finding.id
        if inquiry.failure.cause or its_id in self.known.reasons:
            self.guards.remove(finding.id)
            self._ids = {old: new for old, new in self._ids.items() if new != finding.id}
            finding = self._merge(finding, its_id, story, lambda each: is_among(its_id, each.failure.possible_ids))
            if not finding.manifest:
                self._begin_the_guard(finding, story, shown)
        finding.take_the_more_telling(story, shown.replay, inquiry)
        self.guards.write(finding.as_reported())
        if inquiry.failure.cause and finding.id not in self.known.reasons:
            self.listener.explained(finding.id, inquiry.failure.cause.sentence)
        return finding

    def _inquire(self, story: PlannedStory, script: AnyScript) -> Activity[Result | None]:
        """Have the story played once more, with time to explain its failure."""
        if not self.runs.is_on_disposable_hosts or not story.failure.possible_ids:
            return None
        self.unfinished += 1
        yield Priority(Stage.CONFIRMING, 1)
        result = None
        if self.runs.budget.seconds_for_an_inquiry:
            if isinstance(script, Script):
                script = dataclasses.replace(script, within=self.patience_s or script.within)
            (result,) = yield [dataclasses.replace(self._draft("explain", story, script), is_an_inquiry=True)]
        self.unfinished -= 1
        return result if result and findings.has_the_symptom(story.failure, result) else None

    # A guard for every fault.

    def _widen_the_guard(self, finding: Finding) -> None:
        """A story goes in as it has failed. It is replaced by a smaller one once that has been seen to fail too."""
        for story in sorted(finding.stories, key=findings.lastingness) if not finding.needs_no_fault else []:
            if not self.guards.covers(finding.id, story.row, story.kind):
                *smaller, whole = self._candidates(story)
                self.guards.add(finding.as_reported(), [guards.part_of(story, whole)])
                self.unfinished += 1
                self.queue.start(self._shrink_a_part(finding, story, smaller))

    def _shrink_a_part(self, finding: Finding, story: PlannedStory, smaller: Sequence[AnyScript]) -> Activity[None]:
        for script in smaller:
            (result,) = yield from play(Priority(Stage.CONFIRMING, 2), [self._draft("replay", story, script)])
            if result.out_of_time or finding not in self.found:
                break
            if findings.has_the_symptom(story.failure, result) and findings.may_show(result, finding.id):
                self.guards.add(finding.as_reported(), [guards.part_of(story, script)])
                trial = self._try_on_ext4(finding, story, _Shown(script, result), self._ext4_trials.get(finding))
                self._ext4_trials[finding] = self.queue.start(trial)
                break
        self.unfinished -= 1

    def _try_on_ext4(
        self, finding: Finding, story: PlannedStory, shown: _Shown, earlier: Task | None
    ) -> Activity[None]:
        if earlier:
            yield earlier
        if finding.holds_on.get("ext4") is False and finding.cuts_tried < CUTS_TO_TRY_ON_EXT4:
            finding.cuts_tried += 1
            inquiry = yield from self._inquire(story, shown.script)
            if inquiry and findings.finding_in(inquiry) == finding.id:
                finding.take_the_more_telling(story, shown.replay, inquiry)
                self.guards.write(finding.as_reported())
