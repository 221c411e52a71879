"""The one queue from which a sweep's workers take all that they play."""

from __future__ import annotations

import enum
import heapq
import itertools
from collections import deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from outlast.model.results import Result
from outlast.model.trials import Trial
from outlast.player.scenario import Scenario
from outlast.sweep.scripts import AnyScript


class Tier(enum.IntEnum):
    CONFIRMING = enum.auto()  # This is for replays.
    FIRST_REFERENCE = enum.auto()  # No story can be planned without it.
    PREDICTED = enum.auto()
    REFERENCE = enum.auto()
    NEW = enum.auto()  # This is for the first story of a verb, of a fault or of a place.
    REST = enum.auto()
    ALIKE = enum.auto()  # Another point has stood for this one.
    TRIED_BEFORE = enum.auto()  # A sweep that this one resumes has played it on another build.
    HISTORIES = enum.auto()


class Priority(NamedTuple):
    tier: Tier
    turn: int = 0
    rank: int = 0


@dataclass(frozen=True)
class Draft:
    """A manifest that is yet to be written."""

    name: str
    title: str
    script: AnyScript | Scenario  # A scenario of the suite is played as its catalogue lists it.
    is_a_replay: bool = False  # Any other draft has to end early enough to leave time for one.
    may_share: bool = False  # If it leaves a state that has been judged, that verdict counts.
    trial: Trial | None = None  # A replay has none, because it is to be read as a person's manifest would be.
    known: frozenset[str] = frozenset()  # These findings are known.


class Players(Protocol):
    @property
    def is_busy(self) -> bool: ...

    def has_room(self, is_urgent: bool) -> bool:
        """Whether a draft may start now. Towards the end of the budget, only an urgent one may."""

    def start(self, draft: Draft) -> Hashable:
        """Return what `wait` will know it by."""

    def wait(self) -> dict[Hashable, Result]:
        """Return the results that come within a moment."""


@dataclass(eq=False)
class _Task:
    is_urgent: bool
    begin: Callable[[], list[Draft]]
    end: Callable[[list[Result]], None]
    results: list[Result | None] = field(default_factory=list)


class Queue:
    def __init__(self, players: Players) -> None:
        self._players = players
        self._waiting: list[tuple[Priority, int, _Task]] = []
        self._numbers = itertools.count()
        self._begun: deque[tuple[_Task, int, Draft]] = deque()  # These drafts are of tasks that have begun.
        self._running: dict[Hashable, tuple[_Task, int]] = {}

    def add(self, priority: Priority, begin: Callable[[], list[Draft]], end: Callable[[list[Result]], None]) -> None:
        """`begin` is called when its turn comes, and may then find nothing to play. `end` gets its drafts' results."""
        task = _Task(priority.tier == Tier.CONFIRMING, begin, end)
        heapq.heappush(self._waiting, (priority, next(self._numbers), task))

    def work(self, is_over: Callable[[], bool]) -> None:
        """Play until nothing is left that has room, or until `is_over`, which is asked a few times a second."""
        while not is_over():
            self._fill()
            if not self._players.is_busy:
                return
            for handle, result in self._players.wait().items():
                task, number = self._running.pop(handle)
                task.results[number] = result
                if all(task.results):
                    task.end(list(filter(None, task.results)))

    def _fill(self) -> None:
        while True:
            is_urgent = bool(self._waiting) and self._waiting[0][2].is_urgent
            if self._begun and self._players.has_room(self._begun[0][0].is_urgent):
                task, number, draft = self._begun.popleft()
                self._running[self._players.start(draft)] = task, number
            elif self._waiting and self._players.has_room(is_urgent):
                self._begin(heapq.heappop(self._waiting)[2])
            else:
                return

    def _begin(self, task: _Task) -> None:
        drafts = task.begin()
        task.results = [None] * len(drafts)
        entries = [(task, number, draft) for number, draft in enumerate(drafts)]
        if task.is_urgent:
            self._begun.extendleft(reversed(entries))
        else:
            self._begun.extend(entries)
