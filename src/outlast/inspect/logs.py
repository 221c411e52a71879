"""Searching the event logs and captured output of a run, and packing them for a bug report."""

from __future__ import annotations

import fnmatch
import io
import json
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from outlast.context import event_log
from outlast.errors import Invalid, unknown
from outlast.files import reader
from outlast.model import results
from outlast.model.events import LEVELS, CommandStart, Event, Level
from outlast.model.results import Result
from outlast.reports import folder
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


def export(query: LogQuery, target: Path) -> None:
    """Write a .tar.gz of the results and the matching events.

    Unless the query narrows the events by level or text, the reports and all the evidence go in too.
    """
    run_folder = _find_run(query)
    scenarios = _scenarios(run_folder, query.scenario)
    entries = _entries(run_folder, scenarios, query.level or "debug", query.grep)
    log = "".join(entry.as_json() + "\n" for entry in entries).encode()
    names = [results.FILE]
    if not query.level and not query.grep:
        names += ["report.html", "summary.md", *(result.folder for result in scenarios)]

    if target.exists():
        raise Invalid(f"{target} is already there; it was left as it is")
    with tarfile.open(target, "x:gz") as archive:
        member = tarfile.TarInfo(f"{run_folder.name}/{event_log.FILE}")
        member.size = len(log)
        member.mtime = int(time.time())
        archive.addfile(member, io.BytesIO(log))
        for name in names:
            if (run_folder / name).exists():
                archive.add(run_folder / name, f"{run_folder.name}/{name}")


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
