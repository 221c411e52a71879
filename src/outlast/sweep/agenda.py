"""The scenarios that a sweep has planned, and which of them it is to play."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from outlast.faults.fault import Fault
from outlast.sweep.classes import Series
from outlast.sweep.memory import Memory, Shard
from outlast.sweep.order import Order
from outlast.sweep.planned import HISTORIES, PlannedScenario
from outlast.sweep.predictions import Prediction
from outlast.sweep.queue import Activity, Priority, Stage, Task
from outlast.sweep.search import Search

SPLITTING = Priority(Stage.NEW, 1)


@dataclass
class Agenda:
    search: Search
    order: Order
    memory: Memory
    shard: Shard
    only_faults: Sequence[str]
    takes_shortcuts: bool  # If false, nothing is predicted, and every point is played.
    scenarios: list[PlannedScenario] = field(default_factory=list)  # These are this shard's, or were judged before.
    elsewhere: list[PlannedScenario] = field(default_factory=list)  # These are left to other shards.
    unrecorded: list[str] = field(default_factory=list)  # The scenarios of these verbs are still to be planned.
    _tasks: dict[PlannedScenario, Task] = field(default_factory=dict)

    def wants(self, fault: Fault) -> bool:
        return not self.only_faults or fault.name in self.only_faults

    def may_cut_short(self, fault: Fault) -> bool:
        """Whether it may be left out where it would show nothing new. One that a person has named never is."""
        return self.takes_shortcuts and fault.name not in self.only_faults

    def add(self, scenarios: list[PlannedScenario], priority: Priority | None = None) -> None:
        """They are in no series. By default, each has the priority of its fault or contract."""
        for scenario in filter(self._is_wanted, scenarios):
            if self._enter(scenario, self.shard.owns(scenario.key)):
                self._start(scenario, priority or self.order.of_the_tool(scenario))

    def add_series(self, every: Sequence[Series], predictions: Sequence[Prediction] = ()) -> None:
        """They are of one verb. All of a series goes to one shard, which can then split it by itself."""
        to_play = []
        for series in every:
            places = series.landmarks if self.takes_shortcuts else range(len(series.points))
            scenarios = {place: series.scenario(place) for place in places}
            if not self._is_wanted(scenarios[0]):
                continue
            is_ours = self.shard.owns(scenarios[0].key)
            to_play += [scenario for scenario in scenarios.values() if self._enter(scenario, is_ours)]
            for (low, first), (high, last) in itertools.pairwise(scenarios.items()):
                if high - low > 1:
                    first.unplayed_after = high - low - 1
                    self.search.queue.start(self._close_the_gap(series, low, first, high, last, is_ours))
        for scenario, priority in self.order.of_a_verb(to_play, predictions).items():
            self._start(scenario, priority)

    def wait_for(self, *scenarios: PlannedScenario) -> Activity[None]:
        for scenario in scenarios:
            if scenario in self._tasks:
                yield self._tasks[scenario]

    def _close_the_gap(
        self, series: Series, low: int, first: PlannedScenario, high: int, last: PlannedScenario, is_ours: bool
    ) -> Activity[None]:
        """`first` and `last` are the scenarios at the places `low` and `high` of the series."""
        yield from self.wait_for(first, last)
        if high - low == 1 or not first.outcome or not last.outcome:
            return
        if first.outcome == last.outcome and series.is_one_class(low, high, first.outcome):
            first.is_representative = True
            return
        place = (low + high) // 2
        middle = series.scenario(place)
        first.unplayed_after, middle.unplayed_after = place - low - 1, high - place - 1
        if self._enter(middle, is_ours):
            self._start(middle, SPLITTING)
        self.search.queue.start(self._close_the_gap(series, low, first, place, middle, is_ours))
        self.search.queue.start(self._close_the_gap(series, place, middle, high, last, is_ours))

    def _is_wanted(self, scenario: PlannedScenario) -> bool:
        return not self.only_faults or scenario.kind in self.only_faults

    def _enter(self, scenario: PlannedScenario, is_ours: bool) -> bool:
        """Return True if it is to be played."""
        scenario.earlier = self.memory.result_of(scenario.key, list(self.search.known.reasons))
        (self.scenarios if scenario.earlier or is_ours else self.elsewhere).append(scenario)
        return is_ours and not scenario.earlier

    def _start(self, scenario: PlannedScenario, priority: Priority) -> None:
        self._tasks[scenario] = self.search.start(scenario, self._by_its_wait(scenario, priority))

    def _by_its_wait(self, scenario: PlannedScenario, usual: Priority) -> Priority:
        """What has shown a new finding goes first. What has been played at all waits behind what never was."""
        entry = self.memory.entries.get(scenario.key)
        if entry is None or entry.played_at is None or scenario.row == HISTORIES:
            return usual
        if entry.finding and entry.finding not in self.search.known.reasons:
            return Priority(Stage.FIRST, 1)
        return Priority(Stage.SPARE, 0, round(entry.played_at))
