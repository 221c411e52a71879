"""The verdicts that a scenario or a run can have."""

from __future__ import annotations

from typing import Literal

Verdict = Literal["failed", "inconclusive", "cancelled", "skipped", "known-failure", "passed"]
RunVerdict = Literal["passed", "failed", "inconclusive", "cancelled"]
# How one step, probe or phase ended.
Status = Literal["passed", "failed", "inconclusive", "cancelled", "skipped", "not-applicable", "not-run"]

WORST_FIRST: tuple[Verdict, ...] = ("failed", "inconclusive", "cancelled", "skipped", "known-failure", "passed")
GREEN: tuple[Verdict, ...] = ("passed", "known-failure")
EXIT_CODES: dict[RunVerdict, int] = {"passed": 0, "failed": 1, "inconclusive": 3, "cancelled": 130}
