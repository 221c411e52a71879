"""What the harness can ask of a disposable host, beyond what it can ask of any."""

from __future__ import annotations

import errno
import os
import signal
import socket

from ..operations import Operations
from ..syscalls import Watch
from ..traps import Trap
from ..wire import Wire
from . import root
from .disks import Disks, Storage
from .engine import DATA, Engine
from .flushes import FlushMonitor

IN_MEMORY = (*root.FRESH, "/dev")


class MachineOperations(Operations):
    def __init__(self, wire: Wire, disks: Disks, engine: Engine, flushes: FlushMonitor) -> None:
        super().__init__(wire)
        self._disks = disks
        self._engine = engine
        self._flushes = flushes

    def start_engine(self, data: bytes = b"") -> None:
        self._engine.start(image_store=data)

    def stop_engine(self) -> None:
        self._engine.stop()

    def sync(self) -> None:
        self._flushes.sync()

    def watch_flushes(self) -> None:
        self._flushes.switch_on()

    def fill(self, folder: str) -> bool:
        real_folder = os.path.realpath(folder)
        if any(f"{real_folder}/".startswith(f"{top}/") for top in IN_MEMORY):
            raise OSError(errno.ENOTBLK, f"{folder} is in memory, not on a disk")
        is_full = super().fill(folder)
        self._disk_of(folder).reserve(everything=True)
        return is_full

    def unfill(self, folder: str) -> None:
        self._disk_of(folder).reserve(everything=False)
        super().unfill(folder)

    def shut_down(self) -> None:
        self.end()
        self._engine.stop()
        self.sync()

    def cut_power(self, flag: int, sync_first: bool = False) -> bool:
        if os.getppid() != 1 or socket.gethostname() != root.HOSTNAME:
            raise OSError("refusing to cut the power outside a disposable host")
        # Everything is frozen first, so that no program sees the disks fail and reacts.
        os.kill(-1, signal.SIGSTOP)
        if sync_first:
            self.sync()
        for disk in self._disks.all:
            disk.cut(flag)
        return self._flushes.was_flushed_from_outside()

    def _watch(self, traps: list[Trap]) -> Watch | None:
        """A command's own `sync` is kept to this host, so that it is not taken for somebody else's."""
        if self._flushes.is_on and self._engine.can_watch:
            return Watch(traps, self.sync)
        return super()._watch(traps)

    def _disk_of(self, folder: str) -> Storage:
        device = os.stat(folder).st_dev
        if device == os.stat(root.HOME).st_dev:
            return self._disks.home
        return self._disks.engine if device == os.stat(DATA).st_dev else self._disks.system
