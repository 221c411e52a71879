"""A sweep's report, which is written as sweep.json and sweep.html."""

from __future__ import annotations

import dataclasses
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from outlast.campaigns.sweep import findings
from outlast.campaigns.sweep.findings import Cause, Cell, CellStatus
from outlast.campaigns.sweep.points import FAULTS, Fault
from outlast.campaigns.sweep.target import Target
from outlast.files import reader
from outlast.model.verdicts import RunVerdict
from outlast.reports import html

VERSION = 1
JSON_FILE = "sweep.json"
HTML_FILE = "sweep.html"


@dataclass(frozen=True)
class ReportedCause:
    at: str
    words: str
    cells: list[str]
    manifest: str | None


@dataclass(frozen=True)
class ReportedCell:
    status: CellStatus
    why: str


@dataclass(frozen=True)
class GridRow:
    point: str
    faults: dict[Fault, ReportedCell]  # A fault that does not fit the point is left out.


@dataclass(frozen=True, kw_only=True)
class SweepReport:
    version: int = VERSION
    verdict: RunVerdict
    tool: str
    verb: str
    tally: str
    waived: dict[str, str]
    causes: list[ReportedCause]
    grid: list[GridRow]

    @classmethod
    def of(cls, tool: str, target: Target, cells: list[Cell], causes: list[Cause]) -> SweepReport:
        grid = _grid(cells)
        counts = Counter(cell.status for cell in cells)
        statuses = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        return cls(
            verdict=findings.verdict(cells, causes),
            tool=tool,
            verb=target.verb,
            tally=f"{len(grid)} points, {len(cells)} faults: {statuses}",
            waived=target.waived,
            causes=[_reported(cause) for cause in causes],
            grid=grid,
        )

    def write(self, folder: Path) -> None:
        (folder / JSON_FILE).write_text(json.dumps(dataclasses.asdict(self), indent=1), encoding="utf-8")
        page = html.template(HTML_FILE).render(sweep=self, faults=FAULTS)
        (folder / HTML_FILE).write_text(page, encoding="utf-8")


def _grid(cells: list[Cell]) -> list[GridRow]:
    rows: dict[int, GridRow] = {}
    for cell in sorted(cells, key=lambda cell: cell.number):
        row = rows.setdefault(cell.number, GridRow(str(cell.point), {}))
        row.faults[cell.fault] = ReportedCell(cell.status, cell.result.summary if cell.result else "")
    return list(rows.values())


def _reported(cause: Cause) -> ReportedCause:
    manifest = reader.shown(cause.manifest) if cause.manifest else None
    return ReportedCause(cause.at, cause.words, [str(cell) for cell in cause.cells], manifest)
