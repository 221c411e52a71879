"""A registry in plain text, such as an SSH config or a CSV file. A regular expression finds an instance's entry."""

from __future__ import annotations

import io
import re
from typing import Any


def parse(text: str) -> list[str]:
    """Its lines, however they were ended."""
    return [line.removesuffix("\n") for line in io.StringIO(text, newline=None)]


def quoted(value: str) -> str:
    """A value as the expression has it. Another instance's name may be this one's with a letter more."""
    return rf"(?:{re.escape(value)}(?![a-z](?![a-z0-9])))"


def entry_in(lines: list[str], pattern: str) -> Any:
    """The text that matches, or the expression's named groups as fields. Several matches are a list."""
    matches = re.finditer(pattern, "\n".join([*lines, ""]), re.MULTILINE)
    entries = [found.groupdict() or found[0].strip() for found in matches if found[0]]
    return entries if len(entries) > 1 else next(iter(entries), None)
