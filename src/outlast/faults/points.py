"""A point: a moment in a verb at which a fault can strike."""

from __future__ import annotations

import fnmatch
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from outlast.model import traces
from outlast.model.holds import HELD_CALLS, Hold

# A point's kind is a file event, such as "write" or "rename", or one of these.
API = traces.API  # The verb makes a Docker API call that changes something.
LOOKUP = "lookup"  # It makes one that only asks.
HELPER = "helper"  # It runs another program.
START = "start"  # It has yet to begin. Only a tool that has a previous release has this point.
END = "end"  # It has returned.


Grain = Literal["fine", "by_trees", "by_syncs"]


class Classes(NamedTuple):
    """The number of a point's class, for each way of dividing a trace."""

    fine: int  # Only calls that add to what nobody reads yet lie between the points of a class.
    by_trees: int  # So may any call in a tree that the verb makes or removes.
    by_syncs: int  # So may any call that a cut would undo.


@dataclass(frozen=True)
class Point:
    """The moment just before the `nth` call of this kind that matches the pattern."""

    kind: str
    pattern: str = ""
    nth: int = 1
    in_daemons: bool = False  # If true, the call is made by one of the tool's daemons or containers.
    # This is the same moment, named in a way that should still match once the bug is fixed.
    lasting: Point | None = field(default=None, compare=False)
    # This is about the same moment, for a verb that does not make its calls in the same order every time.
    loose: Point | None = field(default=None, compare=False, kw_only=True)
    place: int = field(default=0, compare=False)  # This many calls of the verb's trace come before it.
    number: int = field(default=0, compare=False)  # This is its place among the verb's points, counting from 1.
    classes: Classes | None = field(default=None, compare=False)  # Only a point that is in a trace has them.
    locks_before: int = field(default=0, compare=False)  # The verb has taken or given up a lock this often by then.
    size: int = field(default=0, compare=False)  # A write is to write this many bytes.
    dies_of_ctrl_c: bool = field(default=False, compare=False)
    follows_a_pid: bool = field(default=True, compare=False)  # The verb may have put a pid into a file by then.
    continues_a_write: bool = field(default=False, compare=False)  # The call before it wrote the same file, unsynced.

    def __str__(self) -> str:
        if self.kind == START:
            return "before it begins"
        if self.kind == END:
            return "after it has returned"
        call = self.pattern if self.kind in (API, LOOKUP) else f"{self.kind} {self.pattern}"
        if self.in_daemons:
            call = f"a daemon's {call}"
        return call if self.nth == 1 else f"{call} (number {self.nth})"

    def group(self, grain: Grain) -> int | None:
        return getattr(self.classes, grain) if self.classes else None

    @property
    def as_written(self) -> dict[str, object]:
        """The point as an `interrupt` names it."""
        written: dict[str, object] = {self.kind: self.pattern}
        if self.nth > 1:
            written["nth"] = self.nth
        if self.in_daemons:
            written["in-daemons"] = True
        return written


def is_in_a_file(point: Point) -> bool:
    return point.kind not in (API, LOOKUP, HELPER, START, END)


def is_a_change(point: Point) -> bool:
    return is_in_a_file(point) or point.kind == API


def is_its_own_change(point: Point) -> bool:
    """Whether the verb itself waits at this point, so that it can be killed or overtaken there."""
    return is_a_change(point) and not point.in_daemons


def is_near(point: Point, registry: str | None) -> bool:
    """This covers the registry itself, and a temporary file of it with a longer name."""
    if not registry or not is_in_a_file(point):
        return False
    folder, _, name = registry.rpartition("/")
    return fnmatch.fnmatchcase(point.pattern, f"{folder}/*{name}*")


def is_at(point: Point, hold: Hold, registry: str | None) -> bool:
    """Whether this change is of the kind that the hold comes before."""
    if hold in HELD_CALLS:
        return point.kind == API and fnmatch.fnmatchcase(point.pattern, HELD_CALLS[hold])
    return hold == "first-write" or is_near(point, registry)
