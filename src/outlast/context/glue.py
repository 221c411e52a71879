"""Keeping the user's glue clear of the faults that are meant for the tool.

Glue is a command of a verb that is marked `stand-in`, such as a `mkdir` before the tool runs. Traps miss it because it
is started without any, and past the proxy and the shims. Two faults need more than that, since they hit a whole disk.
A full disk has room while the glue runs, and what the glue wrote is synced so that a power cut cannot take it.
"""

from __future__ import annotations

import posixpath

from outlast.agent.files import KERNEL_FOLDERS
from outlast.context.full_disks import FullDisks
from outlast.context.secrets import Secrets
from outlast.context.traps import Trap
from outlast.hosts.protocol import Host
from outlast.model.commands import FILE_CHANGES, TrapRule
from outlast.model.files import is_at_or_below

EVERY_FILE_CHANGE = TrapRule(r"\w+ /.*", action="note", onward=True, kinds=FILE_CHANGES)
PATHS_AT_A_TIME = 200


class Glue:
    def __init__(self, host: Host, secrets: Secrets, full_disks: FullDisks) -> None:
        self._host = host
        self._secrets = secrets
        self._full_disks = full_disks
        self.paths: set[str] = set()  # Glue has made, changed or removed these, as far as the host can trace that.

    def begin(self, is_alone: bool) -> list[Trap]:
        """Return the traps that note what it changes. Unless it `is_alone`, the tool could take the room instead."""
        if is_alone:
            self._full_disks.lend_room()
        return [Trap(EVERY_FILE_CHANGE)] if "tracing" in self._host.offers else []

    def end(self, traps: list[Trap]) -> None:
        """`traps` are those that `begin` returned."""
        for trap in traps:
            trap.lift()
        changed = {call.partition(" ")[2] for trap in traps for call in trap.calls}
        paths = {path for path in changed if not any(is_at_or_below(path, top) for top in KERNEL_FOLDERS)}
        self.paths |= paths
        if "power-cut" in self._host.offers:
            self._sync(sorted(paths | {posixpath.dirname(path) for path in paths}))
        if self._secrets.given:
            self._note_secrets(paths)
        self._full_disks.take_room_back()

    def give_way(self) -> None:
        """Call this before any other command starts, since glue may still be running in the background."""
        self._full_disks.take_room_back()

    def _sync(self, paths: list[str]) -> None:
        """Syncing a whole disk would save the tool's data too. `sync` carries on past a path that has gone."""
        for start in range(0, len(paths), PATHS_AT_A_TIME):
            self._host.agent.run(["sync", *paths[start : start + PATHS_AT_A_TIME]])

    def _note_secrets(self, paths: set[str]) -> None:
        for path, file in self._host.agent.scan(sorted(paths)).items():
            if path in paths and self._secrets.found_in(file.text or ""):
                self._secrets.seeded_files.add(path)
