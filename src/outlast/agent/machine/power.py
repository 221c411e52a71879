"""Switching a disposable host on and off. Each boot has namespaces of its own, which go when it is switched off."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
import time
from collections.abc import Iterator

from .. import linux
from ..wire import Wire
from . import init, own_kernel, pid_namespace, pids, root, writeback
from .cgroups import HostCgroup
from .disks import Disks
from .reads import Reads
from .route_out import RouteOut
from .settings import ENGINE_FOLDER, READS_FILE, Boot, Settings

NAMESPACES = linux.NEW_MOUNTS | linux.NEW_UTS | linux.NEW_IPC
SWITCH_OFF_LIMIT_S = 60


class Machine:
    def __init__(self, settings: Settings, disks: Disks, cgroup: HostCgroup, stage: str, link_folder: str) -> None:
        self._settings = settings
        self._disks = disks
        self._cgroup = cgroup
        self._stage = stage
        self._engine_link = f"{link_folder}/{ENGINE_FOLDER}"
        self._reads_log = f"{link_folder}/{READS_FILE}"
        self._boot_pid: int | None = None  # This process is the parent of the host's PID 1.
        self._kernel_at_first = own_kernel.KernelState() if settings.kernel == "own" else None

    def switch_on(self, channel: socket.socket, not_inherited: list[socket.socket]) -> None:
        """Start a boot, and return at once. The harness says on `channel` how to boot, and the agent answers there."""
        boot = Boot.receive(channel)
        root.renew_tmp(self._stage, boot)
        if self._kernel_at_first and not boot.is_first:
            self._kernel_at_first.restore()

        def run() -> None:
            for inherited in not_inherited:
                inherited.close()
            self._run_until_off(channel, boot)

        self._boot_pid = linux.fork(run)

    def switch_off(self) -> None:
        """Kill every process of the boot at once, and wait until its disks are free."""
        if self._boot_pid is None:
            return
        os.kill(self._boot_pid, signal.SIGTERM)
        deadline = time.monotonic() + SWITCH_OFF_LIMIT_S
        while os.waitpid(self._boot_pid, os.WNOHANG) == (0, 0):
            if time.monotonic() > deadline:
                self._boot_pid = None
                raise OSError(f"the host's processes had not ended {SWITCH_OFF_LIMIT_S}s after they were killed")
            time.sleep(0.005)
            self._cgroup.thaw()
        self._boot_pid = None
        self._disks.wait_until_unmounted()
        self._cgroup.end_boot()

    def _run_until_off(self, channel: socket.socket, boot: Boot) -> None:
        reader, writer = channel.makefile("rb"), channel.makefile("wb")
        wire = Wire(reader, writer)
        with _reporting_failure(wire):
            needs_ballast = writeback.is_needed() and self._disks.witness is not None
            ballast = writeback.BallastWriter(self._cgroup.of_the_boot) if needs_ballast else None
            reads = self._prepare_for_reads()
            route = self._enter_new_network()
            pid_namespace.unshare(boot.pid_namespace, self._settings.may_reboot)
            linux.call("unshare", NAMESPACES)
            _restart_uptime()
        # The first child in a new PID namespace is its PID 1. When that dies, the kernel kills all the others.
        first_pid = linux.fork(lambda: self._be_first_process(wire, boot, ballast, reads))
        signal.signal(signal.SIGTERM, lambda *_: os.kill(first_pid, signal.SIGKILL))
        # The harness learns that the agent has gone when the channel closes, so no copy may stay open here.
        for copy in (reader, writer, channel):
            copy.close()
        if reads:
            reads.follow(first_pid)
        os.waitpid(first_pid, 0)
        if ballast:
            ballast.close()
        if route:
            route.close()

    def _prepare_for_reads(self) -> Reads | None:
        """There is no log unless the harness wants one. A boot that adds no line to it counts as unknown."""
        with contextlib.suppress(OSError):
            return Reads(self._reads_log, self._settings.homes)
        return None

    def _enter_new_network(self) -> RouteOut | None:
        """This comes before the other namespaces, so that the route's process is no process of the host."""
        with open("/proc/self/ns/net") as machines_network:
            linux.call("unshare", linux.NEW_NETWORK)
            return RouteOut(machines_network.fileno()) if self._settings.route_out else None

    def _be_first_process(
        self, wire: Wire, boot: Boot, ballast: writeback.BallastWriter | None, reads: Reads | None
    ) -> None:
        with _reporting_failure(wire):
            counter = pids.PidCounter()
            self._cgroup.enter_for_a_boot()
            root.enter(self._stage, self._disks, self._cgroup, self._engine_link, self._settings, reads)
            if ballast:
                ballast.begin([disk.top for disk in self._disks.all])
            if self._settings.kernel != "own":
                self._cgroup.filter_devices()  # This comes after the disks are mounted, since they are devices too.
            init.run(wire, self._disks, self._settings, boot, counter)


def _restart_uptime() -> None:
    """The caller's children get clocks that start now. The time of day cannot be changed in this way."""
    if not os.path.exists("/proc/self/timens_offsets"):
        return
    linux.call("unshare", linux.NEW_TIME)
    with open("/proc/self/timens_offsets") as file:
        inherited = {name: int(seconds) for name, seconds, _ in map(str.split, file)}
    clocks = {"monotonic": time.CLOCK_MONOTONIC, "boottime": time.CLOCK_BOOTTIME}
    # Without CAP_SYS_TIME, the uptime goes on.
    with contextlib.suppress(PermissionError), open("/proc/self/timens_offsets", "w") as file:
        for name, clock in clocks.items():
            file.write(f"{name} {inherited[name] - int(time.clock_gettime(clock)) + 1} 0\n")


@contextlib.contextmanager
def _reporting_failure(wire: Wire) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        wire.send({"fatal": f"the host did not boot: {error}"})
        raise
