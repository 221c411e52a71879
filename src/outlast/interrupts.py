"""Ctrl-C, SIGTERM and SIGHUP. The first signal ends the command, but no signal cuts cleanup short.

A signal is the whole process's, so the command line, `Sessions` and the pytest plugin all share this one state.
"""

from __future__ import annotations

import contextlib
import signal
import threading
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass
class _State:
    is_handled: bool = False
    is_held: bool = False
    received: bool = False


_state = _State()


def received() -> bool:
    """Whether a signal has come since the outermost `handled` block began."""
    return _state.received


@contextlib.contextmanager
def handled() -> Iterator[None]:
    """Within this block, the first signal raises KeyboardInterrupt and later ones are ignored. Blocks may be nested."""
    if _state.is_handled:
        yield
        return
    previous_handlers = {number: signal.signal(number, _on_signal) for number in _signals_to_handle()}
    _state.is_handled = True
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
        _state.is_handled = _state.received = False


@contextlib.contextmanager
def held() -> Iterator[None]:
    """Within this block a signal raises nothing, and only `received` tells of it."""
    held_before = _state.is_held
    _state.is_held = True
    try:
        yield
    finally:
        _state.is_held = held_before


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """If the first signal comes within this block, KeyboardInterrupt is raised only when the outermost one ends."""
    received_before = _state.received
    try:
        with held():
            yield
    finally:
        if _state.received and not received_before and not _state.is_held:
            raise KeyboardInterrupt


@contextlib.contextmanager
def allowed() -> Iterator[None]:
    """Lift `held` within this block. If a signal has already come, the block does not start."""
    held_before = _state.is_held
    _state.is_held = False
    try:
        if _state.received:
            raise KeyboardInterrupt
        yield
    finally:
        _state.is_held = held_before


@contextlib.contextmanager
def without_traceback() -> Iterator[None]:
    """Forget where a signal came within this block.

    It may have come at an instruction that belongs to no line, and pytest crashes when it prints such a place.
    """
    try:
        yield
    except KeyboardInterrupt:
        if _state.received:
            raise KeyboardInterrupt from None
        raise  # pytest stops itself with a subclass of this, as when a file cannot be collected.


def _on_signal(*_: object) -> None:
    is_first = not _state.received
    _state.received = True
    if is_first and not _state.is_held:
        raise KeyboardInterrupt


def _signals_to_handle() -> list[signal.Signals]:
    if threading.current_thread() is not threading.main_thread():
        return []  # Python lets only the main thread set a handler.
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Under nohup, SIGHUP must stay ignored.
        signals.append(signal.SIGHUP)
    return signals
