"""The process that owns a disposable host, for `isolated` and `container` alike.

It listens on one socket. The first connection is the lifeline: when that closes, because the harness is finished or
dead, the keeper removes the host. Each later connection boots the host and becomes the channel to that boot's agent.
"""

from __future__ import annotations

import contextlib
import glob
import json
import os
import select
import signal
import socket
import time
from collections.abc import Callable
from typing import Any

from . import linux, rootfs
from .disk import Disk, Folder, loop_devices_work
from .engine import Engine
from .operations import Operations
from .server import Server
from .wire import Wire

# HOME has a disk of its own: the engine syncs its file system whenever it unmounts a container, which would save the
# tool's unsynced writes, and a full state disk must not stop the engine before the tool gets as far as writing.
DISK_SIZES = {"system": 32 << 30, "home": 4 << 30}
NAMESPACES = linux.NEW_MOUNTS | linux.NEW_PIDS | linux.NEW_NETWORK | linux.NEW_UTS | linux.NEW_IPC


class MachineOperations(Operations):
    """The agent of one boot, with the operations of an init system and a power switch."""

    def __init__(self, wire: Wire, disks: list[Disk | Folder], engine: Engine) -> None:
        super().__init__(wire)
        self._disks, self._engine = disks, engine

    def start_engine(self, data: bytes = b"") -> None:
        self._engine.start(data)

    def stop_engine(self) -> None:
        self._engine.stop()

    def sync(self) -> None:
        for disk in self._disks:
            disk.sync()

    def fill(self, folder: str) -> bool:
        if f"{os.path.realpath(folder)}/".startswith(tuple(f"{fresh}/" for fresh in (*rootfs.FRESH, "/dev"))):
            raise OSError(f"{folder} is in memory, not on a disk")
        full = super().fill(folder)
        self._disk_of(folder).reserve(everything=True)
        return full

    def unfill(self, folder: str) -> None:
        self._disk_of(folder).reserve(everything=False)
        super().unfill(folder)

    def _disk_of(self, folder: str) -> Disk | Folder:
        return self._disks[os.stat(folder).st_dev == os.stat(rootfs.HOME).st_dev]

    def shut_down(self) -> None:
        self.end()
        self._engine.stop()
        self.sync()

    def cut_power(self, flag: int) -> None:
        """Freeze everything first, so that no program sees the disks fail and reacts."""
        if os.getppid() != 1 or socket.gethostname() != rootfs.HOSTNAME:
            raise OSError("refusing to cut the power outside a disposable host")
        os.kill(-1, signal.SIGSTOP)
        for disk in self._disks:
            disk.cut(flag)


def main(link: str, store: str) -> None:
    """`link` is the folder shared with the harness; `store` is where the disks go."""
    with open(f"{link}/host.json") as file:
        settings = json.load(file)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"{link}/keeper.new")
    os.chmod(f"{link}/keeper.new", 0o666)  # the folder above admits its owner alone
    listener.listen()
    os.rename(f"{link}/keeper.new", f"{link}/keeper.sock")
    listener.settimeout(60)
    lifeline = listener.accept()[0]
    try:
        disks = _make_disks(store)
        lifeline.sendall(json.dumps({"real_disks": isinstance(disks[0], Disk)}).encode() + b"\n")
    except (OSError, RuntimeError) as error:
        lifeline.sendall(json.dumps({"error": str(error)}).encode() + b"\n")
        return
    running = None
    while True:
        finished = lifeline in select.select([lifeline, listener], [], [])[0]
        if running:
            _power_off(running, disks)
            remove_cgroups(settings["cgroup"])
        if finished:
            return
        with listener.accept()[0] as channel:
            running = _fork(lambda: _boot(channel, [lifeline, listener], settings, link, store, disks))


def _make_disks(store: str) -> list[Disk | Folder]:
    linux.call("unshare", linux.NEW_MOUNTS)
    linux.mount(None, "/", flags=linux.MS_REC | linux.MS_PRIVATE)
    stage = f"{store}/stage"
    os.makedirs(stage)
    linux.mount("tmpfs", stage, "tmpfs")
    if loop_devices_work(stage):
        disks = [Disk(f"{store}/{name}.img", size, f"{stage}/{name}.dev") for name, size in DISK_SIZES.items()]
        for disk in disks:
            disk.wait_until_formatted()
        return [*disks]
    return [Folder(f"{store}/{name}") for name in DISK_SIZES]


def _fork(work: Callable[[], None]) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            linux.die_with_parent()
            work()
        finally:
            os._exit(0)
    return pid


def _boot(
    channel: socket.socket,
    unwanted: list[socket.socket],
    settings: dict[str, Any],
    link: str,
    store: str,
    disks: list[Disk | Folder],
) -> None:
    """Start PID 1 of new namespaces, and return when it and everything in them have gone."""
    for inherited in unwanted:
        inherited.close()
    wire = Wire(channel.makefile("rb"), channel.makefile("wb"))

    def init() -> None:
        rootfs.enter(f"{store}/stage", disks[0], disks[1], f"{link}/engine", settings["shared"])
        rootfs.protect(settings["suite"])
        engine = Engine(f"{rootfs.ENGINE_LINK}/docker.sock", settings["group"], settings["cgroup"])
        agent = _fork(Server(wire, MachineOperations(wire, disks, engine)).serve)
        while os.wait()[0] != agent:
            pass

    def reporting(work: Callable[[], Any]) -> Any:
        try:
            return work()
        except Exception as error:
            wire.send({"fatal": f"the host did not boot: {error}"})
            raise

    reporting(lambda: linux.call("unshare", NAMESPACES))
    first = _fork(lambda: reporting(init))
    signal.signal(signal.SIGTERM, lambda *_: os.kill(first, signal.SIGKILL))
    os.waitpid(first, 0)


def _power_off(running: int, disks: list[Disk | Folder]) -> None:
    os.kill(running, signal.SIGTERM)
    os.waitpid(running, 0)
    for disk in disks:
        disk.wait_until_unmounted()


def remove_cgroups(name: str) -> None:
    """Remove the cgroups that a host's engine made, under cgroup v1 or v2."""
    deadline = time.monotonic() + 10
    while tops := glob.glob(f"/sys/fs/cgroup/{name}") + glob.glob(f"/sys/fs/cgroup/*/{name}"):
        if time.monotonic() > deadline:
            raise OSError(f"the cgroup {tops[0]} is still in use")
        for top in tops:
            for folder, _, _ in os.walk(top, topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)
        if os.path.exists(tops[0]):
            time.sleep(0.005)
