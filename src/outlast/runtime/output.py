"""The one sink for a command's output: scan it, cap it, redact it, write it."""

from __future__ import annotations

import threading
from pathlib import Path

from outlast.redact import Redactor, plain

KEEP = 1 << 20  # of each stream's head, and of its tail
KEEP_WHEN_SPENT = 16 << 10
BUDGET = 12 << 20  # for one scenario; past it, each further stream keeps only KEEP_WHEN_SPENT


class Scanner:
    """Finds secrets in a stream, also where one is split across reads."""

    def __init__(self, redactor: Redactor) -> None:
        self.leaked: set[str] = set()
        self._redactor, self._edge = redactor, b""

    def feed(self, data: bytes) -> None:
        if self._redactor.needles:
            window = self._edge + data
            self.leaked |= self._redactor.leaks(window)
            self._edge = window[-self._redactor.reach :]


class Capture(Scanner):
    """One stream. Probes read the raw bytes in memory; the file holds them redacted."""

    def __init__(self, path: Path, redactor: Redactor, keep: int = KEEP) -> None:
        super().__init__(redactor)
        self.path, self.size, self._keep = path, 0, keep
        self._head, self._tail = bytearray(), bytearray()
        self._written: tuple[int, bool] = (0, True)
        self._lock = threading.Lock()

    def feed(self, data: bytes) -> None:
        super().feed(data)
        with self._lock:
            self.size += len(data)
            room = self._keep - len(self._head)
            self._head += data[:room]
            self._tail += data[room:]
            del self._tail[: -self._keep]

    @property
    def kept(self) -> int:
        return len(self._head) + len(self._tail)

    @property
    def cut(self) -> bool:
        return self.size > self.kept

    def parts(self) -> list[str]:
        """What was kept, without terminal escapes: all of it, or the head and the tail."""
        with self._lock:
            pieces = [self._head, self._tail] if self.cut else [self._head + self._tail]
            return [plain(piece.decode(errors="replace")) for piece in pieces]

    @property
    def text(self) -> str:
        return "\n".join(self.parts())

    def redacted(self, complete: bool = True) -> str:
        """An edge can fall inside a secret, so the text next to a cut is dropped, as is a line still being written."""
        parts = self.parts()
        if not complete:
            parts[-1] = parts[-1][: parts[-1].rfind("\n") + 1]
        parts = [self._redactor.text(part) for part in parts]
        if len(parts) == 1:
            return parts[0]
        reach = self._redactor.reach
        return f"{parts[0][:-reach]}\n[... about {self.size - self.kept:,} bytes cut ...]\n{parts[1][reach:]}"

    def tail(self, lines: int = 15) -> str:
        reach = self._redactor.reach
        last = self.parts()[-1]
        text = self._redactor.text(last[-(4000 + reach) :])
        return "\n".join((text[reach:] if len(last) > 4000 + reach else text).splitlines()[-lines:])[-2000:]

    def flush(self, complete: bool) -> None:
        """Write the file anew: the tail rotates through it while the head stays."""
        state = (self.size, complete)
        if self.size and state != self._written:
            self._written = state
            self.path.write_text(self.redacted(complete), encoding="utf-8")
