"""What a sweep found: its failures grouped by cause, the worst first."""

from __future__ import annotations

import enum
import re
from dataclasses import dataclass, field
from pathlib import Path

from outlast.model.results import Failure, Result
from outlast.model.verdicts import RunVerdict
from outlast.sweep.cells import NO_FAULT, OWN_VERB, Cell
from outlast.sweep.phases import FINISHED_PHASE
from outlast.sweep.points import API, END

# A guard must still reach its point once the bug is fixed. A fix is likelier to keep the kinds that come first here.
MOST_LASTING_FIRST = (END, API, "write", "rename")
# The message of a failed `one-of` lists every alternative, so these words stand in for it, by the probe's id.
ONE_OF_WORDS = {
    "entry": "the entry is neither wholly old nor wholly new",
    "limits": "the limits are neither wholly old nor wholly new",
    "rerun": "neither running the verb again nor destroying first works",
    "result": "the verb exited 0 without having done its job",
    "rival's result": "the `create` that overtook it exited 0, and its instance is not there or does not work",
    "honest create": "`create` exited 0 without having done its job",
}
INSTANCE_NAME = re.compile(r"\b[ncr]?o(?=[a-z]*\d|[a-z]{9}[bc]?\b)[a-z0-9]{9}[bc]?(?![a-z0-9])")
ID_OR_NUMBER = re.compile(r"\b[0-9a-f]{12,}\b|\b\d+\b")
DAMAGED = re.compile(r"the registry \S+ is damaged")
LOSS_PROBES = ("registry-entry", "container", "nothing-lost", "file", "volume")
PHASES_FROM_RECORDINGS = ("outcome", FINISHED_PHASE)  # These compare the host with what the verb did in its recordings.
LEFTOVER_IDS = ("entry is gone", "containers are gone", "no container")


class Harm(enum.IntEnum):
    """What a user suffers, the worst first."""

    LOST_DATA = 1
    NOT_WORKING = 2
    NO_RERUN = 3
    LEFTOVERS = 4

    @property
    def words(self) -> str:
        return ("lost data", "does not work", "cannot be rerun", "leftovers")[self - 1]


@dataclass(eq=False)
class Cause:
    """The cells that failed in the same way."""

    key: tuple[str, str]
    cells: list[Cell] = field(default_factory=list)
    replayed: list[Cell] = field(default_factory=list)  # A replay has been tried for each of these.
    shown_by: Cell | None = None  # This is the cell that the guard was made from.
    manifest: Path | None = None  # This is set once a replay has confirmed the cause.
    needs_no_fault: bool = False

    @property
    def cell(self) -> Cell:
        """The cell that stands for the cause."""
        return self.shown_by or self.cells[0]

    @property
    def failure(self) -> Failure:
        return failure_of(self.cell)

    @property
    def at(self) -> str:
        return self.failure.at

    @property
    def words(self) -> str:
        return describe(self.failure)

    @property
    def harm(self) -> Harm:
        return harm_of(self.failure)

    @property
    def sentence(self) -> str:
        if self.needs_no_fault or self.cell.fault == NO_FAULT:
            return f"With no fault at all, in the story of {self.cell.row}, {self.words}."
        return f"{self.cell.done}. Then {self.words}."

    def next_to_replay(self) -> Cell | None:
        def rank(cell: Cell) -> int:
            kind = cell.point.kind if cell.point else END
            return MOST_LASTING_FIRST.index(kind) if kind in MOST_LASTING_FIRST else len(MOST_LASTING_FIRST)

        return min((cell for cell in self.cells if cell not in self.replayed), key=rank, default=None)


def failure_of(cell: Cell) -> Failure:
    assert cell.result and cell.result.failure
    return cell.result.failure


def is_our_guess(failure: Failure) -> bool:
    """Some checks only say what the recordings suggest, or that verbs go together in some order.

    If one of those fails with no fault, the guess was wrong, and not the tool.
    """
    check = failure.id or ""
    is_from_recordings = failure.phase in PHASES_FROM_RECORDINGS or check in ("entry", "limits", "result")
    return is_from_recordings or check.startswith(OWN_VERB)


def fails_alike(result: Result, failure: Failure) -> bool:
    return result.verdict == "failed" and result.failure is not None and result.failure.at == failure.at


def key_of(cell: Cell) -> tuple[str, str]:
    """Failures with one key are taken to have one cause. What is said of a verb holds only for that verb."""
    failure = failure_of(cell)
    if damaged := DAMAGED.search(f"{failure.message}\n{failure.observed}"):
        return "", INSTANCE_NAME.sub("NAME", damaged[0])
    is_about_the_verb = failure.id in ONE_OF_WORDS or failure.phase in PHASES_FROM_RECORDINGS
    return cell.row.partition(" ")[0] if is_about_the_verb else "", _without_numbers(describe(failure))


def _without_numbers(text: str) -> str:
    """Ids and numbers differ from one run to the next, but an exit code means something."""
    first, exited, code = text.partition(" exited ")
    return ID_OR_NUMBER.sub("N", first) + exited + code


def describe(failure: Failure) -> str:
    """Say how it failed, without the instance's random name."""
    text = re.split(r"[;\n]", failure.message, maxsplit=1)[0]
    if damaged := DAMAGED.search(failure.observed or ""):
        text = damaged[0]
    elif failure.probe == "one-of" and failure.id in ONE_OF_WORDS:
        return ONE_OF_WORDS[failure.id]
    elif failure.probe == "one-of":
        text = (failure.observed or text).rpartition("\nlist ")[2].partition(": ")[2] or text
    text = re.sub(r" \(after [\d.]+s\)$| after [\d.]+s(?=:)", "", text)
    return INSTANCE_NAME.sub("NAME", text)


def harm_of(failure: Failure) -> Harm:
    is_a_surplus = failure.probe == "leftovers" or failure.message.startswith("there are too many")
    if is_a_surplus or failure.id in LEFTOVER_IDS or failure.expected == "absent":
        return Harm.LEFTOVERS
    if failure.probe in (*LOSS_PROBES, "census") or failure.id in ("entry", "rival's result"):
        return Harm.LOST_DATA
    return Harm.NO_RERUN if failure.phase == "rerun" else Harm.NOT_WORKING


def verdict(cells: list[Cell], causes: list[Cause], is_complete: bool) -> RunVerdict:
    """A sweep fails only for a cause that a replay confirmed, and passes only if every cell passed."""
    if any(cause.manifest for cause in causes):
        return "failed"
    if cells and is_complete and all(cell.status == "passed" for cell in cells):
        return "passed"
    return "inconclusive"
