"""The files in /etc that describe the machine, and that a new host needs its own version of."""

from __future__ import annotations

import contextlib
import json
import re

from . import engine, uplink
from .root import HOSTNAME
from .systemd_setup import write

# Docker 20.10 makes this key when it first starts, and syncs it. On a dormant engine that would happen in the middle of
# a scenario, and save the tool's unsynced writes. The key protects nothing, so it is the curve's own base point.
ENGINE_KEY_FILE = "/etc/docker/key.json"
ENGINE_KEY = {
    "kty": "EC",
    "crv": "P-256",
    "d": "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAE",
    "x": "axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY",
    "y": "T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU",
}
# Only these lines of /etc/environment are kept. GitHub's has its own XDG folders, which user services would inherit.
FOR_ANYONE = re.compile(r"(export )?(PATH|LANG|LC_\w+|\w+_proxy)=", re.IGNORECASE)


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
            machines = engine.read_settings()
            engine_settings |= {key: machines[key] for key in engine.REGISTRY_SETTINGS if key in machines}
    write("/etc/environment", "".join(f"{line}\n" for line in _lines("/etc/environment") if FOR_ANYONE.match(line)))
    write("/etc/hostname", f"{HOSTNAME}\n")
    write("/etc/hosts", "\n".join(hosts) + "\n")
    write("/etc/resolv.conf", "\n".join(resolver) + "\n")
    write(engine.SETTINGS, json.dumps(engine_settings))
    write(ENGINE_KEY_FILE, json.dumps(ENGINE_KEY))


def _lines(path: str) -> list[str]:
    """The file may be a link into the machine's /run, which the host does not have."""
    try:
        with open(path, errors="replace") as file:
            return [line.strip() for line in file]
    except OSError:
        return []
