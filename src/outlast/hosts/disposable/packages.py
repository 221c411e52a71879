"""The machine's packages. Advice on installing one is safe to paste: it never replaces a Docker that is there."""

from __future__ import annotations

import functools
import os
import platform
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

DISTRIBUTIONS_DOCKER = "docker.io"
DPKG_LISTS = Path("/var/lib/dpkg/info")  # This has a list of files for each package that is installed.
# Each family of packages conflicts with `docker.io`. The key shows that it is in use.
OTHER_DOCKERS = {"docker-ce*": "docker-ce containerd.io", "containerd.io": "docker-ce", "moby-*": "moby-engine"}
# Packages go by Debian's names here. These are called otherwise on Fedora.
ON_FEDORA = {
    "docker.io": "moby-engine",
    "busybox-static": "busybox",
    "iptables": "iptables-nft",
    "linux-image-amd64": "kernel",
}
FOR_SYSTEMD = re.compile(r"/systemd/(system|system-generators|user-generators)/[^/]+$")
DOCKER_DESKTOP = "/mnt/wsl/docker-desktop/"


def system_name() -> str:
    return "macOS" if sys.platform == "darwin" else _release().get("PRETTY_NAME", platform.system())


def needs_linux() -> str:
    return f"it needs Linux; from {system_name()}, drive a Linux machine or VM with --host ssh://USER@MACHINE"


def is_like(system: str) -> bool:
    release = _release()
    return system in (release.get("ID"), *release.get("ID_LIKE", "").split())


def kernel() -> str:
    """The package of the distribution's usual kernel."""
    if is_like("ubuntu"):
        return "linux-image-generic"
    return "linux-image-arm64" if platform.machine() == "aarch64" else "linux-image-amd64"


def advice(packages: Iterable[str]) -> str:
    wanted = set(packages)
    remark = ""
    if DISTRIBUTIONS_DOCKER in wanted:
        wanted.remove(DISTRIBUTIONS_DOCKER)
        if os.path.realpath(shutil.which("docker") or "").startswith(DOCKER_DESKTOP):
            remark = "Docker Desktop keeps dockerd to itself; switch its WSL integration off here, and install Docker"
        elif other := next((names for pattern, names in OTHER_DOCKERS.items() if _is_installed(pattern)), None):
            wanted |= set(other.split())
        elif shutil.which("dockerd") and not _is_installed(DISTRIBUTIONS_DOCKER):
            remark = "this Docker is not from a package, and lacks containerd or its systemd units"
        else:
            wanted.add(DISTRIBUTIONS_DOCKER)
    return "; also: ".join(filter(None, (remark, _command(sorted(wanted)) if wanted else "")))


@functools.cache
def for_systemd(programs: tuple[Path, ...]) -> list[str]:
    """The generators and units of each package that has both a generator and one of these programs."""
    own = {os.path.realpath(program) for program in programs}
    if not any(path.startswith("/usr/") for path in own) or not shutil.which("dpkg-query"):
        return []
    owners = _dpkg("--search", "*/systemd/*-generators/*")
    files = []
    for package in {line.partition(": ")[0] for line in owners} - {"systemd"}:
        listed = _dpkg("--listfiles", package)
        if own & set(map(os.path.realpath, listed)):
            files += [path for path in listed if FOR_SYSTEMD.search(path)]
    return sorted(files)


def _dpkg(*words: str) -> list[str]:
    return subprocess.run(["dpkg-query", *words], capture_output=True, text=True, timeout=60).stdout.splitlines()


def _command(packages: list[str]) -> str:
    if is_like("debian"):
        return f"sudo apt-get install --no-remove {' '.join(packages)}"
    if is_like("fedora"):
        return f"sudo dnf install {' '.join(ON_FEDORA.get(package, package) for package in packages)}"
    return f"install what {system_name()} has for Debian's {', '.join(packages)}"


def _release() -> dict[str, str]:
    try:
        return platform.freedesktop_os_release()
    except OSError:
        return {}


def _is_installed(pattern: str) -> bool:
    return any(DPKG_LISTS.glob(f"{pattern}.list"))
