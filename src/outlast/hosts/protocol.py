"""What steps and probes may ask of a host. They know nothing else about it.

Checking a manifest loads this module, so it must not import the Docker SDK, which is slow to load.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from outlast.hosts.client.agent import Agent
from outlast.model.boots import NORMAL_BOOT, BootFaults
from outlast.model.cures import FileSystem
from outlast.model.logins import LoginEffects

if TYPE_CHECKING:
    from docker import APIClient

    from outlast.hosts.docker.engine import DockerEngine

KERNEL_NEEDS = frozenset({"kernel", "clock"})  # A scenario with one of these has a guest to itself.


@dataclass(frozen=True)
class Base:
    """The disks of a disposable host that has been set up. A run keeps them for other hosts to boot from."""

    name: str
    is_to_be_made: bool = False  # If true, the host starts empty, and `become_base` keeps what it has come to hold.


@dataclass(frozen=True)
class HostRequest:
    """The files of this machine that a scenario takes to its host."""

    suite: tuple[Path, ...] = ()  # Folders that the tool may read but not change. The profile's folder is first.
    programs: tuple[Path, ...] = ()
    real_home: bool = False  # Whether the profile asks for the account's own HOME, where a host has one.
    user: str | None = None  # On a disposable host, the tool runs as this account.
    may_strike_daemons: bool = False  # A host that can offer `daemon-tracing` is to do so.
    may_reboot: bool = True
    base: Base | None = None
    file_system: FileSystem = "unguarded ext4"  # Docker's disk is always of the first kind.
    deadline: float | None = None  # At this time of day a disposable host is switched off, whatever it is doing.


class Host(Protocol):
    name: str
    shared: bool  # Whether others use it too, in which case the safety rules apply.
    offers: frozenset[str]  # The needs that it meets.
    agent: Agent  # Commands, files and processes. Each boot has a new agent.
    engine_env: dict[str, str]  # The variables by which a program on the host reaches the engine.
    env: dict[str, str]  # The other variables that the tool gets on this host.
    login_env: dict[str, str]  # A login would set these, so the profile's `env` overrides them.
    home: str
    own_home: bool  # Whether the run made `home`.
    can_become_base: bool
    stretch: int  # Each time limit is this many times as long here, because the host is slow.
    kernel: str | None  # If it has a kernel of its own, this names that.
    kernel_option: str | None  # This is the `--kernel` that chose it.
    work: str  # A folder on the host for the run's own files.
    path: str  # The host's PATH.
    token: str  # What tells this host's processes and helper containers from those of any other.
    marker: dict[str, str]  # The environment variable that marks a process as this run's, so that it gets cleaned up.

    @property
    def user(self) -> str:
        """The name of the account that the tool runs as."""

    @property
    def engine(self) -> DockerEngine:
        """Outlast's own Docker client. It is replaced whenever the engine starts."""

    @property
    def docker(self) -> APIClient:
        """The Docker SDK's client for the same engine, for users' code."""

    def place(self, path: Path) -> str:
        """Return where one of the `HostRequest` is on the host."""

    def own(self, labels: dict[str, str]) -> None:
        """Record that Docker objects with these labels are this run's. Call it before any is made."""

    def own_names(self, names: str) -> None:
        """Like `own`, for the Docker objects whose names match this pattern."""

    def defer_cleanup(self, argv: list[str], env: dict[str, str]) -> None:
        """Record a command that whoever cleans up must run if this run is killed."""

    def fill(self, folder: str, leave: int = 0) -> bool:
        """Fill the disk that holds `folder`, and then free `leave` bytes. Return True if it had refused a write."""

    def sync(self) -> None:
        """Make every write so far safe from a power cut."""

    def expect_power_cut(self) -> None:
        """From now on, notice anything outside the host that makes its writes safe. `power_cut` then says so."""

    def reboot(self, faults: BootFaults = NORMAL_BOOT) -> None:
        """Shut down cleanly and boot again. Only a disposable host takes faults."""

    def power_cut(self, lose: str, faults: BootFaults = NORMAL_BOOT) -> None:
        """Cut the power and boot again. `lose` is "data", "everything" or "nothing"."""

    def set_clock(self, seconds: float) -> None:
        """Move the time of day by this much."""

    def suspend(self, seconds: float) -> None:
        """Suspend to RAM, and wake with this much time gone."""

    def login_effects(self) -> LoginEffects:
        """Say what runs only because Outlast itself is logged in."""

    def become_base(self) -> None:
        """Shut down cleanly, and keep the disks as the base that it was opened to make. Only `close` may follow."""

    def switch_off_at(self, deadline: float | None) -> None:
        """Put this in the place of the `HostRequest`'s deadline."""

    def exhausted_limit(self) -> str | None:
        """Say which of the host's own limits it has run into, if any, and how to raise it."""

    def wake_engine(self) -> None:
        """Start the engine now if it is waiting for its first use, so that no command has to wait for it."""

    def stop_engine(self) -> None: ...

    def start_engine(self) -> None: ...

    def close(self) -> None:
        """Remove everything that the run has made on the host."""


class Store(Protocol):
    """What the hosts of a run have in common. The process that the run belongs to owns it."""

    @property
    def path(self) -> str:
        """By this path, the run's workers reach it."""

    def close(self) -> None: ...


class Backend(Protocol):
    """What `--host` names: a source of clean hosts."""

    name: str
    remote: bool  # Whether its hosts lack this machine's files.
    keeps_bases: bool  # Whether `HostRequest.base` has an effect.
    kernel: str | None  # This and `stretch` are as on each of its hosts.
    stretch: int

    def describe(self) -> str:
        """Return its name, with whatever else a person needs in order to know where the run will act."""

    def open(self, needs: frozenset[str], files: HostRequest, /) -> Host:
        """Return a running host. Raise Skipped if it cannot meet the needs."""
