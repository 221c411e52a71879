"""Noticing when something outside the host has saved its unsynced writes.

The kernel is the machine's, so `sync` in any other program flushes this host's disks too, and so may the
reclaiming of memory. A power cut after that loses nothing, and would make any tool look safe.
"""

from __future__ import annotations

import fcntl
import os
import struct
import threading
import time

from . import writeback
from .disks import Disks

# Linux writes a file back by itself about 30 seconds after its first change, so a witness must be younger than that.
RENEWAL_S = 3
FS_IOC_FIEMAP = 0xC020660B
FIEMAP = struct.Struct("=QQIIII40xI12x")  # This is a request for the first extent, whose flags are the last field.
FIEMAP_EXTENT_DELALLOC = 0x4


class FlushMonitor:
    """Keeps an unsynced file, the witness, on a disk that nothing else uses. Only a machine-wide sync can flush it."""

    def __init__(self, disks: Disks) -> None:
        self._disks = disks
        self._folder: int | None = None
        self._witness: int | None = None
        self._flushed_from_outside = False
        self._lock = threading.Lock()

    @property
    def is_on(self) -> bool:
        return self._folder is not None

    def switch_on(self) -> None:
        with self._lock:
            if self.is_on or not self._disks.witness:
                return
            self._folder = self._disks.witness.top
            self._renew()
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    def sync(self) -> None:
        """Sync the host's disks. All that was unsynced is now safe by right, so an earlier flush no longer matters."""
        with self._lock:
            if self.is_on:
                self._renew()
            self._flushed_from_outside = False
        for disk in self._disks.all:
            disk.sync()

    def was_flushed_from_outside(self) -> bool:
        with self._lock:
            if self.is_on:
                self._renew()
            return self._flushed_from_outside

    def _keep_renewing(self) -> None:
        while True:
            time.sleep(RENEWAL_S)
            self.was_flushed_from_outside()

    def _renew(self) -> None:
        """The new witness is written before the old one is looked at, so no flush can fall between them."""
        assert self._folder is not None
        if writeback.is_needed():
            ballast = writeback.new_ballast(self._folder)
            os.fsync(ballast)  # This lets the small disk use the blocks of the last one again.
            os.close(ballast)
        old = self._witness
        self._witness = os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o600, dir_fd=self._folder)
        os.write(self._witness, b"unsynced")
        if old is not None:
            self._flushed_from_outside |= not _is_unsynced(old)
            os.close(old)


def _is_unsynced(file: int) -> bool:
    """ext4 gives a file its blocks only when it writes the file out."""
    answer = fcntl.ioctl(file, FS_IOC_FIEMAP, FIEMAP.pack(0, 4096, 0, 0, 1, 0, 0))
    return bool(FIEMAP.unpack(answer)[-1] & FIEMAP_EXTENT_DELALLOC)
