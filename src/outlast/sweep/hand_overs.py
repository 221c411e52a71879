"""Handing an instance on: one that a story has made in spite of its fault is the set-up of another story.

The first story then skips its `destroy`, and the second its `create`. The `destroy` with which the second ends is that
of both. So the first has passed only once the second has, and otherwise it is played again, whole.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from outlast.model.results import Result
from outlast.sweep.planned import HISTORIES, PlannedStory
from outlast.sweep.queue import Activity, Priority, Queue, Stage, Task
from outlast.sweep.scripts import Script

NEXT = Priority(Stage.FIRST, -1)

Offer = tuple[str, str]  # This is a kind of host, and the verb that has made the instance.


class Gift(NamedTuple):
    giver: PlannedStory
    folder: str  # This is the folder of the job that has left the instance.


class HandOvers:
    def __init__(self, queue: Queue, is_on: bool) -> None:
        self._queue = queue
        self._is_on = is_on
        self._waiting: defaultdict[Offer, dict[PlannedStory, Task]] = defaultdict(dict)  # These could take one.
        self._promised: Counter[Offer] = Counter()  # This many running stories may leave one.
        self._given: dict[PlannedStory, Gift] = {}
        self._unfit_rows: set[str] = set()  # A story of each has taken an instance, and has not passed.

    def note_waiting(self, story: PlannedStory, task: Task) -> None:
        if self._is_on and (wanted := _wanted_by(story)):
            self._waiting[wanted][story] = task

    def note_its_turn(self, story: PlannedStory) -> None:
        if wanted := _wanted_by(story):
            self._waiting[wanted].pop(story, None)

    def gift_for(self, story: PlannedStory) -> Gift | None:
        """Only a story's first try gets one."""
        return self._given.pop(story, None)

    def expect_one_from(self, story: PlannedStory, priority: Priority) -> bool:
        """Return True if the story may leave its instance. Then call `pass_on` with its result."""
        offer = _offered_by(story)
        if offer is None or priority.stage < Stage.NEW or len(self._takers(offer)) <= self._promised[offer]:
            return False
        self._promised[offer] += 1
        return True

    def pass_on(self, story: PlannedStory, result: Result) -> Activity[bool]:
        """Return True if the result stands."""
        offer = _offered_by(story)
        assert offer
        self._promised[offer] -= 1
        if not result.has_left_its_instance or result.verdict != "passed":
            return True
        takers = self._takers(offer)
        if not takers or result.wear is None:
            return False
        taker = min(takers, key=lambda each: takers[each].priority or NEXT)
        task = self._waiting[offer].pop(taker)
        self._given[taker] = Gift(story, result.folder)
        self._queue.hurry(task, NEXT)
        yield task
        if taker.status != "passed":
            self._unfit_rows.add(taker.row)
        return taker.status == "passed" and taker.result is not None and taker.result.host_used_by == result.folder

    def _takers(self, offer: Offer) -> dict[PlannedStory, Task]:
        return {story: task for story, task in self._waiting[offer].items() if story.row not in self._unfit_rows}


def _offered_by(story: PlannedStory) -> Offer | None:
    """A row that has more than the verb in its name is of a variant or an occasion."""
    script, trial = story.script, story.trial
    if not isinstance(script, Script) or not script.may_share_its_host or script.set_up or not trial:
        return None
    return (script.kind_of_host, story.row) if story.row == trial.verb and not trial.rival_verb else None


def _wanted_by(story: PlannedStory) -> Offer | None:
    """One whose recovery is traced may need another kind of host than its script says."""
    script = story.script
    if not isinstance(script, Script) or story.has_its_recovery_swept or story.row == HISTORIES:
        return None
    return (script.kind_of_host, script.creating_verb) if script.may_share_its_host and script.creating_verb else None
