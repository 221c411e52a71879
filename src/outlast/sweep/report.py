"""A sweep's report, which is written as sweep.json and sweep.html."""

from __future__ import annotations

import dataclasses
import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from outlast.files import reader
from outlast.model.results import Results
from outlast.model.verdicts import RunVerdict
from outlast.reports import atomic, html
from outlast.sweep import findings
from outlast.sweep.cells import Cell, CellStatus
from outlast.sweep.faults import FAULTS
from outlast.sweep.findings import Cause
from outlast.sweep.points import MOST_POINTS
from outlast.sweep.survey import Survey
from outlast.sweep.target import Target

VERSION = 1
JSON_FILE = "sweep.json"
HTML_FILE = "sweep.html"
WORST_FIRST: tuple[CellStatus, ...] = ("failed", "inconclusive", "cancelled", "skipped", "passed", "alike", "untried")


@dataclass(frozen=True)
class ReportedCause:
    at: str
    words: str
    cells: list[str]
    manifest: str | None
    harm: str
    sentence: str
    expected: str | None
    observed: str | None
    link: str | None


@dataclass(frozen=True)
class ReportedCell:
    status: CellStatus
    why: str


@dataclass(frozen=True)
class GridRow:
    point: str
    faults: dict[str, ReportedCell]  # A fault that does not fit the point is left out.
    verb: str
    links: dict[str, str]  # This has the place in report.html of each fault's scenario.


@dataclass(frozen=True)
class Summary:
    """The cells of one verb and one fault. The status and the link are those of the worst."""

    status: CellStatus
    tried: int
    total: int
    link: str | None


@dataclass(frozen=True, kw_only=True)
class SweepReport:
    version: int = VERSION
    verdict: RunVerdict
    tool: str
    verb: str | None
    tally: str
    waived: dict[str, str]
    left_out: dict[str, str]  # This has the reason, by the verb.
    why_alone: str | None  # A second instance could not be made, for this reason, so no story had a neighbour.
    unrecorded: list[str]  # The sweep ended before these verbs were recorded.
    untried: dict[str, int]  # This says how many cells of each fault were left.
    unplanned: dict[str, int]  # These verbs had this many points more than a sweep takes.
    causes: list[ReportedCause]
    verbs: dict[str, dict[str, Summary]]  # The keys are a verb and a fault.
    stories: dict[str, dict[str, Summary]]  # These are the faults between verbs, and the contracts.
    grid: list[GridRow]

    @classmethod
    def of(
        cls,
        target: Target,
        verb: str | None,
        survey: Survey,
        cells: list[Cell],
        causes: list[Cause],
        results: Results,
        unplanned: dict[str, int],
    ) -> SweepReport:
        links = {result.folder: f"report.html#s{index}" for index, result in enumerate(results.worst_first())}
        in_verbs = [cell for cell in cells if cell.point]
        grid = _grid(in_verbs, links)
        counts = Counter(cell.status for cell in cells)
        statuses = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
        # That a second instance cannot be made may be a bug, so only a waiver lets such a tool pass.
        why_alone = None if "neighbour" in target.waived else survey.why_alone
        is_complete = not (survey.unrecorded or unplanned or causes or why_alone)
        return cls(
            verdict=findings.verdict(cells, causes, is_complete),
            why_alone=why_alone,
            tool=target.profile.name,
            verb=verb,
            tally=f"{len(grid)} points, {len(cells)} faults: {statuses or 'none was tried'}",
            waived=target.waived,
            left_out=survey.left_out,
            unrecorded=survey.unrecorded,
            untried=dict(Counter(cell.fault if cell.point else cell.row for cell in cells if cell.status == "untried")),
            unplanned=unplanned,
            causes=[_reported(cause, links, with_rows=verb is None) for cause in causes],
            verbs=_summaries(in_verbs, links),
            stories=_summaries([cell for cell in cells if not cell.point], links),
            grid=grid,
        )

    @property
    def faults(self) -> list[str]:
        """The faults that fit some verb."""
        return [fault.name for fault in FAULTS if any(fault.name in row for row in self.verbs.values())]

    @property
    def alone_words(self) -> str:
        advice = "If the tool has only one instance at a time, waive `neighbour`; otherwise this is a bug"
        return f"No story had a neighbour, because a second instance could not be made: {self.why_alone}. {advice}."

    @property
    def unplanned_words(self) -> list[str]:
        advice = "put what does not matter, such as a cache, under `ignore`"
        return [
            f"`{verb}` has {count} points beyond the {MOST_POINTS} that a sweep takes, so they are untried; {advice}"
            for verb, count in self.unplanned.items()
        ]

    def write(self, folder: Path) -> None:
        page = html.template(HTML_FILE).render(sweep=self)
        atomic.write({folder / HTML_FILE: page, folder / JSON_FILE: json.dumps(dataclasses.asdict(self), indent=1)})


def _link(cell: Cell, links: dict[str, str]) -> str | None:
    return links.get(cell.result.folder) if cell.result else None


def _grid(cells: list[Cell], links: dict[str, str]) -> list[GridRow]:
    verbs = list(dict.fromkeys(cell.row for cell in cells))
    rows: dict[tuple[str, int], GridRow] = {}
    for cell in sorted(cells, key=lambda cell: (verbs.index(cell.row), cell.number)):
        row = rows.setdefault((cell.row, cell.number), GridRow(str(cell.point), {}, cell.row, {}))
        row.faults[cell.fault] = ReportedCell(cell.status, cell.result.summary if cell.result else "")
        if link := _link(cell, links):
            row.links[cell.fault] = link
    return list(rows.values())


def _summaries(cells: list[Cell], links: dict[str, str]) -> dict[str, dict[str, Summary]]:
    groups: dict[tuple[str, str], list[Cell]] = {}
    for cell in cells:
        groups.setdefault((cell.row, cell.fault), []).append(cell)
    summaries: dict[str, dict[str, Summary]] = {}
    for (row, fault), group in groups.items():
        worst = min(group, key=lambda cell: WORST_FIRST.index(cell.status))
        tried = sum(cell.status not in ("untried", "alike") for cell in group)
        summaries.setdefault(row, {})[fault] = Summary(worst.status, tried, len(group), _link(worst, links))
    return summaries


def _reported(cause: Cause, links: dict[str, str], with_rows: bool) -> ReportedCause:
    cells = [cause.cell, *(cell for cell in cause.cells if cell is not cause.cell)]
    return ReportedCause(
        at=cause.at,
        words=cause.words,
        cells=[f"{cell.row}: {cell}" if with_rows or " " in cell.row else str(cell) for cell in cells],
        manifest=reader.shown(cause.manifest) if cause.manifest else None,
        harm=cause.harm.words,
        sentence=cause.sentence,
        expected=cause.failure.expected,
        observed=cause.failure.observed,
        link=_link(cause.cell, links),
    )
