"""A disposable host's cgroups. They are the machine's, so they outlast the host's namespaces and must be removed.

There are three levels. The run's cgroup holds the limit on memory, which all its hosts share; whichever host ends last
removes it. Inside that, each host has one with its limit on processes. Inside that is the one of the present boot,
which the host sees as its root.

Version 2 has one tree of cgroups, and version 1 has a tree for each controller.
"""

from __future__ import annotations

import contextlib
import os
import select
import time
from typing import NamedTuple

from .. import linux
from . import device_filter

TOP = "/sys/fs/cgroup"
RUN_PREFIX = "outlast-run-"
BOOT = "boot"
REMOVAL_LIMIT_S = 10
ATTEMPTS = 10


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


def folders(run: str, host: str) -> list[str]:
    """Where a host's cgroup is, in each tree, if it belongs to a run of the caller's."""
    return [f"{_parent(tree)}/{RUN_PREFIX}{run}/{host}" for tree in trees()]


def own_memory_limit() -> int | None:
    """The lowest limit on the caller's cgroup and those above it. Under version 2, a host is outside some of them."""
    above = [folder for tree in trees() for folder in _upwards(tree.own)]
    limits = [_read(f"{folder}/{setting}") for folder in above for setting in ("memory.max", "memory.limit_in_bytes")]
    return min((int(limit) for limit in limits if limit.isdecimal()), default=None)


def _parent(tree: Tree) -> str:
    """Under version 2, a cgroup that has processes cannot pass controllers down. So the host goes beside the caller."""
    if tree.mount_point != TOP:
        return tree.own
    above = _upwards(tree.own)
    # A desktop's terminal is in a slice that has no `cpu`, without which Docker refuses `--cpus`.
    for wanted in ({"cpu", "memory", "pids"}, {"memory", "pids"}):
        for folder in above:
            if wanted.issubset(_read(f"{folder}/cgroup.subtree_control").split()):
                return folder
    return TOP


class HostCgroup:
    def __init__(self, folders: list[str], most_processes: int, most_memory: int) -> None:
        self._trees = trees()
        self._folders = folders
        self._most_processes = most_processes
        memory = {"memory.max": most_memory, "memory.swap.max": 0}
        memory |= {"memory.limit_in_bytes": most_memory, "memory.memsw.limit_in_bytes": most_memory}
        for folder in folders:
            run = os.path.dirname(folder)
            _make_with_parent(folder)
            _equip(run)
            _equip(folder)
            _limit(run, memory)
            _limit(folder, {"pids.max": most_processes})
        self._alarms = [_memory_alarm(folder) for folder in folders if os.path.exists(f"{folder}/memory.oom_control")]
        self._earlier_shortages = self._shortages()

    @property
    def of_the_boot(self) -> str:
        """The machine's path of the present boot's cgroup, in version 2's tree."""
        pairs = zip(self._trees, self._folders, strict=True)
        return next(f"{folder}/{BOOT}" for tree, folder in pairs if not tree.controllers)

    def enter_for_a_boot(self) -> None:
        """Move the caller, which is PID 1 of the boot, into a new cgroup that it then sees as the root."""
        for folder in self._folders:
            os.makedirs(f"{folder}/{BOOT}", exist_ok=True)
            _equip(f"{folder}/{BOOT}")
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

    def filter_devices(self) -> None:
        """Call this inside the host's root, where the top of each tree is the boot's cgroup."""
        device_filter.attach(next(tree.mount_point for tree in self._trees if not tree.controllers))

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
        if self._shortages() > self._earlier_shortages or select.select(self._alarms, [], [], 0)[0]:
            return "memory"
        return None

    def _shortages(self) -> int:
        """How often version 2 has run out of memory at a limit above the host. A container's own is below it."""
        above = [folder for own in self._folders for folder in _upwards(own)]
        return sum(_counter(f"{folder}/memory.events.local", "oom") for folder in above)


def _memory_alarm(folder: str) -> int:
    """Version 1 makes this descriptor readable when memory runs out at the limit of this cgroup or of one above."""
    alarm = os.eventfd(0)
    with open(f"{folder}/memory.oom_control") as control:
        _write(f"{folder}/cgroup.event_control", f"{alarm} {control.fileno()}")
    return alarm


def thaw(tops: list[str]) -> None:
    """Under version 1, not even SIGKILL ends the processes of a paused container."""
    for top in tops:
        for folder, _, names in os.walk(top):
            if "freezer.state" in names:
                with contextlib.suppress(OSError):
                    _write(f"{folder}/freezer.state", "THAWED")


def remove_folders(tops: list[str]) -> None:
    """Remove these cgroups and all below them, which can be done only once their processes have gone.

    A run's cgroup goes with the last of its hosts.
    """
    deadline = time.monotonic() + REMOVAL_LIMIT_S
    while True:
        for top in tops:
            for folder, _, _ in os.walk(top, topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)
            if os.path.basename(os.path.dirname(top)).startswith(RUN_PREFIX):
                with contextlib.suppress(OSError):
                    os.rmdir(os.path.dirname(top))
        tops = [top for top in tops if os.path.exists(top)]
        if not tops:
            return
        if time.monotonic() > deadline:
            raise OSError(f"the cgroup {tops[0]} is still in use")
        thaw(tops)
        time.sleep(0.005)


def _make_with_parent(folder: str) -> None:
    """Another host of the run may end, and remove the parent, between the making of the two."""
    for _ in range(ATTEMPTS):
        with contextlib.suppress(FileExistsError):
            os.mkdir(os.path.dirname(folder))
        with contextlib.suppress(OSError):
            os.mkdir(folder)
            return
    os.mkdir(folder)


def _limit(folder: str, limits: dict[str, int]) -> None:
    for setting, value in limits.items():
        if os.path.exists(f"{folder}/{setting}"):
            _write(f"{folder}/{setting}", str(value))


def _upwards(folder: str) -> list[str]:
    """The folder, and those above it in its tree."""
    return [folder, *_upwards(os.path.dirname(folder))] if os.path.exists(f"{folder}/cgroup.procs") else []


def _equip(folder: str) -> None:
    """Give a new cgroup the controllers and the CPUs of its parent. The parent of a run's is not ours to change."""
    parent = os.path.dirname(folder)
    if not os.path.basename(folder).startswith(RUN_PREFIX):
        for controller in _read(f"{parent}/cgroup.controllers").split():
            with contextlib.suppress(OSError):
                _write(f"{parent}/cgroup.subtree_control", f"+{controller}")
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
