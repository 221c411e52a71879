"""What a sweep queues, and when: each reference run leads to the stories of its verb."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from outlast.errors import Inconclusive
from outlast.faults.points import END
from outlast.faults.reading import RECOVERING_VERBS
from outlast.files.profile import MAIN_VERBS, Profile
from outlast.run.listener import Listener
from outlast.sweep import planning, target
from outlast.sweep.agenda import Agenda
from outlast.sweep.histories import Histories
from outlast.sweep.occasions import Occasions
from outlast.sweep.queue import Priority, Tier
from outlast.sweep.references import CHANGES_NOTHING, Reference, ReferenceRuns, Request
from outlast.sweep.target import Target

REBOOT = "reboot"
HALFWAY_CONTRACTS = ("concurrent-creates", "interrupted-create")  # These strike `create` as it changes something.
ONLY_GLUE = "in `create`, only the profile's glue changes a file or Docker, so there is no point to strike at"
# This many of the other verbs are recorded with the main ones, and have to work after each fault between verbs.
EARLY_OTHER_VERBS = 3
LATER_VERBS = Priority(Tier.NEW, 0, 12)  # The rest are recorded once the likelier faults have had a story each.


@dataclass
class Exploration:
    profile: Profile
    verb: str | None  # With none, the whole tool is explored.
    agenda: Agenda
    references: ReferenceRuns
    histories: Histories
    listener: Listener
    known_contracts: Collection[str]  # These are played as the catalogue lists them, with their known failures.
    _racers: list[Reference] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.occasions = Occasions(self.agenda, self.references)

    def begin(self, main: Target) -> None:
        """For the whole tool, `main` is any verb beside an instance."""
        if self.verb:
            self.agenda.unrecorded.append(self.verb)
            if self.verb in RECOVERING_VERBS and not main.set_up:
                self._begin_with_the_recovery(main)
            else:
                self._record(main, Priority(Tier.FIRST_REFERENCE), self._require_stories)
            return
        verbs = self.profile.file.verbs
        left_out = self.references.left_out
        left_out |= {verb: "it is a stand-in" for verb in verbs if verbs[verb].stand_in}
        left_out |= self.profile.file.sweep.skip
        self.agenda.unrecorded += ["create", *(verb for verb in verbs if verb not in ("create", *left_out))]
        # `create` goes alone, because it shows whether the other verbs can have a neighbour.
        self._record(self._target("create"), Priority(Tier.FIRST_REFERENCE), functools.partial(self._go_on, main))

    def _begin_with_the_recovery(self, main: Target) -> None:
        """It takes `create` to learn what an instance is made of, and so what it may have to recover from."""

        def go_on(of_create: list[Reference]) -> None:
            self.occasions.add_recoveries(main, of_create[0])
            self._record(main, Priority(Tier.FIRST_REFERENCE))

        self.references.record(Request([self._target("create")], Priority(Tier.FIRST_REFERENCE), go_on))

    def _require_stories(self, references: list[Reference]) -> None:
        assert self.verb
        if not any(reference.points for reference in references):
            reason = self.references.left_out.get(self.verb, CHANGES_NOTHING)
            raise Inconclusive(f"`{self.verb}` cannot be swept: {reason}")

    def _go_on(self, main: Target, of_create: list[Reference]) -> None:
        agenda = self.agenda
        created = next(reference for reference in of_create if reference.target.name == "create")
        main = dataclasses.replace(main, is_alone=not created.target.has_neighbour)
        others = [verb for verb in self.profile.file.verbs if verb in agenda.unrecorded and verb not in MAIN_VERBS]
        early_others = others[:EARLY_OTHER_VERBS]
        heard: dict[str, list[Reference]] = {}

        def add_faults_between_verbs() -> None:
            references = [each for verb in early_others for each in heard[verb] if each.acts_on_an_instance]
            own_verbs = {reference.target.verb: reference.works for reference in references}
            stories = planning.between_verbs(main, created.instance, own_verbs)
            agenda.add([story for story in stories if own_verbs or story.name != REBOOT], agenda.order.of_the_tool)

        def hear(verb: str, references: list[Reference]) -> None:
            heard[verb] = references
            if len(heard) == len(early_others):
                add_faults_between_verbs()

        # A plain reboot finds the most, so it does not wait to learn which other verbs have to work after it.
        reboots = [story for story in planning.between_verbs(main, created.instance, {}) if story.name == REBOOT]
        agenda.add(reboots, lambda _: Priority(Tier.PREDICTED))
        contracts = planning.contracts(self.profile, main.is_alone, created.instance.has_a_previous_release)
        if [point.kind for point in created.points] == [END] and "create" not in self.references.left_out:
            self.references.left_out |= dict.fromkeys(HALFWAY_CONTRACTS, ONLY_GLUE)
        unwanted = {*self.known_contracts, *self.references.left_out}
        agenda.add([story for story in contracts if story.name not in unwanted], agenda.order.of_the_tool)
        for verb in [verb for verb in MAIN_VERBS if verb in agenda.unrecorded]:
            self._record(self._target(verb), Priority(Tier.REFERENCE))
        for verb in early_others:
            self._record(self._target(verb), Priority(Tier.REFERENCE), functools.partial(hear, verb), at_once=False)
        for verb in others[EARLY_OTHER_VERBS:]:
            self._record(self._target(verb), LATER_VERBS, at_once=False)
        for verb in RECOVERING_VERBS:
            if verb in self.profile.file.verbs and verb not in self.references.left_out:
                self.occasions.add_recoveries(self._target(verb), created)
        self.occasions.add_the_boot(main)
        self.histories.prepare(main, created.instance)
        if not early_others:
            add_faults_between_verbs()

    def _target(self, verb: str) -> Target:
        return target.load(self.profile, verb, None)

    def _record(
        self,
        swept: Target,
        priority: Priority,
        then: Callable[[list[Reference]], None] = lambda _: None,
        at_once: bool = True,
    ) -> None:
        def take_in(references: list[Reference]) -> None:
            self.agenda.unrecorded.remove(swept.verb)
            # A `create` that is left out is still recorded, to learn what an instance is made of.
            wanted = references if swept.verb not in self.references.left_out else []
            for reference in wanted:
                self.occasions.add_stories_of(reference)
                self._add_races_of(reference)
                self.histories.offer(reference)
            if references:
                self.agenda.search.allow_for(self.references.slowest_start_s)
                self.listener.recorded(swept.verb, sum(len(reference.points) for reference in references))
            if wanted:
                self.occasions.add_variants_of(wanted[0].target)
            self.occasions.add_upgrade(swept, references)
            then(references)
            if not any(verb in self.agenda.unrecorded for verb in self.profile.file.verbs):
                self.histories.begin()

        self.references.record(Request(_with_first_use(swept), priority, take_in, at_once))

    def _add_races_of(self, reference: Reference) -> None:
        """Each verb that changes its instance meets itself and each earlier one, in both roles."""
        swept = reference.target
        if swept.is_first_use or not swept.names_an_instance or swept.verb == "status" or not reference.points:
            return
        pairs = [(earlier, swept.verb) for earlier in self._racers]
        rivals = [earlier.target.verb for earlier in self._racers]
        if self.verb:
            rivals = [verb for verb in ("destroy", "create") if not self.profile.file.verbs[verb].stand_in]
        pairs += [(reference, rival) for rival in dict.fromkeys([*rivals, swept.verb])]
        self._racers.append(reference)
        for held, rival in pairs:
            self.agenda.add_with_points(planning.against_a_rival(held, rival))


def _with_first_use(swept: Target) -> list[Target]:
    """A verb that makes its instance also makes, the first time, whatever the instances share."""
    if swept.is_alone or not swept.makes_its_instance or swept.profile.file.verbs[swept.verb].stand_in:
        return [swept]
    return [swept, dataclasses.replace(swept, is_first_use=True)]
