"""`outlast logs`."""

from __future__ import annotations

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from outlast.cli.settings import settings_from
from outlast.inspect import logs
from outlast.inspect.bug_reports import REPORT, BugReport
from outlast.inspect.logs import LogEntry, LogQuery
from outlast.inspect.report_text import ONLY_NAMED
from outlast.model.events import ItemEnd
from outlast.reports import text


def main(arguments: argparse.Namespace) -> int:
    query = settings_from(arguments, LogQuery)
    if not logs.has_finished(query):
        print("outlast: this run was cut short or is still going, so its log is not complete", file=sys.stderr)
    if arguments.export:
        print(text.safe("\n".join(_contents(arguments.export, logs.export(query, arguments.export)))))
        return 0
    for entry in logs.search(query):
        print(_as_json(entry) if arguments.json else _as_text(entry))
    return 0


def _contents(archive: Path, bug_reports: dict[str, BugReport]) -> Iterator[str]:
    yield f"wrote {archive}"
    for folder, report in bug_reports.items():
        yield f"  with the bug report {folder}/{REPORT}"
        yield from (f"    packed {name}" for name in report.files if name != REPORT)
        yield from (f"    left out {line}" for line in report.left_out)
    if bug_reports:
        yield ONLY_NAMED


def _as_json(entry: LogEntry) -> str:
    """A CI runner would take `##[` for a command. The escape hides it without changing what the JSON means."""
    return entry.as_json().replace("##", "#\\u0023")


def _as_text(entry: LogEntry) -> str:
    event = entry.event
    milliseconds = int(event.time % 1 * 1000)
    moment = f"{time.strftime('%H:%M:%S', time.gmtime(event.time))}.{milliseconds:03d}"
    message = event.message
    if isinstance(event, ItemEnd):
        message = f"{event.status}: {message}" if message else event.status
    # Each further line gets a mark, so that the tool's text cannot pose as an event.
    message = message.replace("\n", "\n  | ")
    return text.safe(f"{moment} {event.level:<5} {entry.scenario} {event.event}: {message}")
