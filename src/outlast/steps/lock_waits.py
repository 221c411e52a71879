"""Seeing that a command has met a lock, and that it is waiting for one."""

from __future__ import annotations

import time
from collections import defaultdict

from outlast.context.command import Command
from outlast.context.traps import Trap
from outlast.model.commands import Sprung, TrapRule

EVERY_LOCK_ATTEMPT = TrapRule("lock .*", action="note", onward=True, kinds=("lock",))
# A command is waiting for a lock once it has been after the same one this many times, for at least this long.
MIN_ATTEMPTS = 3
MIN_WAIT_S = 1.0


class LockWatch:
    """Start the command with its `trap`."""

    def __init__(self) -> None:
        self.trap = Trap(EVERY_LOCK_ATTEMPT, on_call=self._hear)
        self._times: defaultdict[str, list[float]] = defaultdict(list)
        self._has_tried_one = False

    @property
    def has_met_one(self) -> bool:
        """To have a locked file open for a moment is no attempt on the lock, since any reader has."""
        return self._has_tried_one or self.awaited is not None

    @property
    def awaited(self) -> str | None:
        for path, times in list(self._times.items()):
            if len(times) >= MIN_ATTEMPTS and times[-1] - times[0] >= MIN_WAIT_S:
                return path
        return None

    def has_ended_or_waits(self, command: Command) -> bool:
        """Silence shows nothing, because the command may simply be slow to reach the tool's state."""
        if not command.done and (path := command.awaited_lock()):
            self._times[path].append(time.monotonic())
        return command.done or self.awaited is not None

    def _hear(self, caught: Sprung) -> None:
        self._has_tried_one = True
        self._times[caught.call.removeprefix("lock ")].append(time.monotonic())
