"""Advice on installing what this machine lacks. It is safe to paste: it never replaces a Docker that is there."""

from __future__ import annotations

import shutil
from collections.abc import Iterable
from pathlib import Path

DISTRIBUTIONS_DOCKER = "docker.io"
DPKG_LISTS = Path("/var/lib/dpkg/info")  # This has a list of files for each package that is installed.
# Each family of packages conflicts with `docker.io`. The key shows that it is in use.
OTHER_DOCKERS = {"docker-ce*": "docker-ce containerd.io", "containerd.io": "docker-ce", "moby-*": "moby-engine"}


def advice(packages: Iterable[str]) -> str:
    wanted = set(packages)
    remark = ""
    if DISTRIBUTIONS_DOCKER in wanted:
        wanted.remove(DISTRIBUTIONS_DOCKER)
        if other := next((names for pattern, names in OTHER_DOCKERS.items() if _is_installed(pattern)), None):
            wanted |= set(other.split())
        elif shutil.which("dockerd") and not _is_installed(DISTRIBUTIONS_DOCKER):
            remark = "this Docker is not from a package, and lacks containerd or its systemd units"
        else:
            wanted.add(DISTRIBUTIONS_DOCKER)
    command = f"sudo apt-get install --no-remove {' '.join(sorted(wanted))}" if wanted else ""
    return "; also: ".join(filter(None, (remark, command)))


def _is_installed(pattern: str) -> bool:
    return any(DPKG_LISTS.glob(f"{pattern}.list"))
