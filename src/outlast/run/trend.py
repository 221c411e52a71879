"""Finding what has changed between the latest results and earlier ones."""

from __future__ import annotations

import itertools
import statistics
from collections.abc import Iterable
from typing import Literal, get_args

from outlast.model.results import Result, Results
from outlast.model.verdicts import GREEN

Kind = Literal["newly failing", "still failing", "flaky", "not run", "slower", "fixed"]
KINDS: tuple[Kind, ...] = get_args(Kind)
News = dict[Kind, dict[str, str]]  # For each kind of news, this has a few words on each scenario.

# A scenario is slower only if it exceeds both of these.
SLOWER_FACTOR = 1.5
SLOWER_MARGIN_S = 1.0
# Breaking and then being fixed makes two changes of colour. More than that is flaky.
MOST_COLOUR_CHANGES = 2


def flaky(runs: Iterable[Results]) -> dict[str, str]:
    """Return the scenarios whose attempts in these runs did not all agree."""
    details = {}
    for name, attempts in _attempts_by_scenario(runs).items():
        if len({attempt.verdict for attempt in attempts}) > 1:
            green = [attempt for attempt in attempts if attempt.verdict in GREEN]
            details[name] = f"green in {len(green)} of {len(attempts)} attempts"
    return details


def compare(latest: list[Results], earlier: list[Results]) -> News:
    """Compare the latest runs with the earlier ones, which must be oldest first."""
    news: News = {kind: {} for kind in KINDS}
    news["flaky"] = flaky(latest)
    tonight = _attempts_by_scenario(latest)
    cut_short = {result.id_with_build for run in latest for result in run.scenarios if result.verdict == "cancelled"}
    # The shards of one plan count as one night.
    shards_by_night = itertools.groupby(earlier, key=lambda run: run.plan or run.run)
    nights = [_attempts_by_scenario(shards) for _, shards in shards_by_night]

    for name, attempts in tonight.items():
        past = [night[name] for night in nights if name in night]
        was_red = bool(past) and _first_red(past[-1]) is not None
        if red := _first_red(attempts):
            news["still failing" if was_red else "newly failing"][name] = f"{red.verdict}: {red.summary}"
        elif was_red and name not in cut_short:
            news["fixed"][name] = "it is green again"
        if detail := _describe_flapping([*past, attempts]):
            news["flaky"].setdefault(name, detail)
        if detail := _describe_slowdown(itertools.chain.from_iterable(past), attempts):
            news["slower"][name] = detail
    if nights:
        news["not run"] = {name: "it ran last time" for name in nights[-1] if name not in tonight}
    news["not run"] |= {f"the rest of {run.run}": "it did not finish" for run in latest if run.verdict == "cancelled"}
    return news


def _attempts_by_scenario(runs: Iterable[Results]) -> dict[str, list[Result]]:
    """Skipped and cancelled attempts are left out, because they say nothing about the scenario."""
    attempts: dict[str, list[Result]] = {}
    for run in runs:
        for result in run.scenarios:
            if result.verdict not in ("skipped", "cancelled"):
                attempts.setdefault(result.id_with_build, []).append(result)
    return attempts


def _first_red(attempts: list[Result]) -> Result | None:
    return next((attempt for attempt in attempts if attempt.verdict not in GREEN and not attempt.retried), None)


def _describe_flapping(nights: list[list[Result]]) -> str | None:
    red_by_night = [_first_red(attempts) is not None for attempts in nights]
    changes = sum(before != after for before, after in itertools.pairwise(red_by_night))
    if changes > MOST_COLOUR_CHANGES:
        return f"it changed colour {changes} times in {len(nights)} runs"
    return None


def _describe_slowdown(earlier: Iterable[Result], latest: Iterable[Result]) -> str | None:
    before, now = _median_green_duration(earlier), _median_green_duration(latest)
    if before is None or now is None:
        return None
    if now > before * SLOWER_FACTOR and now > before + SLOWER_MARGIN_S:
        return f"{before:.1f}s before, {now:.1f}s now"
    return None


def _median_green_duration(attempts: Iterable[Result]) -> float | None:
    durations = [attempt.duration_s for attempt in attempts if attempt.verdict in GREEN]
    return statistics.median(durations) if durations else None
