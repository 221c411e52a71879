"""A proxy for the Docker API that fails or holds chosen calls.

It reads only the head of a request and allows one request a connection. All else is copied byte for byte in both
directions, so exec, attach, logs and events stream as they do without it.
"""

from __future__ import annotations

import contextlib
import functools
import json
import os
import re
import select
import socket
import struct
import threading

from . import helpers
from .traps import Trap

HEAD_LIMIT = 1 << 20
REQUEST_LINE = re.compile(rb"(\w+) (?:/v[\d.]+(?=/))?([^? ]*)")
CREDENTIALS = struct.Struct("iII")  # These are a pid, a uid and a gid.


class Proxy:
    def __init__(self, path: str, engine: str) -> None:
        self.traps: list[Trap] = []
        self._engine = engine
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(path)
        # Whoever may use the engine may use the proxy.
        with contextlib.suppress(PermissionError, FileNotFoundError):
            os.chown(path, -1, os.stat(engine).st_gid)
            os.chmod(path, 0o660)
        self._listener.listen(128)
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        while True:
            client, _ = self._listener.accept()
            threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        with client, socket.socket(socket.AF_UNIX) as engine, contextlib.suppress(OSError):
            head, body = _read_head(client)
            line = REQUEST_LINE.match(head)
            call = b" ".join(line.groups()).decode("latin-1") if line else ""
            pid = _pid_of(client)
            is_in_a_helper = functools.partial(helpers.is_in_a_helper, pid)
            caught = [trap for trap in self.traps if trap.catches(call, is_in_a_helper)]
            if not _passes(caught, "before", call, client):
                return
            engine.connect(self._engine)
            engine.sendall(_one_request(head) + body)
            threading.Thread(target=_copy, args=(client, engine), daemon=True).start()
            try:
                answer = engine.recv(1 << 16)
                if _passes(caught, "after", call, client):
                    client.sendall(answer)
                    _copy(engine, client)
            finally:
                for end in (client, engine):
                    with contextlib.suppress(OSError):
                        end.shutdown(socket.SHUT_RDWR)


def _pid_of(client: socket.socket) -> int:
    pid: int = CREDENTIALS.unpack(client.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, CREDENTIALS.size))[0]
    return pid


def _passes(caught: list[Trap], when: str, call: str, client: socket.socket) -> bool:
    """Spring the traps set for this moment, and say whether the call goes on."""
    for trap in caught:
        if trap.rule["when"] != when:
            continue
        trap.spring(call, _pid_of(client))
        if trap.rule["action"] == "fail":
            _refuse(client, trap.rule["status"], trap.rule["message"])
            return False
        if trap.rule["action"] == "drop" or (trap.rule["action"] == "hold" and _hung_up(client)):
            return False
    return True


def _read_head(client: socket.socket) -> tuple[bytes, bytes]:
    received = b""
    while b"\r\n\r\n" not in received:
        data = client.recv(1 << 16)
        if not data or len(received) > HEAD_LIMIT:
            raise ConnectionError("no request")
        received += data
    head, _, body = received.partition(b"\r\n\r\n")
    return head, body


def _one_request(head: bytes) -> bytes:
    """Ask the engine to close the connection after its answer, unless the request takes the connection over."""
    if not re.search(rb"(?im)^upgrade:", head) and not head.startswith(b"PRI "):
        head = re.sub(rb"(?i)\r\nconnection:[^\r]*", b"", head) + b"\r\nConnection: close"
    return head + b"\r\n\r\n"


def relay(client: socket.socket, server: socket.socket) -> None:
    """Copy in both directions until the server has said all that it has to."""
    threading.Thread(target=_copy, args=(client, server), daemon=True).start()
    _copy(server, client)
    for end in (client, server):
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


def _copy(source: socket.socket, target: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.recv(1 << 16):
            target.sendall(data)
    with contextlib.suppress(OSError):
        target.shutdown(socket.SHUT_WR)


def _refuse(client: socket.socket, status: int, message: str) -> None:
    body = json.dumps({"message": message}).encode()
    head = f"HTTP/1.1 {status} Error\r\nContent-Type: application/json\r\nContent-Length: {len(body)}\r\n"
    client.sendall(head.encode() + b"Connection: close\r\n\r\n" + body)
    client.shutdown(socket.SHUT_WR)
    # A client that is still sending would see a reset and not the error, so read it to its end.
    while client.recv(1 << 16):
        pass


def _hung_up(client: socket.socket) -> bool:
    poller = select.poll()
    poller.register(client, select.POLLHUP)
    return bool(poller.poll(0))
