"""Listing what has been written on a disposable host, wherever it is."""

from __future__ import annotations

import contextlib
import os
import stat
import subprocess
from collections.abc import Iterator

from .. import processes
from . import root, shown
from .disks import Disks

RULES_LIMIT_S = 30


def written_files(disks: Disks) -> dict[str, str]:
    """Return each file's path, with a text that changes whenever the file does. What Docker keeps is left out."""
    return {path: _version(status) for path, status in _walk(_places(disks)) if stat.S_ISREG(status.st_mode)}


def versions(disks: Disks, more_folders: list[str]) -> dict[str, str]:
    """Like `written_files`, with folders, links and all else, and with what is in some more folders."""
    places = _places(disks) | {folder: folder for folder in more_folders if os.path.isdir(folder)}
    return {path: _version(status) for path, status in _walk(places)}


def network_settings() -> list[str]:
    """The host's devices and firewall rules. Each container has a device with a random name, which is left out."""
    rows = processes.read_proc("net/dev").decode().splitlines()[2:]
    devices = [row.partition(":")[0].strip() for row in rows]
    lines = sorted(device for device in devices if not device.startswith("veth"))
    for table in ("filter", "nat"):
        listed = subprocess.run(["iptables", "-t", table, "-S"], capture_output=True, text=True, timeout=RULES_LIMIT_S)
        lines += listed.stdout.splitlines()
    return lines


def _places(disks: Disks) -> dict[str, str]:
    """Each folder that holds writes, with the path at which the host sees them."""
    system = f"/proc/self/fd/{disks.system.top}"
    places = {f"{system}/upper": "", f"{system}/var-lib": "/var/lib", root.HOME: root.HOME, "/tmp": "/tmp"}
    return places | shown.places_written(system)


def _walk(places: dict[str, str]) -> Iterator[tuple[str, os.stat_result]]:
    for top, shown_as in places.items():
        device = os.stat(top).st_dev
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = [name for name in subfolders if not os.path.ismount(f"{folder}/{name}")]
            for name in (*subfolders, *names):
                with contextlib.suppress(FileNotFoundError):
                    status = os.lstat(f"{folder}/{name}")
                    if status.st_dev == device:
                        yield f"{shown_as}{folder.removeprefix(top)}/{name}", status


def _version(status: os.stat_result) -> str:
    """A folder's times change with what is in it, which is listed for itself."""
    if stat.S_ISDIR(status.st_mode):
        return f"{status.st_mode} {status.st_uid}"
    return f"{status.st_ino} {status.st_size} {status.st_ctime_ns}"
