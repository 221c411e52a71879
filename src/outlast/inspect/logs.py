"""Searching the event logs and captured output of a run, and packing them for a bug report."""

from __future__ import annotations

import fnmatch
import io
import json
import os
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from outlast.context import event_log
from outlast.errors import Inconclusive, Invalid, unknown
from outlast.files import reader
from outlast.inspect import bug_reports
from outlast.inspect.bug_reports import BugReport, Packed
from outlast.model import results, sweeps
from outlast.model.events import LEVELS, CommandStart, Event, Level
from outlast.model.results import Result
from outlast.reports import atomic, folder
from outlast.run.settings import reports_folder


@dataclass(frozen=True, kw_only=True)
class LogQuery:
    run: str = "latest"
    reports: Path | None = None
    scenario: str | None = None
    level: Level | None = None  # By default it is `info`, but `debug` with `grep` or for an export.
    grep: str = ""


@dataclass(frozen=True)
class LogEntry:
    scenario: str
    event: Event

    def as_json(self) -> str:
        return json.dumps({"scenario": self.scenario, **self.event.model_dump(exclude_unset=True)})


def has_finished(query: LogQuery) -> bool:
    return results.load(_find_run(query) / results.FILE).verdict != "cancelled"


def search(query: LogQuery) -> Iterator[LogEntry]:
    """Yield the events and lines of output that match."""
    run_folder = _find_run(query)
    default_level: Level = "debug" if query.grep else "info"
    return _entries(run_folder, _scenarios(run_folder, query.scenario), query.level or default_level, query.grep)


def export(query: LogQuery, target: Path) -> dict[str, BugReport]:
    """Write a .tar.gz of the results and the matching events.

    Unless the query narrows the events by level or text, the reports and all the evidence go in too, and so does a
    folder for each finding, with a bug report. Returns those, by their folders in the archive.
    """
    run_folder = _find_run(query)
    scenarios = _scenarios(run_folder, query.scenario)
    entries = _entries(run_folder, scenarios, query.level or "debug", query.grep)
    made = {event_log.FILE: Packed("".join(entry.as_json() + "\n" for entry in entries).encode())}
    names = [results.FILE]
    packed = {}
    if not query.level and not query.grep:
        names += ["report.html", "summary.md", *(result.folder for result in scenarios)]
        whole_run = _scenarios(run_folder, None) if query.scenario else scenarios
        shown = {result.failure.finding for result in scenarios if result.failure}
        for bug in bug_reports.of_a_run(run_folder, scenarios):
            if not query.scenario or bug.finding.id in shown or bug.finding.id == Path(query.scenario).stem:
                packed[bug.finding.id] = bug_reports.pack(bug, whole_run)
    made |= {f"{finding}/{name}": file for finding, report in packed.items() for name, file in report.files.items()}

    if os.path.lexists(target):
        raise Invalid(f"{target} is already there; it was left as it is")
    try:
        with atomic.opened(target) as file, tarfile.open(target.name, "w:gz", file) as archive:
            for name, (content, is_executable) in made.items():
                member = tarfile.TarInfo(f"{run_folder.name}/{name}")
                member.size, member.mtime = len(content), int(time.time())
                member.mode = 0o755 if is_executable else 0o644
                archive.addfile(member, io.BytesIO(content))
            for name in names:
                if (run_folder / name).exists():
                    archive.add(run_folder / name, f"{run_folder.name}/{name}")
    except OSError as error:
        raise Inconclusive(f"cannot write {target}, and no part of it was kept: {error}") from None
    return {f"{run_folder.name}/{finding}": report for finding, report in packed.items()}


def _find_run(query: LogQuery) -> Path:
    reports = reports_folder(query.reports)
    for path in (reports / query.run, Path(query.run)):
        if (path / results.FILE).is_file():
            return path.resolve()
    if known := [run.name for run in folder.runs(reports)]:
        raise Invalid(unknown("run", query.run, known))
    raise Invalid(f"there is no run in {reader.shown(reports)}")


def _scenarios(run_folder: Path, pattern: str | None) -> list[Result]:
    scenarios = results.load(run_folder / results.FILE).scenarios
    if not pattern:
        return scenarios
    if exact := [result for result in scenarios if pattern in (result.id, result.name)]:
        return exact
    finding = Path(pattern).stem  # A reproducer's file is named after its finding.
    showing = [result for result in scenarios if result.failure and result.failure.finding == finding]
    if showing or (run_folder / sweeps.FOUND_FOLDER / f"{finding}.yaml").is_file():
        return showing
    if partial := [result for result in scenarios if fnmatch.fnmatchcase(result.name, f"*{pattern}*")]:
        return partial
    raise Invalid(unknown("scenario", pattern, {result.id for result in scenarios}))


def _entries(run_folder: Path, scenarios: list[Result], level: Level, grep: str) -> Iterator[LogEntry]:
    levels = LEVELS[LEVELS.index(level) :]
    for result in scenarios:
        for event in _events_and_output(run_folder / result.folder):
            if event.level in levels and grep.lower() in event.message.lower():
                yield LogEntry(result.name, event)


def _events_and_output(scenario_folder: Path) -> Iterator[Event]:
    """A command's output follows its start, not its end, so that a command which never ended has it too."""
    for event in event_log.read(scenario_folder):
        yield event
        if isinstance(event, CommandStart):
            yield from _output_of(event, scenario_folder)


def _output_of(start: CommandStart, scenario_folder: Path) -> Iterator[Event]:
    """Yield one `stdout` or `stderr` event for each line, with the time and level of the command's start."""
    fields = start.model_dump(exclude_unset=True)
    for stream, suffix in (("stdout", "out.txt"), ("stderr", "err.txt")):
        path = scenario_folder / f"{start.file}.{suffix}"
        if path.exists():
            for line in path.read_text("utf-8").splitlines():
                yield Event.model_validate({**fields, "event": stream, "message": line})
