"""Listing the files that have been written on a disposable host, wherever they are."""

from __future__ import annotations

import contextlib
import os
import stat

from . import root, shown
from .disks import Disks


def written_files(disks: Disks) -> dict[str, str]:
    """Return each file's path, with a text that changes whenever the file does. What Docker keeps is left out."""
    system = f"/proc/self/fd/{disks.system.top}"
    places = {f"{system}/upper": "", f"{system}/var-lib": "/var/lib", root.HOME: root.HOME, "/tmp": "/tmp"}
    places |= shown.places_written(system)
    found = {}
    for top, shown_as in places.items():
        device = os.stat(top).st_dev
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = [name for name in subfolders if not os.path.ismount(f"{folder}/{name}")]
            for name in names:
                with contextlib.suppress(FileNotFoundError):
                    status = os.lstat(f"{folder}/{name}")
                    if stat.S_ISREG(status.st_mode) and status.st_dev == device:
                        path = f"{shown_as}{folder.removeprefix(top)}/{name}"
                        found[path] = f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
    return found
