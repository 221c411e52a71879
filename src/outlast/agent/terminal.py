"""The pseudo-terminal that a command can run on, and typing on it as a person would."""

from __future__ import annotations

import contextlib
import fcntl
import os
import re
import struct
import termios
import threading
import time
from collections.abc import Callable

from . import readers

POLL_S = 0.05
ENTER = b"\r"


class Terminal:
    """Make it before the fork. The command's supervisor then plays the part of a login shell."""

    def __init__(self, columns: int, rows: int) -> None:
        self.master, self.slave = os.openpty()
        self.path = os.ttyname(self.slave)
        self._keyboard = os.dup(self.master)  # The command closes `master` when it has read all the output.
        self._closing = threading.Lock()
        self._is_open = True
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def lead_session(self) -> None:
        """The supervisor calls this. If the command led the session, its exit would hang up on its own daemons."""
        os.setsid()
        fcntl.ioctl(self.slave, termios.TIOCSCTTY, 0)

    def go_to_the_foreground(self) -> None:
        """The command calls this, while it ignores SIGTTOU."""
        os.setpgid(0, 0)
        os.tcsetpgrp(self.slave, os.getpid())

    def type(self, data: bytes) -> None:
        with self._closing, contextlib.suppress(OSError):
            if self._is_open:
                os.write(self._keyboard, data)

    def type_when_asked(self, text: bytes, supervisor: int, has_exited: Callable[[], bool]) -> None:
        """Type each line once a process waits for it.

        Typed any earlier, a password would be shown before its prompt has turned the echo off, or be thrown away.
        """
        served: set[readers.Wait] = set()
        for line in re.findall(rb"[^\n]*\n|[^\n]+", text):
            while not (waits := readers.waiting_on(self.path, supervisor) - served):
                if has_exited():
                    return
                time.sleep(POLL_S)
            served |= waits
            self.type(line.replace(b"\n", ENTER))
            time.sleep(POLL_S)

    def close(self) -> None:
        with self._closing:
            self._is_open = False
            os.close(self._keyboard)
