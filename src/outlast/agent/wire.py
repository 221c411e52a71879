"""The frames that the harness and the agent exchange: a JSON header and raw bytes."""

from __future__ import annotations

import json
import struct
import threading
from typing import IO, Any

SIZES = struct.Struct(">II")


class Wire:
    """One end of the channel. Any thread may send; one thread receives."""

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        self._reader = reader
        self._writer = writer
        self._sending = threading.Lock()

    def send(self, header: dict[str, Any], data: bytes = b"") -> None:
        head = json.dumps(header).encode()
        with self._sending:
            self._writer.write(SIZES.pack(len(head), len(data)) + head + data)
            self._writer.flush()

    def emit(self, topic: str, event: str, data: bytes = b"", **fields: Any) -> None:
        """Tell the harness something unasked. If it has gone, the receiving side is already cleaning up."""
        try:
            self.send({"topic": topic, "event": event, **fields}, data)
        except (OSError, ValueError):
            return

    def receive(self) -> tuple[dict[str, Any], bytes] | None:
        """The next frame, or None once the other end has gone."""
        try:
            head_size, data_size = SIZES.unpack(self._reader.read(SIZES.size))
            head, data = self._reader.read(head_size), self._reader.read(data_size)
            return (json.loads(head), data) if len(data) == data_size else None
        except (OSError, ValueError, struct.error):
            return None
