"""What a sweep does, from top to bottom: the tour, and the scenarios that are planned from each of its verbs."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import get_args

from outlast.errors import Inconclusive
from outlast.faults.points import END
from outlast.faults.reading import RECOVERING_VERBS
from outlast.files.manifest import Feature
from outlast.files.profile import MAIN_VERBS, Profile
from outlast.player.contracts import features_of
from outlast.run.listener import Listener
from outlast.sweep import early_verbs, planning, target
from outlast.sweep.agenda import Agenda
from outlast.sweep.histories import Histories
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.planning import REBOOT
from outlast.sweep.preconditions import Preconditions
from outlast.sweep.queue import Activity, Priority, Stage
from outlast.sweep.target import Target
from outlast.sweep.tour import CHANGES_NOTHING, Reference, Tour

HALFWAY_CONTRACTS = ("concurrent-creates", "interrupted-create")  # These strike `create` as it changes something.
ONLY_GLUE = "in `create`, only a stand-in changes a file or Docker, so there is nowhere to inject a fault"
OTHER_VERBS_TO_TRY = 3  # This many of the other verbs have to work after each fault between verbs.
STOP = "stop-container"
ON_THE_TOUR = Priority(Stage.FIRST)


@dataclass
class Exploration:
    profile: Profile
    verb: str | None  # With none, the whole tool is explored.
    agenda: Agenda
    tour: Tour
    histories: Histories
    listener: Listener
    known_contracts: Collection[str]  # These are played as the catalogue lists them, with their known failures.
    _racers: list[Reference] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.preconditions = Preconditions(self.agenda, self.tour)

    def explore(self, main: Target) -> Activity[None]:
        """For the whole tool, `main` is any verb beside an instance."""
        yield from self._explore_a_verb(main) if self.verb else self._explore_the_tool(main)
        left = sum(scenario.status == "untried" for scenario in self.agenda.scenarios)
        self.listener.planned(len(self.agenda.scenarios), left * self.tour.runs.seconds_for_a_scenario)

    def _explore_a_verb(self, swept: Target) -> Activity[None]:
        self.agenda.unrecorded.append(swept.verb)
        if swept.verb not in RECOVERING_VERBS or swept.set_up:
            reference = yield from self._visit(swept)
            if not reference or not reference.points:
                reason = self.tour.left_out.get(swept.verb, CHANGES_NOTHING)
                raise Inconclusive(f"`{swept.verb}` cannot be swept: {reason}")
            self._add_early_verbs([reference])
            return
        # It takes `create` to learn what an instance is made of, and so what it may have to recover from.
        created = yield from self.tour.record(self._target("create"), ON_THE_TOUR)
        assert created
        yield from self._visit(swept)
        between = planning.between_verbs(self._beside(self._target("status"), created), created.instance, {})
        if swept.verb in self.tour.unjudged:
            self.agenda.add([scenario for scenario in between if scenario.name == STOP])
            yield from self._see_whether_start_is_to_blame(between)
        self.preconditions.add_recoveries(between, [self._beside(swept, created)], created)

    def _explore_the_tool(self, main: Target) -> Activity[None]:
        agenda, verbs, left_out = self.agenda, self.profile.verbs, self.tour.left_out
        left_out |= {verb: "it is a stand-in" for verb in verbs if verbs[verb].stand_in}
        left_out |= self.profile.file.sweep.skip
        main_verbs = [verb for verb in MAIN_VERBS if verb in verbs and verb not in ("create", *left_out)]
        other_verbs = [verb for verb in verbs if verb not in (*MAIN_VERBS, *left_out)]
        other_verbs.sort(key=lambda verb: verb != self.profile.put_verb)  # The user's data matters most.
        agenda.unrecorded += ["create", *main_verbs, *other_verbs]

        # `create` shows what an instance is made of, and whether it can have a neighbour.
        created = yield from self._visit(self._target("create"))
        assert created
        main = self._beside(main, created)
        plain_reboot = [
            scenario for scenario in planning.between_verbs(main, created.instance, {}) if scenario.fault is REBOOT
        ]
        agenda.add(plain_reboot, Priority(Stage.FIRST, 1))
        self._add_the_contracts(main, created)
        self.preconditions.add_the_boot(main)

        references = {}
        for verb in [*main_verbs, *other_verbs]:
            references[verb] = yield from self._visit(self._target(verb), at_once=verb in main_verbs)
            if left_out.get(verb) == CHANGES_NOTHING and self._may_be_asked(verb):
                agenda.search.asked_verbs.idle.append(verb)

        self._add_early_verbs([created, *filter(None, references.values())])
        between = self._add_the_faults_between_verbs(main, created, [references[verb] for verb in other_verbs])
        agenda.search.queue.start(self._see_whether_start_is_to_blame(between))
        recovering = [self._beside(self._target(verb), created) for verb in RECOVERING_VERBS if verb in main_verbs]
        self.preconditions.add_recoveries([*plain_reboot, *between], recovering, created)
        agenda.search.queue.start(self.histories.explore(main, created.instance, filter(None, references.values())))

    def _visit(self, swept: Target, at_once: bool = True) -> Activity[Reference | None]:
        """Record a verb, and plan its scenarios. A `create` that is left out is still recorded."""
        reference = yield from self.tour.record(swept, ON_THE_TOUR, at_once)
        self.agenda.unrecorded.remove(swept.verb)
        if reference:
            self.listener.recorded(swept.verb, len(reference.points))
        if reference and swept.verb not in self.tour.left_out:
            self.preconditions.add_scenarios_of(reference)
            self._add_races_of(reference)
            self.preconditions.add_the_first_use_and_variants(swept, reference)
        self.preconditions.add_upgrade(swept, reference)
        return reference

    def _may_be_asked(self, verb: str) -> bool:
        """A verb that `works` runs is asked anyway, and what it writes is not the tool's doing."""
        commands = [
            probe["command"] for probe in self.profile.file.works if isinstance(probe, dict) and "command" in probe
        ]
        in_works = [each.get("verb") for each in commands if isinstance(each, dict)]
        return verb in self.profile.other_verbs and verb not in in_works

    def _add_early_verbs(self, references: list[Reference]) -> None:
        """A verb that takes the instance down is left out, unless there is a `start` to bring it back."""
        has_start = "start" in self.profile.verbs
        acting = [
            each for each in references if each.acts_on_an_instance and each.keeps_its_data and not each.target.set_up
        ]
        verbs = [each.target.verb for each in acting if each.works or has_start]
        verbs = [verb for verb in verbs if verb not in ("status", "destroy", self.profile.put_verb)]
        for reference in references:
            if reference.target.verb not in ("status", *self.tour.left_out):
                self.agenda.add(list(early_verbs.after_a_fault_in(reference, verbs)))

    def _see_whether_start_is_to_blame(self, between: list[PlannedScenario]) -> Activity[None]:
        """On the tour, `start` follows a stop of the containers. To fail after that is a bug like any other."""
        stops = [scenario for scenario in between if scenario.name == STOP]
        yield from self.agenda.wait_for(*stops)
        if "start" in self.tour.unjudged and any(scenario.finding for scenario in stops):
            self.tour.unjudged.remove("start")
            self.tour.left_out["start"] = "it fails once the containers have been stopped, which is a finding"

    def _add_the_contracts(self, main: Target, created: Reference) -> None:
        left_out = self.tour.left_out
        if [point.kind for point in created.points] == [END] and "create" not in left_out:
            left_out |= dict.fromkeys(HALFWAY_CONTRACTS, ONLY_GLUE)
        features: set[Feature] = features_of(self.profile) - {"a daemon"}
        features.update(["Docker"] if created.calls_docker else [], ["a daemon"] if created.has_a_daemon else [])
        features.update(get_args(Feature) if self.agenda.only_faults else [])
        contracts = planning.contracts(self.profile, main.is_alone, created.instance.has_a_previous_release, features)
        self.agenda.add([scenario for scenario in contracts if scenario.name not in (*self.known_contracts, *left_out)])

    def _add_the_faults_between_verbs(
        self, main: Target, created: Reference, others: list[Reference | None]
    ) -> list[PlannedScenario]:
        others = [each for each in others if not each or each.target.verb != self.profile.put_verb]
        acting = [each for each in others[:OTHER_VERBS_TO_TRY] if each and each.acts_on_an_instance]
        scenarios = planning.between_verbs(main, created.instance, {each.target.verb: each.works for each in acting})
        scenarios = [scenario for scenario in scenarios if acting or scenario.fault is not REBOOT]
        self.agenda.add(scenarios)
        return scenarios

    def _add_races_of(self, reference: Reference) -> None:
        """Each verb that changes its instance meets itself and each earlier one, in both roles. `put` meets itself."""
        swept = reference.target
        if not swept.names_an_instance or swept.verb == "status" or not reference.points:
            return
        if swept.verb == self.profile.put_verb:
            self.agenda.add_series(planning.against_a_rival(reference, swept.verb))
            return
        pairs = [(earlier, swept.verb) for earlier in self._racers]
        rivals = [earlier.target.verb for earlier in self._racers]
        if self.verb:
            rivals = [verb for verb in ("destroy", "create") if not self.profile.file.verbs[verb].stand_in]
        pairs += [(reference, rival) for rival in dict.fromkeys([*rivals, swept.verb])]
        self._racers.append(reference)
        for held, rival in pairs:
            self.agenda.add_series(planning.against_a_rival(held, rival))

    def _target(self, verb: str) -> Target:
        return target.load(self.profile, verb, None)

    def _beside(self, swept: Target, created: Reference) -> Target:
        return dataclasses.replace(swept, is_alone=not created.target.has_neighbour)
