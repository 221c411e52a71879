"""How many scenarios a sweep plays at once."""

from __future__ import annotations

import math
import time
from typing import Literal

import psutil

from outlast.run.settings import cores

MOST_WHO_WAIT = 8  # No more scenarios than this are added to those that the cores can keep busy. Each takes memory.
FOR_REPLAYS = 3
BUSY_PERCENT = 85
LOOK_EVERY_S = 0.5


class Pace:
    """Some tools' scenarios are mostly waiting, and others' are not. So by default one is added while a core is idle.

    More than that would make no scenario end sooner, and each would take longer to show its failure.
    """

    def __init__(self, workers: int | Literal["auto"]) -> None:
        self._fewest = cores() + 1 if workers == "auto" else workers
        self._most = self._fewest + (MOST_WHO_WAIT if workers == "auto" else 0)
        self.workers = self._most + (FOR_REPLAYS if workers == "auto" else 0)
        self._looked_at = -math.inf
        self._room = 0  # At the last look, there was room for this many.

    def has_room(self, running: int, is_a_replay: bool) -> bool:
        """A replay need not wait for a scenario to end."""
        if is_a_replay:
            return running < self.workers
        if time.monotonic() - self._looked_at >= LOOK_EVERY_S:
            self._looked_at = time.monotonic()
            self._room = running + 1 if psutil.cpu_percent() < BUSY_PERCENT else 0
        return running < min(max(self._room, self._fewest), self._most)
