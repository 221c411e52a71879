"""The ways in which loading or running a scenario ends early."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple


class Subject(NamedTuple):
    """The thing that a probe found wrong. With it, diagnosis can say which step first changed that thing."""

    what: str
    view: Callable[[Any], object]  # picks it out of a snapshot
    since: str | None = None


class Invalid(Exception):
    """Bad usage or an invalid file. Nothing has been run."""


class Failed(AssertionError):
    """The tool broke a promise. `expected` and `observed` are shown side by side."""

    def __init__(
        self, message: str, *, expected: str | None = None, observed: str | None = None, subject: Subject | None = None
    ) -> None:
        super().__init__(message)
        self.expected, self.observed, self.subject = expected, observed, subject


class Inconclusive(Exception):
    """Outlast could not tell: a fault hit nothing, or a probe could not look."""


class NotApplicable(Exception):
    """The probe asks about something that this tool does not have."""


class Skipped(Exception):
    """The host lacks something that the scenario needs."""


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """The message for a failed look-up, with the nearest valid name."""
    names = sorted(known)
    nearest = get_close_matches(unicodedata.normalize("NFKC", str(name)).lower(), names, n=1, cutoff=0.5)
    if nearest:
        return f"unknown {kind} '{name}'; did you mean '{nearest[0]}'?"
    listed = ", ".join(names[:30]) + (", ..." if len(names) > 30 else "")
    return f"unknown {kind} '{name}'; " + (f"choose from: {listed}" if names else "none is defined")
