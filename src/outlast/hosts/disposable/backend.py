"""A source of disposable hosts of one kind."""

from __future__ import annotations

import platform
import shutil
from dataclasses import dataclass
from pathlib import Path

from outlast.agent.machine import route_out
from outlast.errors import Inconclusive
from outlast.hosts.base_host import require
from outlast.hosts.disposable import host_limits, packages
from outlast.hosts.disposable.base_store import BaseStore
from outlast.hosts.disposable.host import DISK_OFFERS, OFFERS, DisposableHost, daemon_path, systemd_problem
from outlast.hosts.protocol import KERNEL_NEEDS, HostRequest, Store


@dataclass
class DisposableBackend:
    """A kind of disposable host, with what a run gives to each."""

    kind: type[DisposableHost]
    has_route_out: bool = False
    store: str | None = None  # This is the path of what `open_store` has made for the run.
    reads_folder: Path | None = None

    def __post_init__(self) -> None:
        self.name = self.kind.name
        self.remote = False
        self.keeps_bases = self.store is not None
        self.kernel: str | None = None  # If its hosts have a kernel of their own, this names that.
        self.stretch = 1  # Each time limit is this many times as long on its hosts.
        self._more = frozenset({platform.machine(), *(["network"] if self.has_route_out else [])})
        self.offers = OFFERS | DISK_OFFERS | self._more  # A host may turn out to lack some of these.

    def describe(self) -> str:
        return f"{self.name}, with a route out" if self.has_route_out else self.name

    def problem(self) -> str | None:
        return self.kind.problem()

    def open_store(self) -> Store:
        return BaseStore()

    def open(self, needs: frozenset[str], files: HostRequest) -> DisposableHost:
        require(self.name, self.offers, needs)
        if problem := self._reason_not_to_start(needs):
            raise Inconclusive(problem)
        # After a cut, XFS does not let the log be completed. Such a host only repeats what another has played.
        reads_folder = None if files.file_system == "XFS" else self.reads_folder
        host = self._new_host(needs, files)
        with host.starting():
            more = self._more | KERNEL_NEEDS if needs & KERNEL_NEEDS else self._more
            host.start(needs, more, self.store, reads_folder)
        return host

    def _new_host(self, needs: frozenset[str], files: HostRequest) -> DisposableHost:
        return self.kind(files)

    def _reason_not_to_start(self, needs: frozenset[str]) -> str | None:
        if problem := self.problem():
            return f"the host '{self.name}' cannot start: {problem}; `outlast doctor` shows the other hosts"
        if "systemd" in needs and (problem := systemd_problem()):
            return f"the host '{self.name}' cannot boot systemd: {problem}"
        if self.has_route_out and not shutil.which(route_out.PROGRAM, path=daemon_path()):
            return f"a route out takes a missing package: {packages.advice([route_out.PROGRAM])}"
        return host_limits.lack_of_room()
