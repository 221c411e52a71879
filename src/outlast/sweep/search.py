"""Playing a story to its verdict."""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.context.timeline import BOOT
from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.faults.fault import HostFault
from outlast.faults.points import is_in_a_file
from outlast.model.results import Result
from outlast.run.listener import Listener
from outlast.sweep import findings
from outlast.sweep.confirming import Confirming
from outlast.sweep.guards import Guards
from outlast.sweep.hand_overs import HandOvers
from outlast.sweep.known import Known
from outlast.sweep.orders import Orders
from outlast.sweep.planned import BETWEEN, PlannedStory
from outlast.sweep.queue import Activity, Draft, Priority, Queue, Stage, Task
from outlast.sweep.running import Runs, watching_daemons
from outlast.sweep.scripts import Script

ATTEMPTS = 2  # A story that is inconclusive, as when its point is not reached, is tried this many times on a new host.
ENOUGH_STORIES = 2  # Once a fault has shown one new finding this often in a verb, it is not tried there again.
LEAST_PATIENCE_S = 4
AGAIN = Priority(Stage.PREDICTED)  # A story that has to be played again has waited for its turn once already.


class Dropped(NamedTuple):
    """A check that later stories leave out, because it fails even with no fault."""

    row: str | None  # It is left out of this row's stories, or of all.
    waiver: str
    reason: str


@dataclass
class Search:
    runs: Runs
    queue: Queue
    listener: Listener
    guards: Guards
    known: Known
    dropped: list[Dropped] = field(default_factory=list)
    asked_verbs: list[str] = field(default_factory=list)  # The tour has seen these change nothing.
    tour: Task | None = None  # Until this has ended, there may be more of them.
    _asked_on_new_hosts: set[str] = field(default_factory=set)  # These waivers would settle those questions.

    def __post_init__(self) -> None:
        self._orders = Orders(self.runs, self.queue)
        self._hand_overs = HandOvers(self.queue, is_on=self.runs.used_hosts.is_on)
        self.findings = Confirming(self.runs, self.queue, self.listener, self.guards, self.known, self._waivers_for)

    def allow_for(self, slowest_start_s: float) -> None:
        patience_s = round(LEAST_PATIENCE_S + 2 * slowest_start_s)
        self.findings.patience_s = patience_s if patience_s < START_LIMIT_S else None

    def take_in_reference(self, story: PlannedStory) -> None:
        """A promise that is broken with no fault is reported once, and is left out of the stories that follow."""
        self._drop_the_check_of(story)
        self.findings.take_in(story)

    def start(self, story: PlannedStory, priority: Priority) -> Task:
        task = self.queue.start(self._judge(story, priority))
        self._hand_overs.note_waiting(story, task)
        return task

    def _judge(self, story: PlannedStory, priority: Priority) -> Activity[None]:
        yield priority
        self._hand_overs.note_its_turn(story)
        if self._is_like_a_new_finding(story):
            story.is_alike = True
            yield from self.known.settle()
            if self._is_like_a_new_finding(story):
                return
            story.is_alike = False
            yield priority
        yield from self._orders.record_for(story, priority)

        tries = tries_on_new_hosts = 0
        while True:
            story.result = yield from self._try(story, None if tries else priority)
            self._orders.note_end(story)
            tries += 1
            tries_on_new_hosts += not story.result.host_used_by
            if story.finding and not self._was_dropped_meanwhile(story):
                finding, confirming = self.findings.take_in(story)
                yield confirming
                if not finding.is_withdrawn:
                    return
            elif not story.finding and not self._is_worth_another_try(story, tries_on_new_hosts):
                if not (yield from self._has_left_a_verb_unasked(story)):
                    return
                story.result, tries, tries_on_new_hosts = None, 0, 0
                yield priority
                continue
            if story.finding or story.has_a_question:
                story.result = None
            elif tries_on_new_hosts and story.looser_script:
                story.script = story.looser_script
            yield AGAIN

    def _is_worth_another_try(self, story: PlannedStory, tries_on_new_hosts: int) -> bool:
        """A question would only be asked again, unless it is the used host that differs from the baseline's."""
        if not story.has_a_question:
            return story.status == "inconclusive" and tries_on_new_hosts < ATTEMPTS
        assert story.result
        about = {waiver for each in story.result.settlements for waiver in each.waivers}
        if tries_on_new_hosts:
            self._asked_on_new_hosts |= about
        return not tries_on_new_hosts and not (about and about <= self._asked_on_new_hosts)

    def _has_left_a_verb_unasked(self, story: PlannedStory) -> Activity[bool]:
        """The first stories do not wait for the tour, and so may have to be played again."""
        if story.status != "passed" or not _asks_every_verb(story):
            return False
        if self.tour:
            yield self.tour
        assert isinstance(story.script, Script)
        return len(story.script.ask) < len(self.asked_verbs)

    def _try(self, story: PlannedStory, first_turn: Priority | None) -> Activity[Result]:
        """Only a first try, which had this turn, may take an instance from another story or leave one to it."""
        draft = self._draft_of(story, is_the_first_try=first_turn is not None)
        if first_turn and self._hand_overs.expect_one_from(story, first_turn):
            (result,) = yield [dataclasses.replace(draft, may_leave_its_instance=True)]
            if (yield from self._hand_overs.pass_on(story, result)):
                return result
            yield AGAIN
        gift = self._hand_overs.gift_for(story)
        (result,) = yield [dataclasses.replace(draft, takes_the_instance_of=gift.folder if gift else None)]
        if gift and findings.finding_in(result) and result.failure:
            # If the story that made the instance fails in the same way by itself, the finding is that one's.
            (of_the_giver,) = yield [self._draft_of(gift.giver, is_the_first_try=True)]
            if findings.has_the_symptom(result.failure, of_the_giver):
                (result,) = yield [dataclasses.replace(draft, wants_a_new_host=True)]
        return result

    def _draft_of(self, story: PlannedStory, is_the_first_try: bool) -> Draft:
        within = self.findings.patience_s if is_the_first_try and self.runs.budget.has_time_to_spare else None
        story.had_a_short_wait, story.waivers = within is not None, self._waivers_for(story)
        if _asks_every_verb(story):
            assert isinstance(story.script, Script)
            story.script = dataclasses.replace(story.script, ask=tuple(self.asked_verbs))
        script = story.script.for_a_first_try(story.waivers, within)
        if story.has_its_recovery_swept and isinstance(script, Script):
            script = watching_daemons(script, self.runs)
        return Draft(
            f"{story.row} {story.name}",
            story.title,
            script,
            wants_a_new_host=not is_the_first_try,
            trial=story.trial,
            known=frozenset(self.known.reasons),
        )

    def _waivers_for(self, story: PlannedStory) -> list[str]:
        return [each.waiver for each in self.dropped if each.row in (None, story.row)]

    def _was_dropped_meanwhile(self, story: PlannedStory) -> bool:
        breach = story.failure.breach
        new = set(self._waivers_for(story)) - set(story.waivers)
        return breach is not None and bool(new & {breach.promise, f"{breach.promise}/{breach.subject}"})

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
        for finding in self.findings.confirmed:
            if not finding.needs_no_fault:
                same = [other for other in finding.stories if (other.row, other.name) == (story.row, story.name)]
                if len(same) >= ENOUGH_STORIES or any(_would_repeat(story, other) for other in finding.stories):
                    return True
        return False


def _asks_every_verb(story: PlannedStory) -> bool:
    """A variant, an occasion and a history add little to the states that the verbs are asked about."""
    is_plain = story.row == BETWEEN or (story.trial is not None and story.row == story.trial.verb)
    return is_plain and story.fault is not None and story.fault.asks_every_verb


def _would_repeat(story: PlannedStory, failed: PlannedStory) -> bool:
    """Another verb may have its own copy of a mistake, so it is tried once, and then the guard has it too."""
    if isinstance(failed.fault, HostFault) and failed.fault.is_a_plain_boot and failed.row == BETWEEN:
        return story.row == BOOT or (isinstance(story.fault, HostFault) and story.fault.reboots)
    if story.point is None or failed.point is None or not is_in_a_file(story.point) or story.row != failed.row:
        return False
    return (story.name, story.point.kind, story.point.pattern) == (failed.name, failed.point.kind, failed.point.pattern)
