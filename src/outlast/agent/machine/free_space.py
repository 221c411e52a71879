"""Whether the machine still has room for what its hosts write. Their disks are sparse, so they take room as they go."""

from __future__ import annotations

import os

from .. import processes

FASTEST_WRITING = 4 << 30  # All hosts together are taken to write no more bytes than this in a second.
CHECK_EVERY_S = (0.2, 5.0)


def left(place: str | int) -> int:
    """The bytes that will be free at this path or open file, once what is waiting in memory has been written."""
    status = os.statvfs(place)
    waiting_kib = int(processes.read_proc("meminfo").partition(b"\nDirty:")[2].split()[0])
    return status.f_bavail * status.f_frsize - (waiting_kib << 10)


def seconds_to_next_check(room: int) -> float:
    """`room` is how many more bytes the hosts may write."""
    soonest, latest = CHECK_EVERY_S
    return min(max(room / FASTEST_WRITING, soonest), latest)
