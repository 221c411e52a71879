"""A disposable host's cgroups. They are the machine's, so they outlast the host's namespaces and must be removed.

The host has a cgroup that holds its limits, and inside that one for each boot, which the host sees as its root.
Version 2 has one tree of cgroups, and version 1 has a tree for each controller.
"""

from __future__ import annotations

import contextlib
import glob
import os
import time
from typing import NamedTuple

from .. import linux

TOP = "/sys/fs/cgroup"
BOOT = "boot"
REMOVAL_LIMIT_S = 10


class Tree(NamedTuple):
    mount_point: str
    controllers: str  # This is empty for version 2.
    own: str  # This is the folder of the caller's cgroup.


def trees() -> list[Tree]:
    with open("/proc/self/cgroup") as file:
        own_paths = dict(line.rstrip("\n").split(":", 2)[1:] for line in file)
    found = {}
    with open("/proc/self/mountinfo") as file:
        for line in file:
            fields = line.split()
            root, mount_point, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
            if kind not in ("cgroup", "cgroup2") or not mount_point.startswith(TOP):
                continue
            if not os.path.exists(f"{mount_point}/cgroup.procs"):
                continue  # Another mount hides it, as in a container.
            for controllers, path in own_paths.items():
                is_this_tree = controllers.split(",")[0] in options if kind == "cgroup" else not controllers
                if is_this_tree:
                    own = os.path.normpath(os.path.join(mount_point, os.path.relpath(path, root)))
                    found[mount_point] = Tree(mount_point, controllers, own if os.path.isdir(own) else mount_point)
    return list(found.values())


def folders(name: str) -> list[str]:
    """Where the cgroup of this name is, in each tree, for a host that the caller starts."""
    return [f"{_parent(tree)}/{name}" for tree in trees()]


def _parent(tree: Tree) -> str:
    """Under version 2, a cgroup that has processes cannot pass controllers down. So the host goes beside the caller."""
    folder = tree.own
    while tree.mount_point == TOP and folder != TOP:
        if {"memory", "pids"}.issubset(_read(f"{folder}/cgroup.subtree_control").split()):
            break
        folder = os.path.dirname(folder)
    return folder


class HostCgroup:
    def __init__(self, name: str, most_processes: int, most_memory: int) -> None:
        self._trees = trees()
        self._folders = folders(name)
        self._most_processes = most_processes
        self._most_memory = most_memory
        for folder in self._folders:
            _make(folder)
            limits = {"pids.max": most_processes, "memory.max": most_memory, "memory.swap.max": 0}
            limits |= {"memory.limit_in_bytes": most_memory, "memory.memsw.limit_in_bytes": most_memory}
            for setting, value in limits.items():
                if os.path.exists(f"{folder}/{setting}"):
                    _write(f"{folder}/{setting}", str(value))

    def enter_for_a_boot(self) -> None:
        """Move the caller, which is PID 1 of the boot, into a new cgroup that it then sees as the root."""
        for folder in self._folders:
            _make(f"{folder}/{BOOT}")
            _join(f"{folder}/{BOOT}")
        linux.call("unshare", linux.NEW_CGROUP)

    def mount(self, root: str) -> None:
        """Mount each tree afresh, so that the host sees only its own part."""
        if any(tree.mount_point != TOP for tree in self._trees):
            linux.mount("tmpfs", root + TOP, "tmpfs", options="mode=755")
        for tree in self._trees:
            os.makedirs(root + tree.mount_point, exist_ok=True)
            if not tree.controllers:
                linux.mount("cgroup2", root + tree.mount_point, "cgroup2")
                continue
            is_named = tree.controllers.startswith("name=")
            options = f"none,{tree.controllers}" if is_named else tree.controllers
            linux.mount("cgroup", root + tree.mount_point, "cgroup", options=options)
            # A tree with several controllers, such as "cpu,cpuacct", also goes by the name of each.
            for controller in [] if is_named else tree.controllers.split(","):
                with contextlib.suppress(FileExistsError):
                    os.symlink(os.path.basename(tree.mount_point), f"{root}{TOP}/{controller}")
        if [tree.mount_point for tree in self._trees] == [TOP]:
            # The root must have no process of its own, or the engine cannot use the controllers.
            os.mkdir(f"{root}{TOP}/init.scope")
            _join(f"{root}{TOP}/init.scope")

    def thaw(self) -> None:
        thaw(self._folders)

    def end_boot(self) -> None:
        remove_folders([f"{folder}/{BOOT}" for folder in self._folders])

    def remove(self) -> None:
        remove_folders(self._folders)

    def exhausted(self) -> str | None:
        """Which limit the host has run into, if any: "processes" or "memory"."""
        for folder in self._folders:
            peak = int(_read(f"{folder}/pids.peak") or 0)
            if peak >= self._most_processes or _counter(f"{folder}/pids.events", "max"):
                return "processes"
            if _counter(f"{folder}/memory.events.local", "oom"):
                return "memory"
            # Version 1 counts a kill where the victim was. A container with a limit of its own has victims too.
            was_full = int(_read(f"{folder}/memory.max_usage_in_bytes") or 0) >= 0.98 * self._most_memory
            if was_full and any(_counter(f"{inner}/memory.oom_control", "oom_kill") for inner, _, _ in os.walk(folder)):
                return "memory"
        return None


def thaw(tops: list[str]) -> None:
    """Under version 1, not even SIGKILL ends the processes of a paused container."""
    for top in tops:
        for folder, _, names in os.walk(top):
            if "freezer.state" in names:
                with contextlib.suppress(OSError):
                    _write(f"{folder}/freezer.state", "THAWED")


def remove(name: str) -> None:
    """Remove the cgroups of this name that stand at the top of their trees."""
    remove_folders(glob.glob(f"{TOP}/{name}") + glob.glob(f"{TOP}/*/{name}"))


def remove_folders(tops: list[str]) -> None:
    """Remove these cgroups and all below them. That can be done only once their processes have gone."""
    deadline = time.monotonic() + REMOVAL_LIMIT_S
    while True:
        for top in tops:
            for folder, _, _ in os.walk(top, topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)
        tops = [top for top in tops if os.path.exists(top)]
        if not tops:
            return
        if time.monotonic() > deadline:
            raise OSError(f"the cgroup {tops[0]} is still in use")
        thaw(tops)
        time.sleep(0.005)


def _make(folder: str) -> None:
    parent = os.path.dirname(folder)
    for controller in _read(f"{parent}/cgroup.controllers").split():
        if os.path.basename(folder) == BOOT:
            with contextlib.suppress(OSError):
                _write(f"{parent}/cgroup.subtree_control", f"+{controller}")
    os.makedirs(folder, exist_ok=True)
    # Under version 1, a new cpuset has no CPU and no memory until it is given some.
    if os.path.exists(f"{folder}/tasks"):
        for setting in ("cpuset.cpus", "cpuset.mems"):
            if value := _read(f"{parent}/{setting}"):
                _write(f"{folder}/{setting}", value)


def _join(folder: str) -> None:
    """The caller has one thread. Under version 1, moving a thread is much quicker than moving a process."""
    _write(f"{folder}/tasks" if os.path.exists(f"{folder}/tasks") else f"{folder}/cgroup.procs", "0")


def _counter(path: str, name: str) -> int:
    counters = dict(line.split() for line in _read(path).splitlines())
    return int(counters.get(name, 0))


def _read(path: str) -> str:
    """Return a setting, or nothing if this tree lacks it."""
    try:
        with open(path) as file:
            return file.read().strip()
    except OSError:
        return ""


def _write(path: str, value: str) -> None:
    with open(path, "w") as file:
        file.write(value)
