"""Reading a YAML file, and naming a file and a line in a message."""

from __future__ import annotations

import functools
from pathlib import Path
from typing import Any

from outlast.errors import Invalid
from outlast.files import yaml_parser


# A file is usually read twice in a row: once to learn its kind, and once to load it.
@functools.lru_cache(maxsize=4)
def read(path: Path) -> Any:
    """The data in a YAML file. It is shared between callers, so none may change it."""
    try:
        with path.open("rb") as file:
            # One byte past the limit is enough for the parser to refuse the file.
            content = file.read(yaml_parser.MAX_BYTES + 1)
    except OSError as error:
        raise Invalid(f"{shown(path)}: {error.strerror}") from None
    try:
        return yaml_parser.parse(content)
    except yaml_parser.ParseError as error:
        raise problem(path, error.line, error.message) from None


def shown(path: Path) -> str:
    """The path as messages show it: relative to the current folder, if it is below that."""
    current_folder = Path.cwd()
    if path.is_relative_to(current_folder):
        return str(path.relative_to(current_folder))
    return str(path)


def problem(path: Path, line: int, message: str) -> Invalid:
    return Invalid(f"{shown(path)}:{line}: {message}")
