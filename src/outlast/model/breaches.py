"""A breach: one thing that the judge has found wrong, or that only the tool's author can judge."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from outlast.model.facts import Thing
from outlast.model.results import Harm

BaselinePart = Literal["verb", "restart", "orders"]


@dataclass(frozen=True)
class Breach:
    subject: str  # Once the judge has returned it, this is the same from run to run.
    message: str
    expected: str | None = None
    observed: str | None = None
    # It is a question. The text says how the profile could settle it other than by a waiver, and may be empty.
    question: str | None = None
    thing: Thing | None = None  # This is what a look shows it in, so the tool may yet put it right.
    instance: str | None = None  # It is about this instance.
    needs: BaselinePart | None = None  # With this part of the baseline, the judge might decide otherwise.
    harm: Harm | None = None  # The judge fills in the promise's, if the promise has named no other.
    promise: str = ""
    waiver: str = ""  # This line under the profile's `sweep.waive` would settle it, in this run and in any other.

    @property
    def is_a_question(self) -> bool:
        return self.question is not None

    @property
    def is_about_a_file(self) -> bool:
        return self.thing is not None and self.thing.kind in ("file", "folder", "volume file")
