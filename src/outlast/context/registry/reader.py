"""Fetching a registry from the host, and finding an instance's entry in it."""

from __future__ import annotations

import contextlib
import json
import posixpath
from collections.abc import Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathTypeError

from outlast.context.registry import fields, formats, repeats, sqlite_format, text_format, xml_format
from outlast.context.registry.errors import Blank, PastLimit, Unparseable
from outlast.errors import Inconclusive
from outlast.files import placeholders
from outlast.files.profile import Registry
from outlast.files.types import in_query
from outlast.hosts.client.agent import Agent
from outlast.model.registry import Damaged, Entry, Missing, RegistryState
from outlast.model.snapshots import RegistryFile

COPY_ATTEMPTS = 20


class RegistryReader:
    """Reads one tool's registry for the length of a scenario.

    It remembers whether it has ever been able to, and in which format. That is how it tells a file that the tool has
    damaged from one that the profile describes wrongly.
    """

    def __init__(self, declared: Registry) -> None:
        self._declared = declared
        self._format: str | None = "sqlite" if declared.query else declared.format
        self._has_read = False

    def query_for(self, values: Mapping[str, str]) -> str | None:
        """The profile's `entry`, with these values put in."""
        quote = text_format.quoted if self._format == "text" else in_query
        return placeholders.render(self._declared.entry, values, quote) if self._declared.entry else None

    def fetch(self, agent: Agent, path: str, ignore: list[str]) -> RegistryFile:
        """Copy the registry from the host. `ignore` has patterns for paths to leave out of an opaque folder."""
        if self._format == "opaque":
            return _fetch_opaque(agent, path, ignore)
        file = _fetch_database(agent, path) if self._format == "sqlite" else RegistryFile(agent.read(path))
        if file.data is not None and (not self._has_read or self._format is None):
            with contextlib.suppress(Unparseable, PastLimit):
                self._content(file, path, name="")
        return file

    def state(self, file: RegistryFile, path: str, name: str, query: str | None) -> RegistryState:
        """What the file says about an instance. `query` is from `query_for`."""
        if file.data is None:
            return Missing(has_file=False)
        try:
            entry = self.entry(file, path, name, query)
        except Blank as error:
            return Damaged(str(error))
        except PastLimit as error:
            raise Inconclusive(f"the registry {path} {error}") from None
        except Unparseable as error:
            if self._has_read:
                return Damaged(str(error))
            keys = "`registry.query`" if self._format == "sqlite" else "`registry.format`"
            advice = f"if that is how the tool writes it, set {keys} in the profile"
            raise Inconclusive(f"the registry {path} {error}, and it has never been readable; {advice}") from None
        return Missing(has_file=True) if entry is None else Entry(entry)

    def entry(self, file: RegistryFile, path: str, name: str, query: str | None) -> Any:
        """The instance's entry, or None. Raises Unparseable or PastLimit."""
        content = self._content(file, path, name)
        if self._format == "text" and query:
            return text_format.entry_in(content, query)
        if self._format == "xml" and query:
            return _search(query, xml_format.with_lists_for(query, content))
        entry = _search(query, content)
        if entry is None and query and self._format == "yaml" and isinstance(content, dict):
            # This may be a file of several documents that has only one at the moment.
            entry = _search(query, [content])
        if entry is None and query:
            entry = self._entry_behind_repeats(query, content)
        return entry

    def comparable_text(self, file: RegistryFile, path: str) -> str | None:
        """What to compare in place of the file's bytes, if those can change while its meaning does not."""
        with contextlib.suppress(Unparseable, PastLimit):
            if file.data and self._format == "sqlite":
                return sqlite_format.dump(file)
            if file.data and self._declared.ignore:
                content = fields.without_anywhere(self._content(file, path, name=""), self._declared.ignore)
                return json.dumps(content, indent=1, sort_keys=True)
        return None

    def side_files(self, path: str) -> list[str]:
        """The files that come and go beside the registry. What they hold is part of `comparable_text`."""
        if self._format != "sqlite":
            return []
        return [path + suffix for suffix in sqlite_format.SIDE_FILE_SUFFIXES]

    def _entry_behind_repeats(self, query: str, content: Any) -> Any:
        """A repeated key on the way to the entry is a list, which the query does not expect. It must hide nothing."""
        if self._format == "ini" and isinstance(content, dict):
            content = repeats.with_sections_joined(content)
            if (entry := _search(query, content)) is not None:
                return entry
        return _search(query, repeats.with_last_values(content))

    def _content(self, file: RegistryFile, path: str, name: str) -> Any:
        data = file.data or b""
        try:
            if self._format == "sqlite":
                content = sqlite_format.rows(file, self._declared.query or "", name)
            else:
                parsed = formats.parse(data, path, "json" if self._format == "opaque" else self._format)
                content = parsed.content
                # `{}` and `[]` are valid in several formats, so they do not settle which one this is.
                if self._format is None and content:
                    self._format = parsed.format
        except Blank:
            if self._declared.may_be_empty and b"\0" not in data:
                return []
            raise
        self._has_read = True
        return content


def _search(query: str | None, content: Any) -> Any:
    try:
        found = jmespath.search(query, content) if query else content
    except JMESPathTypeError as error:
        if isinstance(error.current_value, repeats.Repeated):
            return None  # The query expects one value there, so the caller looks behind the repeats.
        if error.current_value not in (None, []):
            raise
        return None  # A function such as `contains` met the null or the empty file that stands for no entries.
    # A filter that selects nothing gives an empty list, and `contains` gives false.
    return None if found == [] or found is False else found


def _fetch_database(agent: Agent, path: str) -> RegistryFile:
    """A daemon may be writing, so the files are copied until two copies agree."""

    def copy() -> RegistryFile:
        data = agent.read(path)
        journals = {suffix: agent.read(path + suffix) for suffix in sqlite_format.JOURNAL_SUFFIXES}
        return RegistryFile(data, {suffix: journal for suffix, journal in journals.items() if journal})

    previous = copy()
    for _ in range(COPY_ATTEMPTS):
        current = copy()
        # A write-ahead log only grows between checkpoints, and SQLite ignores a tail that is not committed.
        if current.data == previous.data and current.journals.keys() == previous.journals.keys():
            return current
        previous = current
    raise Inconclusive(f"{path} keeps changing while it is being copied")


def _fetch_opaque(agent: Agent, path: str, ignore: list[str]) -> RegistryFile:
    """The entry is a digest of each file, as JSON."""
    found = agent.scan([path], ignore)
    if path not in found:
        return RegistryFile(None)
    if found[path].size == 0:
        return RegistryFile(b"")
    digests = {
        posixpath.relpath(inner, path): file.sha256 or file.target
        for inner, file in found.items()
        if file.sha256 or file.target
    }
    return RegistryFile(json.dumps(digests or None).encode())
