"""Keys that a registry has more than once. Every value is kept, so that the loss of any one is seen."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any


class Repeated(list[Any]):
    """The values of a key that is written more than once, in the order of the file."""


# JMESPath's functions, such as `length`, know a value's type only by the name of its class.
Repeated.__name__ = "list"


def put(table: dict[str, Any], key: str, value: Any) -> None:
    if key not in table:
        table[key] = value
    elif isinstance(table[key], Repeated):
        table[key].append(value)
    else:
        table[key] = Repeated([table[key], value])


def table_of(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    table: dict[str, Any] = {}
    for key, value in pairs:
        put(table, key, value)
    return table


def with_sections_joined(content: dict[str, Any]) -> dict[str, Any]:
    """An INI file as systemd and git see it, for which a section that is opened again goes on where it left off."""
    joined = dict(content)
    for name, sections in content.items():
        if isinstance(sections, Repeated) and all(isinstance(section, dict) for section in sections):
            joined[name] = table_of(pair for section in sections for pair in _pairs_of(section))
    return joined


def with_last_values(content: Any) -> Any:
    """The content as most programs see it, for which the last value of a key replaces the others."""
    if isinstance(content, Repeated):
        return with_last_values(content[-1])
    if isinstance(content, list):
        return [with_last_values(item) for item in content]
    if isinstance(content, dict):
        return {key: with_last_values(value) for key, value in content.items()}
    return content


def _pairs_of(table: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    for key, values in table.items():
        for value in values if isinstance(values, Repeated) else [values]:
            yield key, value
