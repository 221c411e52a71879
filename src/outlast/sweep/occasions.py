"""Sweeping a verb again where it may go another way: with a variant, after an upgrade, and after a first fault.

What a boot runs by itself is swept in the same way, as if it were a verb.
"""

from __future__ import annotations

import dataclasses
import functools
from dataclasses import dataclass, field

from outlast import faults
from outlast.context.timeline import BOOT
from outlast.faults.points import END, Point, is_a_change
from outlast.model.instructions import instruction
from outlast.model.results import Result
from outlast.sweep import planning, points
from outlast.sweep.agenda import Agenda
from outlast.sweep.queue import Draft, Priority, Tier
from outlast.sweep.references import CHANGES_NOTHING, RECORDINGS, Reference, ReferenceRuns, Request
from outlast.sweep.target import Target
from outlast.sweep.traces import Trace

UPGRADES = Priority(Tier.NEW, 0, 2)
OCCASIONS = Priority(Tier.NEW, 0, 10)


@dataclass
class Occasions:
    agenda: Agenda
    references: ReferenceRuns
    swept: list[Reference] = field(default_factory=list)
    unplanned: dict[str, int] = field(default_factory=dict)  # These have this many points more than a sweep takes.

    def add_stories_of(self, reference: Reference) -> None:
        self.swept.append(reference)
        self._note_unplanned(reference.target.name, reference.trace)
        self.agenda.add_with_points(planning.in_a_verb(reference), reference.trace)

    def add_variants_of(self, swept: Target) -> None:
        count = len(swept.profile.file.verbs[swept.verb].variants)
        for varied in (dataclasses.replace(swept, variant=number) for number in range(1, count + 1)):
            self.agenda.unrecorded.append(varied.name)
            self.references.record(Request([varied], OCCASIONS, functools.partial(self._take_in_variant, varied)))

    def _take_in_variant(self, varied: Target, references: list[Reference]) -> None:
        self.agenda.unrecorded.remove(varied.name)
        for reference in references:
            self.add_stories_of(reference)
            self.agenda.add(planning.with_a_variant(reference), self.agenda.order.of_the_tool)

    def add_upgrade(self, swept: Target, references: list[Reference]) -> None:
        """Every verb has to work after an upgrade. One that then does more is migrating, and is swept again."""
        is_left_out = self.references.left_out.get(swept.verb, CHANGES_NOTHING) != CHANGES_NOTHING
        if is_left_out or not self.references.runs.has_a_previous_release:
            return
        plain = next((each for each in references if not each.target.is_first_use), None)
        swept = (
            plain.target
            if plain
            else dataclasses.replace(swept, is_alone=swept.is_alone or bool(self.references.why_alone))
        )
        stories = planning.before_a_verb(swept)
        self.agenda.add(stories, lambda _: UPGRADES)
        if plain and stories:
            self._record_again([dataclasses.replace(swept, is_upgraded=True)], [plain])

    def add_recoveries(self, swept: Target, created: Reference) -> None:
        swept = dataclasses.replace(swept, is_alone=not created.target.has_neighbour)
        self._record_again(planning.recoveries(swept, created.instance), [])

    def _record_again(self, targets: list[Target], known: list[Reference]) -> None:
        """Record a verb on some occasions, and sweep it on those on which it does something that is not yet known."""
        if not any(fault.strikes_again and self.agenda.wants(fault) for fault in faults.IN_VERBS):
            return
        seen = [set(), *(set(filter(is_a_change, reference.points)) for reference in known)]

        def take_in(references: list[Reference]) -> None:
            for each in targets:
                self.agenda.unrecorded.remove(each.name)
            for reference in references:
                if (changes := set(filter(is_a_change, reference.points))) not in seen:
                    seen.append(changes)
                    self.add_stories_of(reference)

        self.agenda.unrecorded += [each.name for each in targets]
        self.references.record(Request(targets, OCCASIONS, take_in))

    def add_the_boot(self, main: Target) -> None:
        """`main` has an instance beside the neighbour."""
        file, runs = main.profile.file, self.references.runs
        is_wanted = any(fault.cuts_a_boot and self.agenda.wants(fault) for fault in faults.ALL)
        if not (file.autostart or file.boot) or not is_wanted or not runs.is_on_disposable_hosts:
            return
        script = dataclasses.replace(main.script, steps=[instruction("reboot", trace=True)], probes=(), promises=())

        def take_in(results: list[Result]) -> None:
            if any(result.out_of_time for result in results):
                return
            self.agenda.unrecorded.remove(BOOT)
            traces = [Trace(recorded) for result in results for recorded in self.references.recorded_in(result)]
            if len(traces) < RECORDINGS:
                self.references.leave_out_an_occasion(BOOT, next(each for each in results if each.verdict != "passed"))
            elif changes := points.find_points(*traces):
                self._note_unplanned(BOOT, traces[0])
                self.agenda.add_with_points(planning.in_a_boot(main, [*changes, Point(END)]), traces[0])

        self.agenda.unrecorded.append(BOOT)
        self.references.queue.add(
            OCCASIONS, lambda: [Draft("record boot", "Record a boot", script)] * RECORDINGS, take_in
        )

    def _note_unplanned(self, row: str, trace: Trace) -> None:
        if count := points.count_unplanned(trace):
            self.unplanned[row] = count
