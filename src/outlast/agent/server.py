"""The loop that answers the harness."""

from __future__ import annotations

import contextlib
import os
import sys
import threading
import time

from . import refusals
from .operations import Operations
from .wire import Frame, Wire


def operation_names(operations: type[Operations]) -> set[str]:
    return {name for name in dir(operations) if not name.startswith("_")}


class Server:
    def __init__(self, wire: Wire, operations: Operations) -> None:
        self._wire = wire
        self._operations = operations
        self._names = operation_names(type(operations))
        self.last_heard = time.monotonic()
        refusals.report_on(wire)

    def serve(self) -> None:
        """Answer each request in a thread of its own, until the harness goes away."""
        while request := self._wire.receive():
            self.last_heard = time.monotonic()
            threading.Thread(target=self._answer, args=(request,), daemon=True).start()

    def _answer(self, request: Frame) -> None:
        reply = {"id": request.header["id"]}
        data = b""
        try:
            result = self._perform(request)
        except Exception as error:
            reply["error"] = str(error) or type(error).__name__
            reply["errno"] = getattr(error, "errno", None)
        else:
            if isinstance(result, bytes):
                reply["raw"] = True
                data = result
            else:
                reply["result"] = result
        with contextlib.suppress(OSError, ValueError):  # The harness has gone, and `serve` is about to return.
            self._wire.send(reply, data)

    def _perform(self, request: Frame) -> object:
        name = request.header["operation"]
        if name not in self._names:
            raise ValueError(f"this host has no operation '{name}'")
        arguments = request.header["arguments"]
        if request.data:
            arguments["data"] = request.data
        return getattr(self._operations, name)(**arguments)


def main(silence: str | None = None) -> None:
    """Serve over standard input and output. However the harness goes, everything that it started here is ended.

    Over a network a dead harness may never close the channel, so `silence` is how many seconds it may say nothing.
    """
    silence_limit_s = float(silence or "inf")
    wire = Wire(sys.stdin.buffer, sys.stdout.buffer)
    operations = Operations(wire)
    server = Server(wire, operations)
    serving = threading.Thread(target=server.serve, daemon=True)
    serving.start()
    while serving.is_alive() and time.monotonic() - server.last_heard <= silence_limit_s:
        serving.join(1)
    operations.end()
    os._exit(0)
