"""A plan: which scenarios a commit must pass, and which shard runs each on which runner."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, computed_field

from outlast.hosts.disposable import DISK_OFFERS, OFFERS
from outlast.model import results
from outlast.model.results import Results
from outlast.model.verdicts import GREEN

VERSION = 1
MOST_SHARDS = 256  # GitHub Actions does not start a larger matrix
UNKNOWN_DURATION_S = 10.0
SELF_HOSTED = "self-hosted"


class Planned(BaseModel):
    id: str
    required: bool
    why: list[str]
    needs: list[str] = []
    shard: int | None = None  # None if it may not be dispatched here


class Shard(BaseModel):
    shard: int
    runs_on: list[str]
    host: str
    estimate_s: float = 0


class Plan(BaseModel):
    version: int = VERSION
    plan: str  # new for each plan, so that no earlier results can stand in
    commit: str | None
    tool: str | None = None
    notes: list[str] = []
    scenarios: list[Planned]
    shards: list[Shard]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def matrix(self) -> dict[str, Any]:
        """For `strategy.matrix` in GitHub Actions."""
        return {"include": [{"shard": one.shard, "runs-on": one.runs_on} for one in self.shards]}


def load(path: Path) -> Plan:
    return results.load_versioned(path, Plan, "plan", VERSION)


def route(needs: Iterable[str], default: list[str], routes: Mapping[str, list[str]]) -> tuple[tuple[str, ...], str]:
    """The runner labels and the host for these needs.

    What no disposable host offers takes a self-hosted controller, labelled with those needs, and its pool of runners.
    """
    beyond = {need for need in needs if not need.startswith("env:")} - OFFERS - DISK_OFFERS
    host = "pool" if beyond - {"network"} else "local" if beyond else "auto"
    labels = [label for need in sorted(needs) for label in routes.get(need, [])]
    unrouted = sorted(beyond - {"network"} - routes.keys())
    labels += [SELF_HOSTED, *unrouted] if unrouted else []
    return tuple(dict.fromkeys(labels or default)), host


def durations(history: Iterable[Results]) -> dict[str, float]:
    """The median time of each scenario's runs that went all the way."""
    times: dict[str, list[float]] = {}
    for result in (result for earlier in history for result in earlier.scenarios):
        if result.verdict in GREEN and not result.build:
            times.setdefault(result.id, []).append(result.duration_s)
    return {name: statistics.median(values) for name, values in times.items()}


def deal(
    groups: Mapping[tuple[tuple[str, ...], str], list[Planned]], most: int, past: Mapping[str, float]
) -> list[Shard]:
    """At most `most` shards for each kind of runner. Longest first, each scenario goes to the lightest."""
    usual = statistics.median(past.values()) if past else UNKNOWN_DURATION_S
    shards: list[Shard] = []
    for (labels, host), members in groups.items():
        count = min(most, len(members), max(MOST_SHARDS // len(groups), 1))
        own = [Shard(shard=len(shards) + number + 1, runs_on=list(labels), host=host) for number in range(count)]
        for member in sorted(members, key=lambda one: -past.get(one.id, usual)):
            lightest = min(own, key=lambda shard: shard.estimate_s)
            lightest.estimate_s = round(lightest.estimate_s + max(past.get(member.id, usual), 0.01), 2)
            member.shard = lightest.shard
        shards += own
    return shards
