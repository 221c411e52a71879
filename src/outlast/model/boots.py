"""The ways in which a boot can be made to go wrong."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class BootFaults:
    late: tuple[str, ...] = ()  # Each is "network", "engine" or the id of a mount.
    keep: tuple[str, ...] = ()
    strangers: tuple[int, ...] = ()  # Each of these pids belongs to an unrelated process.
    before_anything_starts: Callable[[], None] = lambda: None  # The new agent can already be asked to set a trap.


NORMAL_BOOT = BootFaults()
