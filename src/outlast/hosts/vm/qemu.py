"""QEMU's command line, and what is asked of its monitor."""

from __future__ import annotations

import asyncio
import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outlast.agent.machine import uplink
from outlast.agent.machine.guest import PORT
from outlast.errors import Inconclusive

# A host's own uplink has the same network. So nothing on a host can reach these, nor the machine's loopback addresses.
GATEWAY = uplink.GATEWAY
FILE_SERVER_ADDRESS = f"{uplink.NETWORK}.4"
GUEST_ADDRESS = f"{uplink.NETWORK}.15"
# These are in the folder in which QEMU runs.
MONITOR, CONSOLE, INITRD, SERVE_FILES = "monitor.sock", "console.log", "initrd.cpio", "serve-files"
QUICK_BOOT = "mitigations=off cryptomgr.notests"
MOST_CORES = 8
MONITOR_LIMIT_S = 60


@dataclass(frozen=True)
class Architecture:
    package: str
    machine: str
    console: str
    emulated_cpu: str
    real_cpu: str


ARCHITECTURES = {
    # With kvm-clock, a guest that wakes would not ask its battery clock how long it has slept.
    "x86_64": Architecture("qemu-system-x86", "pc", "ttyS0", "Nehalem,+rdrand", "host,kvmclock=off"),
    "aarch64": Architecture("qemu-system-arm", "virt,gic-version=max", "ttyAMA0", "cortex-a72", "host"),
}
PROGRAM = f"qemu-system-{platform.machine()}"


def has_kvm() -> bool:
    """A cloud's machine may have /dev/kvm without the processor's help, and a stock kernel does not boot on that."""
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return False
    return platform.machine() != "x86_64" or bool(re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()))


def command(image: Path, disk: int, memory: int, has_route_out: bool) -> list[str]:
    """`disk` is an open file. The guest does not start until its monitor is told to go on."""
    kind = ARCHITECTURES[platform.machine()]
    accelerator, cpu = ("kvm", kind.real_cpu) if has_kvm() else ("tcg", kind.emulated_cpu)
    network = [
        *("user", "id=network", "ipv6=off", f"restrict={'off' if has_route_out else 'on'}"),
        f"hostfwd=tcp:127.0.0.1:0-{GUEST_ADDRESS}:{PORT}",
        f"guestfwd=tcp:{FILE_SERVER_ADDRESS}:564-cmd:/bin/sh {SERVE_FILES}",
    ]
    return [
        *(PROGRAM, "-S", "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none"),
        *("-machine", kind.machine, "-accel", accelerator, "-cpu", cpu),
        *("-smp", str(min(len(os.sched_getaffinity(0)), MOST_CORES)), "-m", f"{memory >> 20}M"),
        *("-kernel", str(image), "-initrd", INITRD),
        *("-append", f"console={kind.console} quiet panic=-1 {QUICK_BOOT} apparmor=0"),
        *("-serial", f"file:{CONSOLE}", "-qmp", f"unix:{MONITOR},server=on,wait=off"),
        *("-netdev", ",".join(network), "-device", "virtio-net-pci,netdev=network,romfile="),
        *("-drive", f"file=/proc/self/fd/{disk},format=raw,if=virtio,cache=unsafe,discard=unmap"),
    ]


class Monitor:
    """QEMU serves one client at a time, so each call has a connection of its own."""

    def __init__(self, folder: Path) -> None:
        self._socket = str(folder / MONITOR)

    def call(self, name: str, arguments: dict[str, object] | None = None) -> Any:
        from qemu.qmp import QMPClient, QMPError  # It is slow to import, and every run imports this module.

        async def ask() -> object:
            client = QMPClient()
            await client.connect(self._socket)
            try:
                return await client.execute(name, arguments)
            finally:
                await client.disconnect()

        try:
            return asyncio.run(asyncio.wait_for(ask(), MONITOR_LIMIT_S))
        except (QMPError, OSError, EOFError) as error:
            raise Inconclusive(f"QEMU did not carry out `{name}`: {error or 'it did not answer'}") from None

    def forwarded_port(self) -> int:
        """The port of the machine's loopback address that leads to the guest."""
        (port,) = re.findall(r"HOST_FORWARD\]\s+\d+\s+127\.0\.0\.1\s+(\d+)", self.type("info usernet"))
        return int(port)

    def type(self, line: str) -> str:
        """Run a command that only the monitor for people has."""
        return str(self.call("human-monitor-command", {"command-line": line}))
