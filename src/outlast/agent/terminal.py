"""An interactive shell on a pseudo-terminal."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import struct
import termios
import threading
from collections.abc import Callable

from .commands import Command
from .wire import Wire


class Terminal:
    """Emits `output` as it comes, and `done` when the shell has exited."""

    def __init__(
        self,
        wire: Wire,
        topic: str,
        env: dict[str, str],
        cwd: str,
        columns: int,
        rows: int,
        become: Callable[[], None] | None,
    ) -> None:
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

        def attach() -> None:
            fcntl.ioctl(slave, termios.TIOCSCTTY, 0)
            for stream in (0, 1, 2):
                os.dup2(slave, stream)
            if become:
                become()

        argv = ["bash", "--norc", "-i"] if shutil.which("bash", path=env["PATH"]) else ["sh", "-i"]
        self.command = Command(wire, topic, argv, env, cwd, b"", attach)
        os.close(slave)
        self.command.follow(None, until_closed=False)
        threading.Thread(target=self._relay, args=(wire, topic), daemon=True).start()

    def type(self, data: bytes) -> None:
        with contextlib.suppress(OSError):
            os.write(self._master, data)

    def _relay(self, wire: Wire, topic: str) -> None:
        with contextlib.suppress(OSError):
            while data := os.read(self._master, 1 << 16):
                wire.emit(topic, "output", data)
