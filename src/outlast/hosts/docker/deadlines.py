"""Deadlines for calls and streams that have none of their own.

A socket's timeout does not bound a call, because a peer that sends a byte now and then never trips it, and the Docker
SDK turns it off for streams. So the work runs on a daemon thread, which the caller stops waiting for.
"""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from typing import TypeVar

Item = TypeVar("Item")

READ_AHEAD = 64  # The most items of a stream that are held in memory.


def call(work: Callable[[], Item], limit_s: float) -> Item:
    """Return what `work` returns or raise what it raises, unless it takes too long: then raise TimeoutError."""
    return _start(work).result(limit_s)


def stream(source: Callable[[], Iterable[Item]], limit_s: float, silence_s: float) -> Iterator[Item]:
    """Yield the items of `source()`. Raise TimeoutError if all take over `limit_s`, or one takes over `silence_s`."""
    deadline = time.monotonic() + limit_s
    items: queue.SimpleQueue[tuple[Item] | None] = queue.SimpleQueue()  # None marks the end.
    room = threading.Semaphore(READ_AHEAD)
    abandoned = threading.Event()

    def read() -> None:
        try:
            for item in source():
                room.acquire()
                if abandoned.is_set():
                    return
                items.put((item,))
        finally:
            items.put(None)

    reading = _start(read)
    try:
        while (time_left := deadline - time.monotonic()) > 0:
            entry = items.get(timeout=min(time_left, silence_s))
            if entry is None:
                return reading.result()  # This raises the source's error, if it had one.
            room.release()
            yield entry[0]
        raise TimeoutError
    except queue.Empty:
        raise TimeoutError from None
    finally:
        abandoned.set()
        room.release()


def _start(work: Callable[[], Item]) -> Future[Item]:
    """A ThreadPoolExecutor will not do: Python waits for its threads when it exits."""
    outcome: Future[Item] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome
