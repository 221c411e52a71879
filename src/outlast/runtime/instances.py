"""The instances of the tool that a scenario has named."""

from __future__ import annotations

from outlast.errors import Inconclusive
from outlast.hosts.protocol import Host
from outlast.runtime.tool import Tool


class Instances:
    """Wherever a method takes a name, None means the scenario's own instance, `${{ name }}`."""

    def __init__(self, host: Host, tool: Tool, own_name: str) -> None:
        self._host = host
        self._tool = tool
        self._own_name = own_name
        self.names: list[str] = []  # Snapshots cover these.
        self.used: list[str] = []  # A command was run for each of these, so they are destroyed at the end.
        self.watch(None)

    def watch(self, name: str | None) -> str:
        """Have snapshots cover this instance from now on, and return its name."""
        name = name or self._own_name
        if name not in self.names:
            self._claim(name)
            self.names.append(name)
        return name

    def use(self, name: str | None) -> str:
        """Like `watch`, for an instance that a command is about to be run for."""
        name = self.watch(name)
        if name not in self.used:
            self.used.append(name)
            self._arrange_destroy(name)
        return name

    def _claim(self, name: str) -> None:
        """On a shared host, only the scenario's random name shows that an instance is this run's."""
        if not self._tool.profile.file.containers:
            self._require_own_name(name, f"the instance '{name}'")
            return
        labels = self._tool.labels(name)
        self._require_own_name(" ".join([*labels, *labels.values()]), f"the selector {labels}")
        self._host.own(labels)

    def _require_own_name(self, text: str, what: str) -> None:
        if self._host.shared and self._own_name not in text:
            raise Inconclusive(f"refusing {what} on a shared host: it must contain ${{{{ name }}}}")

    def _arrange_destroy(self, name: str) -> None:
        """In an account's real HOME only the tool can remove an instance, even if this run is killed."""
        if self._host.own_home or not self._tool.has_verb("destroy"):
            return
        destroy = self._tool.invocation(self._tool.verb("destroy"), name)
        # The host writes this down, so it gets no secrets.
        env = {key: value for key, value in destroy.env.items() if key not in self._tool.secrets}
        self._host.defer_cleanup(destroy.argv, env)
