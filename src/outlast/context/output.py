"""Where all of a command's output goes. It is searched for secrets, capped, redacted and written to a file."""

from __future__ import annotations

import threading
from pathlib import Path

from outlast.redact import Redactor, plain

KEEP = 1 << 20  # This much of a stream's head is kept, and as much of its tail.
BUDGET = 12 << 20  # Once a scenario has kept this much, each further stream keeps only KEEP_WHEN_SPENT.
KEEP_WHEN_SPENT = 16 << 10
TAIL_LINES = 15
TAIL_LENGTH = 2000


class Scanner:
    """Finds secrets in a stream, even one that is split between two reads."""

    def __init__(self, redactor: Redactor) -> None:
        self.leaked: set[str] = set()
        self._redactor = redactor
        self._previous_end = b""

    def feed(self, data: bytes) -> None:
        if self._redactor.needles:
            window = self._previous_end + data
            self.leaked |= self._redactor.leaks(window)
            self._previous_end = window[-self._redactor.reach :]


class Capture(Scanner):
    """One stream of one command. Probes read it from memory as it was printed, and its file holds it redacted."""

    def __init__(self, path: Path, redactor: Redactor, keep: int = KEEP) -> None:
        super().__init__(redactor)
        self.path = path
        self.size = 0  # This counts all that was printed, kept or not.
        self._keep = keep
        self._head = bytearray()
        self._tail = bytearray()
        self._last_flush: tuple[int, bool] | None = None
        self._lock = threading.Lock()

    def feed(self, data: bytes) -> None:
        super().feed(data)
        with self._lock:
            self.size += len(data)
            room_in_head = self._keep - len(self._head)
            self._head += data[:room_in_head]
            self._tail += data[room_in_head:]
            del self._tail[: -self._keep]

    @property
    def kept(self) -> int:
        return len(self._head) + len(self._tail)

    @property
    def cut(self) -> bool:
        """Whether some of the middle was dropped."""
        return self.size > self.kept

    def parts(self) -> list[str]:
        """What was kept, without terminal escapes. That is the whole text, or if it was cut, its head and its tail."""
        with self._lock:
            pieces = [self._head, self._tail] if self.cut else [self._head + self._tail]
            return [plain(piece.decode(errors="replace")) for piece in pieces]

    @property
    def text(self) -> str:
        return "\n".join(self.parts())

    def redacted(self, complete: bool = True) -> str:
        """The text for a report. Half a secret cannot be recognised, so the text next to any cut is dropped."""
        parts = self.parts()
        if not complete:
            finished_lines, newline, _ = parts[-1].rpartition("\n")
            parts[-1] = finished_lines + newline
        parts = [self._redactor.text(part) for part in parts]
        if len(parts) == 1:
            return parts[0]
        head, tail = parts
        reach = self._redactor.reach
        return f"{head[:-reach]}\n[... about {self.size - self.kept:,} bytes cut ...]\n{tail[reach:]}"

    def tail(self) -> str:
        """The last lines, redacted."""
        reach = self._redactor.reach
        # Redacting all that was kept would be slow, so only its end is redacted.
        length = 2 * TAIL_LENGTH + reach
        last_part = self.parts()[-1]
        text = self._redactor.text(last_part[-length:])
        if len(last_part) > length:
            text = text[reach:]
        return "\n".join(text.splitlines()[-TAIL_LINES:])[-TAIL_LENGTH:]

    def flush(self, complete: bool) -> None:
        """Write the whole file again if anything is new, since the tail moves on while the head stays."""
        this_flush = (self.size, complete)
        if self.size and this_flush != self._last_flush:
            self._last_flush = this_flush
            self.path.write_text(self.redacted(complete), encoding="utf-8")
