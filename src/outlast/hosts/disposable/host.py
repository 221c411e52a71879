"""The harness's side of a host that a keeper runs (see `outlast.agent.machine`). Subclasses start the keeper."""

from __future__ import annotations

import contextlib
import errno
import glob
import json
import os
import shutil
import socket
import struct
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from docker import APIClient

from outlast.agent.machine import cgroups, root
from outlast.agent.machine import engine as host_engine
from outlast.agent.machine.settings import (
    ASK_LIMITS,
    ENGINE_FOLDER,
    KEEP_BASE,
    KEEPER_SOCKET,
    READS_FILE,
    Boot,
    Settings,
)
from outlast.errors import Inconclusive
from outlast.hosts.base_host import PYTHON, SYSTEM_PATH, BaseHost, require
from outlast.hosts.client.agent import Agent
from outlast.hosts.disposable import host_limits, needed_paths, packages
from outlast.hosts.disposable.dormant_engine import DormantEngine
from outlast.hosts.docker import engine, images
from outlast.hosts.errors import HostLost, InMemory, Refused
from outlast.model.boots import NORMAL_BOOT, BootFaults

OFFERS = frozenset(
    {"disposable", "systemd", "reboot", "engine-faults", "api-proxy", "tracing", "daemon-tracing", "argument-watch"}
)
DISK_OFFERS = frozenset({"power-cut", "fill-disk"})
# These are the flags of EXT4_IOC_SHUTDOWN, with and without a last flush of the journal.
CUT_FLAGS = {"data": 1, "everything": 2, "nothing": 1}
START_LIMIT_S = 120.0
SEND_LIMIT_S = 60
SHUTDOWN_LIMIT_S = 300.0
SAVE_LIMIT_S = 1800.0
PIDS_OF_A_SHUTDOWN = 1000  # A shutdown is taken to start no more processes and threads than this.
PACKAGES = {"dockerd": "docker.io", "containerd": "docker.io", "iptables": "iptables", "mkfs.ext4": "e2fsprogs"}
# These are the packages that a host with systemd takes, each with a pattern for a file that it installs.
SYSTEMD_PACKAGES = {
    "systemd": "/lib/systemd/systemd",
    "dbus": "/lib/systemd/system/dbus.service",
    "dbus-user-session": "/usr/lib/systemd/user/dbus.socket",
    "libpam-systemd": "/lib/*/security/pam_systemd.so",
    "polkitd": "/lib/systemd/system/polkit.service",
    "sudo": "/usr/bin/sudo",
    "iproute2": "/*bin/ip",
    "docker.io": "/lib/systemd/system/docker.socket",
}


def systemd_problem() -> str | None:
    """Why a disposable host cannot boot systemd here, with the command that fixes it."""
    if not packages.is_like("debian"):
        other_ways = "scenarios that need no systemd run here, and the others on a runner over SSH"
        return f"that is supported on Debian and Ubuntu, and not on {packages.system_name()}; {other_ways}"
    missing = [package for package, pattern in SYSTEMD_PACKAGES.items() if not glob.glob(pattern)]
    return f"packages are missing: {packages.advice(missing)}" if missing else None


class DisposableHost(BaseHost):
    shared = False
    home = root.HOME
    work = root.WORK
    _has_systemd = False
    _has_route_out = False
    _watches_daemons = False
    _expects_power_cut = False
    _boots = 0
    _timer: threading.Timer | None = None
    # This is kept from the process's first engine, because unpacking it is faster than importing.
    _image_store: host_engine.FirstImage | None = None

    def start(self, needs: frozenset[str], more: frozenset[str], store: str | None, reads_folder: Path | None) -> None:
        """`more` is what it offers because of its back end, such as `network`."""
        self._has_systemd = "systemd" in needs
        self._has_route_out = "network" in more
        self._watches_daemons = "daemon-tracing" in needs or self.files.may_strike_daemons
        self._reach_keeper(store if self.files.base else None, reads_folder)
        self.offers |= more
        require(self.name, self.offers, needs)
        try:
            self._first_boot()
        except Inconclusive:
            if limit := self.exhausted_limit():
                raise Inconclusive(limit) from None
            raise

    @classmethod
    def problem(cls) -> str | None:
        """Why this kind of host cannot start here, with the command that fixes it."""
        if sys.platform != "linux":
            return packages.needs_linux()
        missing = {package for name, package in PACKAGES.items() if not shutil.which(name, path=daemon_path())}
        if not images.machine_busybox():
            missing.add("busybox-static")
        if missing:
            return f"programs are missing: {packages.advice(missing)}"
        if all(tree.controllers for tree in cgroups.trees()):
            return "it needs cgroup v2, alone or beside v1: boot with systemd.unified_cgroup_hierarchy=1"
        return None

    def _disks_place(self) -> str:
        """Where the host's disks are on the machine, for a person to read."""
        return str(self._claim.folder.parent)

    def _start_keeper(self, link: Path, env: dict[str, str]) -> Callable[[], str | None]:
        """Start the keeper. Returns a function that gives its last words if it has died."""
        raise NotImplementedError

    def _most_memory(self) -> int:
        return host_limits.memory()

    def _cgroups(self) -> list[str]:
        return self._claim.own_cgroups(self._most_memory())

    def _keeper_settings(self) -> Settings:
        homes = needed_paths.homes()
        base = self.files.base
        return Settings(
            name=self.token,
            suite=[os.path.realpath(folder) for folder in self.files.suite],
            shared=needed_paths.find(tuple(homes), self.path, self.files.suite, self.files.programs, Path(PYTHON)),
            homes=homes,
            cgroups=self._cgroups(),
            most_processes=host_limits.processes(),
            most_memory=self._most_memory(),
            least_free_disk=host_limits.free_disk(),
            systemd=self._has_systemd,
            user=self.files.user,
            may_reboot=self.files.may_reboot,
            group=os.getegid(),
            route_out=self._has_route_out,
            watches_daemons=self._watches_daemons,
            base=base.name if base else None,
            makes_base=bool(base and base.is_to_be_made),
            file_system=self.files.file_system,
            package_files=packages.for_systemd(self.files.programs) if self._has_systemd or base else [],
        )

    def _reach_keeper(self, base_store: str | None, reads_folder: Path | None) -> None:
        self.engine_env = {"DOCKER_HOST": f"unix://{host_engine.SOCKET}"}
        self._link = self._claim.folder / "link"
        (self._link / ENGINE_FOLDER).mkdir(parents=True)
        self._keeper_settings().save(str(self._link))
        if reads_folder and reads_folder.is_dir():
            (self._link / READS_FILE).touch()
            self._undo.callback(self._hand_in_reads, reads_folder)
        last_words = self._start_keeper(self._link, {"PATH": daemon_path(), **self._claim.env})
        deadline = time.monotonic() + START_LIMIT_S
        while not (self._link / KEEPER_SOCKET).exists():
            words = last_words()
            if words is not None or time.monotonic() > deadline:
                raise Inconclusive(f"the host '{self.name}' did not start: {words or 'no answer'}")
            time.sleep(0.003)
        self._lifeline = self._connect()
        self._undo.callback(_let_go, self._lifeline)
        self.switch_off_at(self.files.deadline)
        self._undo.callback(self.switch_off_at, None)
        self._lifeline.settimeout(START_LIMIT_S * self.stretch)
        if base_store:
            self._hand_over_store(base_store)
        greeting = self._hear_keeper()
        if "error" in greeting:
            raise Inconclusive(f"the host '{self.name}' did not start: {greeting['error']}")
        self.offers = OFFERS | DISK_OFFERS if greeting["real_disks"] else OFFERS
        self.can_become_base = greeting["real_disks"] and base_store is not None
        if not self._has_systemd:
            self.offers -= {"systemd"}
        if not self._watches_daemons:
            self.offers -= {"daemon-tracing"}

    def _hand_over_store(self, path: str) -> None:
        with open(path, "r+b") as store:
            socket.send_fds(self._lifeline, [b"."], [store.fileno()])

    def switch_off_at(self, deadline: float | None) -> None:
        if self._timer:
            self._timer.cancel()
        if deadline:
            self._timer = threading.Timer(deadline - time.time(), _drop, [self._lifeline])
            self._timer.daemon = True
            self._timer.start()

    def _reads_of_each_boot(self) -> list[str]:
        """The keeper has gone by now. A boot that has left no whole line is given as null."""
        lines = (self._link / READS_FILE).read_text().split("\n")[:-1]
        return lines + ["null"] * (self._boots - len(lines))

    def _hand_in_reads(self, folder: Path) -> None:
        temporary = folder / f"{self.token}.tmp"
        temporary.write_text(f"[{','.join(self._reads_of_each_boot())}]")
        temporary.rename(temporary.with_suffix(".json"))

    def _hear_keeper(self) -> dict[str, Any]:
        try:
            with self._lifeline.makefile("rb") as reader:
                return dict(json.loads(reader.readline() or '{"error": "its keeper died"}'))
        except OSError as error:
            return {"error": f"its keeper did not answer: {error}"}

    def _connect(self) -> socket.socket:
        connection = self._undo.enter_context(socket.socket(socket.AF_UNIX))
        # A host that has stopped reading must not hold up a sender for ever. Reading has deadlines of its own.
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", SEND_LIMIT_S, 0))
        connection.connect(str(self._link / KEEPER_SOCKET))
        return connection

    def _first_boot(self) -> None:
        self._power_on(Boot())
        self._pid_namespace = self.agent.facts["pid_namespace"]
        self._boot_engine()
        if self._has_systemd and not self.engine.has_image(images.BUSYBOX):
            images.provide_busybox(self.engine)

    def _next_boot(self, faults: BootFaults) -> Boot:
        return Boot(
            is_first=False,
            last_pid=self.agent.last_pid() + PIDS_OF_A_SHUTDOWN,
            pid_namespace=self._pid_namespace,
            late=list(faults.late),
            keep=list(faults.keep),
            strangers=list(faults.strangers),
        )

    def _boot(self, boot: Boot, faults: BootFaults) -> None:
        # An open connection to the old engine would keep the old PID namespace, and so its id, alive.
        self.engine.close()
        self._power_on(boot)
        if self._expects_power_cut:
            self.agent.watch_flushes()
        faults.before_anything_starts()
        self._boot_engine()

    def _boot_engine(self) -> None:
        self.agent.boot_engine(DisposableHost._image_store or images.busybox_to_import())
        if self.agent.is_engine_dormant():
            self._use_engine(DormantEngine(self.agent, self._client_of_woken_engine))
        else:
            self._use_engine(self._connect_to_engine())

    def _use_engine(self, new: engine.DockerEngine) -> None:
        self.engine = self._undo.enter_context(new)

    def _client_of_woken_engine(self) -> APIClient:
        self.agent.wake_engine()
        if not DisposableHost._image_store and (archive := self.agent.read(host_engine.STORE_ARCHIVE)):
            DisposableHost._image_store = host_engine.FirstImage(archive, import_query=None)
        return self._connect_to_engine().client

    def _connect_to_engine(self) -> engine.DockerEngine:
        endpoint = {"DOCKER_HOST": f"unix://{self._link}/{ENGINE_FOLDER}/docker.sock"}
        return engine.connect(endpoint, engine.CALL_LIMIT_S * self.stretch)

    def _power_on(self, boot: Boot) -> None:
        """Connecting ends the boot before, if there is one, and begins the next."""
        channel = self._connect()
        boot.send(channel)
        writer = channel.makefile("wb")
        self._undo.callback(_close_quietly, writer)
        self.agent = Agent(channel.makefile("rb"), writer, self.stretch)
        self._boots += 1

    def sync(self) -> None:
        self.agent.sync()

    def expect_power_cut(self) -> None:
        self._expects_power_cut = True
        self.agent.watch_flushes()

    def fill(self, folder: str, leave: int = 0) -> bool:
        try:
            return super().fill(folder, leave)
        except Refused as error:
            if error.errno == errno.ENOTBLK:
                raise InMemory(f"{folder} is in memory, not on a disk") from None
            raise

    @property
    def user(self) -> str:
        return self.files.user or self.agent.user

    def exhausted_limit(self) -> str | None:
        with contextlib.suppress(BrokenPipeError):  # It has been switched off at its deadline.
            self._lifeline.sendall(ASK_LIMITS)
        exhausted = self._hear_keeper().get("exhausted")
        return host_limits.describe(exhausted, self._disks_place(), self._most_memory()) if exhausted else None

    def reboot(self, faults: BootFaults = NORMAL_BOOT) -> None:
        boot = self._next_boot(faults)
        self._shut_down()
        self._boot(boot, faults)

    def become_base(self) -> None:
        self._shut_down()
        self._lifeline.settimeout(SAVE_LIMIT_S)
        self._lifeline.sendall(KEEP_BASE)
        if error := self._hear_keeper().get("error"):
            raise Inconclusive(f"the host that was set up could not be kept: {error}")

    def _shut_down(self) -> None:
        try:
            self.agent.shut_down()
        except HostLost:
            if not self._has_systemd:
                raise
        if self._has_systemd:
            # systemd ends the agent after it has stopped every unit.
            self.agent.wait_until_lost(SHUTDOWN_LIMIT_S)

    def power_cut(self, lose: str, faults: BootFaults = NORMAL_BOOT) -> None:
        """The cut is confirmed by a file, written just before it, that must not come back whole."""
        boot = self._next_boot(faults)
        if lose == "nothing":
            self.agent.cut_power(CUT_FLAGS[lose], sync_first=True)
            self._boot(boot, faults)
            return
        witness = f"{self.home}/.outlast-power-cut"
        with contextlib.suppress(Inconclusive):  # On a full disk it cannot be written at all.
            self.agent.write(witness, b"unsynced", durable=False)
        was_flushed = self.agent.cut_power(CUT_FLAGS[lose])
        self._boot(boot, faults)
        if was_flushed:
            raise Inconclusive(
                "this machine saved the tool's writes before the power cut, because another program called `sync` "
                "or memory was reclaimed; run the scenario again, or on its own"
            )
        if self.agent.read(witness) == b"unsynced":
            raise Inconclusive("the power cut lost nothing: a write that was never synced survived it")
        self.agent.remove(witness)

    def wake_engine(self) -> None:
        self.agent.wake_engine()

    def stop_engine(self) -> None:
        self.agent.stop_engine()

    def start_engine(self) -> None:
        self.agent.start_engine()
        self.engine.close()
        self._use_engine(self._connect_to_engine())


def daemon_path() -> str:
    """dockerd and mkfs live in sbin, which a user's PATH may lack."""
    return f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}"


def _close_quietly(writer: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        writer.close()


def _drop(lifeline: socket.socket) -> None:
    with contextlib.suppress(OSError):
        lifeline.shutdown(socket.SHUT_WR)


def _let_go(lifeline: socket.socket) -> None:
    """Let go of the lifeline, and wait while the keeper removes the host."""
    _drop(lifeline)
    with contextlib.suppress(OSError):
        lifeline.recv(1)
