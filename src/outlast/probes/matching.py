"""Checks on text and on JSON-like data, which several probes share."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import jmespath
from pydantic import Field

from outlast.errors import Failed, Inconclusive
from outlast.files.types import Model, Pattern, Query, Text, Texts, UnwantedPatterns, UnwantedTexts, Wanted
from outlast.model.registry import ExactFloat

Fields = Annotated[dict[Query, Any], Field(min_length=1)]
TEXT_CHECKS = ("contains", "lacks", "matches", "lacks_match", "equals", "empty", "json_")
MOST_STRAY_BYTES = 0.02  # As a share of the text.
STILL_RUNNING = "the command is still running, so it may yet print more; `wait` for it first"


class Mismatch(NamedTuple):
    expected: str
    observed: str


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True)


def printable(text: str) -> str:
    """The text, unless it is binary data. A long text may have a stray byte that is not UTF-8."""
    is_binary = "\0" in text or text.count("\ufffd") > MOST_STRAY_BYTES * len(text)
    return "(binary data)" if is_binary else text


def same(expected: Any, actual: Any) -> bool:
    """A manifest's scalars are text, so `3` and `true` also equal the number and the boolean."""
    if isinstance(expected, dict):
        if not isinstance(actual, dict) or expected.keys() != actual.keys():
            return False
        return all(same(expected[key], actual[key]) for key in actual)
    if isinstance(expected, list):
        return isinstance(actual, list) and len(expected) == len(actual) and all(map(same, expected, actual))
    if isinstance(expected, str) and isinstance(actual, ExactFloat):
        return expected == as_json(actual)
    if isinstance(expected, str) and isinstance(actual, int | float):
        try:
            expected = json.loads(expected)
        except ValueError:
            return False
    # In Python True equals 1, but in JSON it does not.
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def mismatch(fields: Mapping[str, Any], data: Any) -> Mismatch | None:
    """The first of the fields whose value in `data` is not the expected one."""
    for query, expected in fields.items():
        actual = jmespath.search(query, data)
        if not same(expected, actual):
            written = expected if isinstance(expected, str) else as_json(expected)
            return Mismatch(f"{query} = {written}", f"{query} = {as_json(actual)}")
    return None


class TextChecks(Model):
    contains: Texts[Text] = Field([], min_length=1, description="Text that must be there.")
    lacks: UnwantedTexts[Text] = Field([], min_length=1, description="Text that must not be there.")
    matches: Texts[Wanted] = Field([], min_length=1, description="Regular expressions that must be found.")
    lacks_match: UnwantedPatterns[Pattern] = Field(
        [], min_length=1, description="Regular expressions that must not be found."
    )
    equals: str | None = Field(None, description="All of the text, but for white space at its ends.")
    empty: bool | None = Field(None, description="Whether there must be nothing but white space, or must be more.")
    json_: Fields = Field({}, description="The text is JSON, and each JMESPath gives this value.")

    def checks_text(self) -> bool:
        return bool(self.given(*TEXT_CHECKS))

    def needs_whole_text(self) -> bool:
        """Whether more text could turn a pass into a failure."""
        return bool(self.empty or self.given("lacks", "lacks_match", "equals", "json_"))

    def check_text(self, what: str, parts: list[str], cut: bool = False) -> None:
        """`parts` are the pieces that were kept. If some was `cut`, a check that depends on that is inconclusive."""
        text = "\n".join(parts).strip()

        def is_found(pattern: str) -> bool:
            return any(re.search(pattern, part, re.MULTILINE) for part in parts)

        def failure(claim: str, expected: str) -> Failed:
            return Failed(f"{what} {claim}", expected=expected, observed=printable(text) or "(nothing)")

        for pattern, shown in _patterns(self.lacks, self.lacks_match).items():
            if is_found(pattern):
                raise failure(f"contains {shown}", f"no {shown}")
        if self.empty is True and text:
            raise failure("is not empty", "nothing")
        if self.empty is False and not text:
            raise failure("is empty", "some text")
        missing = [shown for pattern, shown in _patterns(self.contains, self.matches).items() if not is_found(pattern)]
        if cut and (missing or self.needs_whole_text()):
            raise Inconclusive(f"{what} was too long to keep whole, and the part that was cut could change the answer")
        if missing:
            raise failure(f"lacks {missing[0]}", missing[0])
        if self.equals is not None and text != self.equals.strip():
            raise failure("is not the expected text", self.equals)
        if self.json_:
            try:
                data = json.loads(text)
            except json.JSONDecodeError as error:
                raise failure(f"is not JSON: {error}", "JSON") from None
            if wrong := mismatch(self.json_, data):
                raise Failed(f"{what} has {wrong.observed}", expected=wrong.expected, observed=wrong.observed)


def _patterns(texts: list[str], expressions: list[str]) -> dict[str, str]:
    """A regular expression for each of these, with the way in which a message shows it."""
    patterns = {re.escape(text): repr(text) for text in texts}
    return patterns | {expression: f"/{expression}/" for expression in expressions}
