"""What stands for an engine that has not been needed yet.

Starting dockerd is most of what a new host costs, and many scenarios never use it. So the real containerd and dockerd
are executed, and then held before they have done any work. Whoever lists the processes finds them, with their true
programs, arguments and pids. The agent listens at their sockets in their place, and makes their bridge for them.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import socket
import struct
import threading
from collections.abc import Callable

from .. import proxy
from ..syscalls import StandIn

BRIDGE = b"docker0"
BRIDGE_ADDRESS, BRIDGE_MASK = "172.17.0.1", "255.255.0.0"
SIOCBRADDBR, SIOCSIFHWADDR, SIOCSIFADDR, SIOCSIFNETMASK, SIOCSIFFLAGS = 0x89A0, 0x8924, 0x8916, 0x891C, 0x8914
ARPHRD_ETHER = 1
IFF_UP_BROADCAST_MULTICAST = 0x1003


class Hold:
    """Keeps a daemon at its first steps. It is waiting and not stopped, so a signal can still end it."""

    def __init__(self) -> None:
        self.released = threading.Event()
        self.stand_ins: dict[str, StandIn] = {"go-start": lambda _: None if self.released.is_set() else self.released}


class Doorbell:
    """Listens at a daemon's socket until the daemon's own takes its place. Whoever connects meanwhile is relayed."""

    def __init__(self, path: str, group: int, wake: Callable[[], None]) -> None:
        self._path = path
        self._wake = wake
        self._listener = socket.socket(socket.AF_UNIX)
        os.makedirs(os.path.dirname(path), mode=0o711, exist_ok=True)
        self._listener.bind(path)
        os.chown(path, -1, group)
        os.chmod(path, 0o660)
        self._inode = os.stat(path).st_ino
        self._listener.listen(128)
        threading.Thread(target=self._accept, daemon=True).start()

    def is_replaced(self) -> bool:
        try:
            return os.stat(self._path).st_ino != self._inode
        except FileNotFoundError:
            return False

    def refuse(self) -> None:
        """From now on it is like the socket of a daemon that has died."""
        self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._relay, args=(client,), daemon=True).start()

    def _relay(self, client: socket.socket) -> None:
        with client, socket.socket(socket.AF_UNIX) as daemon, contextlib.suppress(OSError):
            self._wake()
            if self.is_replaced():
                daemon.connect(self._path)
                proxy.relay(client, daemon)


def make_bridge() -> None:
    """Leave the network as dockerd would, for a program that binds to the bridge or reads /sys. dockerd adopts it."""
    with socket.socket() as any_socket:

        def configure(request: int, value: bytes) -> None:
            fcntl.ioctl(any_socket, request, struct.pack("16s24s", BRIDGE, value))

        fcntl.ioctl(any_socket, SIOCBRADDBR, BRIDGE.ljust(16, b"\0"))
        # Without a hardware address of its own, a bridge changes it as containers come and go.
        configure(SIOCSIFHWADDR, struct.pack("H6s", ARPHRD_ETHER, b"\x02\x42" + os.urandom(4)))
        for request, address in ((SIOCSIFADDR, BRIDGE_ADDRESS), (SIOCSIFNETMASK, BRIDGE_MASK)):
            configure(request, struct.pack("H2x4s", socket.AF_INET, socket.inet_aton(address)))
        configure(SIOCSIFFLAGS, struct.pack("H", IFF_UP_BROADCAST_MULTICAST))
    with open("/proc/sys/net/ipv4/ip_forward", "w") as file:
        file.write("1")
