"""Checks on text and on JSON-like data, which several probes share."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any

import jmespath
from pydantic import Field

from outlast.errors import Failed, Inconclusive
from outlast.files.types import Many, Model, Pattern, Query, Wanted, Word

Fields = Annotated[dict[Query, Any], Field(min_length=1)]
TEXT_CHECKS = ("contains", "lacks", "matches", "lacks_match", "equals", "empty", "json_")
STILL_RUNNING = "the command is still running, so it may yet print more; `wait` for it first"


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def same(expected: Any, actual: Any) -> bool:
    """A manifest's scalars are text, so `3` and `true` also equal the number and the boolean."""
    if isinstance(expected, dict):
        return (
            isinstance(actual, dict)
            and expected.keys() == actual.keys()
            and all(same(expected[key], actual[key]) for key in actual)
        )
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(same, expected, actual))
    if isinstance(expected, str) and isinstance(actual, int | float):
        try:
            expected = json.loads(expected)
        except ValueError:
            return False
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def mismatch(fields: Mapping[str, Any], data: Any) -> tuple[str, str] | None:
    """The first field that differs, as (expected, observed)."""
    for query, expected in fields.items():
        actual = jmespath.search(query, data)
        if not same(expected, actual):
            return (
                f"{query} = {expected if isinstance(expected, str) else as_json(expected)}",
                f"{query} = {as_json(actual)}",
            )
    return None


class TextChecks(Model):
    contains: Many[Word] = Field([], min_length=1, description="Text that must be there.")
    lacks: Many[Word] = Field([], min_length=1, description="Text that must not be there.")
    matches: Many[Wanted] = Field([], min_length=1, description="Regular expressions that must be found.")
    lacks_match: Many[Pattern] = Field([], min_length=1, description="Regular expressions that must not be found.")
    equals: str | None = Field(None, description="All of the text, but for white space at its ends.")
    empty: bool | None = Field(None, description="Whether there must be nothing but white space, or must be more.")
    json_: Fields = Field({}, description="The text is JSON, and each JMESPath gives this value.")

    def checks_text(self) -> bool:
        return bool(self.given(*TEXT_CHECKS))

    def check_text(self, what: str, parts: list[str], cut: bool = False) -> None:
        """`parts` are the pieces that were kept. If some was `cut`, what rests on its absence is inconclusive."""
        text = "\n".join(parts)

        def found(pattern: str) -> bool:
            return any(re.search(pattern, part, re.MULTILINE) for part in parts)

        def fail(claim: str, expected: str) -> Failed:
            return Failed(f"{what} {claim}", expected=expected, observed=text.strip() or "(nothing)")

        unwanted = {re.escape(one): repr(one) for one in self.lacks} | {one: f"/{one}/" for one in self.lacks_match}
        wanted = {re.escape(one): repr(one) for one in self.contains} | {one: f"/{one}/" for one in self.matches}
        for pattern, shown in unwanted.items():
            if found(pattern):
                raise fail(f"contains {shown}", f"no {shown}")
        if self.empty is not None and self.empty == bool(text.strip()):
            raise fail("is not empty" if self.empty else "is empty", "nothing" if self.empty else "some text")
        missing = [shown for pattern, shown in wanted.items() if not found(pattern)]
        if cut and (missing or unwanted or self.empty or self.given("equals", "json_")):
            raise Inconclusive(f"{what} was too long to keep whole, and the part that was cut could change the answer")
        if missing:
            raise fail(f"lacks {missing[0]}", missing[0])
        if self.equals is not None and text.strip() != self.equals.strip():
            raise fail("is not the expected text", self.equals)
        if self.json_:
            try:
                differing = mismatch(self.json_, json.loads(text))
            except json.JSONDecodeError as error:
                raise fail(f"is not JSON: {error}", "JSON") from None
            if differing:
                raise Failed(f"{what} has {differing[1]}", expected=differing[0], observed=differing[1])
