"""The instances of the tool that a scenario has named."""

from __future__ import annotations

import contextlib
from collections import defaultdict
from collections.abc import Iterator

from outlast.context.puts import Puts
from outlast.context.tool import Tool
from outlast.errors import Inconclusive
from outlast.hosts.protocol import Host
from outlast.model.containers import Container, Criteria, Image, Network, Volume


class Instances:
    """Wherever a method takes a name, None means the scenario's own instance, `${{ name }}`."""

    def __init__(self, host: Host, tool: Tool, values: dict[str, str]) -> None:
        self._host = host
        self._tool = tool
        self._values = values
        self._own_name = values["name"]
        self.names: list[str] = []  # Snapshots cover these.
        self.used: list[str] = []  # A command was run for each of these, so they are destroyed at the end.
        self.starting: set[str] = set()  # These have been created, and have not yet been seen to work.
        self.were_slow = False  # This is true once `works` has had to wait for an instance to start.
        self.puts: defaultdict[str, Puts] = defaultdict(Puts)  # This is by the instance.
        self.watch(None)

    def watch(self, name: str | None) -> str:
        """Have snapshots cover this instance from now on, and return its name."""
        name = name or self._values["name"]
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
            if self._tool.profile.file.containers:
                self._host.wake_engine()
        return name

    def keep_only(self, names: list[str], used: list[str]) -> None:
        """All other instances have been destroyed."""
        self.names[:], self.used[:] = names, used
        self.starting &= set(used)
        self.puts = defaultdict(Puts, {name: puts for name, puts in self.puts.items() if name in used})

    def has_data(self, name: str) -> bool:
        return bool(self.puts[name].acknowledged)

    @contextlib.contextmanager
    def speaking_of(self, name: str) -> Iterator[None]:
        """Within this block `${{ name }}` means that instance, as it does in the profile."""
        before = self._values["name"]
        self._values["name"] = name
        try:
            yield
        finally:
            self._values["name"] = before

    @contextlib.contextmanager
    def giving(self, value: str) -> Iterator[None]:
        """Within this block `${{ value }}` means this, as it does in the profile's `data`."""
        before = dict(self._values)
        self._values["value"] = value
        try:
            yield
        finally:
            del self._values["value"]
            self._values |= before

    def owns(self, name: str, thing: Container | Volume | Network | Image, role: str | None = None) -> bool:
        """Whether a Docker object is this instance's."""
        criteria = self._tool.criteria(name, role)
        if criteria.labels and not isinstance(thing, Container) and self._own_name in str(criteria.labels):
            criteria = Criteria(criteria.labels)  # The pattern describes containers, and the labels are enough.
        if not criteria.matches(thing):
            return False
        if not criteria.names:
            return True
        # The pattern `box-NAME*` also matches what belongs to an instance whose name starts with NAME.
        return not any(self._tool.criteria(other).matches(thing) for other in self._longer_names(name))

    def is_named_in(self, name: str, text: str) -> bool:
        """Whether the text has this instance's name, other than as a part of another instance's."""
        for other in self._longer_names(name):
            text = text.replace(other, "")
        return name in text

    def _longer_names(self, name: str) -> list[str]:
        return [other for other in self.names if name in other and other != name]

    def _claim(self, name: str) -> None:
        """On a shared host, only the scenario's random name shows that an instance is this run's."""
        if not self._tool.profile.file.containers:
            self._require_own_name(name, f"the instance '{name}'")
            return
        criteria = self._tool.criteria(name)
        self._require_own_name(str(criteria), f"the selector {criteria}")
        # Only the part of the selector that has the name is safe to clean up by.
        if criteria.names and self._own_name in criteria.names:
            self._host.own_names(criteria.names)
        if criteria.labels and self._own_name in str(criteria.labels):
            self._host.own(criteria.labels)

    def _require_own_name(self, text: str, what: str) -> None:
        if self._host.shared and self._own_name not in text:
            raise Inconclusive(f"refusing {what} on a shared host: it must contain ${{{{ name }}}}")

    def _arrange_destroy(self, name: str) -> None:
        """In an account's real HOME only the tool can remove an instance, even if this run is killed."""
        if self._host.own_home or not self._tool.has_verb("destroy"):
            return
        destroy = self._tool.invocation(self._tool.verb("destroy"), name)
        for part in destroy.parts:
            # The host writes this down, so it gets no secrets.
            env = {key: value for key, value in part.env.items() if key not in self._tool.secrets}
            self._host.defer_cleanup(part.argv, env)
