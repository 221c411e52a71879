"""A sweep: reference runs of the verbs, and then the faults, the likeliest first, for as long as the budget lasts."""

from __future__ import annotations

import dataclasses
import time
from dataclasses import dataclass
from pathlib import Path

from outlast import interrupts
from outlast.errors import Inconclusive, Invalid
from outlast.files.profile import Profile
from outlast.model.verdicts import RunVerdict
from outlast.player import selection
from outlast.player.scenario import load_profile
from outlast.reports import latest
from outlast.run.listener import Listener
from outlast.run.sessions import Sessions
from outlast.run.settings import Execution, reports_folder
from outlast.sweep import between, order, stories, target
from outlast.sweep.cells import Cell
from outlast.sweep.findings import Cause
from outlast.sweep.phases import with_entries_only_present
from outlast.sweep.report import HTML_FILE, SweepReport
from outlast.sweep.running import Runs
from outlast.sweep.search import Search
from outlast.sweep.stories import Reference
from outlast.sweep.survey import CHANGES_NOTHING, Survey
from outlast.sweep.target import Target

MAIN_VERBS = ("create", "destroy", "status", "start")
EARLY_OTHER_VERBS = 3  # This many of the other verbs are recorded with the main ones, and the rest after a first round.


@dataclass(frozen=True, kw_only=True)
class SweepSettings:
    tool: str
    verb: str | None = None  # Without one, the whole tool is swept.
    execution: Execution = Execution(workers="auto")
    exe: str | None = None
    build: str | None = None
    budget_s: float = 15 * 60  # The whole sweep ends by then.
    with_manifest: Path | None = None  # Its phases make the instance, and its `sweep` key applies.


@dataclass(frozen=True)
class SweepOutcome:
    folder: Path
    cells: list[Cell]
    causes: list[Cause]
    report: SweepReport

    @property
    def verdict(self) -> RunVerdict:
        return self.report.verdict


def sweep(settings: SweepSettings, listener: Listener | None = None) -> SweepOutcome:
    """Inject faults into a verb or a whole tool, and write a manifest for each bug.

    A signal ends it as its budget would, but with the verdict "cancelled".
    """
    with latest.withdrawn(reports_folder(settings.execution.reports)):
        return _sweep(settings, listener or Listener())


def _sweep(settings: SweepSettings, listener: Listener) -> SweepOutcome:
    started = time.time()
    if settings.budget_s <= 0:
        raise Invalid("--budget: a duration is more than zero")
    if settings.with_manifest and not settings.verb:
        raise Invalid("--with sets up for one verb, so name that verb")
    profile = load_profile(selection.find_profile(settings.tool))
    verb = target.named_verb(profile, settings.verb) if settings.verb else None
    target.check_profile(profile)
    main = target.load(profile, verb or "status", settings.with_manifest)

    execution = settings.execution
    runner = Sessions(execution, listener)
    with runner.running():
        runner.execute([])  # This makes the folder, which is needed even if there is no time for a session.
        budget_s = settings.budget_s - (time.time() - started)
        runs = Runs(runner, profile, settings.exe, settings.build, budget_s, execution.workers)
        progress = _Sweep(profile, Survey(runs, is_named=verb is not None), Search(runs, listener), listener)
        if verb:
            progress.of_one_verb(main)
        else:
            progress.of_the_whole_tool(main)

        causes = sorted(progress.search.causes, key=lambda cause: (cause.manifest is None, cause.harm))
        report = SweepReport.of(main, verb, progress.survey, progress.cells, causes, runner.results, progress.unplanned)
        if interrupts.received():
            report = dataclasses.replace(report, verdict="cancelled")
        report.write(runs.folder)
        if report.verdict == "inconclusive":
            # Every scenario that ran may have passed, and the other reports know of nothing else.
            runner.problems.append(f"the sweep is inconclusive, and {HTML_FILE} says why: {report.tally}")
    return SweepOutcome(runs.folder, progress.cells, causes, report)


@dataclass
class _Sweep:
    profile: Profile
    survey: Survey
    search: Search
    listener: Listener
    cells: list[Cell] = dataclasses.field(default_factory=list)
    unplanned: dict[str, int] = dataclasses.field(default_factory=dict)
    has_only_ignored_fields: bool = False

    def of_one_verb(self, swept: Target) -> None:
        references = self._record(_with_first_use(swept), at_once=True)
        if reason := self.survey.left_out.get(swept.verb):
            raise Inconclusive(f"`{swept.verb}` cannot be swept: {reason}")
        cells = self._cells_of(references)
        if references and not cells:
            raise Inconclusive(f"`{swept.verb}` cannot be swept: {CHANGES_NOTHING}")
        self.search.try_all([cell for tier in self._in_order(cells) for cell in tier])

    def of_the_whole_tool(self, beside_an_instance: Target) -> None:
        verbs = self.profile.file.verbs
        self.survey.left_out |= {verb: "it is a stand-in" for verb in verbs if verbs[verb].stand_in}
        others = [verb for verb in verbs if verb not in MAIN_VERBS and not verbs[verb].stand_in]
        early = [verb for verb in MAIN_VERBS if verb in verbs and (verb == "create" or not verbs[verb].stand_in)]
        early += others[:EARLY_OTHER_VERBS]

        references = self._record(self._targets(early), at_once=True)
        cells = self._cells_of(references)
        if created := next((reference for reference in references if reference.target.name == "create"), None):
            own_verbs = {ref.target.verb: ref.recording.works for ref in references if _acts_on_an_instance(ref)}
            beside_an_instance = dataclasses.replace(beside_an_instance, is_alone=created.target.is_alone)
            cells += between.cells_between(beside_an_instance, created.recording, own_verbs)
        cells += between.cells_of_contracts(self.profile, is_alone=self.survey.why_alone is not None)
        first, second, rest = self._in_order(cells)
        self.search.try_all(first)

        later = self._cells_of(self._record(self._targets(others[EARLY_OTHER_VERBS:])))
        later_first, later_second, later_rest = self._in_order(later)
        self.search.try_all(later_first + second + later_second + rest + later_rest)

    def _targets(self, verbs: list[str]) -> list[Target]:
        return [each for verb in verbs for each in _with_first_use(target.load(self.profile, verb, None))]

    def _record(self, targets: list[Target], at_once: bool = False) -> list[Reference]:
        references = self.survey.record(targets, at_once)
        self.has_only_ignored_fields |= any(reference.recording.has_only_ignored_fields for reference in references)
        while self.survey.failures:
            self.search.take_in_reference(self.survey.failures.pop(0))
        if references:
            self.search.allow_for(self.survey.slowest_start_s)
            self.listener.recorded(sum(len(reference.points) for reference in references))
        return references

    def _cells_of(self, references: list[Reference]) -> list[Cell]:
        """A stand-in may have been recorded, to learn what an instance is made of. No fault is aimed at it."""
        verbs = self.profile.file.verbs
        real = [reference for reference in references if not verbs[reference.target.verb].stand_in]
        self.unplanned |= {ref.target.name: ref.recording.unplanned for ref in real if ref.recording.unplanned}
        return [cell for reference in real for cell in stories.cells_of(reference)]

    def _in_order(self, cells: list[Cell]) -> list[list[Cell]]:
        if self.has_only_ignored_fields:
            for cell in cells:
                cell.phases = with_entries_only_present(cell.phases)
                cell.guard_phases = cell.guard_phases and with_entries_only_present(cell.guard_phases)
        self.cells += cells
        return order.in_order(cells, self.profile)


def _with_first_use(swept: Target) -> list[Target]:
    """A verb that makes its instance also makes, the first time, whatever the instances share."""
    if not swept.makes_its_instance or swept.profile.file.verbs[swept.verb].stand_in:
        return [swept]
    return [swept, dataclasses.replace(swept, is_first_use=True)]


def _acts_on_an_instance(reference: Reference) -> bool:
    swept = reference.target
    keeps_it = reference.recording.new_entry is not None or not swept.has_registry
    return swept.verb not in MAIN_VERBS and swept.creating_verb == "create" and swept.names_an_instance and keeps_it
