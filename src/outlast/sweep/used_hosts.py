"""Which of the hosts that the workers have kept a request may use, and what has been played on each."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection
from dataclasses import dataclass, field

from outlast.model.results import Result, Wear
from outlast.sweep.queue import Request
from outlast.sweep.scripts import Script


@dataclass
class _Host:
    kind: str  # Requests of one kind begin with the same phases, and need the same of their host.
    played: list[tuple[str, Script]] = field(default_factory=list)  # Each is a job's folder, and its script.
    wear: Wear | None = None  # It is None unless the host is waiting for a job.
    is_gone: bool = False
    is_lost: bool = False  # Its worker has died, so it has never said what it has read.


class UsedHosts:
    """A job is known by its folder."""

    def __init__(self, is_on: bool) -> None:
        self.is_on = is_on
        self._by_job: dict[str, _Host] = {}

    def assign(self, request: Request, job: str, kept: Collection[str]) -> tuple[int | None, str | None]:
        """Return the job's `common_phases` and `takes_the_host_of`. `kept` are the jobs whose hosts are waiting."""
        script = request.script
        if not self.is_on or request.is_a_replay or not isinstance(script, Script) or not script.may_share_its_host:
            return None, None
        kind = f"{script.kind_of_host} {request.tour_host}"
        fitting = [each for each in sorted(kept) if self._fits(self._by_job[each], kind, request)]
        earlier = request.takes_the_instance_of if request.takes_the_instance_of in kept else next(iter(fitting), None)
        host = self._by_job[job] = self._by_job[earlier] if earlier else _Host(kind)
        host.played.append((job, script))
        host.wear = None
        return int(script.neighbour is not None), earlier

    def _fits(self, host: _Host, kind: str, request: Request) -> bool:
        """What the tour has seen has to happen on a new host too."""
        is_fit = host.wear == "as new" or (host.wear == "used" and request.tour_host is None)
        return host.kind == kind and is_fit and not request.wants_a_new_host

    def note_end(self, result: Result, is_orphaned: bool) -> None:
        if host := self._by_job.get(result.folder):
            host.wear, host.is_gone, host.is_lost = result.wear, result.wear is None, is_orphaned
            if result.has_left_its_instance:
                host.played[-1] = result.folder, dataclasses.replace(host.played[-1][1], leaves_its_instance=True)

    def note_all_gone(self, orphaned: Collection[str]) -> None:
        for job, host in self._by_job.items():
            host.is_gone, host.is_lost = True, host.is_lost or job in orphaned

    def has_told_its_reads(self, result: Result) -> bool:
        """Only as it goes does a host say which files of the build it has read."""
        host = self._by_job.get(result.folder)
        return host is None or (host.is_gone and not host.is_lost)

    def played_before(self, result: Result) -> list[Script]:
        """The scripts that its host had played by then, in their order."""
        played = self._by_job[result.folder].played if result.folder in self._by_job else []
        jobs = [job for job, _ in played]
        return [script for _, script in played[: jobs.index(result.folder)]] if played else []
