"""What a sweep queues, and when: each reference run leads to the stories of its verb."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence

from outlast.errors import Inconclusive
from outlast.faults import IN_VERBS
from outlast.faults.points import is_a_change
from outlast.files.profile import MAIN_VERBS, Profile
from outlast.promises.plot import RECOVERING_VERBS
from outlast.run.listener import Listener
from outlast.sweep import planning, predictions, target
from outlast.sweep.order import Order
from outlast.sweep.planned import PlannedStory
from outlast.sweep.queue import Priority, Queue, Tier
from outlast.sweep.references import CHANGES_NOTHING, Reference, ReferenceRuns, Request
from outlast.sweep.running import Runs
from outlast.sweep.search import Search
from outlast.sweep.sharing import Sharing
from outlast.sweep.target import Target

REBOOT = "reboot"
# This many of the other verbs are recorded with the main ones, and have to work after each fault between verbs.
EARLY_OTHER_VERBS = 3
UPGRADES = Priority(Tier.NEW, 0, 2)
OCCASIONS = Priority(Tier.NEW, 0, 10)
LATER_VERBS = Priority(Tier.NEW, 0, 12)  # The rest are recorded once the likelier faults have had a story each.


class Exploration:
    def __init__(
        self,
        profile: Profile,
        runs: Runs,
        listener: Listener,
        verb: str | None,
        only_faults: Sequence[str],
        takes_shortcuts: bool,
    ) -> None:
        """With no `verb`, the whole tool is explored."""
        self.verb = verb
        self.only_faults = list(only_faults)
        self.queue = Queue(runs)
        self.search = Search(runs, self.queue, listener, Sharing(runs.note_judged, is_on=takes_shortcuts))
        self.references = ReferenceRuns(runs, self.queue, self.search.take_in_reference, is_named=verb is not None)
        self.stories: list[PlannedStory] = []
        self.swept: list[Reference] = []
        self.unrecorded: list[str] = []  # The reference runs of these verbs are still to come.
        self._profile = profile
        self._listener = listener
        self._upgrades = runs.has_a_previous_release
        self._predicts = takes_shortcuts
        self._registry = profile.file.registry.file if profile.file.registry else None
        self._order = Order(self._registry)
        self._racers: list[Reference] = []

    def begin(self, main: Target) -> None:
        """For the whole tool, `main` is any verb beside an instance."""
        if self.verb:
            self.unrecorded = [self.verb]
            if self.verb in RECOVERING_VERBS and not main.set_up:
                self._begin_with_the_recovery(main)
            else:
                self._record(main, Priority(Tier.FIRST_REFERENCE), self._require_stories)
            return
        verbs = self._profile.file.verbs
        left_out = self.references.left_out
        left_out |= {verb: "it is a stand-in" for verb in verbs if verbs[verb].stand_in}
        left_out |= self._profile.file.sweep.skip
        self.unrecorded = ["create", *(verb for verb in verbs if verb not in ("create", *left_out))]
        # `create` goes alone, because it shows whether the other verbs can have a neighbour.
        self._record(self._target("create"), Priority(Tier.FIRST_REFERENCE), functools.partial(self._go_on, main))

    def _begin_with_the_recovery(self, main: Target) -> None:
        """It takes `create` to learn what an instance is made of, and so what it may have to recover from."""

        def go_on(of_create: list[Reference]) -> None:
            self._add_recoveries(main.verb, of_create[0], main)
            self._record(main, Priority(Tier.FIRST_REFERENCE))

        self.references.record(Request([self._target("create")], Priority(Tier.FIRST_REFERENCE), go_on))

    def _require_stories(self, references: list[Reference]) -> None:
        assert self.verb
        if not any(reference.points for reference in references):
            reason = self.references.left_out.get(self.verb, CHANGES_NOTHING)
            raise Inconclusive(f"`{self.verb}` cannot be swept: {reason}")

    def _go_on(self, main: Target, of_create: list[Reference]) -> None:
        created = next(reference for reference in of_create if reference.target.name == "create")
        main = dataclasses.replace(main, is_alone=not created.target.has_neighbour)
        others = [verb for verb in self._profile.file.verbs if verb in self.unrecorded and verb not in MAIN_VERBS]
        early_others = others[:EARLY_OTHER_VERBS]
        heard: dict[str, list[Reference]] = {}

        def add_faults_between_verbs() -> None:
            references = [each for verb in early_others for each in heard[verb] if _acts_on_an_instance(each)]
            own_verbs = {reference.target.verb: reference.works for reference in references}
            stories = planning.between_verbs(main, created.instance, own_verbs)
            self._add([story for story in stories if own_verbs or story.name != REBOOT], self._order.of_the_tool)

        def hear(verb: str, references: list[Reference]) -> None:
            heard[verb] = references
            if len(heard) == len(early_others):
                add_faults_between_verbs()

        # A plain reboot finds the most, so it does not wait to learn which other verbs have to work after it.
        reboots = [story for story in planning.between_verbs(main, created.instance, {}) if story.name == REBOOT]
        self._add(reboots, lambda _: Priority(Tier.PREDICTED))
        self._add(planning.contracts(self._profile, main.is_alone, self._upgrades), self._order.of_the_tool)
        for verb in [verb for verb in MAIN_VERBS if verb in self.unrecorded]:
            self._record(self._target(verb), Priority(Tier.REFERENCE))
        for verb in early_others:
            self._record(self._target(verb), Priority(Tier.REFERENCE), functools.partial(hear, verb), at_once=False)
        for verb in others[EARLY_OTHER_VERBS:]:
            self._record(self._target(verb), LATER_VERBS, at_once=False)
        for verb in RECOVERING_VERBS:
            self._add_recoveries(verb, created)
        if not early_others:
            add_faults_between_verbs()

    def _target(self, verb: str) -> Target:
        return target.load(self._profile, verb, None)

    def _record(
        self,
        swept: Target,
        priority: Priority,
        then: Callable[[list[Reference]], None] = lambda _: None,
        at_once: bool = True,
    ) -> None:
        def take_in(references: list[Reference]) -> None:
            self.unrecorded.remove(swept.verb)
            # A `create` that is left out is still recorded, to learn what an instance is made of.
            for reference in references if swept.verb not in self.references.left_out else []:
                self._add_stories_of(reference)
                self._add_races_of(reference)
            if references:
                self.search.allow_for(self.references.slowest_start_s)
                self._listener.recorded(swept.verb, sum(len(reference.points) for reference in references))
            for reference in references[:1] if swept.verb not in self.references.left_out else []:
                self._add_variants_of(reference.target)
            if self._upgrades:
                self._add_upgrade(swept, references)
            then(references)

        self.references.record(Request(_with_first_use(swept), priority, take_in, at_once))

    def _add_races_of(self, reference: Reference) -> None:
        """Each verb that changes its instance meets itself and each earlier one, in both roles."""
        swept = reference.target
        if swept.is_first_use or not swept.names_an_instance or swept.verb == "status" or not reference.points:
            return
        pairs = [(earlier, swept.verb) for earlier in self._racers]
        rivals = [earlier.target.verb for earlier in self._racers]
        if self.verb:
            rivals = [verb for verb in ("destroy", "create") if not self._profile.file.verbs[verb].stand_in]
        pairs += [(reference, rival) for rival in dict.fromkeys([*rivals, swept.verb])]
        self._racers.append(reference)
        for held, rival in pairs:
            stories = self._chosen(planning.against_a_rival(held, rival))
            self._add(stories, self._order.of_a_verb(stories, []).__getitem__)

    def _add_variants_of(self, swept: Target) -> None:
        count = len(self._profile.file.verbs[swept.verb].variants)
        for varied in (dataclasses.replace(swept, variant=number) for number in range(1, count + 1)):
            self.unrecorded.append(varied.name)
            self.references.record(Request([varied], OCCASIONS, functools.partial(self._take_in_variant, varied)))

    def _take_in_variant(self, varied: Target, references: list[Reference]) -> None:
        self.unrecorded.remove(varied.name)
        for reference in references:
            self._add_stories_of(reference)
            self._add(planning.with_a_variant(reference), self._order.of_the_tool)

    def _add_upgrade(self, swept: Target, references: list[Reference]) -> None:
        """Every verb has to work after an upgrade. One that then does more is migrating, and is swept again."""
        plain = next((each for each in references if not each.target.is_first_use), None)
        if self.references.left_out.get(swept.verb, CHANGES_NOTHING) != CHANGES_NOTHING:
            return
        swept = plain.target if plain else dataclasses.replace(swept, is_alone=bool(self.references.why_alone))
        stories = planning.before_a_verb(swept)
        self._add(stories, lambda _: UPGRADES)
        if plain and stories:
            self._record_again([dataclasses.replace(swept, is_upgraded=True)], [plain])

    def _add_recoveries(self, verb: str, created: Reference, swept: Target | None = None) -> None:
        if verb in self._profile.file.verbs and verb not in self.references.left_out:
            swept = dataclasses.replace(swept or self._target(verb), is_alone=not created.target.has_neighbour)
            self._record_again(planning.recoveries(swept, created.instance), [])

    def _record_again(self, targets: list[Target], known: list[Reference]) -> None:
        """Record a verb on some occasions, and sweep it on those on which it does something that is not yet known."""
        if self.only_faults and not any(each.strikes_again and each.name in self.only_faults for each in IN_VERBS):
            return
        seen = [set(), *(set(filter(is_a_change, reference.points)) for reference in known)]

        def take_in(references: list[Reference]) -> None:
            self.unrecorded[:] = [name for name in self.unrecorded if name not in [each.name for each in targets]]
            for reference in references:
                if (changes := set(filter(is_a_change, reference.points))) not in seen:
                    seen.append(changes)
                    self._add_stories_of(reference)

        self.unrecorded += [each.name for each in targets]
        self.references.record(Request(targets, OCCASIONS, take_in))

    def _add_stories_of(self, reference: Reference) -> None:
        self.swept.append(reference)
        stories = self._chosen(planning.in_a_verb(reference))
        predicted = predictions.predict(reference.trace, self._registry) if self._predicts else []
        self._add(stories, self._order.of_a_verb(stories, predicted).__getitem__)

    def _add(self, stories: list[PlannedStory], priority_of: Callable[[PlannedStory], Priority]) -> None:
        chosen = self._chosen(stories)
        self.stories += chosen
        self.search.add({story: priority_of(story) for story in chosen})

    def _chosen(self, stories: list[PlannedStory]) -> list[PlannedStory]:
        return [story for story in stories if not self.only_faults or story.kind in self.only_faults]


def _with_first_use(swept: Target) -> list[Target]:
    """A verb that makes its instance also makes, the first time, whatever the instances share."""
    if not swept.makes_its_instance or swept.profile.file.verbs[swept.verb].stand_in:
        return [swept]
    return [swept, dataclasses.replace(swept, is_first_use=True)]


def _acts_on_an_instance(reference: Reference) -> bool:
    swept = reference.target
    return swept.creating_verb == "create" and swept.names_an_instance and reference.keeps_its_entry
