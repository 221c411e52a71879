"""Ctrl-C, SIGTERM and SIGHUP. The first signal ends the run, but no signal cuts cleanup short."""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator


class Interrupts:
    def __init__(self) -> None:
        self.received = False
        self._deferring = False

    @contextlib.contextmanager
    def handled(self) -> Iterator[None]:
        """Within this block, the first signal raises KeyboardInterrupt and later ones are ignored."""
        previous_handlers = {number: signal.signal(number, self._on_signal) for number in _signals_to_handle()}
        try:
            yield
        finally:
            for number, handler in previous_handlers.items():
                signal.signal(number, handler)

    @contextlib.contextmanager
    def deferred(self) -> Iterator[None]:
        """If the first signal comes within this block, KeyboardInterrupt is raised only when the block ends."""
        received_before = self.received
        self._deferring = True
        try:
            yield
        finally:
            self._deferring = False
            if self.received and not received_before:
                raise KeyboardInterrupt

    @contextlib.contextmanager
    def without_traceback(self) -> Iterator[None]:
        """Forget where a signal came within this block.

        It may have come at an instruction that belongs to no line, and pytest crashes when it prints such a place.
        """
        try:
            yield
        except KeyboardInterrupt:
            if self.received:
                raise KeyboardInterrupt from None
            raise  # pytest stops itself with a subclass of this, as when a file cannot be collected.

    def _on_signal(self, *_: object) -> None:
        is_first = not self.received
        self.received = True
        if is_first and not self._deferring:
            raise KeyboardInterrupt


def _signals_to_handle() -> list[signal.Signals]:
    if threading.current_thread() is not threading.main_thread():
        return []  # Python lets only the main thread set a handler.
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, SIGHUP must stay ignored.
        signals.append(signal.SIGHUP)
    return signals
