"""What two recordings of a verb say about a third: its points, and the state before and after it.

Whatever differs between the two, such as a temporary file's name or a timestamp, is not expected of the third.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue

from outlast.context.registry.fields import without
from outlast.model.events import Recorded, RecordedState
from outlast.redact import ANY_MASK, MASK
from outlast.sweep.patterns import NAME, generalise
from outlast.sweep.points import API, END, Point, count_unplanned, find_points

# Two recordings can fall on the same day or in the same second, so a value like this is never taken as fixed.
TIME_LIKE = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d|\b1\d{9,18}\b")
# A tool may save its environment. A rerun's differs in these, because a probe's command goes past the traps.
OUR_TRAPS = re.compile(r"/shims\b|/docker\.sock\b")
UNKNOWN = "\ufffd"  # The log has this for a character that it cannot hold, so the text was not really so.
# A mask inside a word may be a part of an encoding, whose other characters depend on the secret.
MASK_IN_A_WORD = re.compile(rf"[A-Za-z0-9]{ANY_MASK.pattern}|{ANY_MASK.pattern}[A-Za-z0-9]")
WHOLE_ENTRY = "@"  # This is the JMESPath query for the entry itself.

Limits = dict[str, dict[str, int | float]]  # These are the CPU and memory limits, by a pattern for a container's name.


@dataclass(frozen=True)
class Recording:
    points: list[Point]
    unplanned: int  # The verb has this many more points, which no fault is aimed at.
    had_entry: bool
    entry_changes: bool
    has_only_ignored_fields: bool
    # This is the entry after the verb, as the `fields` of a `registry-entry` probe. It is None if there is no entry.
    new_entry: dict[str, JsonValue] | None
    changed_secrets: list[str]  # These are queries for the fields that changed behind a mask.
    old_limits: Limits
    new_limits: Limits
    works: bool  # The instance worked afterwards.
    running: list[str]  # These are patterns for its running containers, in the order in which they started.
    has_processes: bool

    @classmethod
    def of(cls, first: Recorded, second: Recorded, ignored_fields: list[str]) -> Recording:
        old_entry = _entry(first, first.before, ignored_fields)
        new_entry = _entry(first, first.after, ignored_fields)
        fields = None
        if new_entry is not None:
            other = _entry(second, second.after, ignored_fields)
            fields = dict(_stable_fields(WHOLE_ENTRY, new_entry, other, is_new=old_entry is None))
            if ignored_fields:
                fields.pop(WHOLE_ENTRY, None)
            elif isinstance(new_entry, dict):
                fields["length(@)"] = len(new_entry)
        changed_secrets = []
        if old_entry is not None and new_entry is not None:
            in_second = list(_changed_secrets(second, ignored_fields))
            changed_secrets = [query for query in _changed_secrets(first, ignored_fields) if query in in_second]
        points = find_points(first, second)
        # A tool that writes through a daemon makes no call that can be seen, and has changed something all the same.
        if points or _has_changed(first):
            points.append(Point(END))
        other_names = [name_in_manifest(name, second) for name in second.after.running]
        return cls(
            points=points,
            unplanned=count_unplanned(first),
            had_entry=old_entry is not None,
            has_only_ignored_fields=bool(ignored_fields) and {} in (old_entry, new_entry),
            entry_changes=old_entry != new_entry or bool(changed_secrets),
            new_entry=fields,
            changed_secrets=list(dict.fromkeys(changed_secrets)),
            old_limits=_general_limits(_limits(first, first.before), _limits(second, second.before)),
            new_limits=_general_limits(_limits(first, first.after), _limits(second, second.after)),
            works=first.works and second.works,
            running=[generalise(name_in_manifest(name, first), other_names) for name in first.after.running],
            has_processes=bool(first.after.processes and second.after.processes),
        )


def changes_something(recorded: Recorded) -> bool:
    """Starting a program in a container does not count."""
    points = find_points(recorded, recorded)
    return _has_changed(recorded) or any("/exec" not in point.pattern or point.kind != API for point in points)


def _has_changed(recorded: Recorded) -> bool:
    return recorded.before != recorded.after or bool(recorded.changed_fields)


def with_placeholders(text: str, recorded: Recorded) -> str:
    """Put placeholders for this recording's HOME and name. Text that already looks like a placeholder is broken."""
    return text.replace("${{", UNKNOWN).replace(recorded.home, "${{ home }}").replace(recorded.instance, NAME)


def name_in_manifest(name: str, recorded: Recorded) -> str:
    """A probe matches the name of a file or a container as it is redacted by itself, so its masks have no numbers."""
    return ANY_MASK.sub(MASK, with_placeholders(name, recorded))


def _entry(recorded: Recorded, state: RecordedState, ignored_fields: list[str]) -> JsonValue:
    entry = json.loads(with_placeholders(json.dumps(state.entry), recorded))
    kept: JsonValue = without(entry, ignored_fields)
    return kept


def _changed_secrets(recorded: Recorded, ignored_fields: list[str]) -> Iterator[str]:
    """A query cannot name a key that is a secret, so it ends at the field that has that key."""
    entry = _entry(recorded, recorded.after, ignored_fields)
    for keys in recorded.changed_fields:
        query, value = WHOLE_ENTRY, entry
        for key in (with_placeholders(key, recorded) for key in keys):
            if ANY_MASK.search(key):
                break
            query, value = _query_for_key(query, key), value.get(key) if isinstance(value, dict) else None
        if ANY_MASK.search(json.dumps(value)):
            yield query


def _stable_fields(query: str, value: JsonValue, other: JsonValue, is_new: bool) -> Iterator[tuple[str, JsonValue]]:
    """Yield a JMESPath query and its expected value for each part of `value` that should be the same next time.

    In a new entry, a number may be the next free port or id, which a second attempt would not get.
    """
    text = json.dumps(value, ensure_ascii=False)
    is_stable = value == other and not TIME_LIKE.search(text) and not OUR_TRAPS.search(text)
    is_stable = is_stable and UNKNOWN not in text and not MASK_IN_A_WORD.search(text)
    is_stable = is_stable and not (is_new and re.search(r"\d", ANY_MASK.sub("", text)))
    # The whole entry is compared field by field unless it is empty, because the real one may have ignored fields too.
    if is_stable and (query != WHOLE_ENTRY or not value):
        yield query, value
    elif isinstance(value, dict) and isinstance(other, dict):
        for key in value:
            if key in other:
                yield from _stable_fields(_query_for_key(query, key), value[key], other[key], is_new)
    elif value is not None and other is not None:
        yield f"{query} != `null`", True


def _query_for_key(query: str, key: str) -> str:
    identifier = key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key)
    return identifier if query == WHOLE_ENTRY else f"{query}.{identifier}"


def _limits(recorded: Recorded, state: RecordedState) -> Limits:
    return {name_in_manifest(name, recorded): limits for name, limits in state.limits.items()}


def _general_limits(ours: Limits, theirs: Limits) -> Limits:
    """Docker may report "no limit" as a negative number, which a manifest writes as 0."""
    return {
        generalise(name, list(theirs)): {"cpus": max(limits["cpus"], 0), "memory": max(limits["memory"], 0)}
        for name, limits in ours.items()
    }
