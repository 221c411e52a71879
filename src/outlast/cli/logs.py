"""`outlast logs`: the event logs and captured output of a run, filtered, or packed for a bug report."""

from __future__ import annotations

import argparse
import fnmatch
import io
import json
import tarfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from outlast.cli.session import reports_folder
from outlast.errors import Invalid, unknown
from outlast.files import reader
from outlast.model import results
from outlast.model.events import LEVELS
from outlast.model.results import Result
from outlast.reports import folder, text
from outlast.runtime import event_log

Event = dict[str, Any]


def main(arguments: argparse.Namespace) -> int:
    run = _find_run(reports_folder(arguments), arguments.run)
    chosen = _scenarios(results.load(run / results.FILE).scenarios, arguments.scenario)
    least = LEVELS.index(arguments.level or ("debug" if arguments.grep or arguments.export else "info"))
    wanted = (
        event
        for result in chosen
        for event in _events(result, run / result.folder)
        if LEVELS.index(event["level"]) >= least and arguments.grep.lower() in event["message"].lower()
    )
    if arguments.export:
        _export(Path(arguments.export), run, chosen, wanted, whole=not (arguments.level or arguments.grep))
        return 0
    for event in wanted:
        print(json.dumps(event).replace("##", "#\\u0023") if arguments.json else _line(event))
    return 0


def _find_run(reports: Path, name: str) -> Path:
    for path in (reports / name, Path(name)):
        if (path / results.FILE).is_file():
            return path.resolve()
    known = [run.name for run in folder.runs(reports)]
    raise Invalid(unknown("run", name, known) if known else f"there is no run in {reader.shown(reports)}")


def _scenarios(found: list[Result], pattern: str | None) -> list[Result]:
    exact = [result for result in found if pattern in (result.id, result.name)]
    chosen = exact or [result for result in found if fnmatch.fnmatchcase(result.name, f"*{pattern or ''}*")]
    if pattern and not chosen:
        raise Invalid(unknown("scenario", pattern, {result.id for result in found}))
    return chosen


def _events(result: Result, place: Path) -> Iterator[Event]:
    """Each command's output follows its start, a line to an event, so a command that never ended has it too."""
    for event in (typed.model_dump(exclude_unset=True) for typed in event_log.read(place)):
        yield {"scenario": result.name, **event}
        for stream in ("out", "err") if event["event"] == "command-start" else ():
            path = place / f"{event['file']}.{stream}.txt"
            for line in path.read_text("utf-8").splitlines() if path.exists() else ():
                yield {"scenario": result.name, **event, "event": f"std{stream}", "message": line}


def _line(event: Event) -> str:
    moment = time.strftime("%H:%M:%S", time.gmtime(event["time"])) + f".{int(event['time'] % 1 * 1000):03d}"
    message = ": ".join(filter(None, (event.get("status"), event["message"]))).replace("\n", "\n  | ")
    return text.safe(f"{moment} {event['level']:<5} {event['scenario']} {event['event']}: {message}")


def _export(target: Path, run: Path, chosen: list[Result], wanted: Iterator[Event], whole: bool) -> None:
    """The events that were asked for and the results; unless narrowed by level or text, all the evidence too."""
    lines = "".join(json.dumps(event) + "\n" for event in wanted).encode()
    if target.exists():
        raise Invalid(f"{target} is already there; it was left as it is")
    with tarfile.open(target, "x:gz") as archive:
        member = tarfile.TarInfo(f"{run.name}/{event_log.FILE}")
        member.size, member.mtime = len(lines), int(time.time())
        archive.addfile(member, io.BytesIO(lines))
        for name in [results.FILE, *(["report.html", "summary.md", *(one.folder for one in chosen)] if whole else [])]:
            if (run / name).exists():
                archive.add(run / name, f"{run.name}/{name}")
    print(f"wrote {target}")
