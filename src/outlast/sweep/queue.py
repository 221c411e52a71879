"""The one queue from which a sweep's workers take all that they play.

Whatever a sweep does is a generator, which reads from top to bottom and yields whenever it has to wait:

    yield priority             # It goes on once a worker is free, and nothing more urgent is waiting.
    results = yield requests   # They are played at once.
    yield task                 # It goes on once that has ended.

One that is still waiting when the budget ends is simply left there.
"""

from __future__ import annotations

import enum
import heapq
import itertools
from collections import deque
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar

from outlast.model.results import Result
from outlast.model.trials import Trial
from outlast.player.scenario import Scenario
from outlast.sweep.scripts import AnyScript


class Stage(enum.IntEnum):
    CONFIRMING = enum.auto()  # This is for replays.
    FIRST = enum.auto()  # This is for the tour, and for the few scenarios that every verb gets before any gets more.
    PREDICTED = enum.auto()
    NEW = enum.auto()  # This is for the first scenario of a fault or a place, and for where recoveries have differed.
    REST = enum.auto()
    SPARE = enum.auto()  # This is for what an earlier sweep has played on another build, and for histories.


class Priority(NamedTuple):
    stage: Stage
    turn: int = 0
    rank: int = 0


@dataclass(frozen=True)
class Request:
    """A request to a worker: play this script, whose manifest is yet to be written."""

    name: str
    title: str
    script: AnyScript | Scenario  # A scenario of the suite is played as its catalogue lists it.
    is_a_replay: bool = False  # Any other request has to end early enough to leave time for one.
    wants_a_new_host: bool = False  # A replay always does.
    finds_the_cause: bool = False  # If it fails, it has time for the replays that explain that.
    is_intermittent: bool = False  # Such a failure has come in one replay, and not in another of the same script.
    may_leave_its_instance: bool = False
    outlines_its_calls: bool = False  # Its recovery is to be compared with another's, down to the kinds of its calls.
    takes_the_instance_of: str | None = None  # This is the folder of a job.
    tour_host: int | None = None  # It is played on this one of the tour's hosts, which meet no fault.
    trial: Trial | None = None  # A replay has none, because it is to be read as a person's manifest would be.
    known: frozenset[str] = frozenset()  # These findings are known.


class Players(Protocol):
    @property
    def is_busy(self) -> bool: ...

    def has_room(self, is_urgent: bool) -> bool:
        """Whether a request may start now. Towards the end of the budget, only an urgent one may."""

    def start(self, request: Request) -> Hashable:
        """Return what `wait` will know it by."""

    def wait(self) -> dict[Hashable, Result]:
        """Return the results that come within a moment."""


@dataclass(eq=False)
class Task:
    activity: Activity[object]
    is_done: bool = False
    priority: Priority | None = None  # It is waiting for this turn.
    is_urgent: bool = False
    results: list[Result | None] = field(default_factory=list)
    followers: list[Task] = field(default_factory=list)


Outcome = TypeVar("Outcome")
Activity = Generator[Priority | list[Request] | Task, list[Result], Outcome]


def play(priority: Priority, requests: list[Request]) -> Activity[list[Result]]:
    yield priority
    return (yield requests)


class Queue:
    def __init__(self, players: Players) -> None:
        self._players = players
        self._ready: deque[Task] = deque()  # These go on at once.
        self._waiting: list[tuple[Priority, int, Task]] = []
        self._numbers = itertools.count()
        self._due: deque[tuple[Task, int, Request]] = deque()  # These requests have had their turn.
        self._running: dict[Hashable, tuple[Task, int]] = {}

    def start(self, activity: Activity[object]) -> Task:
        self._ready.append(task := Task(activity))
        return task

    def hurry(self, task: Task, priority: Priority) -> None:
        """If the task is waiting for its turn, give it this one."""
        if task.priority and priority < task.priority:
            self._line_up(task, priority)

    def work(self, is_over: Callable[[], bool]) -> None:
        """Play until nothing is left that has room, or until `is_over`, which is asked a few times a second."""
        while True:
            self._go_on_with_the_ready()
            if is_over():
                return
            self._fill()
            if not self._players.is_busy:
                return
            for handle, result in self._players.wait().items():
                task, number = self._running.pop(handle)
                task.results[number] = result
                if all(task.results):
                    self._ready.append(task)

    def _fill(self) -> None:
        while True:
            is_urgent = bool(self._waiting) and self._waiting[0][0].stage == Stage.CONFIRMING
            if self._due and self._players.has_room(self._due[0][0].is_urgent):
                task, number, request = self._due.popleft()
                self._running[self._players.start(request)] = task, number
            elif self._waiting and self._players.has_room(is_urgent):
                priority, _, task = heapq.heappop(self._waiting)
                if task.priority == priority:  # Otherwise it has been hurried.
                    task.priority, task.is_urgent = None, is_urgent
                    self._ready.append(task)
                    self._go_on_with_the_ready()
            else:
                return

    def _go_on_with_the_ready(self) -> None:
        while self._ready:
            task = self._ready.popleft()
            results, task.results = list(filter(None, task.results)), []
            try:
                self._have_wait(task, task.activity.send(results) if results else next(task.activity))
            except StopIteration:
                task.is_done = True
                self._ready += task.followers

    def _have_wait(self, task: Task, awaited: Priority | list[Request] | Task) -> None:
        if isinstance(awaited, Priority):
            self._line_up(task, awaited)
        elif isinstance(awaited, Task):
            (self._ready if awaited.is_done else awaited.followers).append(task)
        else:
            task.results = [None] * len(awaited)
            entries = [(task, number, request) for number, request in enumerate(awaited)]
            self._due = deque([*entries, *self._due] if task.is_urgent else [*self._due, *entries])

    def _line_up(self, task: Task, priority: Priority) -> None:
        task.priority = priority
        heapq.heappush(self._waiting, (priority, next(self._numbers), task))
