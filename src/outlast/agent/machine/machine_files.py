"""The files in /etc that describe the machine, and that a new host needs its own version of."""

from __future__ import annotations

import contextlib
import json

from . import engine, uplink
from .root import HOSTNAME
from .systemd_setup import write

# With these, the host pulls images from where the machine does.
REGISTRY_SETTINGS = ("registry-mirrors", "insecure-registries")


def replace(has_route_out: bool) -> None:
    """Call this on the first boot, inside the host's root."""
    hosts = [f"127.0.0.1 localhost {HOSTNAME}", "::1 localhost"]
    resolver = ["nameserver 127.0.0.1"]
    engine_settings: dict[str, object] = {"storage-driver": "overlay2"}
    if has_route_out:
        hosts += [line for line in _lines("/etc/hosts") if not line.startswith(("127.", "::1"))]
        resolver = [f"nameserver {uplink.NAME_SERVER}"]
        resolver += [line for line in _lines("/etc/resolv.conf") if line.startswith(("search", "domain"))]
        with contextlib.suppress(OSError):
            engine_settings |= {key: value for key, value in engine.read_settings().items() if key in REGISTRY_SETTINGS}
    write("/etc/hostname", f"{HOSTNAME}\n")
    write("/etc/hosts", "\n".join(hosts) + "\n")
    write("/etc/resolv.conf", "\n".join(resolver) + "\n")
    write(engine.SETTINGS, json.dumps(engine_settings))


def _lines(path: str) -> list[str]:
    """The file may be a link into the machine's /run, which the host does not have."""
    try:
        with open(path, errors="replace") as file:
            return [line.strip() for line in file]
    except OSError:
        return []
