"""A sweep: reference runs of the verbs, and then the faults, the likeliest first, for as long as the budget lasts."""

from __future__ import annotations

import dataclasses
import time
from dataclasses import dataclass
from pathlib import Path

from outlast import faults, interrupts
from outlast.errors import Inconclusive, Invalid, unknown
from outlast.files import suite
from outlast.files.profile import Profile
from outlast.model.verdicts import RunVerdict
from outlast.player import selection
from outlast.player.scenario import load_profile
from outlast.reports import latest
from outlast.run.listener import Listener
from outlast.run.sessions import Sessions
from outlast.run.settings import Execution, reports_folder
from outlast.sweep import order, planning, target
from outlast.sweep.findings import Cause
from outlast.sweep.planned import PlannedStory
from outlast.sweep.references import CHANGES_NOTHING, Reference, ReferenceRuns
from outlast.sweep.report import HTML_FILE, SweepReport
from outlast.sweep.running import Runs
from outlast.sweep.search import Search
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
    faults: tuple[str, ...] = ()  # If there are any, only these faults and contracts are tried.
    stop_at_first: bool = False


@dataclass(frozen=True)
class SweepOutcome:
    folder: Path
    stories: list[PlannedStory]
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
    names = [*(fault.name for fault in faults.ALL), *suite.contracts()]
    for name in settings.faults:
        if name not in names:
            raise Invalid(f"--fault: {unknown('fault', name, names)}")
    profile = load_profile(selection.find_profile(settings.tool))
    verb = target.named_verb(profile, settings.verb) if settings.verb else None
    target.check_profile(profile)
    main = target.load(profile, verb or "status", settings.with_manifest)

    execution = settings.execution
    sessions = Sessions(execution, listener)
    with sessions.running():
        sessions.execute([])  # This makes the folder, which is needed even if there is no time for a session.
        budget_s = settings.budget_s - (time.time() - started)
        runs = Runs(
            sessions, profile, settings.exe, settings.build, budget_s, execution.workers, settings.stop_at_first
        )
        references, search = (
            ReferenceRuns(runs, is_named=verb is not None),
            Search(runs, listener, settings.stop_at_first),
        )
        progress = _Sweep(profile, references, search, listener, settings.faults)
        if verb:
            progress.of_one_verb(main)
        else:
            progress.of_the_whole_tool(main)

        stories, only_faults = progress.stories, list(settings.faults)
        report = SweepReport.of(
            main, verb, references, stories, search, sessions.results, progress.unplanned, only_faults
        )
        if interrupts.received():
            report = dataclasses.replace(report, verdict="cancelled")
        report.write(runs.folder)
        if report.verdict == "inconclusive":
            # Every scenario that ran may have passed, and the other reports know of nothing else.
            sessions.problems.append(f"the sweep is inconclusive, and {HTML_FILE} says why: {report.tally}")
    return SweepOutcome(runs.folder, stories, search.worst_causes_first, report)


@dataclass
class _Sweep:
    profile: Profile
    references: ReferenceRuns
    search: Search
    listener: Listener
    only_faults: tuple[str, ...]
    stories: list[PlannedStory] = dataclasses.field(default_factory=list)
    unplanned: dict[str, int] = dataclasses.field(default_factory=dict)

    def of_one_verb(self, swept: Target) -> None:
        references = self._record(_with_first_use(swept), at_once=True)
        if reason := self.references.left_out.get(swept.verb):
            raise Inconclusive(f"`{swept.verb}` cannot be swept: {reason}")
        stories = self._stories_of(references)
        if references and not stories:
            raise Inconclusive(f"`{swept.verb}` cannot be swept: {CHANGES_NOTHING}")
        self.search.try_all([story for tier in self._in_order(stories) for story in tier])

    def of_the_whole_tool(self, beside_an_instance: Target) -> None:
        verbs = self.profile.file.verbs
        left_out = self.references.left_out
        left_out |= {verb: "it is a stand-in" for verb in verbs if verbs[verb].stand_in} | self.profile.file.sweep.skip
        others = [verb for verb in verbs if verb not in (*MAIN_VERBS, *left_out)]
        early = [verb for verb in MAIN_VERBS if verb in verbs and (verb == "create" or verb not in left_out)]

        references = self._record(self._targets(early + others[:EARLY_OTHER_VERBS]), at_once=True)
        stories = self._stories_of(references)
        if created := next((reference for reference in references if reference.target.name == "create"), None):
            own_verbs = {each.target.verb: each.works for each in references if _acts_on_an_instance(each)}
            beside_an_instance = dataclasses.replace(beside_an_instance, is_alone=not created.target.has_neighbour)
            stories += planning.between_verbs(beside_an_instance, created.instance, own_verbs)
        stories += planning.contracts(self.profile, is_alone=self.references.why_alone is not None)
        first, second, rest = self._in_order(stories)
        self.search.try_all(first)
        if self.search.stops_at_first and self.search.is_over:
            self.references.unrecorded += others[EARLY_OTHER_VERBS:]
            return

        later = self._stories_of(self._record(self._targets(others[EARLY_OTHER_VERBS:])))
        later_first, later_second, later_rest = self._in_order(later)
        self.search.try_all(later_first + second + later_second + rest + later_rest)

    def _targets(self, verbs: list[str]) -> list[Target]:
        return [each for verb in verbs for each in _with_first_use(target.load(self.profile, verb, None))]

    def _record(self, targets: list[Target], at_once: bool = False) -> list[Reference]:
        references = self.references.record(targets, at_once)
        while self.references.failures:
            self.search.take_in_reference(self.references.failures.pop(0))
        if references:
            self.search.allow_for(self.references.slowest_start_s)
            self.listener.recorded(sum(len(reference.points) for reference in references))
        return references

    def _stories_of(self, references: list[Reference]) -> list[PlannedStory]:
        """A `create` that is left out is still recorded, to learn what an instance is made of."""
        swept = [each for each in references if each.target.verb not in self.references.left_out]
        self.unplanned |= {each.target.name: each.unplanned for each in swept if each.unplanned}
        return [story for reference in swept for story in planning.in_a_verb(reference)]

    def _in_order(self, stories: list[PlannedStory]) -> list[list[PlannedStory]]:
        chosen = [story for story in stories if not self.only_faults or story.name in self.only_faults]
        self.stories += chosen
        return order.in_order(chosen, self.profile)


def _with_first_use(swept: Target) -> list[Target]:
    """A verb that makes its instance also makes, the first time, whatever the instances share."""
    if not swept.makes_its_instance or swept.profile.file.verbs[swept.verb].stand_in:
        return [swept]
    return [swept, dataclasses.replace(swept, is_first_use=True)]


def _acts_on_an_instance(reference: Reference) -> bool:
    swept = reference.target
    return (
        swept.verb not in MAIN_VERBS
        and swept.creating_verb == "create"
        and swept.names_an_instance
        and reference.keeps_its_entry
    )
