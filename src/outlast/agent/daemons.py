"""Looking at the tool's daemons and containers, which no command of the moment has started."""

from __future__ import annotations

import contextlib
import os
import re

from . import linux, processes
from .files import is_within

# What these programs write is the doing of Docker or of the system, and not the tool's.
NOT_THE_TOOLS = re.compile(r".*/(dockerd|containerd[^/]*|(memfd:)?runc[^/]*(/proc/self/exe.*)?)|(/usr)?/lib/systemd/.*")
SHARED_AND_WRITABLE = "rw-s"  # This is how /proc shows a mapping whose stores reach its file.


def is_the_tools(pid: int) -> bool:
    try:
        return not NOT_THE_TOOLS.fullmatch(os.readlink(f"/proc/{pid}/exe"))
    except OSError:
        return False


def path_on_the_host(pid: int, path: str) -> str:
    """Where the host sees what this process has at `path`. Raises OSError if only that process's namespace has it."""
    if os.path.samefile(f"/proc/{pid}/ns/mnt", "/proc/self/ns/mnt"):
        return path
    # Of two mounts at one point, the later hides the earlier.
    above = [mount for mount in reversed(linux.mount_table(pid)) if is_within(path, mount.point)]
    if not above:
        raise FileNotFoundError(path)
    theirs = max(above, key=lambda mount: len(mount.point))
    inner = _moved(path, theirs.point, theirs.root)
    ours = [each for each in linux.mount_table() if each.device == theirs.device and is_within(inner, each.root)]
    if not ours:
        raise FileNotFoundError(path)
    nearest = min(ours, key=lambda each: (-len(each.root), len(each.point)))
    return _moved(inner, nearest.root, nearest.point)


def _moved(path: str, old_folder: str, new_folder: str) -> str:
    return os.path.normpath(os.path.join(new_folder, os.path.relpath(path, old_folder)))


def mappings(pid: int) -> dict[range, str]:
    """The files that a process can change by storing into its memory, by their addresses."""
    found = {}
    for line in processes.read_proc(f"{pid}/maps").splitlines():
        addresses, permissions, *rest = os.fsdecode(line).split(maxsplit=5)
        if permissions == SHARED_AND_WRITABLE and rest[-1].startswith("/"):
            start, end = addresses.split("-")
            found[range(int(start, 16), int(end, 16))] = rest[-1]
    return found


def mapped_files() -> list[str]:
    """The files that any process of the tool has such a mapping of."""
    found = set()
    for pid in filter(is_the_tools, processes.table()):
        for path in set(mappings(pid).values()):
            with contextlib.suppress(OSError):
                found.add(path_on_the_host(pid, path))
    return sorted(found)
