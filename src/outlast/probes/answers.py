"""Comparing two answers of a tool, apart from the times and ids in them."""

from __future__ import annotations

import re
from collections.abc import Sequence

UNIT = r"(?:[nuµm]?s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?|years?)"
# These are masked in this order.
TIMES_AND_IDS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b",
        r"\d{4}[-/]\d\d[-/]\d\d(?:T(?=\d))?",
        r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z|[+-]\d\d:?\d\d)?(?!\d)",
        rf"\b(?:(?:less than|about) an? {UNIT}|just now|(?:\d+(?:\.\d+)? ?{UNIT} ?)+)(?![a-z])",
        r"\b(?=[a-f]*\d)[0-9a-f]{8,}(?:\.\d+)?\b",
        r"(?<![a-z])(?:pid|uptime|age|elapsed)\W{1,4}\d+(?:\.\d+)?",
    )
]
WORD = re.compile(r"\w+|[^\w\s]")


def says_the_same(answer: str, samples: Sequence[str]) -> bool:
    """Whether the answer could be one more of these samples, which were all given about the same state.

    A word that differs between the samples, such as a counter, may differ in the answer too.
    """
    words = _words(answer)
    sampled = [_words(sample) for sample in samples]
    same_length = [sample for sample in sampled if len(sample) == len(words)]
    if not same_length:
        return False
    for word, counterparts in zip(words, zip(*same_length, strict=True), strict=True):
        is_steady = len(set(counterparts)) == 1
        if is_steady and word != counterparts[0]:
            return False
    return True


def _words(text: str) -> list[str]:
    for pattern in TIMES_AND_IDS:
        text = pattern.sub(" _ ", text)
    # A table's rules grow with its widest cell.
    return WORD.findall(re.sub(r"([^\w\s])\1+", r"\1", text))
