"""The ways in which loading or running a scenario ends early."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any, NamedTuple

_MAX_CHOICES_SHOWN = 30


class Subject(NamedTuple):
    """The thing that a probe found wrong. With it, diagnosis can say which step first changed that thing."""

    what: str
    view: Callable[[Any], object]
    since: str | None = None  # This is the phase that the probe compared with, if it named one.
    change: str = "first changed"  # This says what happened to it, as in "it was first changed by that step".


class Invalid(Exception):
    """Bad usage or an invalid file. Nothing has been run."""


class Failed(AssertionError):
    """The tool broke a promise. `expected` and `observed` are shown side by side.

    `is_plain_harm` says that a loss or a leak was seen, which counts even if the tool was never seen to work.
    """

    def __init__(
        self,
        message: str,
        *,
        expected: str | None = None,
        observed: str | None = None,
        subject: Subject | None = None,
        is_plain_harm: bool = False,
    ) -> None:
        super().__init__(message)
        self.expected = expected
        self.observed = observed
        self.subject = subject
        self.is_plain_harm = is_plain_harm


class KernelWanted(BaseException):
    """The tool is about to change a kernel that other hosts share, so the scenario has to start again on its own.

    Like an interrupt, it passes the handlers that would keep it as the outcome of a baseline or a set-up.
    """


class Inconclusive(Exception):
    """Outlast could not tell: a fault hit nothing, or a probe could not look."""


class NotApplicable(Exception):
    """The probe asks about something that this tool does not have."""


class Disclaimed(NotApplicable):
    """The profile itself says that the tool does not have this, so nobody needs to be asked."""


class Skipped(Exception):
    """The host lacks something that the scenario needs."""


def nearest(name: object, choices: Iterable[str]) -> str | None:
    """The choice that `name` is probably a misspelling of."""
    # Capitals and full-width letters should not hide a name that is otherwise right.
    normalised = unicodedata.normalize("NFKC", str(name)).lower()
    matches = get_close_matches(normalised, sorted(choices), n=1, cutoff=0.5)
    return matches[0] if matches else None


def unknown(kind: str, name: object, choices: Iterable[str]) -> str:
    """The message for a failed look-up. It suggests the nearest valid name, or else lists them."""
    names = sorted(choices)
    problem = f"unknown {kind} '{name}'"
    if not names:
        return f"{problem}; none is defined"
    if suggestion := nearest(name, names):
        return f"{problem}; did you mean '{suggestion}'?"
    if len(names) > _MAX_CHOICES_SHOWN:
        names = [*names[:_MAX_CHOICES_SHOWN], "..."]
    return f"{problem}; choose from: {', '.join(names)}"
