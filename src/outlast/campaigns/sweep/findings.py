"""What a sweep found: a grid of points by faults, and its failures grouped by cause."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from outlast.campaigns.sweep.points import API, END, FAULTS, Fault, Point
from outlast.model.results import Failure, Result
from outlast.model.verdicts import RunVerdict, Verdict

CellStatus = Verdict | Literal["untried"]

# A guard must still reach its point once the bug is fixed. A fix is likelier to keep the kinds that come first here.
MOST_LASTING_FIRST = (END, API, "write", "rename", "unlink", "truncate")
# The message of a failed `one-of` lists every alternative, so these words stand in for it, by the probe's id.
ONE_OF_WORDS = {
    "entry": "the entry is neither wholly old nor wholly new",
    "limits": "the limits are neither wholly old nor wholly new",
    "rerun": "neither running the verb again nor destroying first works",
}
INSTANCE_NAME = re.compile(r"\bo[a-z0-9]{9}(?![a-z0-9])")
NEIGHBOUR_NAME = re.compile(r"\bno[a-z0-9]{9}(?![a-z0-9])")
ID_OR_NUMBER = re.compile(r"\b[0-9a-f]{12,}\b|\b\d+\b")


@dataclass
class Cell:
    """One fault at one point."""

    number: int  # This is the point's place in the verb, counting from 1.
    point: Point
    fault: Fault
    result: Result | None = None

    @property
    def status(self) -> CellStatus:
        if self.result is None or self.result.out_of_time:
            return "untried"
        return self.result.verdict

    def __str__(self) -> str:
        return f"{self.fault} {self.point}" if self.point.kind == END else f"{self.fault} at {self.point}"


@dataclass
class Cause:
    """The cells that failed at the same probe and in the same way."""

    failure: Failure  # This is the failure of the first cell.
    words: str
    cells: list[Cell] = field(default_factory=list)  # The one that would make the best guard comes first.
    manifest: Path | None = None  # This is set once a replay has confirmed the cause.

    @property
    def at(self) -> str:
        return self.failure.at

    def is_repeated_by(self, result: Result) -> bool:
        return result.verdict == "failed" and result.failure is not None and result.failure.at == self.at


def cells_to_try(points: list[Point]) -> list[Cell]:
    """One fault is tried at every point before the next fault, so that a short budget still covers the whole verb."""
    return [
        Cell(number, point, fault) for fault in FAULTS for number, point in enumerate(points, 1) if point.allows(fault)
    ]


def group_by_cause(cells: list[Cell]) -> list[Cause]:
    causes: dict[tuple[str, str], Cause] = {}
    for cell in sorted(cells, key=lambda cell: MOST_LASTING_FIRST.index(cell.point.kind)):
        if cell.status == "failed" and cell.result and (failure := cell.result.failure):
            words = describe(failure)
            causes.setdefault((failure.at, words), Cause(failure, words)).cells.append(cell)
    return list(causes.values())


def describe(failure: Failure) -> str:
    """Say how it failed, without the names, ids and numbers that differ from one run to the next."""
    if failure.probe == "one-of" and failure.id in ONE_OF_WORDS:
        return ONE_OF_WORDS[failure.id]
    first_clause = re.split(r"[;\n]", failure.message, maxsplit=1)[0]
    without_names = INSTANCE_NAME.sub("NAME", NEIGHBOUR_NAME.sub("NEIGHBOUR", first_clause))
    return ID_OR_NUMBER.sub("N", without_names)


def verdict(cells: list[Cell], causes: list[Cause]) -> RunVerdict:
    """A sweep fails only for a cause that a replay confirmed, and passes only if every cell passed."""
    if any(cause.manifest for cause in causes):
        return "failed"
    if cells and all(cell.status == "passed" for cell in cells):
        return "passed"
    return "inconclusive"
