"""The harness's side of a host that a keeper runs (see outlast.agent.keeper). Subclasses only start the keeper."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import socket
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import IO, Self

from outlast.agent import engine as host_engine
from outlast.agent import rootfs
from outlast.errors import Inconclusive
from outlast.hosts import engine, images
from outlast.hosts.agent import Agent
from outlast.hosts.base import PYTHON, SYSTEM_PATH, BaseHost, require
from outlast.hosts.protocol import HostFiles

OFFERS = frozenset({"disposable", "reboot", "engine-faults", "api-proxy", "tracing", "argument-watch"})
DISK_OFFERS = frozenset({"power-cut", "fill-disk"})
# The flags of EXT4_IOC_SHUTDOWN: with and without a last flush of the journal.
CUT_FLAGS = {"data": 1, "everything": 2}
STORE_ARCHIVE = "/run/images.tar"
START_LIMIT_S = 120.0
SYSTEM_FOLDERS = ("/usr", "/usr/local", "/etc", "/opt")
PACKAGES = {"dockerd": "docker.io", "containerd": "docker.io", "iptables": "iptables", "mkfs.ext4": "e2fsprogs"}


class DisposableHost(BaseHost):
    shared = False
    home, work = rootfs.HOME, rootfs.WORK
    _image_store = b""

    @classmethod
    def open(cls, needs: frozenset[str], luggage: HostFiles) -> Self:
        require(cls.name, OFFERS | DISK_OFFERS, needs)
        if problem := cls.problem():
            raise Inconclusive(f"the host '{cls.name}' cannot start: {problem}; `outlast doctor` shows the other hosts")
        host = cls(luggage)
        with host.starting():
            host._reach_keeper()
            require(cls.name, host.offers, needs)
            host._first_boot()
        return host

    @classmethod
    def problem(cls) -> str | None:
        """Why this kind of host cannot start here, with the command that fixes it."""
        if sys.platform != "linux":
            return "it needs Linux"
        missing = {package for name, package in PACKAGES.items() if not shutil.which(name, path=_daemon_path())}
        if not images.static_busybox():
            missing.add("busybox-static")
        return f"programs are missing: sudo apt-get install {' '.join(sorted(missing))}" if missing else None

    def _start_keeper(self, link: Path, env: dict[str, str]) -> Callable[[], str | None]:
        """Start the keeper. Returns a function that gives its last words if it has died."""
        raise NotImplementedError

    def _reach_keeper(self) -> None:
        self.engine_env = {"DOCKER_HOST": f"unix://{host_engine.SOCKET}"}
        self._link = self._claim.folder / "link"
        (self._link / "engine").mkdir(parents=True)
        suite = [os.path.realpath(folder) for folder in self.luggage.suite]
        brought = map(str, (*self.luggage.suite, *self.luggage.programs))
        wanted = [*SYSTEM_FOLDERS, *self.path.split(os.pathsep), PYTHON, *brought]
        shared = sorted({os.path.realpath(path) for path in wanted} | {os.path.abspath(path) for path in wanted})
        settings = {"suite": suite, "shared": shared, "cgroup": self._claim.cgroup, "group": os.getegid()}
        (self._link / "host.json").write_text(json.dumps(settings))
        last_words = self._start_keeper(self._link, {"PATH": _daemon_path(), **self._claim.env})
        deadline = time.monotonic() + START_LIMIT_S
        while not (self._link / "keeper.sock").exists():
            if (words := last_words()) is not None or time.monotonic() > deadline:
                raise Inconclusive(f"the host '{self.name}' did not start: {words or 'no answer'}")
            time.sleep(0.003)
        lifeline = self._connect()
        self._undo.callback(_part, lifeline)
        lifeline.settimeout(START_LIMIT_S)
        with lifeline.makefile("rb") as reader:
            greeting = json.loads(reader.readline() or '{"error": "its keeper died"}')
        if "error" in greeting:
            raise Inconclusive(f"the host '{self.name}' did not start: {greeting['error']}")
        self.offers = OFFERS | DISK_OFFERS if greeting["real_disks"] else OFFERS

    def _connect(self) -> socket.socket:
        connection = self._undo.enter_context(socket.socket(socket.AF_UNIX))
        connection.connect(str(self._link / "keeper.sock"))
        return connection

    def _first_boot(self) -> None:
        """The engine's image store is kept from this process's first host, since unpacking it beats importing."""
        self._power_on()
        self.start_engine(DisposableHost._image_store)
        if not self.engine.has_image(images.BUSYBOX):
            images.provide_busybox(self.engine)
            packing = ["tar", "-cf", STORE_ARCHIVE, "-C", host_engine.DATA, "--exclude=backingFsBlockDev"]
            if self.agent.call("run", argv=[*packing, "image", "overlay2"])[0] == 0:
                DisposableHost._image_store = self.agent.read(STORE_ARCHIVE) or b""

    def _boot(self) -> None:
        self._power_on()
        self.start_engine()

    def _power_on(self) -> None:
        """Connecting ends the boot before, if there is one, and begins the next."""
        channel = self._connect()
        writer = channel.makefile("wb")
        self._undo.callback(_close_quietly, writer)
        self.agent = Agent(channel.makefile("rb"), writer)

    def sync(self) -> None:
        self.agent.call("sync")

    def reboot(self) -> None:
        self.agent.call("shut_down", patience=START_LIMIT_S)
        self._boot()

    def power_cut(self, lose: str) -> None:
        """Confirmed by a file, written just before, that must not come back whole."""
        witness = f"{self.home}/.outlast-power-cut"
        with contextlib.suppress(Inconclusive):  # on a full disk it cannot be written at all
            self.agent.call("write", b"unsynced", path=witness, durable=False)
        self.agent.call("cut_power", flag=CUT_FLAGS[lose])
        self._boot()
        if self.agent.read(witness) == b"unsynced":
            raise Inconclusive("the power cut lost nothing: a write that was never synced survived it")
        self.agent.call("remove", path=witness)

    def stop_engine(self) -> None:
        self.agent.call("stop_engine", patience=START_LIMIT_S)

    def start_engine(self, store: bytes = b"") -> None:
        self.agent.call("start_engine", store, patience=START_LIMIT_S)
        endpoint = {"DOCKER_HOST": f"unix://{self._link}/engine/docker.sock"}
        self.engine = self._undo.enter_context(engine.connect(endpoint))


def _daemon_path() -> str:
    """dockerd and mkfs live in sbin, which a user's PATH may lack."""
    return f"{os.environ.get('PATH', '')}:{SYSTEM_PATH}"


def _close_quietly(writer: IO[bytes]) -> None:
    with contextlib.suppress(OSError):
        writer.close()


def _part(lifeline: socket.socket) -> None:
    """Let go of the lifeline, and wait while the keeper removes the host."""
    with contextlib.suppress(OSError):
        lifeline.shutdown(socket.SHUT_WR)
        lifeline.recv(1)
