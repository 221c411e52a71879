"""The promise `recovers`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge.case import Case
from outlast.judge.promise import Promise
from outlast.judge.returning import why_not_up
from outlast.model.breaches import Breach


def _instances(case: Case) -> list[str]:
    """The verb's own instance is for `works` to judge."""
    return case.neighbours if case.trial.verb else list(case.record.had)


def _check(case: Case) -> Iterator[Breach]:
    for name in _instances(case):
        yield from why_not_up(case, name, "the instance" if name == case.name else "the neighbour")


PROMISE = Promise(
    id="recovers",
    words="each instance that the verb was not about comes back, by `autostart` or `start`, and stays up",
    harm="does not work",
    applies=lambda case: bool(_instances(case)),
    check=_check,
    uses_baseline=False,
    holds_in_a_race=True,
    needs_an_entry=True,
)
