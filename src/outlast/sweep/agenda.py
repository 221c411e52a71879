"""The stories that a sweep has planned, and which of them it is to play."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from outlast.faults.fault import Fault
from outlast.sweep import predictions
from outlast.sweep.memory import Memory, Shard
from outlast.sweep.order import Order
from outlast.sweep.planned import HISTORIES, PlannedStory
from outlast.sweep.queue import Priority, Tier
from outlast.sweep.search import Search
from outlast.sweep.traces import Trace


@dataclass
class Agenda:
    search: Search
    memory: Memory
    shard: Shard
    only_faults: Sequence[str]
    registry: str | None
    predicts: bool
    stories: list[PlannedStory] = field(default_factory=list)  # These are this shard's, or were judged before.
    elsewhere: list[PlannedStory] = field(default_factory=list)  # These are left to other shards.
    unrecorded: list[str] = field(default_factory=list)  # The reference runs of these verbs are still to come.

    def __post_init__(self) -> None:
        self.order = Order(self.registry)

    def wants(self, fault: Fault) -> bool:
        return not self.only_faults or fault.name in self.only_faults

    def add(self, stories: list[PlannedStory], priority_of: Callable[[PlannedStory], Priority]) -> None:
        self._queue({story: priority_of(story) for story in self._to_play(stories)})

    def add_with_points(self, stories: list[PlannedStory], trace: Trace | None = None) -> None:
        """The stories are of one verb. Its trace may predict which of them will fail."""
        predicted = predictions.predict(trace, self.registry) if trace and self.predicts else []
        self._queue(self.order.of_a_verb(self._to_play(stories), predicted))

    def _to_play(self, stories: list[PlannedStory]) -> list[PlannedStory]:
        to_play = []
        for story in stories:
            if self.only_faults and story.kind not in self.only_faults:
                continue
            story.earlier = self.memory.result_of(story.key, list(self.search.known))
            if story.earlier or self.shard.owns(story.key):
                self.stories.append(story)
                to_play += [] if story.earlier else [story]
            else:
                self.elsewhere.append(story)
        return to_play

    def _queue(self, priorities: Mapping[PlannedStory, Priority]) -> None:
        self.search.add({story: self._by_its_wait(story, priority) for story, priority in priorities.items()})

    def _by_its_wait(self, story: PlannedStory, usual: Priority) -> Priority:
        """What has shown a new finding goes first. What has been played at all waits behind what never was."""
        entry = self.memory.entries.get(story.key)
        if entry is None or entry.played_at is None or story.row == HISTORIES:
            return usual
        if entry.finding and entry.finding not in self.search.known:
            return Priority(Tier.PREDICTED)
        return Priority(Tier.TRIED_BEFORE, round(entry.played_at))
