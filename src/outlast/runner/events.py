"""A scenario's event log: JSON Lines, redacted, written as things happen. Every report is read from it."""

from __future__ import annotations

import json
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from outlast.redact import Redactor

VERSION = 1
FILE = "events.jsonl"
LEVELS = ("debug", "info", "warn", "error")
OWN_WORDS = ("verdict", "status", "section", "file")  # never the tool's text, and readers depend on them


class EventLog:
    def __init__(self, folder: Path, redactor: Redactor) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.redactor = folder, redactor
        self._file = (folder / FILE).open("ab", buffering=0)
        self._writing = threading.Lock()

    def emit(self, event: str, message: str, level: str = "info", **fields: Any) -> None:
        record = {"version": VERSION, "time": round(time.time(), 3), "level": level, "event": event}
        for key, value in {"message": message, **fields}.items():
            record[key] = value if key in OWN_WORDS else self.redactor.data(value)
        with self._writing:
            self._file.write(json.dumps(record, ensure_ascii=False).encode() + b"\n")

    def attach(self, name: str, text: str) -> None:
        """Keep a piece of evidence as a file beside the log."""
        file = "".join(character if character.isalnum() or character in "._" else "-" for character in name)
        (self.folder / file).write_text(self.redactor.brief(text, 256 << 10), encoding="utf-8")
        self.emit("attachment", name, "debug", file=file)

    def close(self) -> None:
        self._file.close()


def read(folder: Path) -> Iterator[dict[str, Any]]:
    """The events so far. A line that a kill cut short is left out."""
    if (folder / FILE).is_file():
        with (folder / FILE).open("rb") as file:
            for line in file:
                try:
                    yield json.loads(line)
                except ValueError:
                    continue


def has_ended(folder: Path) -> bool:
    with (folder / FILE).open("rb") as file:
        file.seek(max(file.seek(0, 2) - (64 << 10), 0))
        lines = file.read().split(b"\n")
    return len(lines) > 1 and b'"event": "scenario-end"' in lines[-2]
