"""A sweep, from its settings to its reports."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from dataclasses import dataclass
from pathlib import Path

from outlast import faults, interrupts
from outlast.errors import Invalid, unknown
from outlast.files import suite
from outlast.model.verdicts import RunVerdict
from outlast.player import selection
from outlast.player.scenario import load_profile
from outlast.reports import latest
from outlast.run.listener import Listener, Progress
from outlast.run.run_folder import RunFolder
from outlast.run.settings import Execution, reports_folder
from outlast.sweep import target
from outlast.sweep.budget import Budget
from outlast.sweep.exploration import Exploration
from outlast.sweep.findings import Cause
from outlast.sweep.planned import PlannedStory
from outlast.sweep.report import HTML_FILE, SweepReport
from outlast.sweep.running import POLL_S, Builds, Runs
from outlast.sweep.target import Target
from outlast.wording import counted

# The reports are brought up to date after each finding, and otherwise this often, unless that takes too long.
REPORT_EVERY_S = 20.0
REPORTING_SHARE = 0.01


@dataclass(frozen=True, kw_only=True)
class SweepSettings:
    tool: str
    verb: str | None = None  # Without one, the whole tool is swept.
    execution: Execution = Execution(workers="auto")
    exe: str | None = None
    build: str | None = None
    previous: str | None = None
    budget_s: float = 15 * 60  # The whole sweep ends by then.
    with_manifest: Path | None = None  # Its phases make the instance, and its `sweep` key applies.
    faults: tuple[str, ...] = ()  # If there are any, only these faults and contracts are tried.
    stop_at_first: bool = False
    shortcuts: bool = True  # If false, nothing is predicted and no state is shared.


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
    budget = Budget(settings.budget_s)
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

    run = RunFolder(settings.execution, listener)
    with run.running():
        run.write_so_far()
        runs = Runs(run, profile, Builds(settings.exe, settings.build, settings.previous), budget)
        exploration = Exploration(profile, runs, listener, verb, settings.faults, settings.shortcuts)
        reporter = _Reporter(run, runs, exploration, main)

        def is_over() -> bool:
            reporter.keep_up()
            return interrupts.received() or (settings.stop_at_first and bool(exploration.search.confirmed))

        with contextlib.closing(runs):
            listener.session_started()
            try:
                exploration.begin(main)
                exploration.queue.work(is_over)
            finally:
                listener.session_ended()
        report = reporter.write(is_cut_short=interrupts.received())
        if report.verdict == "inconclusive":
            # Every scenario that ran may have passed, and the other reports know of nothing else.
            run.problems.append(f"the sweep is inconclusive, and {HTML_FILE} says why: {report.tally}")
    return SweepOutcome(run.folder, exploration.stories, exploration.search.worst_causes_first, report)


@dataclass
class _Reporter:
    """Tells the listener how far the sweep has come, and writes reports that a killed sweep would leave."""

    run: RunFolder
    runs: Runs
    exploration: Exploration
    main: Target
    _findings_written: int = 0
    _write_at: float = dataclasses.field(default_factory=lambda: time.time() + REPORT_EVERY_S)
    _tell_at: float = 0

    def keep_up(self) -> None:
        now, findings = time.time(), len(self.exploration.search.confirmed)
        if now >= self._write_at or findings > self._findings_written:
            self.run.write_so_far()
            self.write(is_cut_short=True)
            self._findings_written = findings
            self._write_at = now + max(REPORT_EVERY_S, (time.time() - now) / REPORTING_SHARE)
        if now >= self._tell_at:
            self._tell_at = now + POLL_S
            stories = self.exploration.stories
            minutes, seconds = divmod(round(self.runs.budget.seconds_left), 60)
            remark = f", {minutes}:{seconds:02d} of the budget left, {counted(findings, 'finding')}"
            done = sum(story.status != "untried" for story in stories)
            self.run.listener.progressed(Progress(done, len(stories), self.runs.read_running, remark))

    def write(self, is_cut_short: bool) -> SweepReport:
        report = SweepReport.of(self.main, self.exploration, self.run.results)
        if is_cut_short:
            report = dataclasses.replace(report, verdict="cancelled")
        report.write(self.run.folder)
        return report
