"""The order in which scenarios are tried, so that a short budget is spent on the likeliest and the most varied."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from outlast import faults
from outlast.faults.fault import VerbFault
from outlast.faults.points import API, END, HELPER, Point, is_at, is_near
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.predictions import Prediction
from outlast.sweep.queue import Priority, Stage

LAST_RANK = faults.ALL[-1].rank + 1
LAST = Priority(max(Stage))
# No other scenario covers what these do. They are in the order in which they are tried.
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
    """Gives scenarios their priorities as they are planned, one verb at a time, and remembers what is covered."""

    def __init__(self, registry: str | None) -> None:
        self._registry = registry
        self._predicted: set[tuple[str, str]] = set()  # Each is a fault and what it should hurt.
        self._places: set[str] = set()
        self._early_turns: Counter[str] = Counter()  # This counts the scenarios of each fault that go before the rest.

    def of_a_verb(
        self, scenarios: list[PlannedScenario], predictions: Sequence[Prediction]
    ) -> dict[PlannedScenario, Priority]:
        """A few go before any verb gets more. Then come the predictions, and one for each new fault and place."""
        by_fault = defaultdict(list)
        for scenario in scenarios:
            by_fault[scenario.name].append(scenario)
        priorities: dict[PlannedScenario, Priority] = {}
        for group in by_fault.values():
            priorities |= self._in_rounds(group)

        early: dict[PlannedScenario, Priority] = {}
        for number, prediction in enumerate(predictions):
            for name in prediction.faults:
                if aimed := _aimed_at(prediction, by_fault[name]):
                    is_new = (name, prediction.subject) not in self._predicted
                    self._predicted.add((name, prediction.subject))
                    # The likeliest does not wait for the other verbs, since it is likelier than any of their scenarios.
                    stage = Stage.NEW if not is_new else Stage.PREDICTED if early else Stage.FIRST
                    early.setdefault(aimed, Priority(stage, number, _rank(aimed)))
                    self._cover(aimed)
        for scenario in _firsts(by_fault):
            self._cover(scenario)
            early[scenario] = min(Priority(Stage.FIRST, 2, _rank(scenario)), early.get(scenario, LAST))
        for scenario in sorted(scenarios, key=priorities.__getitem__):
            if scenario not in early and (not early or not self._early_turns[scenario.name]):
                early[scenario] = self._cover(scenario)
        for scenario in sorted(scenarios, key=priorities.__getitem__):
            if scenario not in early and _point(scenario).pattern not in self._places:
                early[scenario] = self._cover(scenario)
        return priorities | early

    def of_the_tool(self, scenario: PlannedScenario) -> Priority:
        """The scenario is in no series, as a contract or a fault between verbs is not."""
        if scenario.fault:
            return Priority(Stage.NEW, 0, scenario.fault.rank)
        if scenario.name in OWN_CONTRACTS:
            return Priority(Stage.NEW, 0, 8 + 3 * OWN_CONTRACTS.index(scenario.name))
        return Priority(Stage.REST, 0, LAST_RANK)

    def _cover(self, scenario: PlannedScenario) -> Priority:
        """The faults take turns, so that one which fits many places does not keep the others waiting."""
        self._places.add(_point(scenario).pattern)
        self._early_turns[scenario.name] += 1
        return Priority(Stage.NEW, self._early_turns[scenario.name] - 1, _rank(scenario))

    def _in_rounds(self, group: list[PlannedScenario]) -> dict[PlannedScenario, Priority]:
        """One fault gets each place of a verb before it gets any place again, and so does every other fault."""
        visits: Counter[str] = Counter()
        visit_of = {}
        for scenario in sorted(group, key=self._unlikeliness):
            visit_of[scenario] = visits[_point(scenario).pattern]
            visits[_point(scenario).pattern] += 1
        in_turn = sorted(visit_of, key=visit_of.__getitem__)
        return {scenario: Priority(Stage.REST, turn, _rank(scenario)) for turn, scenario in enumerate(in_turn)}

    def _unlikeliness(self, scenario: PlannedScenario) -> tuple[int, int]:
        """A cut is worst when all is written. Any other fault is worst when the verb has done part of its work."""
        point, registry = _point(scenario), self._registry
        if point.kind == HELPER:
            return 0, scenario.number  # A verb reads before it writes, and it is a wrong answer that does the harm.
        makes_a_container = is_at(point, "name", registry)
        writes_in_place = point.kind == "write" and point.pattern == registry
        if not isinstance(scenario.fault, VerbFault):
            preferences = [makes_a_container]  # A rival on the same instance does most harm between record and deed.
        # Another rival and a reused pid do most harm while the verb holds the registry's lock.
        elif scenario.fault.rival or scenario.fault.reuses_pids:
            preferences = [writes_in_place, is_near(point, registry), makes_a_container]
        else:
            preferences = [point.kind == END, writes_in_place, makes_a_container, is_near(point, registry)]
        preferences += [point.kind == API, True]
        # Of equals, the later point has more behind it.
        return preferences.index(True), -scenario.number


def _firsts(by_fault: Mapping[str, list[PlannedScenario]]) -> list[PlannedScenario]:
    """A kill in the verb's middle, and a power cut and a reboot after it. Its other preconditions can wait."""
    kills = by_fault["kill"] or by_fault["kill-writer"]
    after = [
        scenario for name in ("power-cut", "reboot") for scenario in by_fault[name] if _point(scenario).kind == END
    ]
    return [scenario for scenario in (*kills[len(kills) // 2 :][:1], *after) if " " not in scenario.row]


def _aimed_at(prediction: Prediction, scenarios: list[PlannedScenario]) -> PlannedScenario | None:
    """The scenarios are those of one fault, in the order of their points."""
    call = prediction.call
    if call is None:
        return next((scenario for scenario in scenarios if _point(scenario).kind == END), None)
    before = [scenario for scenario in scenarios if _point(scenario).place <= call.place]
    is_its_writers = bool(before) and _point(before[-1]).in_daemons == call.in_daemon
    return before[-1] if is_its_writers else None


def _point(scenario: PlannedScenario) -> Point:
    assert scenario.point
    return scenario.point


def _rank(scenario: PlannedScenario) -> int:
    assert scenario.fault
    return scenario.fault.rank
