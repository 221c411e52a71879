"""Renders `report.html`, which is one file with no script and no request to anywhere."""

from __future__ import annotations

import functools
import itertools
import re
import time
from pathlib import Path
from typing import NamedTuple

import jinja2
from markupsafe import Markup

from outlast.model.results import Result, Results, TraceRow
from outlast.model.verdicts import GREEN
from outlast.reports import text

# The page includes this many characters of one file, and of all files together.
SHOWN_OF_A_FILE = 24 * 1024
SHOWN_IN_ALL = 8 * 1024 * 1024
ROWS_AROUND = 3
MOST_MARKS = 2


class _Link(NamedTuple):
    """A result, with the number of its timeline on the page."""

    number: int
    result: Result


@functools.cache
def template(name: str) -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters |= {"with_code": with_code, "folded": folded, "where_it_holds": text.where_it_holds}
    return environment.get_template(name)


def with_code(sentence: str) -> Markup:
    """What it has between backticks is set as code, and all of it is escaped."""
    parts = re.split(r"`([^`]*)`", sentence)
    return Markup().join(
        Markup("<code>{}</code>").format(part) if place % 2 else part for place, part in enumerate(parts)
    )


def folded(rows: list[TraceRow]) -> list[tuple[bool, list[TraceRow]]]:
    """Divide a trace into parts, and say of each whether it is open. Those around the cause and the fault are."""
    blamed = [place for place, row in enumerate(rows) if row.is_blamed][:MOST_MARKS]
    faults = [place for place, row in enumerate(rows) if row.mark == "fault"][:MOST_MARKS]
    near = {mark + step for mark in [*blamed, *faults] or [len(rows)] for step in range(-ROWS_AROUND, ROWS_AROUND + 1)}
    groups = itertools.groupby(enumerate(rows), key=lambda each: each[0] in near)
    parts = [(is_open, [row for _, row in group]) for is_open, group in groups]
    return [(is_open or len(part) <= 2, part) for is_open, part in parts]


def render(results: Results, run_folder: Path) -> str:
    ordered = results.worst_first()
    links = [_Link(number, result) for number, result in enumerate(ordered)]
    return template("report.html").render(
        results=results,
        red=[link for link in links if link.result.verdict not in GREEN],
        others=[link for link in links if link.result.verdict in GREEN],
        steps_before_failure=text.steps_before_failure,
        cause_of=text.cause_of,
        grid=_grid(links),
        hosts=sorted({result.host for result in ordered}),
        started=time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(results.start)),
        excerpt=_Excerpts(run_folder).read,
    )


def _grid(links: list[_Link]) -> dict[str, dict[str, list[_Link]]]:
    """A row for each scenario and build, with a cell for each host. A cell lists the attempts."""
    rows: dict[str, dict[str, list[_Link]]] = {}
    for link in links:
        cells = rows.setdefault(link.result.id_with_build, {})
        cells.setdefault(link.result.host, []).append(link)
    return rows


class _Excerpts:
    """Reads the scenarios' files for the page until it is full. From then on it only says where they are."""

    def __init__(self, run_folder: Path) -> None:
        self._run_folder = run_folder
        self._room = SHOWN_IN_ALL

    def read(self, result: Result, name: str) -> str:
        relative = f"{result.folder}/{name}"
        path = self._run_folder / result.folder / name
        if self._room <= 0 or not path.exists():
            return f"(see {relative})"
        content = path.read_text("utf-8")
        self._room -= min(len(content), SHOWN_OF_A_FILE)
        return text.shortened(content, SHOWN_OF_A_FILE, gap=f"[... more in {relative} ...]")
