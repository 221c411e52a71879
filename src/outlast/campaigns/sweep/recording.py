"""From two recordings of a verb to what will hold for a third: its points, and the state before and after it.

What differs between the two, such as a temporary file's name or a timestamp, becomes a wildcard.
"""

from __future__ import annotations

import fnmatch
import glob
import itertools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from outlast.redact import MASK
from outlast.runtime import registry

NAME = "${{ name }}"
API, END = "api", "end"
TIME_LIKE = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d|\b1\d{9,18}\b")
Limits = dict[str, dict[str, Any]]  # by a pattern for the container's name


@dataclass(frozen=True)
class Point:
    kind: str  # a file event, API, or END for the moment after the verb has returned
    pattern: str = ""
    nth: int = 1
    lasting: Point | None = field(default=None, compare=False)  # the same point, named so as to outlast a fix

    def __str__(self) -> str:
        what = (
            "after it has returned"
            if self.kind == END
            else self.pattern
            if self.kind == API
            else f"{self.kind} {self.pattern}"
        )
        return what + f" (number {self.nth})" * (self.nth > 1)


@dataclass(frozen=True)
class Recording:
    points: list[Point]
    had_entry: bool
    entry_changes: bool
    new_entry: dict[str, Any] | None  # as the `fields` of a probe
    old_limits: Limits
    new_limits: Limits

    @classmethod
    def of(cls, first: dict[str, Any], second: dict[str, Any], ignored_fields: list[str]) -> Recording:
        (old, new), (_, other) = (
            [registry.without(_neutral(one[side]["entry"], one), ignored_fields) for side in ("before", "after")]
            for one in (first, second)
        )
        fields = None if new is None else dict(_fields("@", new, other))
        if fields is not None and isinstance(new, dict) and not ignored_fields:
            fields["length(@)"] = len(new)
        limits = [_limits(first, second, side) for side in ("before", "after")]
        return cls(_points(first, second), old is not None, old != new, fields, *limits)


def _neutral(value: Any, recorded: dict[str, Any]) -> Any:
    """`value` with placeholders for this recording's name and HOME."""
    text = json.dumps(value).replace("${{", MASK).replace(recorded["home"], "${{ home }}")
    return json.loads(text.replace(recorded["instance"], NAME))


def _fields(query: str, value: Any, other: Any) -> Iterator[tuple[str, Any]]:
    text = json.dumps(value)
    if value == other and not TIME_LIKE.search(text) and MASK not in text and (query != "@" or not value):
        yield query, value
    elif isinstance(value, dict) and isinstance(other, dict):
        for key in [key for key in value if key in other]:
            step = key if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII) else json.dumps(key)
            yield from _fields(f"{query}.{step}".removeprefix("@."), value[key], other[key])
    elif value is not None and other is not None:
        yield f"{query} != `null`", True


def _general(text: str, others: list[str]) -> str:
    """A pattern for `text` that also matches its counterpart among `others`."""
    if text in others or not others:
        return glob.escape(text)
    words = re.findall(rf"{re.escape(NAME)}|[^\W_]+|.", text)

    def shared(other: str) -> tuple[int, int]:
        theirs = re.findall(rf"{re.escape(NAME)}|[^\W_]+|.", other)
        head = _alike(words, theirs)
        return head, _alike(words[head:][::-1], theirs[head:][::-1])

    head, tail = max(map(shared, others), key=sum)
    return glob.escape("".join(words[:head])) + "*" + glob.escape("".join(words[len(words) - tail :]))


def _alike(ours: list[str], theirs: list[str]) -> int:
    return len(list(itertools.takewhile(lambda pair: pair[0] == pair[1], zip(ours, theirs, strict=False))))


def _calls(recorded: dict[str, Any]) -> Iterator[tuple[str, str, bool]]:
    """Each call's kind and subject, and whether the profile ignores it."""
    for call in recorded["calls"]:
        kind, _, subject = call.partition(" ")
        if kind.isupper():
            yield API, re.sub(r"\b[0-9a-f]{12,64}\b", "\0", call.replace(recorded["instance"], NAME)), False
        else:
            ignored = any(
                fnmatch.fnmatchcase(subject, one + below) for one in recorded["ignored"] for below in ("", "/*")
            )
            yield kind, subject.replace(recorded["home"], "~", 1).replace(recorded["instance"], NAME), ignored


def _count(calls: list[tuple[str, str]], kind: str, pattern: str) -> int:
    return sum(was == kind and fnmatch.fnmatchcase(subject, pattern) for was, subject in calls)


def _points(first: dict[str, Any], second: dict[str, Any]) -> list[Point]:
    points, earlier = [], list[tuple[str, str]]()
    others = list(_calls(second))
    for kind, subject, ignored in _calls(first):
        earlier.append((kind, subject))
        if not ignored:
            counterparts = [theirs for their_kind, theirs, _ in others if their_kind == kind]
            pattern = _general(subject, list(dict.fromkeys(counterparts))).replace("\0", "*")
            # The fix for a write in place writes another file, so a guard names only the folder.
            folder = pattern.rpartition("/")[0] + "/*"
            lasting = Point(kind, folder, _count(earlier, kind, folder)) if kind == "write" else None
            points.append(Point(kind, pattern, _count(earlier, kind, pattern), lasting))
    return [*points, Point(END)] if points else []


def _limits(first: dict[str, Any], second: dict[str, Any], side: str) -> Limits:
    ours, theirs = (_neutral(one[side]["limits"], one) for one in (first, second))
    return {
        _general(name, list(theirs)): {key: max(limits[key], 0) for key in ("cpus", "memory")}
        for name, limits in ours.items()
    }
