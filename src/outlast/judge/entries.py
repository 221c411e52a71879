"""The fields of a registry entry, and those in which two entries differ."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from outlast.model.registry import Entry

WHOLE_ENTRY = "@"  # This names the one field of an entry that is no table.
EMPTY: tuple[object, ...] = (None, {}, [])


class FieldChange(NamedTuple):
    """A side is None if the field is missing there."""

    field: str  # As in `limits.cpus` or `ports[0].host`.
    before: Entry | None
    after: Entry | None


def fields_of(value: Any) -> Iterator[tuple[str, Any]]:
    """A field that is empty counts as missing, so a tool may fill it."""
    return ((field, inner) for field, inner in _every_field(value, "") if inner not in EMPTY)


def _every_field(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if value and isinstance(value, dict):
        for key, inner in value.items():
            yield from _every_field(inner, f"{path}.{key}" if path else str(key))
    elif value and isinstance(value, list) and all(isinstance(item, dict) for item in value):
        for index, item in enumerate(value):
            yield from _every_field(item, f"{path}[{index}]")
    else:
        yield path or WHOLE_ENTRY, value


def changes(before: Entry, after: Entry, may_gain: bool = False) -> list[FieldChange]:
    """With `may_gain`, a field that is new, or that was empty and has been filled, is left out."""
    old, new = ({field: Entry(value) for field, value in _every_field(each.value, "")} for each in (before, after))
    found = [FieldChange(field, old.get(field), new.get(field)) for field in old | new]
    found = [each for each in found if not (each.before and each.after and each.before.same_as(each.after))]
    if not may_gain:
        return found
    return [each for each in found if each.before and not (each.before.value in EMPTY and _has(new, each.field))]


def _has(fields: Iterable[str], field: str) -> bool:
    return field == WHOLE_ENTRY or any(each == field or each.startswith((f"{field}.", f"{field}[")) for each in fields)
