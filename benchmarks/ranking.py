"""Ranking contenders on a machine whose speed varies.

In each round, every contender has one short turn, in a new order. A contender is compared only with turns of the same
round, so a slow minute costs all of them alike. The floor is entered twice, and the gap between the two is noise. A
lead has to be larger than that.
"""

from __future__ import annotations

import random
import statistics
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from measuring import print_heading, print_row

FLOOR = "Shell script (the floor)"
CONTROL = "The same script (the control)"
OURS = "Outlast"
RESAMPLES = 10_000
LEAST_ROUNDS = 6  # A bootstrap of fewer gives intervals that are far too narrow.

Turn = Callable[[], float]  # This takes a turn, and returns its seconds.
Times = Mapping[str, Sequence[float]]  # This has each contender's seconds, round by round.


class Ratio(NamedTuple):
    """The geometric mean of the rounds' ratios, and its 95% interval."""

    mean: float
    low: float
    high: float

    @classmethod
    def of(cls, times: Sequence[float], others: Sequence[float]) -> Ratio:
        ratios = [time / other for time, other in zip(times, others, strict=True)]
        chance = random.Random(0)
        means = [statistics.geometric_mean(chance.choices(ratios, k=len(ratios))) for _ in range(RESAMPLES)]
        low, *_, high = statistics.quantiles(means, n=40)
        return cls(statistics.geometric_mean(ratios), low, high)

    def __str__(self) -> str:
        return f"{self.mean:.2f} ({self.low:.2f} to {self.high:.2f})"


def take_turns(contenders: Mapping[str, Turn], rounds: int) -> Times:
    """`contenders` must have FLOOR and OURS. A first round warms the caches, and does not count."""
    turns = {FLOOR: contenders[FLOOR], CONTROL: contenders[FLOOR], **contenders}
    for turn in contenders.values():
        turn()
    times: dict[str, list[float]] = {name: [] for name in turns}
    for _ in range(rounds):
        for name in random.sample(list(turns), len(turns)):
            times[name].append(turns[name]())
    return times


def our_place(times: Times, rival: str) -> str:
    if len(times[FLOOR]) < LEAST_ROUNDS:
        return f"not ranked in under {LEAST_ROUNDS} rounds"
    ratio = Ratio.of(times[OURS], times[rival])
    noise = abs(Ratio.of(times[CONTROL], times[FLOOR]).mean - 1)
    if ratio.low <= 1 <= ratio.high or abs(ratio.mean - 1) <= noise:
        return f"too close to call, {ratio}"
    return f"ahead, {ratio}" if ratio.mean < 1 else f"behind, {ratio}"


def print_table(title: str, times: Times) -> None:
    print_heading(title, "Median, s", "Times the floor", "Outlast is")
    for name, seconds in times.items():
        ratio = "" if name == FLOOR else Ratio.of(seconds, times[FLOOR])
        place = "" if name in (OURS, CONTROL) else our_place(times, name)
        print_row(name, statistics.median(seconds), ratio, place)
