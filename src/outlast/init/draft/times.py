"""Recognising times, which change without meaning that anything else has."""

from __future__ import annotations

import re
import time

DAY_S = 86400
CLOCK = re.compile(
    r"(?:\d{4}[-/]\d\d[-/]\d\d[T ]|(?:[A-Z][a-z]{2},? +)+(?:\d\d? +)(?:[A-Z][a-z]{2} \d{4} )?)?"
    r"\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d| [A-Z]{3,4})?(?: \d{4})?"
)
# This has ten digits of seconds, and then perhaps milliseconds, microseconds or nanoseconds.
SINCE_1970 = re.compile(r"(?<![\w.])(\d{10})(?:\d{3}){0,3}(?:\.\d+)?(?!\w)")


def without_times(text: str) -> str:
    def drop_if_recent(number: re.Match[str]) -> str:
        return "" if abs(int(number[1]) - time.time()) < DAY_S else number[0]

    return SINCE_1970.sub(drop_if_recent, CLOCK.sub("", text))


def is_time(value: object) -> bool:
    return bool(str(value)) and not without_times(str(value))
