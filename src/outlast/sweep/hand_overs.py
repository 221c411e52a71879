"""Handing an instance on: one that a scenario has made in spite of its fault is the set-up of another scenario.

The first scenario then skips its `destroy`, and the second its `create`. The `destroy` with which the second ends is
that of both. So the first has passed only once the second has, and otherwise it is played again, whole.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import NamedTuple

from outlast.model.results import Result
from outlast.sweep.planned import HISTORIES, PlannedScenario
from outlast.sweep.queue import Activity, Priority, Queue, Stage, Task
from outlast.sweep.scripts import Script

NEXT = Priority(Stage.FIRST, -1)

Offer = tuple[str, str]  # This is a kind of host, and the verb that has made the instance.


class Gift(NamedTuple):
    giver: PlannedScenario
    folder: str  # This is the folder of the job that has left the instance.


class HandOvers:
    def __init__(self, queue: Queue, is_on: bool) -> None:
        self._queue = queue
        self._is_on = is_on
        self._waiting: defaultdict[Offer, dict[PlannedScenario, Task]] = defaultdict(dict)  # These could take one.
        self._promised: Counter[Offer] = Counter()  # This many running scenarios may leave one.
        self._given: dict[PlannedScenario, Gift] = {}
        self._unfit_rows: set[str] = set()  # A scenario of each has taken an instance, and has not passed.

    def note_waiting(self, scenario: PlannedScenario, task: Task) -> None:
        if self._is_on and (wanted := _wanted_by(scenario)):
            self._waiting[wanted][scenario] = task

    def note_its_turn(self, scenario: PlannedScenario) -> None:
        if wanted := _wanted_by(scenario):
            self._waiting[wanted].pop(scenario, None)

    def gift_for(self, scenario: PlannedScenario) -> Gift | None:
        """Only a scenario's first try gets one."""
        return self._given.pop(scenario, None)

    def expect_one_from(self, scenario: PlannedScenario, priority: Priority) -> bool:
        """Return True if the scenario may leave its instance. Then call `pass_on` with its result."""
        offer = _offered_by(scenario)
        if offer is None or priority.stage < Stage.NEW or len(self._takers(offer)) <= self._promised[offer]:
            return False
        self._promised[offer] += 1
        return True

    def pass_on(self, scenario: PlannedScenario, result: Result) -> Activity[bool]:
        """Return True if the result stands."""
        offer = _offered_by(scenario)
        assert offer
        self._promised[offer] -= 1
        if not result.has_left_its_instance or result.verdict != "passed":
            return True
        takers = self._takers(offer)
        if not takers or result.wear is None:
            return False
        taker = min(takers, key=lambda each: takers[each].priority or NEXT)
        task = self._waiting[offer].pop(taker)
        self._given[taker] = Gift(scenario, result.folder)
        self._queue.hurry(task, NEXT)
        yield task
        if taker.status != "passed":
            self._unfit_rows.add(taker.row)
        return taker.status == "passed" and taker.result is not None and taker.result.host_used_by == result.folder

    def _takers(self, offer: Offer) -> dict[PlannedScenario, Task]:
        return {
            scenario: task for scenario, task in self._waiting[offer].items() if scenario.row not in self._unfit_rows
        }


def _offered_by(scenario: PlannedScenario) -> Offer | None:
    """A row that has more than the verb in its name is of a variant or a precondition."""
    script, trial = scenario.script, scenario.trial
    if not isinstance(script, Script) or not script.may_share_its_host or script.set_up or not trial:
        return None
    return (script.kind_of_host, scenario.row) if scenario.row == trial.verb and not trial.rival_verb else None


def _wanted_by(scenario: PlannedScenario) -> Offer | None:
    """One whose recovery is traced may need another kind of host than its script says."""
    script = scenario.script
    if not isinstance(script, Script) or scenario.has_its_recovery_swept or scenario.row == HISTORIES:
        return None
    return (script.kind_of_host, script.creating_verb) if script.may_share_its_host and script.creating_verb else None
