"""One thing that a promise has found wrong, or cannot judge."""

from __future__ import annotations

from dataclasses import dataclass

from outlast.errors import Failed
from outlast.model.results import Harm


@dataclass(frozen=True)
class Finding:
    subject: str
    message: str
    expected: str | None = None
    observed: str | None = None
    # Only the tool's author can tell whether this harms. The text says how the profile can settle it.
    question: str | None = None
    is_learnt: bool = False  # See `Breach.is_learnt`.
    harm: Harm | None = None  # By default it is the promise's.

    @classmethod
    def of(cls, subject: str, error: Failed, claim: str = "") -> Finding:
        return cls(subject, f"{claim}: {error}" if claim else str(error), error.expected, error.observed)
