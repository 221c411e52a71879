"""What the harness can ask of a disposable host, beyond what it can ask of any."""

from __future__ import annotations

import errno
import os
import signal
import socket
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import copies, files, linux, processes
from ..messages import FootprintRecord, TrapRecord
from ..operations import Operations
from ..syscalls import StandIn, Watch
from ..traps import Trap
from ..wire import Wire
from . import footprint, own_kernel, pids, root, shown
from .account import Account
from .disks import Disks, Storage
from .engine import DATA, Engine, FirstImage, NoEngine
from .flushes import FlushMonitor
from .settings import Boot
from .systemd import SystemdEngine

IN_MEMORY = (*shown.FRESH, "/dev")
STOP_LIMIT_S = 90  # systemd gives a service this long between TERM and KILL.


class Parts(NamedTuple):
    """What one boot of a host is made of."""

    wire: Wire
    disks: Disks
    engine: Engine | NoEngine | SystemdEngine
    flushes: FlushMonitor
    boot: Boot
    account: Account | None
    daemon_traps: list[Trap] | None  # This is None if no trap is to catch a daemon on this host.
    stand_ins: Mapping[str, StandIn]  # These answer some calls of every process.
    owns_the_kernel: bool


class MachineOperations(Operations):
    _sees_every_process = True

    def __init__(self, parts: Parts) -> None:
        super().__init__(parts.wire)
        self._disks = parts.disks
        self._engine = parts.engine
        self._flushes = parts.flushes
        self._strangers = parts.boot.strangers
        self._daemon_traps = parts.daemon_traps
        self._stand_ins = parts.stand_ins
        self._owns_the_kernel = parts.owns_the_kernel

    def boot_engine(self, data: bytes = b"", import_query: str | None = None) -> None:
        self._engine.boot(FirstImage(data, import_query))

    def can_watch(self) -> bool:
        return self._engine.can_watch

    def trap_daemons(self, topic: str, rule: TrapRecord) -> None:
        if self._daemon_traps is None or not self._engine.can_watch:
            raise OSError(errno.ENOSYS, "the daemons of this host are not watched")
        self._daemon_traps.append(self._add_trap(topic, rule))

    def is_engine_dormant(self) -> bool:
        return self._engine.is_dormant()

    def wake_engine(self) -> None:
        self._engine.wake()

    def start_engine(self) -> None:
        self._engine.start()

    def stop_engine(self) -> None:
        self._engine.stop()

    def sync(self) -> None:
        self._flushes.sync()

    def watch_flushes(self) -> None:
        self._flushes.switch_on()

    def fill(self, folder: str, leave: int = 0) -> bool:
        real_folder = os.path.realpath(folder)
        if any(files.is_within(real_folder, top) for top in IN_MEMORY):
            raise OSError(errno.ENOTBLK, f"{folder} is in memory, not on a disk")
        if self._disk_of(folder) is self._disks.engine:
            self._engine.wake()  # It could not start on a full disk.
        is_full = super().fill(folder, leave)
        self._disk_of(folder).reserve(everything=not leave)
        return is_full

    def unfill(self, folder: str) -> None:
        self._disk_of(folder).reserve(everything=False)
        super().unfill(folder)

    def open_terminal(self, topic: str, env: dict[str, str], cwd: str, size: Sequence[int]) -> None:
        self._engine.wake()  # The system calls of a terminal's programs are not watched.
        super().open_terminal(topic, env, cwd, size)

    def footprint(self) -> FootprintRecord:
        # A folder that is only bound onto itself still has the disk's own files.
        mounts = [point for point in linux.mounts() if os.path.ismount(point)]
        files, links = footprint.written(self._disks)
        return {"files": files, "links": links, "mounts": mounts, "units": self._tools_units()}

    def sync_files(self, globs: list[str]) -> None:
        copies.sync(globs)

    def pack(self, globs: list[str]) -> bytes:
        return copies.pack(globs)

    def put_back(self, globs: list[str], data: bytes = b"") -> None:
        copies.put_back(globs, data)

    def last_pid(self) -> int:
        return pids.last_pid()

    def strangers(self) -> list[tuple[int, str]]:
        return [(pid, pids.fate_of(pid)) for pid in self._strangers]

    def time_of_day(self) -> float:
        return time.time()

    def time_asleep(self) -> float:
        """Only the difference between two of these means anything."""
        return time.clock_gettime(time.CLOCK_BOOTTIME) - time.monotonic()

    def move_clock(self, seconds: float) -> None:
        self._require_own_kernel()
        own_kernel.move_clock(seconds)

    def suspend(self) -> None:
        self._require_own_kernel()
        self.sync()
        own_kernel.suspend()

    def shut_down(self) -> None:
        processes.end_trees(self._supervisors(), STOP_LIMIT_S, is_awaited=_is_no_docker_client)
        self._power_down()

    def cut_power(self, flag: int, sync_first: bool = False) -> bool:
        if os.getppid() != 1 or socket.gethostname() != root.HOSTNAME:
            raise OSError("refusing to cut the power outside a disposable host")
        self._engine.is_dormant()  # This waits, so that the cut cannot catch the engine in its first start.
        # Everything is frozen first, so that no program sees the disks fail and reacts.
        os.kill(-1, signal.SIGSTOP)
        if sync_first:
            self.sync()
        for disk in self._disks.all:
            disk.cut(flag)
        return self._flushes.was_flushed_from_outside()

    def _require_own_kernel(self) -> None:
        """The agent itself has every right, also where the kernel is the machine's."""
        if not self._owns_the_kernel:
            raise OSError(errno.EPERM, "refusing to touch the clock of a kernel that is not this host's own")

    def _tools_units(self) -> list[str]:
        return []

    def _power_down(self) -> None:
        self._engine.stop()
        self.sync()

    def _hidden_pids(self) -> set[int]:
        return super()._hidden_pids() | set(self._strangers)

    def _watch(self, traps: list[Trap], is_glue: bool) -> Watch | None:
        if not self._engine.can_watch:
            return super()._watch(traps, is_glue)
        if self._daemon_traps is not None:
            self._daemon_traps[:] = [trap for trap in self._daemon_traps if not trap.lifted.is_set()]
            self._daemon_traps += [trap for trap in traps if trap.rule["in_daemons"] and trap not in self._daemon_traps]
        stand_ins = dict(self._stand_ins)
        if self._engine.is_dormant():
            # A program that asks about the network, as `iptables` does, would miss the engine's rules.
            stand_ins["datagram-socket"] = lambda _: self._engine.wake()
        return Watch(traps, stand_ins, None if is_glue else self._daemon_traps)

    def _disk_of(self, folder: str) -> Storage:
        device = os.stat(folder).st_dev
        if device == os.stat(root.HOME).st_dev:
            return self._disks.home
        return self._disks.engine if device == os.stat(DATA).st_dev else self._disks.system


def _is_no_docker_client(pid: int) -> bool:
    """A client that is attached to a container outlives TERM, and ends only when the engine stops that container."""
    return processes.read_proc(f"{pid}/comm").strip() != b"docker"
