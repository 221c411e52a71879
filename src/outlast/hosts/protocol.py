"""What steps and probes may ask of a host. They know nothing else about it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from docker import APIClient

    from outlast.hosts.channel import Agent


@dataclass(frozen=True)
class HostFiles:
    """The files of this machine that a scenario takes to its host."""

    suite: tuple[Path, ...] = ()  # folders that the tool may read but not change; the profile's is first
    programs: tuple[Path, ...] = ()
    real_home: bool = False  # the profile asks for the account's own HOME where a host has one


class Host(Protocol):
    name: str
    shared: bool  # others use it too, so the safety rules apply
    offers: frozenset[str]  # the needs that it meets
    agent: Agent  # commands, files and processes; replaced at each boot
    docker: APIClient  # straight to the engine, past any fault
    engine_env: dict[str, str]  # how a program on the host reaches the engine
    env: dict[str, str]  # what else the tool is given on this host
    home: str
    own_home: bool  # whether the run made `home`
    work: str  # a folder on the host for the run's own files
    path: str  # PATH
    token: str  # marks the processes that this run started

    def place(self, path: Path) -> str:
        """Where a file of the luggage is on the host."""

    def own(self, labels: dict[str, str]) -> None:
        """Record that Docker objects with these labels are this run's, before any is made."""

    def defer_cleanup(self, argv: list[str], env: dict[str, str]) -> None:
        """Record a command that whoever cleans up must run if this run is killed."""

    def fill(self, folder: str) -> bool:
        """Fill the disk that holds `folder`. True if it now refuses a write."""

    def sync(self) -> None:
        """Make every write so far safe from a power cut."""

    def reboot(self) -> None: ...

    def power_cut(self, lose: str) -> None: ...

    def stop_engine(self) -> None: ...

    def start_engine(self) -> None: ...

    def close(self) -> None: ...


class Backend(Protocol):
    """What `--host` names: a source of clean hosts."""

    name: str
    remote: bool  # its hosts do not have this machine's files

    def describe(self) -> str:
        """Its name, with whatever else a person needs to know where the run will act."""

    def open(self, needs: frozenset[str], luggage: HostFiles) -> Host:
        """A running host. Raises Skipped if it cannot meet the needs."""
