"""The harness's end of the channel to an agent."""

from __future__ import annotations

import contextlib
import itertools
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from pathlib import Path
from typing import IO, Any

from outlast.agent.wire import Wire
from outlast.hosts.errors import HostLost, Refused

Listener = Callable[[dict[str, Any], bytes], None]
CALL_LIMIT_S = 60.0
READ_LIMIT = 64 << 20


class Agent:
    """Calls the agent's operations and hands its events to listeners, on a thread of its own."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes], limit: float = CALL_LIMIT_S) -> None:
        self._wire = Wire(reader, writer)
        self._numbers = itertools.count()
        self._pending: dict[int, Future[Any]] = {}
        self._listeners: dict[str, Listener] = {}
        self._lock = threading.Lock()
        self.lost: str | None = None
        threading.Thread(target=self._receive, daemon=True).start()
        self.facts: dict[str, Any] = self.call("hello", patience=limit)

    def call(self, operation: str, /, data: bytes = b"", patience: float = CALL_LIMIT_S, **arguments: Any) -> Any:
        return self.begin(operation, data, patience, **arguments)()

    def begin(
        self, operation: str, /, data: bytes = b"", patience: float = CALL_LIMIT_S, **arguments: Any
    ) -> Callable[[], Any]:
        """Send a call without waiting. The function returned gives the answer, or raises."""
        answer: Future[Any] = Future()
        number, deadline = next(self._numbers), time.monotonic() + patience
        with self._lock:
            if self.lost:
                answer.set_exception(HostLost(self.lost))
                return answer.result
            self._pending[number] = answer
        with contextlib.suppress(OSError, ValueError):  # the receiving thread is about to learn why
            self._wire.send({"id": number, "operation": operation, "arguments": arguments}, data)

        def wait() -> Any:
            try:
                return answer.result(deadline - time.monotonic())
            except TimeoutError:
                raise HostLost(f"the host did not answer '{operation}' within {patience:g}s") from None

        return wait

    def listen(self, listener: Listener) -> str:
        """A new topic, whose events go to `listener`. It hears `lost` if the agent goes."""
        topic = f"t{next(self._numbers)}"
        self._listeners[topic] = listener
        return topic

    def read(self, path: str) -> bytes | None:
        """A file's bytes, or None if it is not there."""
        data: bytes | None = self.call("read", path=path, limit=READ_LIMIT)
        return data

    def write(self, path: str, data: bytes, mode: int | None = None) -> None:
        self.call("write", data, path=path, mode=mode)

    def _receive(self) -> None:
        reason = "the connection to the host was lost"
        try:
            while frame := self._wire.receive():
                header, data = frame
                if "fatal" in header:
                    reason = header["fatal"]
                    break
                if "topic" in header:
                    self._listeners[header["topic"]](header, data)
                elif "error" in header:
                    self._pending.pop(header["id"]).set_exception(Refused(header["error"], header["errno"]))
                else:
                    self._pending.pop(header["id"]).set_result(data if "raw" in header else header["result"])
        except Exception as error:
            reason = f"the host's output could not be taken in: {error}"
        with self._lock:
            self.lost = reason
        for answer in self._pending.values():
            answer.set_exception(HostLost(reason))
        for listener in list(self._listeners.values()):
            listener({"event": "lost", "reason": reason}, b"")


def agent_command(python: str, module: str, *arguments: str) -> list[str]:
    """The command line that runs a module of the agent from this installation, with nothing else importable."""
    start = f"import sys; sys.path.append(sys.argv[1]); from agent.{module} import main; main(*sys.argv[2:])"
    return [python, "-I", "-S", "-c", start, str(Path(__file__).resolve().parents[1]), *arguments]
