"""How a failure names the fields in which two registry entries differ."""

from __future__ import annotations

from outlast.judge.entries import WHOLE_ENTRY, FieldChange
from outlast.model.registry import Entry
from outlast.redact import Redactor

MOST_IN_SUMMARY = 3
LONGEST_VALUE = 120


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
    return "the entry" if change.field == WHOLE_ENTRY else change.field


def _shown(value: Entry | None, redactor: Redactor) -> str:
    if value is None:
        return "missing"
    return redactor.brief(str(value), LONGEST_VALUE).replace("\n", " ")
