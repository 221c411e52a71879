"""A host's uplink: an interface with an address and a default route. Without a route out, they lead nowhere."""

from __future__ import annotations

import subprocess

from . import systemd_setup

LEASE = "/etc/outlast-lease"  # This has the last part of the address.
INTERFACE = "eth0"
# These are slirp4netns's addresses.
NETWORK = "10.0.2"
GATEWAY = f"{NETWORK}.2"
NAME_SERVER = f"{NETWORK}.3"
FIRST_LEASE = 100
LIMIT_S = 60


def create() -> None:
    """Make an interface that leads nowhere."""
    _ip([f"link add {INTERFACE} type veth peer name {INTERFACE}-peer", f"link set {INTERFACE}-peer up"])


def connect() -> None:
    address = f"{NETWORK}.{_lease()}"
    _ip(
        [
            f"addr flush dev {INTERFACE}",
            f"link set {INTERFACE} up",
            f"addr add {address}/24 dev {INTERFACE}",
            f"route add default via {GATEWAY}",
        ]
    )


def change_address() -> str:
    lease = _lease() + 1
    systemd_setup.write(LEASE, str(lease))
    subprocess.run(["sync", LEASE, "/etc"], check=True, timeout=LIMIT_S)
    connect()
    return f"{NETWORK}.{lease}"


def _lease() -> int:
    try:
        with open(LEASE) as file:
            return int(file.read())
    except FileNotFoundError:
        return FIRST_LEASE


def _ip(commands: list[str]) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True, timeout=LIMIT_S)
