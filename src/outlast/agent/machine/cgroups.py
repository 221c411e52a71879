"""The cgroups that a disposable host's engine makes. They are the machine's, so they outlast the host's namespaces."""

from __future__ import annotations

import contextlib
import glob
import os
import time

REMOVAL_LIMIT_S = 10


def remove(name: str) -> None:
    """Remove the cgroup of this name and all below it. That can be done only once their processes have gone."""
    deadline = time.monotonic() + REMOVAL_LIMIT_S
    while True:
        for top in _find(name):
            for folder, _, _ in os.walk(top, topdown=False):
                with contextlib.suppress(OSError):
                    os.rmdir(folder)
        left = _find(name)
        if not left:
            return
        if time.monotonic() > deadline:
            raise OSError(f"the cgroup {left[0]} is still in use")
        time.sleep(0.005)


def _find(name: str) -> list[str]:
    """Version 2 has one tree of cgroups, and version 1 has a tree for each controller."""
    return glob.glob(f"/sys/fs/cgroup/{name}") + glob.glob(f"/sys/fs/cgroup/*/{name}")
