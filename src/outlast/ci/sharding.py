"""Routing each planned scenario to a kind of runner, and balancing the shards of each kind."""

from __future__ import annotations

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from outlast.hosts.disposable.host import DISK_OFFERS, OFFERS
from outlast.hosts.protocol import KERNEL_NEEDS
from outlast.model.results import Results
from outlast.model.verdicts import GREEN
from outlast.run.plan_file import Planned, Shard

MOST_SHARDS = 256  # GitHub Actions does not start a larger matrix.
UNKNOWN_DURATION_S = 10.0
SHORTEST_DURATION_S = 0.01  # Scenarios that took no time at all would otherwise pile up in one shard.
SELF_HOSTED = "self-hosted"
ARCHITECTURES = {"aarch64", "x86_64"}
ONLY_DISPOSABLE = DISK_OFFERS | {"disposable", "systemd", "reboot", "engine-faults"}  # The host `local` lacks these.


@dataclass(frozen=True)
class RunnerKind:
    """The labels of a CI runner, and the `--host` that its shards use."""

    labels: tuple[str, ...]
    host: str

    @property
    def self_hosted(self) -> bool:
        return SELF_HOSTED in self.labels or self.host == "pool"


def route(
    needs: Sequence[str], default_labels: Sequence[str], routes: Mapping[str, Sequence[str]], disposable: str = "auto"
) -> RunnerKind:
    """Choose the kind of runner for a scenario with these needs.

    The host `disposable` is used if it can meet them, and `vm` if only that can. For the network alone, the runner's
    own engine serves. Any other need takes a pool of runners, whose controller is self-hosted and has that need as a
    label, unless `routes` says otherwise.
    """
    unmet = {need for need in needs if not need.startswith("env:")} - OFFERS - DISK_OFFERS - KERNEL_NEEDS
    hardware = unmet - {"network"}
    # A hosted runner with the right processor can play the scenario itself, on a disposable host.
    if hardware <= ARCHITECTURES & routes.keys() and not any(SELF_HOSTED in routes[need] for need in hardware):
        unmet, hardware = unmet - hardware, set()
    else:
        routes = {need: labels for need, labels in routes.items() if need not in ARCHITECTURES or SELF_HOSTED in labels}
    if hardware:
        host = "pool"
    elif KERNEL_NEEDS.intersection(needs):
        host = "vm"
    elif unmet and not {*needs} & ONLY_DISPOSABLE:
        host = "local"
    else:
        host = disposable
    labels = [label for need in sorted(needs) for label in routes.get(need, [])]
    if unrouted := sorted(hardware - routes.keys()):
        labels += [SELF_HOSTED, *unrouted]
    return RunnerKind(tuple(dict.fromkeys(labels or default_labels)), host)


def durations(history: Iterable[Results]) -> dict[str, float]:
    """Return the median time of each scenario. Only green runs count, because the others may have stopped early."""
    times: dict[str, list[float]] = {}
    for run in history:
        for result in run.scenarios:
            if result.verdict in GREEN and not result.build:
                times.setdefault(result.id, []).append(result.duration_s)
    return {scenario_id: statistics.median(values) for scenario_id, values in times.items()}


def deal(groups: Mapping[RunnerKind, list[Planned]], most: int, past: Mapping[str, float]) -> list[Shard]:
    """Make at most `most` shards for each kind of runner, and set each scenario's `shard`.

    The longest scenario is dealt first, and each goes to the shard that has the least work so far.
    """
    usual = statistics.median(past.values()) if past else UNKNOWN_DURATION_S

    def duration(planned: Planned) -> float:
        return past.get(planned.id, usual)

    shards: list[Shard] = []
    for kind, members in groups.items():
        share_of_matrix = max(MOST_SHARDS // len(groups), 1)
        first = len(shards) + 1
        numbers = range(first, first + min(most, len(members), share_of_matrix))
        own_shards = [Shard(shard=number, runs_on=list(kind.labels), host=kind.host) for number in numbers]
        for planned in sorted(members, key=duration, reverse=True):
            lightest = min(own_shards, key=lambda shard: shard.estimate_s)
            lightest.estimate_s = round(lightest.estimate_s + max(duration(planned), SHORTEST_DURATION_S), 2)
            planned.shard = lightest.shard
        shards += own_shards
    return shards
