"""Tonight against earlier nights."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterable

from outlast.model.results import Result, Results
from outlast.model.verdicts import GREEN

KINDS = ("newly failing", "still failing", "flaky", "not run", "slower", "fixed")
SLOWER_BY, SLOWER_BY_AT_LEAST_S = 1.5, 1.0


def _attempts(runs: Iterable[Results]) -> dict[str, list[Result]]:
    """The attempts at each scenario that reached a verdict about it."""
    found: dict[str, list[Result]] = {}
    for result in (result for run in runs for result in run.scenarios):
        if result.verdict not in ("skipped", "cancelled"):
            found.setdefault(result.id + (f"@{result.build}" if result.build else ""), []).append(result)
    return found


def _red(attempts: list[Result]) -> Result | None:
    return next((one for one in attempts if one.verdict not in GREEN and not one.retried), None)


def flaky(runs: Iterable[Results]) -> dict[str, str]:
    """The scenarios whose attempts in these runs did not all agree."""
    found = {}
    for name, attempts in _attempts(runs).items():
        if len({one.verdict for one in attempts}) > 1:
            green = sum(one.verdict in GREEN for one in attempts)
            found[name] = f"green in {green} of {len(attempts)} attempts"
    return found


def compare(current: list[Results], earlier: list[Results]) -> dict[str, dict[str, str]]:
    """For each kind of news, the scenarios and a few words on each. `earlier` is oldest first."""
    news: dict[str, dict[str, str]] = {kind: {} for kind in KINDS}
    news["flaky"] = flaky(current)
    nights = [_attempts(shards) for _, shards in itertools.groupby(earlier, key=lambda run: run.plan or run.run)]
    tonight = _attempts(current)
    for name, attempts in tonight.items():
        past = [night[name] for night in nights if name in night]
        red, was_red = _red(attempts), bool(past and _red(past[-1]))
        if red:
            news["still failing" if was_red else "newly failing"][name] = f"{red.verdict}: {red.summary}"
        elif was_red:
            news["fixed"][name] = "it is green again"
        colours = [bool(_red(night)) for night in (*past, attempts)]
        if (flips := sum(a != b for a, b in itertools.pairwise(colours))) > 2:
            news["flaky"].setdefault(name, f"it changed colour {flips} times in {len(colours)} runs")
        before, now = (
            [one.duration_s for one in some if one.verdict in GREEN] for some in (itertools.chain(*past), attempts)
        )
        if before and now:
            old, new = statistics.median(before), statistics.median(now)
            if new > max(old * SLOWER_BY, old + SLOWER_BY_AT_LEAST_S):
                news["slower"][name] = f"{old:.1f}s before, {new:.1f}s now"
    news["not run"] = {name: "it ran last time" for name in (nights[-1] if nights else {}) if name not in tonight}
    return news
