"""Small helpers for the sentences in messages."""

from __future__ import annotations


def counted(number: int, singular: str, plural: str | None = None) -> str:
    """The number with its noun, as in "1 file" and "2 files"."""
    if number == 1:
        return f"1 {singular}"
    return f"{number} {plural or singular + 's'}"
