"""How much of the machine a disposable host may take. An environment variable changes each limit."""

from __future__ import annotations

import os

from pydantic import TypeAdapter, ValidationError

from outlast.errors import Invalid
from outlast.files.types import Size

PROCESSES_VARIABLE = "OUTLAST_HOST_PROCESSES"
MEMORY_VARIABLE = "OUTLAST_HOST_MEMORY"
DEFAULT_PROCESSES = 4096  # Each thread counts as one.


def processes() -> int:
    written = os.environ.get(PROCESSES_VARIABLE) or str(DEFAULT_PROCESSES)
    if not written.isdecimal() or not int(written):
        raise Invalid(f"{PROCESSES_VARIABLE} is '{written}', and not a number of processes")
    return int(written)


def memory() -> int:
    """The limit in bytes. By default it is half of what the machine has."""
    written = os.environ.get(MEMORY_VARIABLE)
    if not written:
        return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 2
    try:
        return TypeAdapter(Size).validate_python(written)
    except ValidationError:
        raise Invalid(f"{MEMORY_VARIABLE} is '{written}', and not a size such as 512m or 8g") from None


def describe(exhausted: str) -> str:
    if exhausted == "processes":
        return f"the host ran into its limit of {processes()} processes and threads; {PROCESSES_VARIABLE} raises it"
    return f"the host ran out of its {memory() >> 20} MiB of memory; {MEMORY_VARIABLE} raises that"
