"""Short histories: up to three verbs on one instance, and then a fault between verbs.

They are tried only with budget that nothing else wants, so one that is not tried keeps no sweep from passing. A
history is first played with no fault, which shows whether its verbs work in that order and what state they leave. One
that has left a new state is extended before one that has not, and it gets two faults where that gets one.

A history of three has only six shorter ones. So a failure is shrunk by trying those, and needs no shrinker.
"""

from __future__ import annotations

import dataclasses
import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from outlast import faults
from outlast.faults.fault import HostFault, Instance, run
from outlast.judge import effects, noise, words
from outlast.model.events import Recorded
from outlast.model.facts import Thing
from outlast.model.instructions import instruction
from outlast.sweep import trials
from outlast.sweep.agenda import Agenda
from outlast.sweep.planned import HISTORIES, PlannedScenario
from outlast.sweep.queue import Activity, Priority, Request, Stage, play
from outlast.sweep.target import Target
from outlast.sweep.tour import Reference, Tour

LONGEST = 3
MOST_HISTORIES = 24
AT_A_TIME = 3  # The next are chosen only when all of these have ended, so the seed alone decides which are tried.

STRIKING = Priority(Stage.SPARE, 1)
RECORDING = Priority(Stage.SPARE, 2)

History = tuple[str, ...]


@dataclass
class Histories:
    agenda: Agenda
    tour: Tour
    seed: int
    works_after: dict[History, bool] = field(default_factory=dict)  # This has those whose verbs have all worked.
    _verbs: set[str] = field(default_factory=set)
    _tried: set[History] = field(default_factory=set)
    _is_new: dict[History, bool] = field(default_factory=lambda: {(): True})
    _states: set[Hashable] = field(default_factory=lambda: {(True, frozenset())})

    def explore(self, main: Target, instance: Instance, references: Iterable[Reference]) -> Activity[None]:
        """`main` has an instance beside the neighbour. `start` may change something only after another verb."""
        self._verbs = {each.target.verb for each in references if each.acts_on_an_instance and each.keeps_its_data}
        self._verbs -= {"status", main.profile.put_verb}
        if not any(self._faults(instance)) or not self._verbs - {"start"}:
            return
        profile = main.profile.file
        if "start" in profile.verbs and not profile.verbs["start"].stand_in and "start" not in profile.sweep.skip:
            self._verbs.add("start")
        while chosen := self._choose():
            results = yield from play(RECORDING, [_request_of(main, history) for history in chosen])
            for history, result in zip(chosen, results, strict=True):
                recorded = self.tour.recorded_in(result) if result.verdict == "passed" else []
                if recorded and all(each.keeps_data for each in recorded):
                    self._take_in(history, recorded)
                    self.agenda.add(list(self._scenarios(main, instance, history)), STRIKING)

    def _random(self, *about: object) -> random.Random:
        return random.Random(f"{self.seed} {about}")

    def _choose(self) -> list[History]:
        longer = [(*each, verb) for each in self._is_new if len(each) < LONGEST for verb in self._verbs]
        waiting = [history for history in longer if history not in self._tried]
        waiting.sort(key=lambda history: (not self._is_new[history[:-1]], len(history), self._random(history).random()))
        chosen = waiting[: min(AT_A_TIME, MOST_HISTORIES - len(self._tried))]
        self._tried.update(chosen)
        return chosen

    def _take_in(self, history: History, recorded: list[Recorded]) -> None:
        state = state_after(recorded)
        self.works_after[history] = recorded[-1].works
        self._is_new[history] = state not in self._states
        self._states.add(state)

    def _faults(self, instance: Instance) -> Iterator[HostFault]:
        """An upgrade would leave the history to the previous release, which may lack its verbs."""
        instance = dataclasses.replace(instance, has_a_previous_release=False)
        return (
            each for each in faults.BETWEEN_VERBS if each.restarts and each.fits(instance) and self.agenda.wants(each)
        )

    def _scenarios(self, main: Target, instance: Instance, history: History) -> Iterator[PlannedScenario]:
        """An instance that the history has stopped is owed no return. It is started, and that has to work."""
        works = self.works_after[history]
        if not works and "start" not in self._verbs:
            return
        fitting = [fault for fault in self._faults(instance) if works or fault.is_a_plain_boot]
        others = self._random(history, "fault").sample(fitting[1:], min(len(fitting[1:]), 1))
        start = [] if works else [run("start", exit="any")]
        for fault in [*fitting[:1], *(others if self._is_new[history] else [])]:
            script = dataclasses.replace(
                main.script,
                history=history,
                shorter_histories=shorter_than(history, self.works_after),
                steps=[*fault.steps(instance), *start],
                reuses_pids=fault.reuses_pids,
            )
            verbs = ", ".join(f"`{verb}`" for verb in history)
            done = f"{fault.words} after {verbs}" + (", and `start` was run" if start else "")
            name = f"{fault.name} after {', '.join(history)}"
            trial = trials.between_verbs(script, fault)
            yield PlannedScenario(row=HISTORIES, name=name, done=done, script=script, fault=fault, trial=trial)


def _request_of(main: Target, history: History) -> Request:
    steps = [instruction("record", verb=verb, ask_works=True, trace=False) for verb in history]
    script = dataclasses.replace(main.script, steps=steps, probes=(), promises=())
    return Request(f"record {' '.join(history)}", f"Record {', '.join(history)}", script)


def state_after(recorded: list[Recorded]) -> Hashable:
    """What the verbs have changed in all. Ids and numbers are left out, since they differ from run to run."""
    differences = [difference for each in recorded for difference in each.effect]
    steady = {word for each in differences for word in noise.words_of(str(each.thing)) if word.isalpha()}
    nets: Counter[Thing] = Counter()
    tokens: defaultdict[Thing, Counter[str]] = defaultdict(Counter)
    for difference in differences:
        shape = effects.shape_of(difference.thing, steady)
        nets[shape] += difference.net
        tokens[shape].update(difference.gained)
        tokens[shape].subtract(difference.lost)
    changes = set()
    for shape, counts in tokens.items():
        telling = [each for each in counts if counts[each] and (shape.kind == "limits" or each[0] == words.ORDINARY)]
        if nets[shape] or telling:
            changes.add((shape, nets[shape], frozenset((each, counts[each] > 0) for each in telling)))
    return recorded[-1].works, frozenset(changes)


def shorter_than(history: History, works_after: dict[History, bool]) -> list[History]:
    """Its subsequences, the shortest first, apart from those that may leave the instance up where it left it down."""
    known = {(): True, **works_after}

    def is_duplicate(shorter: History) -> bool:
        if shorter in known:
            return known[shorter] == known[history]
        return known[history] and all(known.get((verb,)) for verb in shorter)

    every = (shorter for length in range(len(history)) for shorter in itertools.combinations(history, length))
    return list(filter(is_duplicate, dict.fromkeys(every)))
