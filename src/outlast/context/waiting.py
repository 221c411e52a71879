"""Waiting for a condition, with a time limit."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

from outlast.errors import Skipped

DEFAULT_POLL_S = 1.0
CHORES_EVERY_S = 1.0


class Waiter:
    """On a slow host, each limit is `stretch` times as long as it says. A pause is not."""

    def __init__(self, stretch: int) -> None:
        self._stretch = stretch
        self.give_up_at: float | None = None  # After this time of day, every wait raises Skipped.
        self._woken = threading.Event()
        self._chores: list[Callable[[], None]] = []

    def now(self) -> float:
        """A monotonic clock, in the seconds in which limits are given."""
        return time.monotonic() / self._stretch

    def wake(self) -> None:
        """Say that the host has reported something. Any thread may call this."""
        self._woken.set()

    def while_waiting(self, chore: Callable[[], None]) -> None:
        """Have this called about once a second during every wait."""
        self._chores.append(chore)

    def wait_for(self, condition: Callable[[], object], seconds: float, poll: float = DEFAULT_POLL_S) -> bool:
        """Whether `condition` came to hold in time. It is checked at each `wake`, and every `poll` seconds."""
        deadline = time.monotonic() + seconds * self._stretch
        chores_due = time.monotonic() + CHORES_EVERY_S
        while True:
            self._woken.clear()
            if condition():
                return True
            if self.give_up_at and time.time() > self.give_up_at:
                raise Skipped("the time budget was spent")
            now = time.monotonic()
            if now >= deadline:
                return False
            if now >= chores_due:
                for chore in self._chores:
                    chore()
                chores_due = time.monotonic() + CHORES_EVERY_S
            self._woken.wait(min(poll, max(deadline - time.monotonic(), 0)))

    def pause(self, seconds: float) -> None:
        """Let time pass between two looks at the host."""
        self.wait_for(lambda: False, seconds / self._stretch)
