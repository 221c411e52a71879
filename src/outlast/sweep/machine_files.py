"""Describing the files and folders of this machine that a build is made of."""

from __future__ import annotations

import contextlib
import hashlib
import os
import stat
from collections.abc import Collection

from outlast.agent.files import is_within
from outlast.model import results
from outlast.player import job

FOLDER = "folder"
CLOSED = "closed to this account"
BYTECODE = "__pycache__"
# A host has its own of these, or they are the machine's identity and logs. They differ between two runners of one CI.
NO_PART_OF_A_BUILD = (
    *("/etc/hostname", "/etc/hosts", "/etc/resolv.conf", "/etc/environment", "/etc/fstab", "/etc/machine-id"),
    *("/etc/shadow", "/etc/shadow-", "/etc/gshadow", "/etc/gshadow-", "/etc/docker"),
    *("/var/lib/dbus", "/var/lib/systemd", "/var/lib/docker", "/var/lib/containerd", "/var/log"),
)


class MachineFiles:
    """Each file is read once, unless it changes. The folder of the checkout is written `.` in every answer."""

    def __init__(self, root: str, outlasts_own: Collection[str]) -> None:
        self.root = root
        self._left_out = {*NO_PART_OF_A_BUILD, *outlasts_own}
        self._digests: dict[tuple[str, int, int, int], str] = {}

    def portable(self, path: str) -> str:
        return os.path.relpath(path, self.root) if os.path.isabs(path) and is_within(path, self.root) else path

    def describe(self, path: str) -> str:
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                return f"link to {self.portable(os.readlink(path))}"
            if not stat.S_ISREG(status.st_mode):
                return FOLDER if stat.S_ISDIR(status.st_mode) else "special"
            return ("program " if status.st_mode & stat.S_IXUSR else "") + self._digest(path, status)
        except (FileNotFoundError, NotADirectoryError):
            return "missing"
        except OSError:
            return CLOSED

    def names_in(self, folder: str) -> list[str]:
        """What Outlast and Python leave in a folder is not listed."""
        with contextlib.suppress(OSError):
            paths = {name: os.path.join(folder, name) for name in os.listdir(folder) if name != BYTECODE}
            return sorted(name for name, path in paths.items() if not self._is_left_out(path))
        return []

    def _is_left_out(self, path: str) -> bool:
        if path in self._left_out:
            return True
        is_near_the_checkout = is_within(path, os.path.dirname(self.root)) and self.root != path
        return is_near_the_checkout and _has_only_runs(path)

    def _digest(self, path: str, status: os.stat_result) -> str:
        version = (path, status.st_ino, status.st_ctime_ns, status.st_size)
        if version not in self._digests:
            with open(path, "rb") as file:
                self._digests[version] = hashlib.file_digest(file, "sha256").hexdigest()[:24]
        return self._digests[version]


def _has_only_runs(path: str) -> bool:
    """Whether it is a run's folder, or a folder of those."""

    def is_a_run(folder: str) -> bool:
        return all(os.path.exists(os.path.join(folder, name)) for name in (job.FILE, results.FILE))

    with contextlib.suppress(OSError):
        names = os.listdir(path)
        return is_a_run(path) or (bool(names) and all(is_a_run(os.path.join(path, name)) for name in names))
    return False


def has_changed_since(path: str, start: float) -> bool:
    """This also notices a change that has been undone. A new hard link, as uv and pnpm make, is no change."""
    try:
        status = os.lstat(path)
    except OSError:
        return True
    return status.st_ctime >= start and (status.st_nlink == 1 or status.st_mtime >= start)


def source_of(path: str) -> str:
    """Python reads a module's bytecode in the place of its source, and each checkout has bytecode of its own."""
    folder, is_bytecode, name = path.partition(f"/{BYTECODE}")
    if not is_bytecode:
        return path
    source = f"{folder}{name.partition('.')[0]}.py"
    return source if name and os.path.exists(source) else folder
