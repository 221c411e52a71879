"""The host's network, as a program on the host sees it."""

from __future__ import annotations

import socket
import urllib.parse

from . import processes
from .messages import FetchRecord

BODY_LIMIT = 1 << 20
TCP_LISTENING = "0A"  # The state in /proc/net/tcp.
UNIX_LISTENING = "00010000"  # The flags in /proc/net/unix.


def listen(port: int) -> socket.socket:
    """Return a socket that takes the port and never answers."""
    if socket.has_dualstack_ipv6():
        return socket.create_server(("", port), family=socket.AF_INET6, dualstack_ipv6=True)
    return socket.create_server(("", port))


def fetch(url: str, seconds: float) -> FetchRecord:
    """GET a URL, with no proxy and no redirect. A server that does not answer is a result, not an error."""
    import http.client  # It is slow to import, and most scenarios never need it.

    parts = urllib.parse.urlsplit(url)
    target = parts.path or "/"
    if parts.query:
        target += f"?{parts.query}"
    connection_class = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    connection = connection_class(parts.netloc, timeout=seconds)
    try:
        connection.request("GET", target)
        response = connection.getresponse()
        body = response.read(BODY_LIMIT + 1)
    except (OSError, http.client.HTTPException) as error:
        return {"error": str(error) or type(error).__name__}
    finally:
        connection.close()
    return {"status": response.status, "body": body.decode(errors="replace"), "cut": len(body) > BODY_LIMIT}


def listeners(owners: list[processes.Process], every_tcp_port: bool) -> dict[str, str]:
    """Map each address that these processes listen on to the command line of its process.

    With `every_tcp_port`, the TCP ports of other processes are listed too, with an empty command line.
    """
    pid_of_socket = {}
    for process in owners:
        for name in processes.open_files(process.pid):
            if name.startswith("socket:"):
                pid_of_socket[name] = process.pid

    unix = _unix_sockets()
    tcp = _tcp_listeners() if every_tcp_port or pid_of_socket.keys() - unix.keys() else {}

    found = dict.fromkeys(tcp.values(), "") if every_tcp_port else {}
    for name, pid in pid_of_socket.items():
        if address := tcp.get(name) or unix.get(name):
            found[address] = processes.command_line(pid)
    return found


def has_a_listener(pid: int) -> bool:
    """Whether anything waits for messages in the network namespace of this process."""
    has_unix_listener = any(row[3:4] == [UNIX_LISTENING] for row in _table("unix", pid))
    has_tcp_listener = any(row[3] == TCP_LISTENING for name in ("tcp", "tcp6") for row in _tcp_table(name, pid))
    return has_unix_listener or has_tcp_listener or bool(_table("udp", pid) or _table("udp6", pid))


def _unix_sockets() -> dict[str, str | None]:
    """Map every Unix socket, as /proc names an open one, to its address if it listens on one."""
    found = {}
    for row in _table("unix"):
        if len(row) > 6:  # A line break in a socket's path makes a shorter row.
            flags, inode, path = row[3], row[6], " ".join(row[7:])
            found[f"socket:[{inode}]"] = f"unix {path}" if path and flags == UNIX_LISTENING else None
    return found


def _tcp_listeners() -> dict[str, str]:
    """Map each listening TCP socket, as /proc names an open one, to its address."""
    found = {}
    for name, family in (("tcp", socket.AF_INET), ("tcp6", socket.AF_INET6)):
        for row in _tcp_table(name):
            local_address, state, inode = row[1], row[3], row[9]
            if state == TCP_LISTENING:
                found[f"socket:[{inode}]"] = f"tcp {decode_address(local_address, family)}"
    return found


def decode_address(written: str, family: socket.AddressFamily) -> str:
    """Turn "0100007F:1F90" into "127.0.0.1:8080". The kernel prints an address as little-endian 32-bit words."""
    address, port = written.split(":")
    words = [bytes.fromhex(address[start : start + 8]) for start in range(0, len(address), 8)]
    packed = b"".join(word[::-1] for word in words)
    return f"{socket.inet_ntop(family, packed)}:{int(port, 16)}"


def _tcp_table(name: str, pid: int | str = "self") -> list[list[str]]:
    """Reading one walks the kernel's whole hash, which takes about 5 ms, so the sockets are counted first."""
    counts = processes.read_proc(f"{pid}/net/sockstat{name.removeprefix('tcp')}")
    return [] if f"{name.upper()}: inuse 0".encode() in counts else _table(name, pid)


def _table(name: str, pid: int | str = "self") -> list[list[str]]:
    """Return the rows of a table in /proc/net, without its heading."""
    lines = processes.read_proc(f"{pid}/net/{name}").decode(errors="replace").splitlines()
    return [line.split() for line in lines[1:]]
