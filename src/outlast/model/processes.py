"""A host's processes, and the sockets that they listen on."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Process:
    pid: int
    parent: int
    state: str  # The letter that `ps` shows.
    started: int  # Clock ticks since the boot.
    command: str  # It is empty while the process is exiting.

    @property
    def key(self) -> str:
        """What identifies it within one boot, even if its pid is used again."""
        return f"{self.pid}@{self.started}"

    @property
    def frozen(self) -> bool:
        return self.state in ("T", "t")  # The second is how a stopped process shows if it is watched.

    @property
    def line(self) -> str:
        """The command line, with its white space folded."""
        return " ".join(self.command.split())

    @property
    def name(self) -> str:
        return f"{self.pid} ({self.line})"

    def as_dict(self) -> dict[str, object]:
        return {"name": self.name}


def still_running(processes: Collection[Process]) -> list[Process]:
    """Those that are not frozen. After `vfork`, a parent waits in the state D for as long as its child is frozen."""
    waiting = {process.parent for process in processes if process.frozen}
    return [each for each in processes if not each.frozen and not (each.state == "D" and each.pid in waiting)]


def daemons_among(processes: Iterable[Process], names: Collection[str]) -> list[Process]:
    """Those that are no instance's own: neither they nor their ancestors have one of these names in them."""
    by_pid = {process.pid: process for process in processes}

    def is_named(process: Process) -> bool:
        parent = by_pid.get(process.parent)
        return any(name in process.line for name in names) or (parent is not None and is_named(parent))

    return [process for process in by_pid.values() if process.line and not is_named(process)]


@dataclass(frozen=True, slots=True)
class Listener:
    address: str  # Such as "tcp 127.0.0.1:8080" or "unix /run/tool.sock".
    owner: str  # The command line of its process, or empty if no command of the scenario started that.

    @property
    def tcp_port(self) -> int | None:
        return int(self.address.rpartition(":")[2]) if self.address.startswith("tcp ") else None

    @property
    def name(self) -> str:
        return f"{self.address} ({self.owner})" if self.owner else self.address

    def as_dict(self) -> dict[str, object]:
        return {"name": self.name}
