"""A scenario's event log: JSON Lines, redacted, and written as things happen."""

from __future__ import annotations

import json
import os
import re
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from outlast.model import events
from outlast.model.events import Event
from outlast.redact import Redactor

FILE = "events.jsonl"
LARGEST_ATTACHMENT = 256 << 10
LONGEST_LAST_LINE = 64 << 10
# These fields never hold the tool's text, and readers depend on their exact values.
UNREDACTED = ("level", "event", "verdict", "status", "section", "file")


class EventLog:
    def __init__(self, folder: Path, redactor: Redactor) -> None:
        self.redactor = redactor
        self._writing = threading.Lock()
        self._folders: list[Path] = []
        self.go_on_in(folder)

    def go_on_in(self, folder: Path) -> None:
        """Once it has been closed, become the log of the next scenario on the same host."""
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self._folders.append(folder)
        self._file = (folder / FILE).open("ab", buffering=0)

    def write(self, event: Event) -> None:
        with self._writing:
            self._file.write(self._line(event))

    def redact_again(self) -> None:
        """Rewrite the log and the files beside it, because the redactor has learnt of a secret that they may hold."""
        with self._writing:
            _replace(self.folder / FILE, b"".join(map(self._line, read(self.folder))))
            self._file.close()
            self._file = (self.folder / FILE).open("ab", buffering=0)
        # A service that an earlier scenario has started goes on printing to that one's folder.
        for path in (path for folder in self._folders for path in folder.glob("*.txt")):
            text = path.read_text(encoding="utf-8", errors="replace")
            if (redacted := self.redactor.text(text)) != text:
                _replace(path, redacted.encode())

    def attach(self, name: str, text: str) -> None:
        """Keep a piece of evidence as a file beside the log."""
        file = re.sub(r"[^\w.]", "-", self.redactor.text(name))
        (self.folder / file).write_text(self.redactor.brief(text, LARGEST_ATTACHMENT), encoding="utf-8")
        self.write(events.Attachment(message=name, file=file))

    def close(self) -> None:
        self._file.close()

    def _line(self, event: Event) -> bytes:
        record = {key: value if key in UNREDACTED else self._redacted(value) for key, value in event}
        return json.dumps(record, ensure_ascii=False).encode() + b"\n"

    def _redacted(self, value: Any) -> Any:
        """The names of a model's fields are ours, and stay. Any other key may be the tool's."""
        if isinstance(value, BaseModel):
            return {key: self._redacted(item) for key, item in value}
        if isinstance(value, list) and value and isinstance(value[0], BaseModel):
            return [self._redacted(item) for item in value]
        return self.redactor.data(value)


def _replace(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, and never a part."""
    draft = path.with_name(f".{path.name}.new")
    draft.write_bytes(content)
    draft.replace(path)


def read(folder: Path) -> Iterator[Event]:
    """The events so far. A line that was cut short by a kill is left out."""
    if not (folder / FILE).is_file():
        return
    with (folder / FILE).open("rb") as file:
        for line in file:
            try:
                record = json.loads(line)
            except ValueError:
                continue
            yield events.from_record(record)


def read_what_counts(folder: Path) -> list[Event]:
    """Like `read`, without what a scenario did before it started again."""
    counted: list[Event] = []
    for event in read(folder):
        if isinstance(event, events.StartedAgain):
            del counted[1:]
        counted.append(event)
    return counted


def has_ended(folder: Path) -> bool:
    """Whether the last whole line is the scenario's end. Only the tail is read, since progress asks often."""
    with (folder / FILE).open("rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(max(size - LONGEST_LAST_LINE, 0))
        lines = file.read().split(b"\n")
    return len(lines) > 1 and b'"event": "scenario-end"' in lines[-2]
