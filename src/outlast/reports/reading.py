"""Turns a job's event log into its result."""

from __future__ import annotations

import shlex
from pathlib import Path

from outlast.context import event_log
from outlast.model import events
from outlast.model.results import PREVIOUS_RELEASE, Failure, Fingerprint, Item, Output, Phase, Result, Tested
from outlast.player.job import Job
from outlast.reports.rerun import rerun_command

# A probe that polls can run hundreds of commands, so an item keeps only the latest.
MOST_COMMANDS = 10


def result_of(job: Job, run_folder: Path, host: str, interrupted: bool = False, concluded: bool = False) -> Result:
    """Read the job's result from its log.

    A log that has no end, or does not exist, never reads as a pass. The exception is a caller who knows that the
    verdict is `concluded`, and that the log is open only because the host is still to be cleared.
    """
    scenario = job.scenario
    result = Result(
        id=scenario.id,
        verdict="cancelled",
        host=host,
        build=job.build,
        attempt=job.attempt,
        tool=Tested(name=scenario.tool),
        suites=scenario.listing.suites,
        rerun=rerun_command(job, host),
        folder=job.folder,
    )
    builder = _ResultBuilder(result, run_folder / job.folder)
    for event in event_log.read_what_counts(run_folder / job.folder):
        builder.add(event)

    if not result.start:
        result.reason = "it never started"
        return result
    if not builder.has_ended and not concluded:
        builder.cut_short(interrupted)

    if result.verdict == "known-failure" and scenario.listing.known_failure:
        result.reason = "; ".join(dict.fromkeys(known.reason for known in scenario.listing.known_failure))
    elif result.verdict == "skipped" and result.failure:
        result.reason = result.failure.message
        result.failure = None
    elif result.verdict == "cancelled":
        result.reason = "the run was interrupted"
    return result


class _ResultBuilder:
    """Fills in a result from the events of its log, which it is given in order."""

    def __init__(self, result: Result, folder: Path) -> None:
        self.has_ended = False
        self._result = result
        self._folder = folder
        self._phase: Phase | None = None  # This phase has started and has not ended.
        self._item: Item | None = None  # So has this step or probe.
        self._commands_by_file: dict[str, Output] = {}

    def add(self, event: events.Event) -> None:
        """Take in the next event. One that no report shows still counts towards the durations."""
        self._update_durations(event.time)
        result = self._result
        match event:
            case events.ScenarioStart():
                result.title = event.title
            case events.OutOfTime():
                result.out_of_time = True
            case events.SetupFailed():
                result.setup_failed = True
            case events.Recovered():
                result.recovery = event.message
            case events.WaitCutShort():
                result.has_cut_a_wait_short = True
            case events.InstanceLeft():
                result.has_left_its_instance = True
            case events.HostKept():
                result.wear = event.wear
            case events.HostOpened():
                result.host, result.host_used_by = event.message, event.used_by
                if event.kernel_option and not result.kernel:
                    result.rerun += f" --kernel {shlex.quote(event.kernel_option)}"
                result.kernel = event.kernel
            case events.ToolFound(is_previous=True) if result.tool:
                name = f"{result.tool.name} {PREVIOUS_RELEASE}"
                result.previous = Tested(name=name, path=event.message, version=event.version_text)
            case events.ToolFound() if result.tool:
                result.tool.path = event.message
                result.tool.version = event.version_text
                if event.sha256 and event.from_suite:
                    result.fingerprint = Fingerprint(sha256=event.sha256, from_suite=event.from_suite)
            case events.FilesChecked() if result.tool:
                result.tool.files = event.files
            case events.PhaseStart():
                self._start_phase(event)
            case events.PhaseEnd():
                self._end_phase()
            case events.ItemStart():
                self._start_item(event)
            case events.ItemEnd():
                self._end_item(event)
            case events.CommandStart():
                self._start_command(event)
            case events.CommandEnd():
                self._end_command(event)
            case events.Diagnosis():
                result.diagnosis.append(event.message)
            case events.Drawn():
                result.trace = event.rows
            case events.Replayed():
                result.replays.append(event.message)
            case events.Excused():
                result.known.append(event.failure)
            case events.Settleable():
                result.settlements.append(event.settlement)
            case events.Diff():
                result.diff = event.message
            case events.Note():
                result.notes.append(event.message)
            case events.Attachment():
                result.attachments.append(event.file)
            case events.Concluded():
                self._set_verdict(event)
            case events.ScenarioEnd():
                self._set_verdict(event)
                self.has_ended = True

    def cut_short(self, interrupted: bool) -> None:
        """Settle the verdict of a log that has no end. A red verdict that it had already reached stands."""
        result = self._result
        if result.verdict in ("failed", "inconclusive"):
            return
        if interrupted:
            result.verdict = "cancelled"
            result.failure = None
            return
        result.verdict = "inconclusive"
        result.failure = Failure(message="its worker died before the scenario ended")
        if self._phase:
            result.failure.phase = self._phase.name
        if self._item:
            result.failure.probe = self._item.name
            result.failure.where = self._item.where

    def _update_durations(self, now: float) -> None:
        if not self._result.start:
            self._result.start = now
        for running in (self._result, self._phase, self._item):
            if running:
                running.duration_s = round(now - running.start, 3)

    def _start_phase(self, event: events.PhaseStart) -> None:
        self._phase = Phase(name=event.message, start=event.time)
        self._result.phases.append(self._phase)

    def _end_phase(self) -> None:
        if self._phase and self._phase.status == "cancelled":
            self._phase.status = "passed"
        self._phase = None

    def _start_item(self, event: events.ItemStart) -> None:
        self._item = Item(
            section=event.section, name=event.name, text=event.message, where=event.where, start=event.time
        )
        if self._phase:
            self._phase.items.append(self._item)

    def _end_item(self, event: events.ItemEnd) -> None:
        item = self._item
        if not item:
            return
        item.status = event.status
        item.message = event.message
        item.diff = event.diff
        item.expected = event.expected
        item.observed = event.observed
        # A phase has the status of its worst item.
        if self._phase and self._phase.status != "failed" and item.status in ("failed", "inconclusive"):
            self._phase.status = item.status
        self._item = None

    def _start_command(self, event: events.CommandStart) -> None:
        names = (f"{event.file}.out.txt", f"{event.file}.err.txt")
        command = Output(line=event.message, verb=event.verb)
        command.files = [name for name in names if (self._folder / name).exists()]
        self._commands_by_file[event.file] = command
        if self._item:
            self._item.commands = [*self._item.commands, command][-MOST_COMMANDS:]

    def _end_command(self, event: events.CommandEnd) -> None:
        # A background command ends during a later item, so it is looked up by its file.
        if command := self._commands_by_file.get(event.file):
            command.ending = event.message
            command.tail = event.tail

    def _set_verdict(self, event: events.Concluded | events.ScenarioEnd) -> None:
        self._result.verdict = event.verdict
        self._result.failure = event.failure
        if event.failure and event.failure.finding:
            self._result.name_its_finding(event.failure.finding)
        # A Python scenario's own `assert` fails between two items, so only the verdict tells how its phase ended.
        if self._phase and self._phase.status == "cancelled" and event.verdict in ("failed", "inconclusive"):
            self._phase.status = event.verdict
        self._phase = None
        self._item = None
