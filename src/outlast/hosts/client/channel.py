"""The harness's end of the channel to an agent: requests, replies and notices, as JSON."""

from __future__ import annotations

import contextlib
import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any

from outlast.agent.wire import Frame, Wire
from outlast.errors import KernelWanted
from outlast.hosts.errors import HostLost, Refused

RawListener = Callable[[dict[str, Any], bytes], None]


class Channel:
    """Any thread may send a request. One thread of the channel's own receives, and runs the listeners."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], stretch: int = 1) -> None:
        self.stretch = stretch  # Each time limit is this many times as long, because the host is slow.
        self._wants_the_kernel = False  # The next request is to say that this is why the agent has gone.
        self.lost: str | None = None  # Why the agent has gone, once it has.
        self.refusals: set[str] = set()  # What processes could not do because they were watched.
        self._wire = Wire(reader, writer)
        self._numbers = itertools.count()
        self._pending: dict[int, Future[Any]] = {}
        self._listeners: dict[str, RawListener] = {}
        self._lock = threading.Lock()
        self._receiver = threading.Thread(target=self._receive, daemon=True)
        self._receiver.start()

    def wait_until_lost(self, seconds: float) -> None:
        """Wait for the agent to go, as it does when its host shuts down."""
        self._receiver.join(seconds * self.stretch)
        if self._receiver.is_alive():
            raise HostLost(f"the host did not shut down within {seconds:g}s")

    def raise_if_the_kernel_is_wanted(self) -> None:
        """It is raised only once. After that the agent is simply lost."""
        if self.lost and self._wants_the_kernel:
            self._wants_the_kernel = False
            raise KernelWanted(f"{self.lost}, which other scenarios share; give this one `needs: [kernel]`")

    def _listen(self, listener: RawListener) -> str:
        """Return a new topic, whose notices go to `listener`. It hears the event `lost` if the agent goes."""
        with self._lock:
            topic = f"t{next(self._numbers)}"
            self._listeners[topic] = listener
        return topic

    def _request(self, operation: str, arguments: dict[str, object], data: bytes, limit_s: float) -> Any:
        try:
            return self._exchange(operation, arguments, data, limit_s * self.stretch)
        except HostLost:
            self.raise_if_the_kernel_is_wanted()
            raise

    def _exchange(self, operation: str, arguments: dict[str, object], data: bytes, limit_s: float) -> Any:
        reply: Future[Any] = Future()
        with self._lock:
            if self.lost:
                raise HostLost(self.lost)
            number = next(self._numbers)
            self._pending[number] = reply
        with contextlib.suppress(OSError, ValueError):  # The receiving thread is about to learn why, and to say so.
            self._wire.send({"id": number, "operation": operation, "arguments": arguments}, data)
        try:
            return reply.result(limit_s)
        except TimeoutError:
            raise HostLost(f"the host did not answer '{operation}' within {limit_s:g}s") from None

    def _receive(self) -> None:
        reason = "the connection to the host was lost"
        try:
            while frame := self._wire.receive():
                if "fatal" in frame.header:
                    reason, self._wants_the_kernel = frame.header["fatal"], "kernel" in frame.header
                    break
                self._deliver(frame)
        except Exception as error:
            reason = f"the host's output could not be taken in: {error}"
        with self._lock:
            self.lost = reason
            listeners = list(self._listeners.values())
        for reply in self._pending.values():
            reply.set_exception(HostLost(reason))
        for listener in listeners:
            listener({"event": "lost", "reason": reason}, b"")

    def _deliver(self, frame: Frame) -> None:
        header, data = frame
        if "refused" in header:
            self.refusals.add(header["refused"])
            return
        if "topic" in header:
            self._listeners[header["topic"]](header, data)
            return
        reply = self._pending.pop(header["id"])
        if "error" in header:
            reply.set_exception(Refused(header["error"], header["errno"]))
        elif "raw" in header:
            reply.set_result(data)
        else:
            reply.set_result(header["result"])


def agent_command(python: str, module: str, *arguments: str) -> list[str]:
    """The command line that runs a module of the agent from this installation, with nothing else importable."""
    start = f"import sys; sys.path.append(sys.argv[1]); from agent.{module} import main; main(*sys.argv[2:])"
    return [python, "-I", "-S", "-c", start, str(Path(__file__).resolve().parents[2]), *arguments]
