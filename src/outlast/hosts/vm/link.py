"""Reaching a guest from any process of its run, by the files in the guest's folder."""

from __future__ import annotations

import contextlib
import json
import socket
import threading
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from outlast.agent import proxy
from outlast.agent.machine.guest import READY, GuestSettings
from outlast.errors import Inconclusive
from outlast.hosts import ledger
from outlast.hosts.vm import qemu

SETTINGS = "guest.json"
PROCESS = "qemu-process"  # This has its identity, as the ledger writes one.
COMPLAINTS = "errors.log"  # QEMU and the file server write here.
PORT = "port"  # This is there once the guest has booted.
BOOT_LIMIT_S = 120
DYING_S = 2
POLL_S = 0.05
LAST_LINES = 3


class Link:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.monitor = qemu.Monitor(folder)
        self.settings = GuestSettings.load(str(folder / SETTINGS))

    def boot(self) -> None:
        """Return when the guest is up. Whoever comes first lets it start."""
        with FileLock(self.folder / "lock"):
            if not (self.folder / PORT).exists():
                self._wait_until((self.folder / qemu.MONITOR).exists)
                try:
                    self.monitor.call("cont")
                except Inconclusive as error:
                    raise Inconclusive(self.last_words(is_expected=True) or str(error)) from None
                self._wait_until(lambda: READY in self._read(qemu.CONSOLE))
                (self.folder / PORT).write_text(str(self.monitor.forwarded_port()))
                with self.ask("set_the_time", now=time.time()) as answer:
                    answer.recv(1)
        if words := self.last_words():
            raise Inconclusive(words)

    def ask(self, request: str, **arguments: object) -> socket.socket:
        """See `outlast.agent.machine.guest.Requests`. Any account can connect to the port, so it takes the secret."""
        connection = socket.create_connection(("127.0.0.1", int(self._read(PORT))))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(f"{self.settings.secret}{json.dumps([request, arguments])}\n".encode())
        return connection

    def forward(self, here: Path, there: str) -> Callable[[], None]:
        """Make a socket that leads to one in the guest. Return the function that closes it."""
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(here))
        listener.listen()

        def relay(client: socket.socket) -> None:
            with client, contextlib.suppress(OSError), self.ask("connect", path=there) as guest:
                proxy.relay(client, guest)

        def accept() -> None:
            with listener, contextlib.suppress(OSError):
                while True:
                    threading.Thread(target=relay, args=(listener.accept()[0],), daemon=True).start()

        threading.Thread(target=accept, daemon=True).start()
        return lambda: listener.shutdown(socket.SHUT_RDWR)

    def last_words(self, is_expected: bool = False) -> str | None:
        """Say so if the guest has ended. Its connections close a moment before that shows."""
        identity, deadline = self._read(PROCESS), time.monotonic() + (DYING_S if is_expected else 0)
        while identity and ledger.identity_of(int(identity.split()[0])) == identity:
            if time.monotonic() >= deadline:
                return None
            time.sleep(POLL_S)
        # A kernel's own lines start with the time. They come last, and only say that its first process has ended.
        console = [line for line in self._read(qemu.CONSOLE).splitlines() if not line.startswith("[") and line != READY]
        said = [*console, *self._read(COMPLAINTS).splitlines()][-LAST_LINES:]
        return f"the guest has ended: {' / '.join(said) or 'it was killed, or its kernel has stopped'}"

    def _wait_until(self, condition: Callable[[], bool]) -> None:
        limit_s = BOOT_LIMIT_S * self.settings.stretch
        deadline = time.monotonic() + limit_s
        while not condition():
            if words := self.last_words():
                raise Inconclusive(words)
            if time.monotonic() > deadline:
                raise Inconclusive(f"the guest did not boot within {limit_s}s")
            time.sleep(POLL_S)

    def _read(self, name: str) -> str:
        try:
            return (self.folder / name).read_text(errors="replace")
        except FileNotFoundError:
            return ""
