"""A registry in INI, as systemd, git and Python write it.

`configparser` does not serve, because it drops repeated keys and does not join lines at a backslash.
"""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from typing import Any

from outlast.context.registry import repeats

COMMENT_MARKS = ("#", ";")
SECTION = re.compile(r"\[(?P<name>.+?)\]\s*(?:[#;].*)?")
SETTING = re.compile(r"(?P<key>[^=:]+)[=:](?P<value>.*)")

Settings = list[tuple[str, list[str]]]  # Each key has the lines of its value.


def parse(text: str) -> dict[str, Any]:
    """Each section is a table. Settings above the first section stand beside those tables. Raises ValueError."""
    above_sections: Settings = []
    sections: list[tuple[str, Settings]] = []
    settings = above_sections
    key_indentation = 0
    for number, line in _joined_lines(text):
        content = line.strip()
        indentation = len(line) - len(line.lstrip())
        if settings and (not content or indentation > key_indentation):
            _, value_lines = settings[-1]
            value_lines.append(content)
        elif section := SECTION.fullmatch(content):
            settings = []
            sections.append((section["name"], settings))
        elif setting := SETTING.fullmatch(content):
            settings.append((setting["key"].strip(), [setting["value"].strip()]))
            key_indentation = indentation
        elif content:
            raise ValueError(f"line {number} is neither a [section] nor KEY = VALUE")

    table = _table_of(above_sections)
    for name, settings in sections:
        repeats.put(table, name, _table_of(settings))
    return table


def _table_of(settings: Settings) -> dict[str, Any]:
    return repeats.table_of((key, "\n".join(lines).rstrip()) for key, lines in settings)


def _joined_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line that is no comment, with its number. A backslash at the end of one joins the next to it."""
    pieces: list[str] = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if line.lstrip().startswith(COMMENT_MARKS):
            continue
        piece = line.strip() if pieces else line.rstrip()
        backslashes = len(piece) - len(piece.rstrip("\\"))
        if backslashes % 2:
            pieces.append(piece[:-1].rstrip())
        else:
            yield number, " ".join([*pieces, piece])
            pieces = []
    if pieces:
        # The backslash stays, so that a file that was cut here differs from one that ends here.
        yield number, " ".join([*pieces, "\\"])
