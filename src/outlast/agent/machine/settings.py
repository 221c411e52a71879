"""What the harness tells the keeper about the host that it wants."""

from __future__ import annotations

import json
import select
import socket
from collections.abc import Sequence
from typing import Literal, NamedTuple

# These are in the folder that the harness and the keeper share.
SETTINGS_FILE = "host.json"
KEEPER_SOCKET = "keeper.sock"
READS_FILE = "reads.jsonl"  # If this is there, each boot adds a line with the machine's files that it has used.
ENGINE_FOLDER = "engine"  # The host's engine has a second socket in here, for the harness.
# The harness can send these requests on the lifeline.
ASK_LIMITS = b"?"
KEEP_BASE = b"k"
BOOT_ORDER_LIMIT_S = 60


class Settings(NamedTuple):
    name: str  # No other host has it.
    suite: list[str]  # These folders are read-only on the host.
    shared: list[str]  # These paths of the machine must be visible on the host.
    homes: list[str]  # Nothing else in these folders may be.
    cgroups: list[str]  # These are the folders of the host's cgroup, one in each tree.
    most_processes: int
    most_memory: int  # This is in bytes, for all the hosts of the run together.
    least_free_disk: int  # The host is switched off when the machine's disk has fewer bytes left.
    systemd: bool
    user: str | None  # The tool runs as this account, or else as root.
    may_reboot: bool
    group: int  # This group may use the engine's sockets.
    route_out: bool
    watches_daemons: bool  # If true, the file changes of every process are watched from its start.
    base: str | None  # The host boots from the base of this name, unless it makes it.
    makes_base: bool
    file_system: str  # This is a key of `disks.FORMATS`.
    package_files: list[str]  # These generators and units of systemd's are of the tool's own package.
    # The kernel is the machine's, or that of a guest which other hosts share, or that of a guest with no other host.
    kernel: Literal["machine", "shared", "own"] = "machine"
    modules: str | None = None  # In a guest, this folder has the kernel's modules.
    no_engine: str | None = None  # If Docker is not installed, this is what to tell whoever asks for it.

    def save(self, link_folder: str) -> None:
        with open(f"{link_folder}/{SETTINGS_FILE}", "w") as file:
            json.dump(self._asdict(), file)

    @classmethod
    def load(cls, link_folder: str) -> Settings:
        with open(f"{link_folder}/{SETTINGS_FILE}") as file:
            return cls(**json.load(file))


class Boot(NamedTuple):
    """How one boot is to go. The harness sends this as the first line on the boot's channel."""

    is_first: bool = True
    last_pid: int = 0  # The boot before got about this far, and no pid up to it is handed out again.
    pid_namespace: int | None = None  # This is the id of the first boot's PID namespace.
    late: Sequence[str] = ()
    keep: Sequence[str] = ()
    strangers: Sequence[int] = ()

    def send(self, channel: socket.socket) -> None:
        channel.sendall(json.dumps(self._asdict()).encode() + b"\n")

    @classmethod
    def receive(cls, channel: socket.socket) -> Boot:
        """It is read without a buffer, because what follows is for the agent."""
        if not select.select([channel], [], [], BOOT_ORDER_LIMIT_S)[0]:
            raise OSError("the harness did not say how to boot")
        with channel.makefile("rb", buffering=0) as reader:
            return cls(**json.loads(reader.readline()))
