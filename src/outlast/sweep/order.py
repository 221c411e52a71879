"""The order in which stories are tried, so that a short budget is spent on the likeliest and the most varied."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from outlast import faults
from outlast.faults.fault import VerbFault
from outlast.faults.points import API, END, HELPER, Point, is_at, is_near
from outlast.sweep.planned import PlannedStory
from outlast.sweep.predictions import Prediction
from outlast.sweep.queue import Priority, Stage

LAST_RANK = faults.ALL[-1].rank + 1
LAST = Priority(max(Stage))
# No other story covers what these do. They are in the order in which they are tried.
OWN_CONTRACTS = (
    "destroy-leaves-nothing",
    "survives-upgrade",
    "status-tells-the-truth",
    "status-changes-nothing",
    "status-with-engine-down",
    "status-with-daemon-down",
    "concurrent-creates",
    "corrupt-registry",
    "full-disk",
)


class Order:
    """Gives stories their priorities as they are planned, one verb at a time, and remembers what is covered."""

    def __init__(self, registry: str | None) -> None:
        self._registry = registry
        self._predicted: set[tuple[str, str]] = set()  # Each is a fault and what it should hurt.
        self._places: set[str] = set()
        self._early_turns: Counter[str] = Counter()  # This counts the stories of each fault that go before the rest.

    def of_a_verb(self, stories: list[PlannedStory], predictions: Sequence[Prediction]) -> dict[PlannedStory, Priority]:
        """A few go before any verb gets more. Then come the predictions, and one story for each new fault and place."""
        by_fault = defaultdict(list)
        for story in stories:
            by_fault[story.name].append(story)
        priorities: dict[PlannedStory, Priority] = {}
        for group in by_fault.values():
            priorities |= self._in_rounds(group)

        early: dict[PlannedStory, Priority] = {}
        for number, prediction in enumerate(predictions):
            for name in prediction.faults:
                if aimed := _aimed_at(prediction, by_fault[name]):
                    is_new = (name, prediction.subject) not in self._predicted
                    self._predicted.add((name, prediction.subject))
                    # The likeliest does not wait for the other verbs, since it is likelier than any of their stories.
                    stage = Stage.NEW if not is_new else Stage.PREDICTED if early else Stage.FIRST
                    early.setdefault(aimed, Priority(stage, number, _rank(aimed)))
                    self._cover(aimed)
        for story in _firsts(by_fault):
            self._cover(story)
            early[story] = min(Priority(Stage.FIRST, 2, _rank(story)), early.get(story, LAST))
        for story in sorted(stories, key=priorities.__getitem__):
            if story not in early and (not early or not self._early_turns[story.name]):
                early[story] = self._cover(story)
        for story in sorted(stories, key=priorities.__getitem__):
            if story not in early and _point(story).pattern not in self._places:
                early[story] = self._cover(story)
        return priorities | early

    def of_the_tool(self, story: PlannedStory) -> Priority:
        """The story is in no series, as a contract or a fault between verbs is not."""
        if story.fault:
            return Priority(Stage.NEW, 0, story.fault.rank)
        if story.name in OWN_CONTRACTS:
            return Priority(Stage.NEW, 0, 8 + 3 * OWN_CONTRACTS.index(story.name))
        return Priority(Stage.REST, 0, LAST_RANK)

    def _cover(self, story: PlannedStory) -> Priority:
        """The faults take turns, so that one which fits many places does not keep the others waiting."""
        self._places.add(_point(story).pattern)
        self._early_turns[story.name] += 1
        return Priority(Stage.NEW, self._early_turns[story.name] - 1, _rank(story))

    def _in_rounds(self, group: list[PlannedStory]) -> dict[PlannedStory, Priority]:
        """One fault gets each place of a verb before it gets any place again, and so does every other fault."""
        visits: Counter[str] = Counter()
        visit_of = {}
        for story in sorted(group, key=self._unlikeliness):
            visit_of[story] = visits[_point(story).pattern]
            visits[_point(story).pattern] += 1
        in_turn = sorted(visit_of, key=visit_of.__getitem__)
        return {story: Priority(Stage.REST, turn, _rank(story)) for turn, story in enumerate(in_turn)}

    def _unlikeliness(self, story: PlannedStory) -> tuple[int, int]:
        """A cut is worst when all is written. Any other fault is worst when the verb has done part of its work."""
        point, registry = _point(story), self._registry
        if point.kind == HELPER:
            return 0, story.number  # A verb reads before it writes, and it is a wrong answer that does the harm.
        makes_a_container = is_at(point, "name", registry)
        writes_in_place = point.kind == "write" and point.pattern == registry
        if not isinstance(story.fault, VerbFault):
            preferences = [makes_a_container]  # A rival on the same instance does most harm between record and deed.
        # Another rival and a reused pid do most harm while the verb holds the registry's lock.
        elif story.fault.rival or story.fault.reuses_pids:
            preferences = [writes_in_place, is_near(point, registry), makes_a_container]
        else:
            preferences = [point.kind == END, writes_in_place, makes_a_container, is_near(point, registry)]
        preferences += [point.kind == API, True]
        # Of equals, the later point has more behind it.
        return preferences.index(True), -story.number


def _firsts(by_fault: Mapping[str, list[PlannedStory]]) -> list[PlannedStory]:
    """A kill in the verb's middle, and a power cut and a reboot after it. Its other occasions can wait."""
    kills = by_fault["kill"] or by_fault["kill-writer"]
    after = [story for name in ("power-cut", "reboot") for story in by_fault[name] if _point(story).kind == END]
    return [story for story in (*kills[len(kills) // 2 :][:1], *after) if " " not in story.row]


def _aimed_at(prediction: Prediction, stories: list[PlannedStory]) -> PlannedStory | None:
    """The stories are those of one fault, in the order of their points."""
    call = prediction.call
    if call is None:
        return next((story for story in stories if _point(story).kind == END), None)
    before = [story for story in stories if _point(story).place <= call.place]
    is_its_writers = bool(before) and _point(before[-1]).in_daemons == call.in_daemon
    return before[-1] if is_its_writers else None


def _point(story: PlannedStory) -> Point:
    assert story.point
    return story.point


def _rank(story: PlannedStory) -> int:
    assert story.fault
    return story.fault.rank
