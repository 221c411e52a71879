"""Our own checks: the commands of the profile's `works` and `data`.

What they write is not the tool's doing, so it is noted. A `status` among them is the tool's all the same. One that has
hung is not run again until something has been done to the host.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator

from outlast.context.command import Command
from outlast.context.glue import EVERY_FILE_CHANGE
from outlast.context.snapshots import Snapshots
from outlast.context.traps import Trap
from outlast.errors import Failed
from outlast.model.commands import Invocation

HANG_S = 30  # A command that is ended after this long has hung. One with a shorter limit may only have come too early.


class Checks:
    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots
        self._traps: list[Trap] | None = None  # It is None while no check runs.
        self._hung: set[tuple[str, ...]] = set()
        self.is_traced = False
        self._limits_status = False
        self.has_met_a_hang = False  # This is about the check that ran last.
        self.made: set[str] = set()  # They have made these files.
        self.changed: set[str] = set()

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        before = self._snapshots.now.parts.get("files", {}) if self.is_traced else {}
        traps: list[Trap] = []
        outer, self._traps, self.has_met_a_hang = self._traps, traps, False
        try:
            yield
        finally:
            self._traps = outer
            for trap in traps:
                trap.lift()
                for path in (call.partition(" ")[2] for call in trap.calls):
                    (self.changed if path in before else self.made).add(path)

    @contextlib.contextmanager
    def in_a_recovery(self) -> Iterator[None]:
        """Within this block `status` gets only HANG_S, as the promise `status` has it."""
        self._limits_status = True
        try:
            yield
        finally:
            self._limits_status = False

    def has_hung(self, invocation: Invocation) -> bool:
        return tuple(invocation.argv) in self._hung

    def prepare(self, invocation: Invocation) -> tuple[Invocation, list[Trap]]:
        """Return how any command is to be run, and the traps that it needs as a check."""
        if self._traps is None:
            return invocation, []
        if self.has_hung(invocation):
            self.has_met_a_hang = True
            raise Failed(f"`{invocation}` did not return within {HANG_S}s, and was not tried again")
        if invocation.verb == "status":
            limit = min(invocation.limit or HANG_S, HANG_S) if self._limits_status else invocation.limit
            return dataclasses.replace(invocation, limit=limit), []
        traps = [Trap(EVERY_FILE_CHANGE)] if self.is_traced else []
        self._traps += traps
        return invocation, traps

    def note_end(self, command: Command) -> None:
        """Call this for every command, since the `status` that a check runs may have hung for someone else."""
        if command.timed_out and command.exit_s is None and (command.limit or 0) >= HANG_S:
            self._hung.add(tuple(command.invocation.argv))
            self.has_met_a_hang = True

    def forget_hangs(self) -> None:
        self._hung.clear()
