"""A pool of runners. Each scenario leases one that meets its needs; one that fails is set aside for the run."""

from __future__ import annotations

import contextlib
import functools
import math
import random
import time
from pathlib import Path

from outlast.errors import Inconclusive, Skipped
from outlast.files.inventory import InventoryFile
from outlast.hosts.base_host import require
from outlast.hosts.docker import engine
from outlast.hosts.protocol import HostRequest
from outlast.hosts.shared.ssh import Busy, SshHost

POLL_S = 2.0


class Pool:
    remote = True
    keeps_bases = False
    kernel: str | None = None
    stretch = 1

    def __init__(self, name: str, inventory: InventoryFile, members: dict[str, str], run_folder: Path | None) -> None:
        """`members` gives the name in results of each runner of the inventory that belongs to the pool."""
        self.name = name
        self.members = members
        self._inventory = inventory
        # A runner that is set aside has a file in this folder, so that every worker knows of it.
        self._aside = run_folder / "set-aside" if run_folder else None
        self._offers: dict[str, frozenset[str]] = {}

    def describe(self) -> str:
        if list(self.members.values()) == [self.name]:
            return self.name
        return f"{self.name} ({', '.join(self.members)})"

    def connect(self, key: str, files: HostRequest) -> SshHost:
        on_broken = functools.partial(self._set_aside, key)
        return SshHost(self.members[key], self._inventory.runners[key], self._inventory.ssh_config, files, on_broken)

    def open(self, needs: frozenset[str], files: HostRequest) -> SshHost:
        deadline = min(time.time() + self._inventory.lease_wait, files.deadline or math.inf)
        while True:
            refusals: list[Exception] = []
            for key in random.sample(list(self.members), len(self.members)):
                try:
                    return self._try(key, needs, files)
                except (Skipped, Inconclusive) as refusal:
                    refusals.append(refusal)
            reasons = "; ".join(sorted(map(str, refusals)))
            if all(isinstance(refusal, Skipped) for refusal in refusals):
                raise Skipped(reasons)
            if not any(isinstance(refusal, Busy) for refusal in refusals) or time.time() > deadline:
                raise Inconclusive(f"no runner could be had: {reasons}")
            time.sleep(random.uniform(POLL_S / 4, POLL_S))

    def _try(self, key: str, needs: frozenset[str], files: HostRequest) -> SshHost:
        if key in self._offers:
            require(self.members[key], self._offers[key], needs)
        if self._aside and (self._aside / key).exists():
            raise Inconclusive(f"set aside: {(self._aside / key).read_text()}")
        try:
            host = self.connect(key, files)
            with host.starting():
                host.lease()
                host.measure()
                self._offers[key] = host.offers
                require(host.name, host.offers, needs)
                host.upload_files()
        except (Skipped, Busy):
            raise
        except Exception as error:
            self._set_aside(key, engine.explain(error))
            raise Inconclusive(engine.explain(error)) from None
        return host

    def _set_aside(self, key: str, why: str) -> None:
        if self._aside:
            self._aside.mkdir(parents=True, exist_ok=True)
            with contextlib.suppress(FileExistsError), (self._aside / key).open("x") as file:
                file.write(why)
