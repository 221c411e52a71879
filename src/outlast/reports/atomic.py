"""Writes files so that a kill at any instant leaves each one wholly old or wholly new."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import BinaryIO


def write(texts: Mapping[Path, str]) -> None:
    """Replace the files in this order. All are drafted first, so a full disk changes none of them."""
    drafts = {path: path.with_name(f".{path.name}.draft") for path in texts}
    try:
        for path, text in texts.items():
            drafts[path].write_text(text.rstrip("\n") + "\n", encoding="utf-8")
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


@contextlib.contextmanager
def opened(path: Path) -> Iterator[BinaryIO]:
    """The file gets its name only once the block has ended well, and the disk has taken all of it."""
    temporary = path.with_name(f".outlast-{os.getpid()}.part")
    try:
        with temporary.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
