"""The frames that the harness and the agent exchange.

A frame is two sizes, a JSON header and raw bytes. The header's keys tell what it is:

- A request has `id`, `operation` and `arguments`.
- A reply has the request's `id`, and then `result`, or `raw` if the result is the bytes, or `error` and `errno`.
- A notice, which the agent sends unasked, has `topic` and `event`.
- `refused` says what a process could not do because it is watched.
- `fatal` says why a host cannot go on. With `kernel`, the reason is that a tool wants to change a shared guest's.
"""

from __future__ import annotations

import contextlib
import json
import struct
import threading
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

SIZES = struct.Struct(">II")


class Frame(NamedTuple):
    header: dict[str, Any]
    data: bytes


class Wire:
    """One end of the channel. Any thread may send, but only one may receive."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader = reader
        self._writer = writer
        self._send_lock = threading.Lock()

    def send(self, header: Mapping[str, object], data: bytes = b"") -> None:
        encoded = json.dumps(header).encode()
        with self._send_lock:
            self._writer.write(SIZES.pack(len(encoded), len(data)) + encoded + data)
            self._writer.flush()

    def emit(self, topic: str, event: str, data: bytes = b"", **fields: object) -> None:
        """Send a notice to the harness."""
        with contextlib.suppress(OSError, ValueError):  # If it has gone, the receiving thread is already cleaning up.
            self.send({"topic": topic, "event": event, **fields}, data)

    def receive(self) -> Frame | None:
        """Return the next frame, or None once the other end has gone."""
        try:
            header_size, data_size = SIZES.unpack(self._reader.read(SIZES.size))
            header = json.loads(self._reader.read(header_size))
            data = self._reader.read(data_size)
        except (OSError, ValueError, struct.error):
            return None
        return Frame(header, data) if len(data) == data_size else None
