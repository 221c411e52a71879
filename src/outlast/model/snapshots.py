"""A snapshot: one look at everything that a tool can leave on a host."""

from __future__ import annotations

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict, get_args

from outlast.errors import Inconclusive
from outlast.model.containers import Container, Network, Volume
from outlast.model.files import FileInfo
from outlast.model.processes import Listener, Process

Part = Literal["files", "containers", "volumes", "networks", "processes", "listeners"]
PARTS: tuple[Part, ...] = get_args(Part)
DOCKER_PARTS: tuple[Part, ...] = ("containers", "volumes", "networks")
AnyPart = Part | Literal["registries"]

Thing = FileInfo | Container | Volume | Network | Process | Listener


@dataclass(frozen=True)
class RegistryFile:
    data: bytes | None
    journals: dict[str, bytes] = field(default_factory=dict)  # A database has these beside it; the key is the suffix.

    def as_dict(self) -> dict[str, object]:
        return {"data": self.data}


class Parts(TypedDict, total=False):
    files: dict[str, FileInfo]  # The key is the path.
    registries: dict[str, RegistryFile]  # The key is the path.
    containers: dict[str, Container]  # The key is the id.
    volumes: dict[str, Volume]  # The key is the name.
    networks: dict[str, Network]  # The key is the id.
    processes: dict[str, Process]  # The key is `Process.key`.
    listeners: dict[str, Listener]  # The key is the address.


@dataclass
class Snapshot:
    """Asking for a part that could not be read raises Inconclusive, so only the probes that need it are affected."""

    boot: str
    parts: Parts = field(default_factory=lambda: Parts())
    problems: dict[AnyPart, str] = field(default_factory=dict)
    extras: dict[Any, Any] = field(default_factory=dict)  # Probes keep more here; see `ProbeOptions.remember`.
    inside: dict[str, set[str]] = field(default_factory=dict)  # The command lines in each container, for diagnosis.
    taken: float = field(default_factory=time.monotonic)

    @classmethod
    def empty(cls, boot: str) -> Snapshot:
        return cls(boot, Parts(files={}, containers={}, volumes={}, networks={}, processes={}, listeners={}))

    @property
    def files(self) -> dict[str, FileInfo]:
        self._require("files")
        return self.parts["files"]

    @property
    def registries(self) -> dict[str, RegistryFile]:
        self._require("registries")
        return self.parts["registries"]

    @property
    def containers(self) -> dict[str, Container]:
        self._require("containers")
        return self.parts["containers"]

    @property
    def volumes(self) -> dict[str, Volume]:
        self._require("volumes")
        return self.parts["volumes"]

    @property
    def processes(self) -> dict[str, Process]:
        self._require("processes")
        return self.parts["processes"]

    @property
    def listeners(self) -> dict[str, Listener]:
        self._require("listeners")
        return self.parts["listeners"]

    def has(self, part: AnyPart) -> bool:
        """Whether this part could be read."""
        return part in self.parts

    def things(self, part: Part) -> Mapping[str, Thing]:
        self._require(part)
        return self.parts[part]

    def __getitem__(self, part: AnyPart) -> dict[str, dict[str, Any]]:
        """A part as plain data, as in `snapshot["containers"][id]["state"]`."""
        things = self.registries if part == "registries" else self.things(part)
        return {key: thing.as_dict() for key, thing in things.items()}

    def _require(self, part: AnyPart) -> None:
        if part in self.problems:
            raise Inconclusive(f"cannot look at the {part}: {self.problems[part]}")
