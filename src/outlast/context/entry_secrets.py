"""The passwords that a tool keeps in its registry entries. Nobody declares them, so they are learnt as they appear."""

from __future__ import annotations

from collections.abc import Iterator

from jmespath.exceptions import JMESPathError

from outlast import credentials
from outlast.context.event_log import EventLog
from outlast.context.tool import Tool
from outlast.errors import Inconclusive
from outlast.model.registry import Entry
from outlast.model.snapshots import RegistryFile, Snapshot


class EntrySecrets:
    def __init__(self, tool: Tool, log: EventLog) -> None:
        self._tool = tool
        self._log = log
        self._last_read: dict[str, RegistryFile] = {}  # The key is the instance's name.

    def learn(self, snapshot: Snapshot, names: list[str]) -> None:
        """The tool may have printed a password before it saved it, so what has been logged is redacted again."""
        if not self._tool.profile.file.registry or not snapshot.has("registries"):
            return
        home = self._tool.path("~")
        has_learnt = False
        for field, value in self._credentials(snapshot, names):
            # A field such as `secret` may only say where a secret is, or whose it is.
            is_a_reference = value.startswith((home, "~/")) or value in snapshot.parts.get("files", {})
            if not is_a_reference and not any(value in name for name in names):
                has_learnt |= self._log.redactor.hide(field, value)
        if has_learnt:
            self._log.redact_again()

    def _credentials(self, snapshot: Snapshot, names: list[str]) -> Iterator[tuple[str, str]]:
        for name in names:
            file = snapshot.registries[self._tool.registry_file(name)]
            if self._last_read.get(name) == file:
                continue
            self._last_read[name] = file
            try:
                state = self._tool.registry_state(snapshot, name)
            except (Inconclusive, JMESPathError):
                continue  # A probe that needs the entry will say why it cannot be read.
            if isinstance(state, Entry):
                yield from credentials.found_in(state.value)
