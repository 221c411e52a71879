"""What is different for a host that has a guest's kernel to itself.

A host's reboot does not restart that kernel. So its settings and modules are put back between two boots, and each boot
then applies those that the host's files ask for. Otherwise a tool that has forgotten to persist one would pass.
"""

from __future__ import annotations

import contextlib
import glob
import os
import stat
import subprocess
import time

SETTINGS = "/proc/sys"
# These change by themselves, or are of the keeper's own network, which no host has.
NOT_SETTINGS = ("/proc/sys/net/", "/proc/sys/kernel/ns_last_pid", "/proc/sys/vm/stat_refresh")
MODULE_LISTS = ("/etc/modules", *(f"{top}/modules-load.d/*.conf" for top in ("/etc", "/usr/local/lib", "/usr/lib")))
LIMIT_S = 300
UNLOADING_TRIES = 3


class KernelState:
    """The keeper makes this before the first boot."""

    def __init__(self) -> None:
        self._settings = _settings()
        self._modules = _modules()

    def restore(self) -> None:
        """The host's old namespaces go a little after its processes, and may hold a module until then."""
        for _ in range(UNLOADING_TRIES):
            if newer := [name for name in _modules() if name not in self._modules]:
                subprocess.run(["rmmod", *newer], capture_output=True, check=False, timeout=LIMIT_S)
        for path, value in _settings().items():
            if self._settings.get(path, value) != value:
                # Of two settings such as dirty_bytes and dirty_ratio, only the one that was in force is taken.
                with contextlib.suppress(OSError), open(path, "wb", buffering=0) as file:
                    file.write(self._settings[path])


def apply_the_hosts_settings() -> None:
    """Do what any init system does early in a boot. Call this inside the host's root."""
    names = []
    for path in (path for pattern in MODULE_LISTS for path in glob.glob(pattern)):
        with contextlib.suppress(OSError), open(path, errors="replace") as file:
            names += [line.split()[0] for line in file if line.strip() and line.strip()[0] not in "#;"]
    for argv in (["modprobe", "--all", *names], ["sysctl", "--system"]):
        with contextlib.suppress(FileNotFoundError):
            subprocess.run(argv, capture_output=True, check=False, timeout=LIMIT_S)


def move_clock(seconds: float) -> None:
    time.clock_settime(time.CLOCK_REALTIME, time.time() + seconds)


def suspend() -> None:
    """Return when the guest has been woken. The kernel's own sync would pass for another program's."""
    for name, value in (("sync_on_suspend", "0"), ("mem_sleep", "deep"), ("state", "mem")):
        with open(f"/sys/power/{name}", "wb", buffering=0) as file:
            file.write(value.encode())


def _settings() -> dict[str, bytes]:
    found = {}
    for folder, folders, names in os.walk(SETTINGS):
        folders[:] = [name for name in folders if f"{folder}/{name}/" not in NOT_SETTINGS]
        for path in (f"{folder}/{name}" for name in names):
            if path not in NOT_SETTINGS and os.stat(path).st_mode & stat.S_IWUSR:
                with contextlib.suppress(OSError), open(path, "rb") as file:
                    found[path] = file.read()
    return found


def _modules() -> list[str]:
    """The newest comes first, and so before any that it needs."""
    with open("/proc/modules") as file:
        return [line.split()[0] for line in file]
