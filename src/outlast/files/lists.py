"""Keys that take one value or a list. YAML reads `a, b` as one value, which is seldom what its writer meant."""

from __future__ import annotations

import json
import re
from typing import Any

from outlast.files import placeholders
from outlast.files.yaml_parser import Unquoted

COMMA = re.compile(r"\s*,\s*")
COMMA_AND_SPACE = re.compile(r",\s+")
BETWEEN_NAMES = re.compile(r"[\s,;]+")


def of_texts(value: Any) -> Any:
    """For prose, patterns and commands, in which a comma is nothing special."""
    return value if isinstance(value, list | tuple) else [value]


def of_values(value: Any) -> Any:
    """For paths and the like. One that has a comma must be an item of a list."""
    return _of_separate_items(value, COMMA, between_items=COMMA_AND_SPACE)


def of_names(value: Any) -> Any:
    """For names, which spaces and semicolons would separate too."""
    return _of_separate_items(value, BETWEEN_NAMES, between_items=COMMA)


def of_unwanted_texts(value: Any) -> Any:
    """For text that must not be found. Taken for one text, two would pass for ever, so a comma needs quotes."""
    return _of_quoted_items(value, COMMA)


def of_unwanted_patterns(value: Any) -> Any:
    """The same for patterns, in which a comma with no space is usually a part of `{1,3}` or `[,;]`."""
    return _of_quoted_items(value, COMMA_AND_SPACE)


def _of_separate_items(value: Any, separator: re.Pattern[str], between_items: re.Pattern[str]) -> Any:
    if isinstance(value, str):
        _refuse_several(value, separator, as_one=f"[{_quoted(value)}]")
    return _of_quoted_items(value, between_items)


def _of_quoted_items(value: Any, separator: re.Pattern[str]) -> Any:
    items = of_texts(value)
    for item in items:
        if isinstance(item, str) and isinstance(placeholders.source(item).template, Unquoted):
            _refuse_several(item, separator, as_one=_quoted(item))
    return items


def _refuse_several(value: str, separator: re.Pattern[str], as_one: str) -> None:
    """This looks at the text as it was written, so a comma in a placeholder's value stays data."""
    written = placeholders.source(value).template.strip()
    parts = separator.split(placeholders.PLACEHOLDER.sub(r"${{\1}}", written))
    if len(parts) > 1:
        items = ", ".join(_as_item(part) for part in parts if part)
        raise ValueError(f"'{written}' would be one value; write [{items}] for a list, or {as_one} if it is one")


def _as_item(text: str) -> str:
    spaced = placeholders.PLACEHOLDER.sub(r"${{ \1 }}", text)
    return spaced if re.fullmatch(r"[\w~/.][\w~/.* -]*", spaced) else _quoted(spaced)


def _quoted(text: str) -> str:
    return json.dumps(placeholders.source(text).template, ensure_ascii=False)
