"""Leaving out the fields of a registry that its profile ignores."""

from __future__ import annotations

import copy
from typing import Any


def without(entry: Any, ignored: list[str]) -> Any:
    """A copy of `entry` without these fields, each written as `a` or `a.b`."""
    entry = copy.deepcopy(entry)
    for field in ignored:
        _drop(entry, field)
    return entry


def without_anywhere(value: Any, ignored: list[str]) -> Any:
    """Like `without`, for a whole registry, in which the entries may be at any depth."""
    if isinstance(value, list):
        return [without_anywhere(item, ignored) for item in value]
    if isinstance(value, dict):
        return {key: without_anywhere(inner, ignored) for key, inner in without(value, ignored).items()}
    return value


def _drop(value: Any, field: str) -> None:
    if isinstance(value, list):
        for item in value:
            _drop(item, field)
    elif isinstance(value, dict):
        first, _, rest = field.partition(".")
        # A key may have a dot in its own name.
        if field in value:
            del value[field]
        elif rest:
            _drop(value.get(first), rest)
