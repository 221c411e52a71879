"""The three stages of a sweep. Recording, injecting and replaying each run pytest on generated manifests."""

from __future__ import annotations

import contextlib
import re
import time
from dataclasses import dataclass
from pathlib import Path

from outlast.campaigns.listener import Listener
from outlast.campaigns.sessions import SessionRunner
from outlast.campaigns.settings import Execution
from outlast.campaigns.sweep.findings import Cause, Cell, cells_to_try, group_by_cause
from outlast.campaigns.sweep.manifests import injection_phases, recording_phases
from outlast.campaigns.sweep.patterns import NAME
from outlast.campaigns.sweep.phases import Phase, shrink, to_yaml
from outlast.campaigns.sweep.recording import Recording
from outlast.campaigns.sweep.report import SweepReport
from outlast.campaigns.sweep.target import load as load_target
from outlast.errors import Inconclusive, Invalid
from outlast.model.events import Recorded
from outlast.model.results import Result
from outlast.model.verdicts import RunVerdict
from outlast.runner import selection
from outlast.runner.job import for_scenarios
from outlast.runner.scenario import Scenario, load_profile
from outlast.runtime import event_log

REPLAYS = 2  # A manifest confirms a cause only if it fails this many times out of as many.
CELLS_TO_REPLAY = 2  # If a cause's first cell does not confirm it, the next is tried, up to this many.


@dataclass(frozen=True, kw_only=True)
class SweepSettings:
    tool: str
    verb: str
    execution: Execution = Execution(workers="auto")
    exe: str | None = None
    build: str | None = None
    budget_s: float = 15 * 60  # No fault is started after this long.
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


class NotRecorded(Inconclusive):
    """The verb did not work even with no fault. `result` shows how it went."""

    def __init__(self, verb: str, result: Result) -> None:
        super().__init__(f"`{verb}` could not be recorded: {result.summary}")
        self.result = result


def sweep(settings: SweepSettings, listener: Listener | None = None) -> SweepOutcome:
    """Inject each fault at each point where the verb changes state, and write a manifest for each bug.

    An interrupted sweep has no outcome, so it raises KeyboardInterrupt.
    """
    if settings.budget_s <= 0:
        raise Invalid("--budget: a duration is more than zero")
    listener = listener or Listener()
    deadline = time.time() + settings.budget_s
    with contextlib.closing(_Stages(settings, listener)) as stages:
        recording = stages.record()
        listener.recorded(len(recording.points))
        cells = stages.inject(recording, deadline)
        causes = group_by_cause(cells)
        stages.replay(recording, causes)

    report = SweepReport.of(stages.profile.name, stages.target, cells, causes)
    report.write(stages.folder)
    return SweepOutcome(stages.folder, cells, causes, report)


@dataclass(frozen=True)
class _Candidate:
    """A manifest that may confirm a cause."""

    cause_number: int
    cause: Cause
    cell: Cell
    phases: list[Phase]
    path: Path


class _Stages:
    def __init__(self, settings: SweepSettings, listener: Listener) -> None:
        self._settings = settings
        self.profile = load_profile(selection.find_profile(settings.tool))
        self.target = load_target(self.profile, settings.verb, settings.with_manifest)
        self._runner = SessionRunner(settings.execution, listener)
        self.folder = self._runner.folder

    def close(self) -> None:
        self._runner.close()

    def record(self) -> Recording:
        """Record the verb twice, so that what differs from run to run can be told from what does not."""
        verb = self.target.verb
        manifest = self._write("sweep/record.yaml", f"Record {verb}", recording_phases(self.target))
        first, second = (self._recorded_in(result) for result in self._run([manifest], repeat=2)[manifest])
        registry = self.profile.file.registry
        recording = Recording.of(first, second, registry.ignore if registry else [])
        if not recording.points:
            raise Inconclusive(f"`{verb}` changed nothing under `state` or in Docker, so there is no point to try")
        return recording

    def inject(self, recording: Recording, deadline: float) -> list[Cell]:
        cells_by_manifest = {}
        for cell in cells_to_try(recording.points):
            phases = injection_phases(self.target, recording, cell.point, cell.fault)
            cells_by_manifest[self._write(f"sweep/{cell.number:03d}-{cell.fault}.yaml", str(cell), phases)] = cell
        results = self._run(list(cells_by_manifest), deadline=deadline)
        for manifest, cell in cells_by_manifest.items():
            (cell.result,) = results[manifest]
        return list(cells_by_manifest.values())

    def replay(self, recording: Recording, causes: list[Cause]) -> None:
        """Give each cause the smallest manifest that fails at the same place in every replay, if there is one."""
        for cell_index in range(CELLS_TO_REPLAY):
            candidates = []
            for number, cause in enumerate(causes, 1):
                if cause.manifest is None and cell_index < len(cause.cells):
                    candidates += self._candidates(recording, number, cause, cell_index)
            if not candidates:
                return
            results = self._run([candidate.path for candidate in candidates], repeat=REPLAYS)
            for candidate in candidates:
                cause = candidate.cause
                if cause.manifest is None and all(cause.is_repeated_by(result) for result in results[candidate.path]):
                    cause.manifest = self._write_guard(candidate)

    def _recorded_in(self, result: Result) -> Recorded:
        if result.verdict != "passed":
            raise NotRecorded(self.target.verb, result)
        # The set-up phases may have a `record` step of their own. The sweep's is the last.
        return [event for event in event_log.read(self.folder / result.folder) if isinstance(event, Recorded)][-1]

    def _candidates(self, recording: Recording, number: int, cause: Cause, cell_index: int) -> list[_Candidate]:
        cell, failure = cause.cells[cell_index], cause.failure
        whole = injection_phases(self.target, recording, cell.point.lasting or cell.point, cell.fault)
        candidates = []
        for size, phases in enumerate(shrink(whole, failure.phase, failure.id or failure.probe)):
            path = self._write(f"sweep/replay-{number}-{cell_index}-{size}.yaml", str(cell), phases)
            candidates.append(_Candidate(number, cause, cell, phases, path))
        return candidates

    def _write_guard(self, candidate: _Candidate) -> Path:
        verb, cause, cell = self.target.verb, candidate.cause, candidate.cell
        probe = cause.failure.id or cause.failure.probe
        slug = re.sub(r"\W+", "-", f"{verb} {cell.fault} {probe}".replace("'s", ""))
        return self._write(
            f"found/{candidate.cause_number}-{slug}.yaml",
            f"The verb {verb} survives {cell}",
            candidate.phases,
            comment=f"Found by `outlast sweep {verb}`. It failed at {cause.at}:\n{cause.words}",
        )

    def _write(self, name: str, title: str, phases: list[Phase], comment: str = "") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        head = {"title": title.replace(NAME, "NAME"), **self.target.manifest_keys}
        path.write_text(to_yaml(head, phases, comment), encoding="utf-8")
        return path

    def _run(self, manifests: list[Path], repeat: int = 1, deadline: float | None = None) -> dict[Path, list[Result]]:
        """Run these manifests in one session, and return the results of each."""
        scenarios = [Scenario.unlisted(manifest, self.profile.path) for manifest in manifests]
        selection.check(scenarios)
        jobs = for_scenarios(scenarios, self._settings.exe, self._settings.build, repeat)
        results = self._runner.execute(jobs, deadline)
        if results.verdict == "cancelled":
            raise KeyboardInterrupt
        by_manifest: dict[Path, list[Result]] = {}
        for job, result in zip(jobs, results.scenarios[-len(jobs) :], strict=True):
            by_manifest.setdefault(job.scenario.story, []).append(result)
        return by_manifest
