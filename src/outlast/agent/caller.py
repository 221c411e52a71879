"""A thread that waits at the start of a system call, and what its arguments point at."""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Callable
from typing import NamedTuple

AT_FDCWD = -100
OWN_DESCRIPTOR = re.compile(r"/proc/(?:self|thread-self|self/task/\d+)/(fd/\d+)")


class Caller(NamedTuple):
    pid: int
    number: int
    arguments: tuple[int, ...]
    is_repeating: bool  # A signal cut this call short after it had been seen, and the thread has started it again.
    has_a_listener: bool  # A seccomp listener of the tool's own may be waiting for this call.
    is_in_a_helper: Callable[[], bool]
    program: Callable[[], str]

    def string(self, position: int) -> str:
        """The text that an argument points at. It is empty for a null pointer."""
        if not self.arguments[position]:
            return ""
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return _string(memory.fileno(), self.arguments[position])

    def strings(self, position: int) -> list[str]:
        """The list of texts that an argument points at."""
        found: list[str] = []
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            while pointer := _word(memory.fileno(), self.arguments[position] + 8 * len(found)):
                found.append(_string(memory.fileno(), pointer))
        return found

    def word(self, address: int) -> int:
        with open(f"/proc/{self.pid}/mem", "rb", buffering=0) as memory:
            return _word(memory.fileno(), address)

    def descriptor(self, position: int | None) -> str:
        """A path to the open file in this argument, or else to the working folder."""
        number = AT_FDCWD if position is None else ctypes.c_int(self.arguments[position]).value
        return f"/proc/{self.pid}/cwd" if number == AT_FDCWD else f"/proc/{self.pid}/fd/{number}"


def _word(memory: int, address: int) -> int:
    return int.from_bytes(os.pread(memory, 8, address), "little")


def _string(memory: int, address: int) -> str:
    found = b""
    while b"\0" not in found and (data := os.pread(memory, 256, address + len(found))):
        found += data
    return os.fsdecode(found.partition(b"\0")[0])
