"""What the harness can ask of a disposable host, beyond what it can ask of any."""

from __future__ import annotations

import os
import signal
import socket

from ..operations import Operations
from ..wire import Wire
from . import root
from .disks import Disks, Storage
from .engine import Engine

IN_MEMORY = (*root.FRESH, "/dev")


class MachineOperations(Operations):
    def __init__(self, wire: Wire, disks: Disks, engine: Engine) -> None:
        super().__init__(wire)
        self._disks = disks
        self._engine = engine

    def start_engine(self, data: bytes = b"") -> None:
        self._engine.start(image_store=data)

    def stop_engine(self) -> None:
        self._engine.stop()

    def sync(self) -> None:
        for disk in self._disks.all:
            disk.sync()

    def fill(self, folder: str) -> bool:
        real_folder = os.path.realpath(folder)
        if any(f"{real_folder}/".startswith(f"{top}/") for top in IN_MEMORY):
            raise OSError(f"{folder} is in memory, not on a disk")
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

    def cut_power(self, flag: int) -> None:
        if os.getppid() != 1 or socket.gethostname() != root.HOSTNAME:
            raise OSError("refusing to cut the power outside a disposable host")
        # Everything is frozen first, so that no program sees the disks fail and reacts.
        os.kill(-1, signal.SIGSTOP)
        for disk in self._disks.all:
            disk.cut(flag)

    def _disk_of(self, folder: str) -> Storage:
        is_on_home_disk = os.stat(folder).st_dev == os.stat(root.HOME).st_dev
        return self._disks.home if is_on_home_disk else self._disks.system
