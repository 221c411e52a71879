"""The harness's side of a host whose keeper runs in a guest."""

from __future__ import annotations

import contextlib
import json
import platform
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from docker import APIClient

from outlast.agent.files import is_within
from outlast.agent.machine import cgroups
from outlast.agent.machine import guest as in_the_guest
from outlast.agent.machine.settings import ENGINE_FOLDER, KEEPER_SOCKET, Settings
from outlast.errors import Inconclusive
from outlast.hosts.disposable import host_limits, packages
from outlast.hosts.disposable.backend import DisposableBackend
from outlast.hosts.disposable.base_store import BaseStore
from outlast.hosts.disposable.host import PACKAGES, START_LIMIT_S, DisposableHost, daemon_path
from outlast.hosts.docker.engine import DockerEngine
from outlast.hosts.protocol import KERNEL_NEEDS, HostRequest, Store
from outlast.hosts.vm import file_server, guest, kernel, qemu, sleeping, view
from outlast.hosts.vm.guest import Guest
from outlast.hosts.vm.link import Link

KEPT_FOR_THE_GUEST = 256 << 20  # Its hosts cannot have this much of a guest's memory.


def why_no_engine() -> str | None:
    missing = {package for name, package in PACKAGES.items() if not shutil.which(name, path=daemon_path())}
    return f"Docker is not installed: {packages.advice(missing)}" if missing else None


@dataclass
class VmBackend(DisposableBackend):
    """Its store is the guest that the run's hosts share."""

    given_kernel: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.offers |= KERNEL_NEEDS
        self.stretch = guest.stretch()
        self._why_no_kernel: str | None = None
        try:
            self._kernel = kernel.find(self.given_kernel)
            self.kernel = f"Linux {self._kernel.release} under {'KVM' if qemu.has_kvm() else 'emulation'}"
        except Inconclusive as error:
            self._why_no_kernel = str(error)

    def describe(self) -> str:
        if self.problem():
            return super().describe()
        limits = f", so time limits are {self.stretch} times as long" if self.stretch > 1 else ""
        return f"{super().describe()}, on {self.kernel}{limits}"

    def problem(self) -> str | None:
        return "; also: ".join(filter(None, [guest.problem(), self._why_no_kernel])) or None

    def open_store(self) -> Store:
        """If no guest can start, each scenario is left to say why."""
        return BaseStore() if self.problem() else self._new_guest()

    def _new_host(self, needs: frozenset[str], files: HostRequest) -> VmHost:
        host = VmHost(files)
        host.kernel, host.kernel_option = self.kernel, self.given_kernel
        with host.starting():
            owns_the_kernel = bool(needs & KERNEL_NEEDS)
            host.move_into(self.store if self.store and not owns_the_kernel else self._new_guest(), owns_the_kernel)
        return host

    def _new_guest(self) -> Guest:
        return Guest(self._kernel, self.has_route_out)


class VmHost(DisposableHost):
    name = "vm"

    def move_into(self, place: Guest | str, owns_the_kernel: bool) -> None:
        """`place` is a guest that is to end with this host, or the path of one that others share."""
        if isinstance(place, Guest):
            self._undo.callback(place.close)
        self._guest = Link(Path(place.path if isinstance(place, Guest) else place))
        self._owns_the_kernel = owns_the_kernel
        self.stretch = self._guest.settings.stretch
        self._guest.boot()

    def _client_of_woken_engine(self) -> APIClient:
        if reason := why_no_engine():
            raise Inconclusive(reason)
        return super()._client_of_woken_engine()

    def set_clock(self, seconds: float) -> None:
        self.agent.move_clock(seconds)

    def suspend(self, seconds: float) -> None:
        if platform.machine() != "x86_64":
            raise Inconclusive("QEMU can suspend only a guest of x86-64")
        sleeping.suspend(self._guest.monitor, self.agent.suspend, seconds)

    def exhausted_limit(self) -> str | None:
        has_lost_its_agent = hasattr(self, "agent") and bool(self.agent.lost)
        if words := self._guest.last_words(has_lost_its_agent):
            return host_limits.lack_of_room() or words
        return super().exhausted_limit()

    def _most_memory(self) -> int:
        memory = host_limits.guest_memory()
        return max(memory - KEPT_FOR_THE_GUEST, memory // 2)

    def _cgroups(self) -> list[str]:
        return [f"{cgroups.TOP}/{cgroups.RUN_PREFIX}guest/{self.token}"]

    def _keeper_settings(self) -> Settings:
        settings = super()._keeper_settings()
        modules = Path(self._guest.settings.modules)
        return settings._replace(
            shared=[*settings.shared, str((modules / "kernel").resolve().parent)],
            kernel="own" if self._owns_the_kernel else "shared",
            modules=str(modules),
            no_engine=why_no_engine(),
        )

    def _start_keeper(self, link: Path, env: dict[str, str]) -> Callable[[], str | None]:
        """The keeper has a link folder of its own in the guest, and its two sockets are forwarded to this one."""
        settings = Settings.load(str(link))
        view.show(self._guest.folder, settings.shared, settings.homes)
        request = self._undo.enter_context(self._guest.ask("keep", settings=settings._asdict(), env=env))
        request.settimeout(START_LIMIT_S * self.stretch)
        with contextlib.suppress(OSError), request.makefile("rb") as reader:
            if reader.readline().strip() == in_the_guest.READY.encode():
                for name in (f"{ENGINE_FOLDER}/docker.sock", KEEPER_SOCKET):
                    there = f"{in_the_guest.link_of(self.token)}/{name}"
                    self._undo.callback(self._guest.forward(link / name, there))
                return lambda: None
        return lambda: self._guest.last_words() or "its keeper died"

    def _hand_over_store(self, path: str) -> None:
        """The guest has the store of bases itself."""

    def _reads_of_each_boot(self) -> list[str]:
        """A guest keeps the machine's files in memory, so this is all that any of its hosts has used so far."""
        lines = (self._guest.folder / file_server.READS_FILE).read_text().split("\n")[:-1]
        folder = str(self._guest.folder)  # That and the folders above it hold what Outlast makes for the run.
        reads: dict[str, list[str]] = {"opened": [], "looked_up": []}
        for how, path in map(json.loads, lines):
            if not is_within(path, folder) and not is_within(folder, path):
                reads[how].append(path)
        return [json.dumps(reads)]

    def _use_engine(self, new: DockerEngine) -> None:
        new.time_of_day = self.agent.time_of_day
        super()._use_engine(new)
