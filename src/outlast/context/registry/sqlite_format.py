"""A registry in SQLite. It is read from a copy, because even a reader changes a database's files."""

from __future__ import annotations

import contextlib
import json
import re
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from outlast.context.registry import repeats
from outlast.context.registry.errors import Blank, PastLimit, Unparseable
from outlast.model.snapshots import RegistryFile

# Without these, a copy would lack committed changes, or would have half of one that was not committed.
JOURNAL_SUFFIXES = ("-wal", "-journal")
SIDE_FILE_SUFFIXES = (*JOURNAL_SUFFIXES, "-shm")
READING_ACTIONS = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
QUERY_LIMIT_S = 20
MAX_ROWS = 200_000


def rows(file: RegistryFile, query: str, name: str) -> list[dict[str, Any]]:
    """Run the query with `:name` bound. Rows come in a fixed order, since SQLite promises none unless it is asked."""
    with _opened(file) as database:
        database.set_authorizer(_allow_only_reading)
        cursor = database.execute(query, {"name": name})
        columns = [column[0] for column in cursor.description or ()]
        found = [
            repeats.table_of(zip(columns, map(_as_json, row), strict=True)) for row in cursor.fetchmany(MAX_ROWS + 1)
        ]
    if len(found) > MAX_ROWS:
        raise PastLimit(f"gives more than {MAX_ROWS:,} rows")
    if re.search(r"\border\s+by\b", query, re.IGNORECASE):
        return found
    return sorted(found, key=json.dumps)


def dump(file: RegistryFile) -> str:
    """All that the database holds. Unlike its bytes, this stays the same when its journal is folded in."""
    with _opened(file) as database:
        return "\n".join(database.iterdump())


@contextlib.contextmanager
def _opened(file: RegistryFile) -> Iterator[sqlite3.Connection]:
    if not file.data and not any(file.journals.values()):
        raise Blank("is empty")
    deadline = time.monotonic() + QUERY_LIMIT_S
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, "registry")
        copy.write_bytes(file.data or b"")
        for suffix, data in file.journals.items():
            Path(f"{copy}{suffix}").write_bytes(data)
        try:
            with contextlib.closing(sqlite3.connect(copy)) as database:
                database.text_factory = lambda data: data.decode(errors="backslashreplace")
                database.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
                (verdict,) = database.execute("PRAGMA quick_check(1)").fetchone()
                if verdict != "ok":
                    raise sqlite3.DatabaseError(verdict)
                yield database
        except sqlite3.Error as error:
            if time.monotonic() > deadline:
                raise PastLimit(f"takes more than {QUERY_LIMIT_S}s to query") from None
            raise Unparseable(f"cannot be queried: {error}") from None


def _allow_only_reading(action: int, *_: object) -> int:
    return sqlite3.SQLITE_OK if action in READING_ACTIONS else sqlite3.SQLITE_DENY


def _as_json(value: object) -> object:
    return value.hex() if isinstance(value, bytes) else value
