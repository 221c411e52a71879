"""Listing what has been written on a disposable host, wherever it is."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterator

from . import root, shown
from .disks import Disks


def written(disks: Disks) -> tuple[dict[str, str], dict[str, str]]:
    """Return the files and the links, as `FootprintRecord` has them. What Docker keeps is left out."""
    files, links = {}, {}
    for path, status in _walk(_places(disks)):
        if stat.S_ISREG(status.st_mode):
            files[path] = _version(status)
        elif stat.S_ISLNK(status.st_mode):
            with contextlib.suppress(OSError):  # It has gone meanwhile.
                links[path] = os.readlink(path)
    return files, links


def _places(disks: Disks) -> dict[str, str]:
    """Each folder that holds writes, with the path at which the host sees them."""
    system = f"/proc/self/fd/{disks.system.top}"
    places = {f"{system}/upper": "", f"{system}/var-lib": "/var/lib", root.HOME: root.HOME, "/tmp": "/tmp"}
    return places | shown.places_written(system)


def _walk(places: dict[str, str]) -> Iterator[tuple[str, os.stat_result]]:
    for top, shown_as in places.items():
        device = os.stat(top).st_dev
        waiting = [""]
        while waiting:
            folder = waiting.pop()
            for name in _names_in(f"{top}{folder}"):
                try:
                    status = os.lstat(f"{top}{folder}/{name}")
                except FileNotFoundError:
                    continue
                if status.st_dev == device:
                    waiting += [f"{folder}/{name}"] if stat.S_ISDIR(status.st_mode) else []
                    yield f"{shown_as}{folder}/{name}", status


def _names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _version(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
