"""What comes of fetching a URL from a host."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class HttpAnswer:
    status: int
    body: str
    cut: bool  # Whether the body was longer than the part that is given.


@dataclass(frozen=True, slots=True)
class NoAnswer:
    """The server could not be reached, kept silent, or did not speak HTTP."""

    error: str
