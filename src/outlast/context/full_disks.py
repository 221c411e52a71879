"""The disks that a scenario has filled."""

from __future__ import annotations

import threading
from collections.abc import Sequence

from outlast.errors import Inconclusive
from outlast.hosts.protocol import Host


class FullDisks:
    """The user's glue is lent the room on them, so that it is the tool that meets the fault."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self.folders: dict[str, int] = {}  # There is one on each disk, with the room that is left there.
        self._room_is_lent = False
        self._changing = threading.Lock()  # The commands of a verb are started from other threads.

    def fill(self, folder: str, leave: int) -> bool:
        """Return whether the disk could be filled."""
        with self._changing:
            is_full = self._host.fill(folder, leave)
            self.folders[folder] = leave
            return is_full

    def empty(self, folders: Sequence[str]) -> None:
        with self._changing:
            for folder in folders:
                self._host.agent.unfill(folder)
            self.folders = {folder: leave for folder, leave in self.folders.items() if folder not in folders}

    def lend_room(self) -> None:
        with self._changing:
            for folder in self.folders:
                self._room_is_lent = True
                self._host.agent.unfill(folder)

    def take_room_back(self) -> None:
        with self._changing:
            folders = self.folders if self._room_is_lent else {}
            self._room_is_lent = False
            for folder, leave in folders.items():
                if not self._host.fill(folder, leave):
                    raise Inconclusive(f"the disk at {folder} could not be filled again after a stand-in")
