"""Ctrl-C and SIGTERM. The first ends the run; cleanup is never cut short by it or by another."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Interrupts:
    def __init__(self) -> None:
        self.heard = False
        self._shielded = False

    @contextlib.contextmanager
    def handled(self) -> Iterator[None]:
        numbers = SIGNALS if threading.current_thread() is threading.main_thread() else ()
        wanted = [one for one in numbers if one != signal.SIGHUP or signal.getsignal(one) != signal.SIG_IGN]  # nohup
        earlier = {number: signal.signal(number, self._hear) for number in wanted}
        try:
            yield
        finally:
            for number, handler in earlier.items():
                signal.signal(number, handler)

    @contextlib.contextmanager
    def put_off(self) -> Iterator[None]:
        heard_before, self._shielded = self.heard, True
        try:
            yield
        finally:
            self._shielded = False
            if self.heard and not heard_before:
                raise KeyboardInterrupt

    def _hear(self, *_: object) -> None:
        first, self.heard = not self.heard, True
        if first and not self._shielded:
            raise KeyboardInterrupt
