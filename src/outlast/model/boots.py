"""The ways in which a boot can be made to go wrong."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class BootFaults:
    late: tuple[str, ...] = ()  # Each is "network", "engine" or the id of a mount.
    keep: tuple[str, ...] = ()
    strangers: tuple[int, ...] = ()  # Each of these pids belongs to an unrelated process.


NORMAL_BOOT = BootFaults()
