"""How much of the machine a run's disposable hosts may take. An environment variable changes each limit."""

from __future__ import annotations

import os

from pydantic import TypeAdapter, ValidationError

from outlast.agent.machine import cgroups, free_space
from outlast.errors import Invalid
from outlast.files.types import Size
from outlast.hosts.state_folder import state_folder

PROCESSES_VARIABLE = "OUTLAST_HOST_PROCESSES"
MEMORY_VARIABLE = "OUTLAST_HOST_MEMORY"
DISK_VARIABLE = "OUTLAST_FREE_DISK"
DEFAULT_PROCESSES = 4096  # Each thread counts as one.
DEFAULT_FREE_DISK = 1 << 30
DEFAULT_GUEST_MEMORY = 4 << 30


def processes() -> int:
    """The limit for each host."""
    written = os.environ.get(PROCESSES_VARIABLE) or str(DEFAULT_PROCESSES)
    if not written.isdecimal() or not int(written):
        raise Invalid(f"{PROCESSES_VARIABLE} is '{written}', and not a number of processes")
    return int(written)


def memory() -> int:
    """The limit in bytes for all the hosts of a run. By default it is half of what Outlast itself may use."""
    machines = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    ours = min(machines, cgroups.own_memory_limit() or machines)
    return min(ours, _size(MEMORY_VARIABLE) or ours // 2)


def guest_memory() -> int:
    """A guest comes to use all that it has, for its cache of files, so by default it gets less."""
    return memory() if _size(MEMORY_VARIABLE) else min(memory(), DEFAULT_GUEST_MEMORY)


def free_disk() -> int:
    """How many bytes hosts must leave free on the machine's disk."""
    return _size(DISK_VARIABLE) or DEFAULT_FREE_DISK


def lack_of_room() -> str | None:
    folder = str(state_folder())
    return _describe_disk(folder) if free_space.left(folder) < free_disk() else None


def describe(exhausted: str, disks_place: str, most_memory: int) -> str:
    if exhausted == "processes":
        return f"the host ran into its limit of {processes()} processes and threads; {PROCESSES_VARIABLE} raises it"
    if exhausted == "disk":
        return _describe_disk(disks_place)
    shared = f"the {most_memory >> 20} MiB of memory that they share"
    return f"the run's hosts ran out of {shared}; {MEMORY_VARIABLE} raises that"


def _describe_disk(place: str) -> str:
    return (
        f"the disk of {place} has under {free_disk() >> 20} MiB free, so no host may write to it; "
        f"free some space, move OUTLAST_STATE_DIR, or lower {DISK_VARIABLE}"
    )


def _size(variable: str) -> int | None:
    written = os.environ.get(variable)
    try:
        return TypeAdapter(Size).validate_python(written) if written else None
    except ValidationError:
        raise Invalid(f"{variable} is '{written}', and not a size such as 512m or 8g") from None
