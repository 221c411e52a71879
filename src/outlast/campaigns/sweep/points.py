"""The points of a verb at which a sweep injects faults, and the faults that fit each."""

from __future__ import annotations

import fnmatch
import re
from dataclasses import dataclass, field
from typing import Literal, get_args

from outlast.campaigns.sweep.patterns import NAME, generalise
from outlast.model.events import Recorded

Fault = Literal["kill", "power-cut", "disk-full", "api-error"]
FAULTS: tuple[Fault, ...] = get_args(Fault)

# A point's kind is a file event, such as "write" or "rename", or one of these two.
API = "api"  # The verb makes a Docker API call that changes something.
END = "end"  # The verb has returned.

DOCKER_ID = re.compile(r"\b[0-9a-f]{12,64}\b")
# This stands for a Docker id until the pattern is made, because a `*` would be escaped. No call can contain it.
ANY_ID = "\0"


@dataclass(frozen=True)
class Point:
    """The moment just before the `nth` call of this kind that matches the pattern."""

    kind: str
    pattern: str = ""
    nth: int = 1
    # This is the same moment, named in a way that should still match once the bug is fixed.
    lasting: Point | None = field(default=None, compare=False)

    def __str__(self) -> str:
        if self.kind == END:
            return "after it has returned"
        call = self.pattern if self.kind == API else f"{self.kind} {self.pattern}"
        return call if self.nth == 1 else f"{call} (number {self.nth})"

    def allows(self, fault: Fault) -> bool:
        """Say whether the fault can have any effect at this point."""
        if self.kind == END:
            return fault == "power-cut"
        if fault == "api-error":
            return self.kind == API
        if fault == "disk-full":
            return self.kind not in (API, "unlink")
        return True


@dataclass(frozen=True)
class _Call:
    kind: str
    subject: str  # This is a path or an API call, without the instance's name, HOME or any Docker id.
    ignored: bool = False  # The profile says to ignore this path.


def find_points(first: Recorded, second: Recorded) -> list[Point]:
    """Return a point for each call of the first recording. What differs in the second becomes a wildcard."""
    calls = [_parse(line, first) for line in first.calls]
    other_calls = [_parse(line, second) for line in second.calls]
    points = []
    for index, call in enumerate(calls):
        if call.ignored:
            continue
        # An ignored call is no point, but it still counts towards `nth`, because a trap will see it.
        so_far = calls[: index + 1]
        counterparts = list(dict.fromkeys(other.subject for other in other_calls if other.kind == call.kind))
        pattern = generalise(call.subject, counterparts).replace(ANY_ID, "*")
        lasting = None
        if call.kind == "write":
            # The fix for a write in place is to write another file, so a guard names only the folder.
            in_folder = pattern.rpartition("/")[0] + "/*"
            lasting = Point(call.kind, in_folder, _count(so_far, call.kind, in_folder))
        points.append(Point(call.kind, pattern, _count(so_far, call.kind, pattern), lasting))
    if points:
        points.append(Point(END))
    return points


def _parse(line: str, recorded: Recorded) -> _Call:
    """A recorded call is either an HTTP request, as in `POST /containers/create`, or a file event and its path."""
    kind, _, path = line.partition(" ")
    if kind.isupper():
        return _Call(API, DOCKER_ID.sub(ANY_ID, line.replace(recorded.instance, NAME)))
    ignored = any(
        fnmatch.fnmatchcase(path, pattern) or fnmatch.fnmatchcase(path, f"{pattern}/*") for pattern in recorded.ignored
    )
    return _Call(kind, path.replace(recorded.home, "~", 1).replace(recorded.instance, NAME), ignored)


def _count(calls: list[_Call], kind: str, pattern: str) -> int:
    return sum(call.kind == kind and fnmatch.fnmatchcase(call.subject, pattern) for call in calls)
