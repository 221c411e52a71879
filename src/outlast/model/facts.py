"""A view: all that a tool's user has on a host, as one table of facts that can be compared with another.

Every name and text in it has NAME in the place of the scenario's instance, and no timestamp.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from outlast.model.snapshots import Snapshot

NAME = "NAME"

Kind = Literal[
    "entry", "field", "file", "volume file", "container", "state", "limits", "volume", "network", "unit", "listener"
]
ENTRY_KINDS: tuple[Kind, ...] = ("entry", "field")
FILE_KINDS: tuple[Kind, ...] = ("file", "volume file")
DOCKER_KINDS: tuple[Kind, ...] = ("container", "volume", "network")

_WORDS: dict[Kind, str] = {
    "entry": "the registry entry of {name}",
    "field": "the field {name} of the entry of {within}",
    "file": "{name}",
    "volume file": "{name} in the volume {within}",
    "container": "the container {name}",
    "state": "the state of the container {name}",
    "limits": "the limits of the container {name}",
    "volume": "the volume {name}",
    "network": "the network {name}",
    "unit": "the unit {name}",
    "listener": "the listener {name}",
}


class Thing(NamedTuple):
    kind: Kind
    name: str
    within: str = ""  # A field is within an instance's entry, and a volume's file within that volume.

    def __str__(self) -> str:
        return _WORDS[self.kind].format(name=self.name, within=self.within)


@dataclass(frozen=True, slots=True)
class Fact:
    """What is known of a thing that is there. An emptied file has no text."""

    text: str = ""
    owner: str | None = None  # This is the real name of the instance whose thing it is, unless it is shared.
    # The text is the thing's own, or a line for each row of a database, or the digest of a large or binary file.
    form: Literal["text", "rows", "digest"] = "text"
    is_secret: bool = False  # Its name says that it is a credential, which nothing in its text may show.


@dataclass(frozen=True)
class View:
    facts: dict[Thing, Fact]
    damage: dict[str, str]  # For an instance whose registry cannot be read, this says what is wrong with it.
    ids: frozenset[str]  # These are the pids and container ids of this moment, which a restart replaces.
    snapshot: Snapshot

    def of(self, *kinds: Kind) -> Iterator[Thing]:
        return (thing for thing in self.facts if thing.kind in kinds)

    def owned(self, owner: str | None, *kinds: Kind) -> list[Thing]:
        return [thing for thing in self.of(*kinds) if self.facts[thing].owner == owner]

    def text(self, thing: Thing) -> str | None:
        fact = self.facts.get(thing)
        return fact.text if fact else None

    def running(self, owner: str) -> list[Thing]:
        """The states of this instance's containers that run."""
        return [thing for thing in self.owned(owner, "state") if self.text(thing) == "running"]

    def changed_in(self, later: View) -> list[Thing]:
        return sorted(thing for thing in self.facts | later.facts if self.text(thing) != later.text(thing))
