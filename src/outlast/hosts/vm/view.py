"""Which of the machine's files a guest may see: those that its hosts would see on the machine, and nothing more.

People's homes, the temporary folders and the other mounts are empty, apart from what a host has asked for. So is what
this account cannot read, because root in the guest would not expect to be refused.
"""

from __future__ import annotations

import json
import os
import secrets
import stat
from collections.abc import Iterable
from pathlib import Path

from outlast.agent import linux
from outlast.agent.files import is_within
from outlast.agent.machine import shown

HIDDEN_FILE = "hidden.json"
SHOWN_FOLDER = "shown"  # Each file in here has a list of paths.


def hide(guest_folder: Path, homes: list[str]) -> None:
    """Call this before the guest starts."""
    mounts = [point for point in linux.mounts() if point not in ("/", *shown.SYSTEM_MOUNTS) and os.path.isdir(point)]
    others = [point for point in mounts if not any(is_within(point, top) for top in (*homes, *shown.KERNELS))]
    hidden = [*homes, *shown.FRESH, *shown.KERNELS, *others, str(guest_folder)]
    (guest_folder / HIDDEN_FILE).write_text(json.dumps(hidden))
    (guest_folder / SHOWN_FOLDER).mkdir()


def show(guest_folder: Path, paths: list[str], homes: list[str]) -> None:
    """Show these paths from now on, with as much of their surroundings as a host on the machine would get."""
    draft = guest_folder / secrets.token_hex(8)
    draft.write_text(json.dumps(shown.missing(paths, homes, linux.mounts())))
    draft.rename(guest_folder / SHOWN_FOLDER / draft.name)


class View:
    def __init__(self, guest_folder: Path) -> None:
        self._lists = guest_folder / SHOWN_FOLDER
        self._lists_read: set[str] = set()
        self._hidden: set[str] = set(json.loads((guest_folder / HIDDEN_FILE).read_text()))
        self._shown: set[str] = set()
        self._on_the_way: set[str] = set()  # These folders are there, but have only what is shown in them.
        self._add_the_ways_to(self._hidden)

    def status_of(self, path: str) -> os.stat_result:
        """The path has no link before its last name. Raises OSError if the guest is not to see it."""
        if not self._allows(path):
            self._read_new_lists()
            if not self._allows(path):
                raise FileNotFoundError(path)
        try:
            status = os.lstat(path)
        except PermissionError:
            raise FileNotFoundError(path) from None
        if stat.S_ISREG(status.st_mode) and not os.access(path, os.R_OK):
            raise FileNotFoundError(path)
        return status

    def _allows(self, path: str) -> bool:
        """The nearest folder above it that is either shown or hidden decides."""
        if path in self._on_the_way:
            return True
        while path not in self._shown and path != "/":
            if path in self._hidden:
                return False
            path = os.path.dirname(path)
        return True

    def _read_new_lists(self) -> None:
        for name in set(os.listdir(self._lists)) - self._lists_read:
            self._lists_read.add(name)
            paths = json.loads((self._lists / name).read_text())
            self._shown.update(paths)
            self._add_the_ways_to(paths)

    def _add_the_ways_to(self, paths: Iterable[str]) -> None:
        for path in paths:
            self._on_the_way.update([path, *map(str, Path(path).parents)])
