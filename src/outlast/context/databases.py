"""Comparing SQLite files by their rows, since their bytes change whenever a journal is folded in."""

from __future__ import annotations

import dataclasses

from outlast.context.registry import sqlite_format
from outlast.context.registry.errors import PastLimit, Unparseable
from outlast.hosts.client.agent import Agent
from outlast.model.files import FileInfo
from outlast.model.snapshots import RegistryFile

LARGEST = 16 << 20  # A larger database is compared by its bytes.


class Databases:
    """Reading a database is slow, so the rows of each are kept until its files change."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[list[str | None], str | None]] = {}

    def with_rows(self, agent: Agent, files: dict[str, FileInfo]) -> dict[str, FileInfo]:
        """Give each database its rows as `content`, and leave out its journals, which are a part of those."""
        files = dict(files)
        for path in [path for path, file in files.items() if file.is_database and file.content is None]:
            # A journal counts even if it is ignored, or if only the database itself is under `state`.
            parts = [files[path], *agent.scan(path + end for end in sqlite_format.JOURNAL_SUFFIXES).values()]
            if sum(part.size or 0 for part in parts) > LARGEST:
                continue
            digests = [part.sha256 for part in parts]
            if path not in self._known or self._known[path][0] != digests:
                self._known[path] = digests, _rows(agent, path)
            if (rows := self._known[path][1]) is not None:
                files[path] = dataclasses.replace(files[path], content=rows)
                for end in sqlite_format.SIDE_FILE_SUFFIXES:
                    files.pop(path + end, None)
        return files


def _rows(agent: Agent, path: str) -> str | None:
    journals = {end: data for end in sqlite_format.JOURNAL_SUFFIXES if (data := agent.read(path + end))}
    try:
        return sqlite_format.dump(RegistryFile(agent.read(path), journals))
    except Unparseable:
        return ""  # No row can be read from it any more.
    except PastLimit:
        return None
