"""Docker's objects, with the fields that Outlast compares."""

from __future__ import annotations

import dataclasses
import fnmatch
from dataclasses import dataclass
from typing import Any, Literal

ContainerState = Literal["created", "running", "paused", "restarting", "removing", "exited", "dead"]
LIVE: tuple[ContainerState, ...] = ("running", "paused", "restarting")
AT_REST: tuple[ContainerState, ...] = ("exited", "created", "dead")


@dataclass(frozen=True, slots=True)
class Limits:
    """A value of zero or less means that there is no limit."""

    cpus: float
    memory: int
    memory_swap: int
    pids: int

    def as_dict(self) -> dict[str, float]:
        return _as_written(self)


@dataclass(frozen=True, slots=True)
class Container:
    id: str
    name: str
    state: ContainerState
    exit_code: int
    out_of_memory: bool
    started: str
    restarts: int
    restart_policy: str
    image: str
    labels: dict[str, str]
    limits: Limits
    mounts: list[str]  # Each is "source:destination", sorted. The source is a volume's name or a path.
    pid: int = dataclasses.field(default=0, compare=False)  # Its first process, or zero if it has none.
    # What it may reach and be reached by, which a container that takes its place must have too.
    access: dict[str, str] = dataclasses.field(default_factory=dict, compare=False)
    # Its environment, command and the like. This may hold secrets, and is never shown.
    settings: str = dataclasses.field(default="", compare=False, repr=False)

    @property
    def mount_sources(self) -> list[str]:
        return [mount.partition(":")[0] for mount in self.mounts]

    def as_dict(self) -> dict[str, Any]:
        fields = _as_written(self) | {"limits": self.limits.as_dict()}
        return {key: value for key, value in fields.items() if key not in ("pid", "access", "settings")}


@dataclass(frozen=True, slots=True)
class Volume:
    name: str
    labels: dict[str, str]
    folder: str | None = None  # A plain local volume has its files here, on the engine's machine.
    # Docker 20.10 moves this time on whenever the volume's folder changes, so it tells nothing about the volume.
    made: str | None = dataclasses.field(default=None, compare=False)

    def as_dict(self) -> dict[str, object]:
        return {"name": self.name, "labels": self.labels, "made": self.made}


@dataclass(frozen=True, slots=True)
class Network:
    id: str
    name: str
    labels: dict[str, str]

    def as_dict(self) -> dict[str, object]:
        return {"name": self.name, "labels": self.labels}


@dataclass(frozen=True, slots=True)
class Image:
    name: str  # One of its tags.
    labels: dict[str, str]


@dataclass(frozen=True, slots=True)
class Criteria:
    """Picks out the Docker objects that have all these labels, and a name that matches the pattern if there is one."""

    labels: dict[str, str] = dataclasses.field(default_factory=dict)
    names: str | None = None

    def matches(self, thing: Container | Volume | Network | Image) -> bool:
        return self.labels.items() <= thing.labels.items() and fnmatch.fnmatchcase(thing.name, self.names or "*")

    def __str__(self) -> str:
        conditions = [f"{key}={value}" for key, value in self.labels.items()]
        if self.names:
            conditions.append(f"a name like {self.names}")
        return ", ".join(conditions)


@dataclass(frozen=True, slots=True)
class EngineEvent:
    time: int
    kind: str  # The kind of object, such as "container".
    action: str
    attributes: dict[str, str]


@dataclass(frozen=True, slots=True)
class EngineInfo:
    version: str
    runtimes: frozenset[str]  # Such as "runc" and "nvidia".


def _as_written(thing: Container | Limits) -> dict[str, Any]:
    """Its fields under the names that manifests use."""
    return {field.name.replace("_", "-"): getattr(thing, field.name) for field in dataclasses.fields(thing)}
