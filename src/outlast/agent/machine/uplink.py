"""A systemd host's uplink: an interface with an address and a default route, which lead nowhere."""

from __future__ import annotations

import subprocess

from . import systemd_setup

LEASE = "/etc/outlast-lease"  # This has the last part of the address.
NETWORK = "192.0.2"  # These addresses are reserved for documentation.
FIRST_LEASE = 10
CREATE = ["link add eth0 type veth peer name eth0-peer", "link set eth0-peer up"]


def create() -> None:
    _ip(CREATE)


def connect() -> None:
    address = f"{NETWORK}.{_lease()}"
    _ip(
        [
            "addr flush dev eth0",
            "link set eth0 up",
            f"addr add {address}/24 dev eth0",
            f"route add default via {NETWORK}.1",
        ]
    )


def change_address() -> str:
    lease = _lease() + 1
    systemd_setup.write(LEASE, str(lease))
    subprocess.run(["sync", LEASE, "/etc"], check=True)
    connect()
    return f"{NETWORK}.{lease}"


def _lease() -> int:
    try:
        with open(LEASE) as file:
            return int(file.read())
    except FileNotFoundError:
        return FIRST_LEASE


def _ip(commands: list[str]) -> None:
    subprocess.run(["ip", "-batch", "-"], input="\n".join(commands), text=True, check=True)
