"""Sweeping a verb again where it may go another way: on first use, with a variant, and after an upgrade or a fault.

The last two need no recording of their own. The scenario of that fault has traced the verb, and only calls that the
tour has not seen are new points. What a boot runs by itself is swept like a verb, and so is its first run.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass, field

from outlast import faults
from outlast.context.timeline import BOOT
from outlast.faults.fault import HostFault, VerbFault
from outlast.faults.points import END, Point, is_a_change
from outlast.model.events import Recorded
from outlast.model.instructions import instruction
from outlast.model.results import Result
from outlast.player.baselines import RUNS_OF_A_VERB
from outlast.sweep import early_verbs, planning, points, predictions, trials
from outlast.sweep.agenda import Agenda
from outlast.sweep.planned import FIRST_BOOT, PlannedScenario
from outlast.sweep.predictions import Prediction
from outlast.sweep.queue import Activity, Priority, Request, Stage, Task, play
from outlast.sweep.running import watching_daemons
from outlast.sweep.scripts import Script
from outlast.sweep.target import Target
from outlast.sweep.tour import CHANGES_NOTHING, Reference, Tour
from outlast.sweep.traces import Trace

FIRST_USE = Priority(Stage.PREDICTED, 0, -1)
UPGRADES = Priority(Stage.NEW, 0, 2)
PRECONDITIONS = Priority(Stage.NEW, 0, 10)


@dataclass
class Preconditions:
    agenda: Agenda
    tour: Tour
    swept: list[Reference] = field(default_factory=list)
    _latest_first_use: Task | None = None
    _first_uses: dict[frozenset[Point], str] = field(default_factory=dict)  # Each has added these points to its verb.

    def add_scenarios_of(self, reference: Reference, seen: Collection[Point] = ()) -> None:
        """The points in `seen` meet every fault elsewhere, and here only those that leave things half done."""

        def is_worth_it(fault: VerbFault, point: Point) -> bool:
            is_new = point not in seen or fault.strikes_again or fault.rival == "create"
            return (is_new and fault.can_differ(point)) or not self.agenda.may_cut_short(fault)

        self.swept.append(reference)
        predicted = self._predict(reference.target, reference.trace)
        self.agenda.add_series(planning.in_a_verb(reference, predicted, is_worth_it), predicted)

    def _predict(self, swept: Target, trace: Trace) -> list[Prediction]:
        registry = swept.profile.file.registry
        return predictions.predict(trace, registry.file if registry else None) if self.agenda.takes_shortcuts else []

    def _plan_later(self, names: list[str], activity: Activity[None]) -> Task:
        """The activity takes each name out of `unrecorded` once it has planned its scenarios."""
        self.agenda.unrecorded += names
        return self.agenda.search.queue.start(activity)

    # First use, and variants.

    def add_the_first_use_and_variants(self, swept: Target, plain: Reference) -> None:
        """A verb that makes its instance also makes, the first time, whatever the instances share."""
        if swept.makes_its_instance and plain.target.has_neighbour:
            first_use = dataclasses.replace(swept, is_first_use=True)
            activity = self._sweep_the_first_use(first_use, plain, self._latest_first_use)
            self._latest_first_use = self._plan_later([first_use.name], activity)
        for number in range(1, len(swept.profile.verbs[swept.verb].variants) + 1):
            varied = dataclasses.replace(plain.target, variant=number)
            self._plan_later([varied.name], self._sweep_a_variant(varied))

    def _sweep_the_first_use(self, swept: Target, plain: Reference, earlier: Task | None) -> Activity[None]:
        """Verbs are taken in the profile's order, so that every shard leaves out the same."""
        reference = yield from self.tour.record(swept, FIRST_USE)
        if earlier:
            yield earlier
        self.agenda.unrecorded.remove(swept.name)
        if reference is None:
            return
        first_like_it = self._first_uses.setdefault(frozenset(reference.points) - set(plain.points), swept.name)
        if first_like_it == swept.name or not self.agenda.takes_shortcuts:
            self.add_scenarios_of(reference, seen=set(plain.points))
            self.agenda.add(list(early_verbs.after_a_fault_in(reference, [])))
        else:
            self.tour.left_out[swept.name] = f"the empty host makes it add the same calls as {first_like_it} does"

    def _sweep_a_variant(self, swept: Target) -> Activity[None]:
        reference = yield from self.tour.record(swept, PRECONDITIONS)
        self.agenda.unrecorded.remove(swept.name)
        if reference:
            self.add_scenarios_of(reference)
            self.agenda.add(planning.with_a_variant(reference))

    # After an upgrade, or a fault between verbs.

    def add_upgrade(self, swept: Target, plain: Reference | None) -> None:
        """Every verb has to work after an upgrade. One that then does more is migrating, and is swept again."""
        is_left_out = self.tour.left_out.get(swept.verb, CHANGES_NOTHING) != CHANGES_NOTHING
        if is_left_out:
            return
        releases = self.tour.runs.releases
        for release in releases:
            upgraded = plain.target if plain else self.tour.as_it_can_be(swept)
            upgraded = dataclasses.replace(upgraded, release=release if len(releases) > 1 else None)
            scenarios = planning.before_a_verb(upgraded)
            if plain and scenarios:
                self._follow(scenarios[0], [dataclasses.replace(upgraded, is_upgraded=True)], plain)
            self.agenda.add(scenarios, UPGRADES)

    def add_recoveries(self, between: list[PlannedScenario], verbs: list[Target], created: Reference) -> None:
        """`verbs` are `status` and `start`, and `between` are the scenarios of the faults between verbs."""
        first_of_each = {scenario.name: scenario for scenario in reversed(between)}
        for scenario in first_of_each.values():
            assert isinstance(scenario.fault, HostFault)
            self._follow(scenario, planning.recoveries(verbs, scenario.fault, created.instance), created)

    def _follow(self, scenario: PlannedScenario, targets: list[Target], like: Reference) -> None:
        if not any(fault.strikes_again and self.agenda.wants(fault) for fault in faults.IN_VERBS):
            return
        for has_neighbour in (True, False):
            if alike := [each for each in targets if each.has_neighbour == has_neighbour]:
                activity = self._sweep_what_is_new(_on_the_host_of(alike[0], scenario), alike, like)
                self._plan_later([each.name for each in alike], activity)

    def _sweep_what_is_new(self, scenario: PlannedScenario, targets: list[Target], like: Reference) -> Activity[None]:
        """The scenario has traced the targets' verbs. If one has new calls, a second run shows their noise."""
        yield from self.agenda.wait_for(scenario)
        first = (
            scenario.result if scenario.result and scenario.result.recovery else (yield from self._play_again(scenario))
        )
        second = None
        for swept in targets:
            recorded = self._recording(first, swept.verb)
            if recorded and self._is_new(swept, recorded, recorded):
                second = second or (yield from self._play_again(scenario))
                again = self._recording(second, swept.verb) or recorded
                if self._is_new(swept, recorded, again):
                    self.add_scenarios_of(_reference_of(swept, recorded, again, like))
            self.agenda.unrecorded.remove(swept.name)
            if lacking := next((each for each in (first, second) if each and not each.recovery), None):
                self.tour.leave_out_a_precondition(swept.name, lacking)

    def _play_again(self, scenario: PlannedScenario) -> Activity[Result]:
        """It is only traced. The tour's hosts are spared, and a new one is surest to be reached again."""
        assert isinstance(scenario.script, Script)
        script = watching_daemons(scenario.script, self.tour.runs)
        request = Request(
            f"record {scenario.name}", f"Record {scenario.title}", script, wants_a_new_host=True, trial=scenario.trial
        )
        while True:
            (result,) = yield from play(PRECONDITIONS, [request])
            if not result.out_of_time:
                return result

    def _recording(self, result: Result, verb: str) -> Recorded | None:
        return next((each for each in self.tour.recorded_in(result) if each.verb == verb), None)

    def _is_new(self, swept: Target, first: Recorded, second: Recorded) -> bool:
        changes = set(points.find_points(Trace(first), Trace(second)))
        seen = [set(filter(is_a_change, each.points)) for each in self.swept if each.target.verb == swept.verb]
        return bool(changes) and changes not in seen

    # The boot.

    def add_the_boot(self, main: Target) -> None:
        """`main` has an instance beside the neighbour."""
        file = main.profile.file
        is_wanted = any(fault.cuts_a_boot and self.agenda.wants(fault) for fault in faults.ALL)
        if not is_wanted or not self.tour.runs.is_on_disposable_hosts:
            return
        if file.autostart or file.boot:
            script = dataclasses.replace(main.script, steps=[instruction("reboot", trace=True)], probes=(), promises=())
            self._plan_later([BOOT], self._sweep_a_boot(BOOT, main, script))
        if file.boot and not file.verbs["create"].stand_in:
            script = Script(steps=[instruction("reboot", first=True, trace=True)], promises=(), needs_a_new_host=True)
            self._plan_later([FIRST_BOOT], self._sweep_a_boot(FIRST_BOOT, main, script))

    def _sweep_a_boot(self, row: str, main: Target, script: Script) -> Activity[None]:
        script = watching_daemons(script, self.tour.runs)
        requests = [
            Request(f"record {row}", f"Record the {row}", script, tour_host=host) for host in range(RUNS_OF_A_VERB)
        ]
        results = yield from play(PRECONDITIONS, requests)
        if any(result.out_of_time for result in results):
            return
        self.agenda.unrecorded.remove(row)
        traces = [Trace(recorded) for result in results for recorded in self.tour.recorded_in(result)]
        if len(traces) < RUNS_OF_A_VERB:
            self.tour.leave_out_a_precondition(row, next(each for each in results if each.verdict != "passed"))
        elif changes := points.find_points(traces[0], traces[1]):
            every = planning.in_a_boot(main, points.numbered([*changes, Point(END)]), is_the_first=row == FIRST_BOOT)
            self.agenda.add_series(every, self._predict(main, traces[0]))


def _on_the_host_of(swept: Target, scenario: PlannedScenario) -> PlannedScenario:
    """A verb that names no instance is struck with no neighbour, and would never reach the calls that one causes."""
    assert isinstance(scenario.script, Script)
    if swept.has_neighbour == bool(scenario.script.neighbour):
        return scenario
    script = dataclasses.replace(scenario.script, neighbour=swept.script.neighbour)
    assert scenario.fault
    return dataclasses.replace(scenario, script=script, trial=trials.between_verbs(script, scenario.fault), result=None)


def _reference_of(swept: Target, first: Recorded, second: Recorded, like: Reference) -> Reference:
    trace = Trace(first)
    end = [Point(END)] if first.code == second.code == 0 else []
    found = points.numbered([*points.find_points(trace, Trace(second)), *end])
    return dataclasses.replace(like, target=swept, trace=trace, points=found, mapped=[])
