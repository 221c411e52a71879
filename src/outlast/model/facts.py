"""A look: all that a tool's user has on a host at one moment, as a table of facts that can be compared with another.

Every name in it has NAME in the place of the scenario's instance, and `~` in the place of HOME. No text in it can be
read: each word is replaced by a token, as `judge.words` describes. So a look can be stored whatever the files hold.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

NAME = "NAME"

Kind = Literal[
    "registry",
    "entry",
    "field",
    "file",
    "folder",
    "volume file",
    "container",
    "state",
    "limits",
    "setting",
    "volume",
    "network",
    "image",
    "unit",
    "process",
    "inherited",
    "listener",
]
ENTRY_KINDS: tuple[Kind, ...] = ("entry", "field")
FILE_KINDS: tuple[Kind, ...] = ("file", "volume file")
MOUNT = "mount at "  # A container's setting has a name that starts so, if it is a mount.
DOCKER_KINDS: tuple[Kind, ...] = ("container", "volume", "network")
# What had just happened when a look was taken. In a "pause", no command ran.
Stage = Literal["set-up", "verb", "fault", "recovery", "pause", "verbs", "destroy"]

_WORDS: dict[Kind, str] = {
    "registry": "the registry {name}",
    "entry": "the registry entry of {name}",
    "field": "the field {name} of the entry of {within}",
    "file": "{name}",
    "folder": "{name}",
    "volume file": "{name} in the volume {within}",
    "container": "the container {name}",
    "state": "the state of the container {name}",
    "limits": "the limits of the container {name}",
    "setting": "the {name} of the container {within}",
    "volume": "the volume {name}",
    "network": "the network {name}",
    "image": "the image {name}",
    "unit": "the unit {name}",
    "process": "the process `{name}`",
    "inherited": "the variable {name} of the process `{within}`",
    "listener": "the listener {name}",
}


class Thing(NamedTuple):
    kind: Kind
    name: str
    # A field is within an instance's entry, a file within a volume, a setting within a container, and an inherited
    # variable within a process. Processes with one command line are numbered here.
    within: str = ""

    def __str__(self) -> str:
        return _WORDS[self.kind].format(name=self.name, within=self.within)


@dataclass(frozen=True, slots=True)
class Fact:
    """What is known of a thing that is there. A file that is empty, or holds only zeros, has no text."""

    text: str = ""
    owner: str | None = None  # This is the instance whose thing it is, unless it is shared.
    # The text is the thing's own, or a line for each row of a database, or stands for a large or binary file's bytes.
    form: Literal["text", "rows", "bytes"] = "text"
    shown: str | None = None  # A report may print this for it. Only short values that are no secrets have it.
    size: int | None = None
    mode: int | None = None
    is_a_link: bool = False  # Then its text is its target.
    # The user's glue has touched this file, or one of our own `works` and `data` commands has made or changed it.
    origin: Literal["glue", "made by a check", "changed by a check"] | None = None

    @property
    def is_private(self) -> bool:
        return self.mode is not None and not self.mode & 0o044


@dataclass(frozen=True)
class Look:
    facts: dict[Thing, Fact]
    # For an instance whose registry cannot be read, this has the registry's path and what is wrong with it.
    damage: dict[str, tuple[str, str]] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)  # These parts, such as "files", could not be looked at.
    # These are the tokens of what lasts for one run: living pids, containers' ids, the boot's id and ids in paths.
    ids: frozenset[str] = frozenset()
    command_pids: frozenset[str] = frozenset()  # These are the tokens of the pids that commands have had so far.
    stage: Stage = "set-up"
    after: str | None = None  # In a recovery, this verb had just run.

    def of(self, *kinds: Kind) -> list[Thing]:
        return [thing for thing in self.facts if thing.kind in kinds]

    def owned(self, owner: str | None, *kinds: Kind) -> list[Thing]:
        return [thing for thing, fact in self.facts.items() if fact.owner == owner and thing.kind in kinds]

    def text(self, thing: Thing) -> str | None:
        fact = self.facts.get(thing)
        return fact.text if fact else None

    def running(self, owner: str) -> list[Thing]:
        """The states of this instance's containers that run."""
        return [thing for thing in self.owned(owner, "state") if self.facts[thing].shown == "running"]

    def changed_in(self, later: Look) -> list[Thing]:
        """The things that came, went or have another text."""
        return sorted(thing for thing in self.unlike(later) if self.text(thing) != later.text(thing))

    def unlike(self, other: Look) -> set[Thing]:
        """The things whose facts may differ. A thing that has not changed mostly has one object in both looks."""
        ours, theirs = self.facts, other.facts
        return {thing for thing, fact in ours.items() if theirs.get(thing) is not fact} | (theirs.keys() - ours.keys())
