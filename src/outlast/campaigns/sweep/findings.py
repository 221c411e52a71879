"""What a sweep found: a grid of points by faults, and its failures grouped by cause."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from outlast.campaigns.sweep.recording import API, END, Point
from outlast.model.results import Result

UNTRIED = "untried"
# A guard must still reach its point once the bug is fixed. A fix is likelier to keep the earlier of these.
LASTING_FIRST = (END, API, "write", "rename", "unlink", "truncate")
ONE_OF = {
    "entry": "the entry is neither wholly old nor wholly new",
    "limits": "the limits are neither wholly old nor wholly new",
    "rerun": "neither running the verb again nor destroying first works",
}


@dataclass
class Cell:
    number: int
    point: Point
    fault: str
    status: str = UNTRIED  # or a verdict
    result: Result | None = None

    def __str__(self) -> str:
        return f"{self.fault} {'' if self.point.kind == END else 'at '}{self.point}"


@dataclass
class Cause:
    at: str
    words: str
    cells: list[Cell] = field(default_factory=list)
    manifest: str | None = None  # once a replay has confirmed it


def signature(result: Result) -> tuple[str, str]:
    """Where and how it failed, without what differs from one run to the next."""
    assert result.failure
    words = ONE_OF.get(result.failure.id or "") if result.failure.probe == "one-of" else None
    words = words or result.failure.message
    words = re.sub(
        r"\b(n?)o[a-z0-9]{9}(?![a-z0-9])", lambda found: "NEIGHBOUR" if found[1] else "NAME", words.partition(";")[0]
    )
    return result.failure.at, re.sub(r"\b[0-9a-f]{12,}\b|\b\d+\b", "N", words.partition("\n")[0])


def causes(cells: list[Cell]) -> list[Cause]:
    found: dict[tuple[str, str], Cause] = {}
    for cell in sorted(cells, key=lambda cell: LASTING_FIRST.index(cell.point.kind)):
        if cell.status == "failed" and cell.result:
            key = signature(cell.result)
            found.setdefault(key, Cause(*key)).cells.append(cell)
    return list(found.values())
