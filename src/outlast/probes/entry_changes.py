"""The fields in which two registry entries differ, and how a failure names them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from outlast.model.registry import Entry
from outlast.redact import Redactor

MOST_IN_SUMMARY = 3
LONGEST_VALUE = 120


class FieldChange(NamedTuple):
    """A side is None if the field is missing there."""

    field: str  # As in `limits.cpus` or `ports[0]`. It is empty for the entry as a whole.
    before: Entry | None
    after: Entry | None


def between(before: Entry, after: Entry, may_gain: bool = False) -> list[FieldChange]:
    """With `may_gain`, a field that was missing or empty is left out."""
    found = list(_compare("", before.value, after.value))
    lost = [change for change in found if change.before and change.before.value not in (None, {}, [])]
    return lost if may_gain and lost else found


def _compare(field: str, old: Any, new: Any) -> Iterator[FieldChange]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            inner = f"{field}.{key}" if field else str(key)
            if key not in new:
                yield FieldChange(inner, Entry(old[key]), None)
            elif key not in old:
                yield FieldChange(inner, None, Entry(new[key]))
            else:
                yield from _compare(inner, old[key], new[key])
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from _compare(f"{field}[{index}]", *pair)
    elif not Entry(old).same_as(Entry(new)):
        yield FieldChange(field, Entry(old), Entry(new))


def summary(changes: list[FieldChange], redactor: Redactor) -> str:
    told = [
        f"{_name(change)} was {_shown(change.before, redactor)} and is {_shown(change.after, redactor)}"
        for change in changes[:MOST_IN_SUMMARY]
    ]
    if len(changes) > MOST_IN_SUMMARY:
        told.append(f"and {len(changes) - MOST_IN_SUMMARY} more")
    return "; ".join(told)


def sides(changes: list[FieldChange], redactor: Redactor) -> tuple[str, str]:
    """The fields as they were and as they are, one to a line."""
    before = [f"{_name(change)} = {_shown(change.before, redactor)}" for change in changes]
    after = [f"{_name(change)} = {_shown(change.after, redactor)}" for change in changes]
    return "\n".join(before), "\n".join(after)


def _name(change: FieldChange) -> str:
    return change.field or "the entry"


def _shown(value: Entry | None, redactor: Redactor) -> str:
    if value is None:
        return "missing"
    return redactor.brief(str(value), LONGEST_VALUE).replace("\n", " ")
