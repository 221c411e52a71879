"""A sweep, from its settings to its reports."""

from __future__ import annotations

import contextlib
import dataclasses
import time
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outlast import faults, interrupts
from outlast.errors import Invalid, unknown
from outlast.files import suite
from outlast.files.profile import Profile
from outlast.model.sweeps import SweepReport, Swept
from outlast.model.verdicts import RunVerdict
from outlast.player import job, selection
from outlast.player.scenario import load_profile
from outlast.reports import latest
from outlast.run.listener import Listener, Progress
from outlast.run.run_folder import RunFolder
from outlast.run.settings import Execution, reports_folder
from outlast.sweep import known, memory, report, target
from outlast.sweep.agenda import Agenda
from outlast.sweep.budget import Budget
from outlast.sweep.builds import Build
from outlast.sweep.exploration import Exploration
from outlast.sweep.histories import Histories
from outlast.sweep.known import Known
from outlast.sweep.memory import Memory, Shard
from outlast.sweep.order import Order
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.queue import Queue
from outlast.sweep.reproducers import Reproducers
from outlast.sweep.running import POLL_S, Runs
from outlast.sweep.search import Search
from outlast.sweep.target import Target
from outlast.sweep.tour import Tour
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
    previous: Sequence[str] = ()
    budget_s: float = 15 * 60  # The whole sweep ends by then.
    with_manifest: Path | None = None  # Its phases make the instance, and its `sweep` key applies.
    faults: tuple[str, ...] = ()  # If there are any, only these faults and contracts are tried.
    stop_at_first: bool = False
    shortcuts: bool = True  # If false, nothing is predicted, and every point is played on a new host.
    shard: str | None = None  # Such as "2/4".
    resume: tuple[str, ...] = ()
    seed: int | None = None  # By default it follows from the commit and the profile, so that all shards have the same.


@dataclass(frozen=True)
class SweepOutcome:
    folder: Path
    stories: list[PlannedScenario]
    report: SweepReport

    @property
    def verdict(self) -> RunVerdict:
        return self.report.verdict


def sweep(settings: SweepSettings, listener: Listener | None = None) -> SweepOutcome:
    """Inject faults into a verb or a whole tool, and write a manifest for each bug.

    A signal ends it as its budget would, but with the verdict "cancelled".
    """
    reports = reports_folder(settings.execution.reports)
    # This comes first, because `--resume latest` means the run before this one.
    earlier = memory.load(settings.resume, reports, _profile(settings).name) if settings.resume else []
    with latest.withdrawn(reports):
        return _sweep(settings, earlier, listener or Listener())


def _profile(settings: SweepSettings) -> Profile:
    return load_profile(selection.find_profile(settings.tool))


def _check(settings: SweepSettings) -> None:
    if settings.budget_s <= 0:
        raise Invalid("--budget: a duration is more than zero")
    if settings.with_manifest and not settings.verb:
        raise Invalid("--with sets up for one verb, so name that verb")
    names = [*(fault.name for fault in faults.ALL), *suite.contracts()]
    for name in settings.faults:
        if name not in names:
            raise Invalid(f"--fault: {unknown('fault', name, names)}")


def _sweep(settings: SweepSettings, earlier: list[SweepReport], listener: Listener) -> SweepOutcome:
    budget = Budget(settings.budget_s)
    _check(settings)
    shard = Shard.parse(settings.shard)
    profile = _profile(settings)
    verb = target.named_verb(profile, settings.verb) if settings.verb else None
    target.check_profile(profile)
    main = target.load(profile, verb or "status", settings.with_manifest)
    listed = known.listed_for(profile)

    run = RunFolder(settings.execution, listener)
    head = _head(settings, profile, verb, run, earlier)
    assert head.build
    assert head.seed is not None
    build = Build(run, profile, head.swept, settings.with_manifest)
    head.not_counted = {each.run or "an earlier sweep": why for each in earlier if (why := build.go_on_from(each))}
    earlier = [
        each.with_build_named(head.build) if each.identity and each.run not in head.not_counted else each
        for each in earlier
    ]
    with run.running():
        run.write_so_far()
        runs = Runs(run, profile, head.swept, budget, reuses_hosts=settings.shortcuts)
        queue, reproducers, remembered = Queue(runs), Reproducers(run.folder), Memory.of(earlier, head.build)
        old = Known(listed, remembered, queue, reproducers)
        search = Search(runs, queue, listener, reproducers, old)
        order = Order(profile.file.registry.file if profile.file.registry else None)
        agenda = Agenda(search, order, remembered, shard, settings.faults, settings.shortcuts)
        tour = Tour(runs, search, is_named=verb is not None)
        is_whole = not verb and not settings.faults
        known_contracts = [each.source.stem for each in listed if is_whole and each.is_standard_contract]
        histories = Histories(agenda, tour, head.seed)
        exploration = Exploration(profile, verb, agenda, tour, histories, listener, known_contracts)
        reporter = _Reporter(run, runs, exploration, old, main, head, build)

        def is_over() -> bool:
            reporter.keep_up()
            if settings.stop_at_first and reporter.findings > 0 and old.is_settled:
                budget.is_only_for_replays = True  # The finding is still to get its cause, and a small reproducer.
            return interrupts.received() or (budget.is_only_for_replays and not search.findings.unfinished)

        with build.recording(), contextlib.closing(runs):
            listener.session_started()
            try:
                search.tour = queue.start(exploration.explore(main))
                old.begin(shard, is_whole)
                queue.work(is_over)
            finally:
                listener.session_ended()
        final = reporter.write(is_cut_short=interrupts.received())
        if final.verdict != "passed" and run.results.verdict == "passed":
            # Every scenario that ran may have passed, and the other reports know of nothing else.
            run.problems.append(f"the sweep is {final.verdict}, and {report.HTML_FILE} says why: {final.tally}")
    return SweepOutcome(run.folder, agenda.scenarios, final)


def _head(
    settings: SweepSettings, profile: Profile, verb: str | None, run: RunFolder, earlier: list[SweepReport]
) -> SweepReport:
    """What its report says from the start."""
    try:
        profile.build(settings.build)
    except ValueError as error:
        raise Invalid(f"{profile.name}: {error}") from None
    releases = [job.previous_release(profile, each) for each in settings.previous]
    swept = Swept(
        profile=str(profile.path),
        exe=job.executable(settings.exe) if settings.exe else None,
        build=settings.build,
        previous=next(iter(releases), None),
        more_previous=releases[1:],
    )
    seed = zlib.crc32(f"{run.run.commit} {profile.place.data}".encode()) % (1 << 16)
    return SweepReport(
        verdict="cancelled",
        tool=profile.name,
        verb=verb,
        tally="",
        run=run.run.run,
        start=run.run.start,
        kernel=run.guests_kernel,
        swept=swept,
        build=run.run.run,
        shard=settings.shard,
        resumed=[each.run for each in earlier],
        seed=seed if settings.seed is None else settings.seed,
        only_faults=list(settings.faults),
        causes=[],
        grid=[],
    )


@dataclass
class _Reporter:
    """Tells the listener how far the sweep has come, and writes reports that a killed sweep would leave."""

    run: RunFolder
    runs: Runs
    exploration: Exploration
    known: Known
    main: Target
    head: SweepReport
    build: Build
    _findings_written: int = 0
    _write_at: float = dataclasses.field(default_factory=lambda: time.time() + REPORT_EVERY_S)
    _tell_at: float = 0

    @property
    def findings(self) -> int:
        """How many are confirmed and not known."""
        earlier = {finding.id for finding in self.known.seen if finding.status == "new"}
        confirmed = {finding.id for finding in self.exploration.agenda.search.findings.confirmed}
        return len((earlier | confirmed) - self.known.reasons.keys())

    def keep_up(self) -> None:
        self.build.keep_up()
        now, findings = time.time(), self.findings
        if now >= self._write_at or findings > self._findings_written:
            self.run.write_so_far()
            self.write(is_cut_short=True)
            self._findings_written = findings
            self._write_at = now + max(REPORT_EVERY_S, (time.time() - now) / REPORTING_SHARE)
        if now >= self._tell_at:
            self._tell_at = now + POLL_S
            scenarios = self.exploration.agenda.scenarios
            minutes, seconds = divmod(round(self.runs.budget.seconds_left), 60)
            remark = f", {minutes}:{seconds:02d} of the budget left, {counted(findings, 'finding')}"
            done = sum(scenario.status != "untried" for scenario in scenarios)
            self.run.listener.progressed(Progress(done, len(scenarios), self.runs.read_running, remark))

    def write(self, is_cut_short: bool) -> SweepReport:
        for result in self.run.ended.values():
            if result.verdict == "failed" and result.failure and result.failure.finding in self.known.reasons:
                result.verdict, result.reason = "known-failure", self.known.reasons[result.failure.finding]
        self.head.identity = self.build.identity()
        if self.build.changed:
            self.known.doubts["build"] = f"{self.build.changed} changed during the sweep, so no one build was judged"
        current = report.of(self.head, self.main, self.exploration, self.known, self.run.results)
        if is_cut_short:
            current.verdict = "cancelled"
        report.write(current, self.run.folder)
        return current
