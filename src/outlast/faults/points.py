"""A point: a moment in a verb at which a fault can strike."""

from __future__ import annotations

from dataclasses import dataclass, field

# A point's kind is a file event, such as "write" or "rename", or one of these.
API = "api"  # The verb makes a Docker API call that changes something.
LOOKUP = "lookup"  # It makes one that only asks.
HELPER = "helper"  # It runs another program.
END = "end"  # It has returned.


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
        call = self.pattern if self.kind in (API, LOOKUP) else f"{self.kind} {self.pattern}"
        return call if self.nth == 1 else f"{call} (number {self.nth})"

    @property
    def as_written(self) -> dict[str, object]:
        """The point as an `interrupt` names it."""
        return {self.kind: self.pattern, **({"nth": self.nth} if self.nth > 1 else {})}


def is_in_a_file(point: Point) -> bool:
    return point.kind not in (API, LOOKUP, HELPER, END)


def is_a_change(point: Point) -> bool:
    return is_in_a_file(point) or point.kind == API
