"""Keeping the processes of a cgroup from opening the machine's devices, whatever nodes they make.

Under cgroup v2 that takes a BPF program. The kernel runs it beside any that Docker attaches further down, so it holds
for a privileged container too.
"""

from __future__ import annotations

import ctypes
import os
import struct
from collections.abc import Iterable
from typing import NamedTuple

from .. import linux

BLOCK, CHARACTER = 1, 2


class Device(NamedTuple):
    kind: int
    major: int
    minor: int | None = None  # With None, this is every device of the major number.


BASIC = {"null": (1, 3), "zero": (1, 5), "full": (1, 7), "random": (1, 8), "urandom": (1, 9), "tty": (5, 0)}
# Whoever opens one of the others gets an instance of its own: a terminal, a tunnel or a FUSE connection.
HARMLESS = [Device(CHARACTER, *numbers) for numbers in (*BASIC.values(), (5, 2), (136, None), (10, 200), (10, 229))]

BPF_CALL = {"x86_64": 321, "aarch64": 280}
LOAD_PROGRAM, ATTACH_PROGRAM = 5, 8
DEVICE_PROGRAM, DEVICE_HOOK, BESIDE_OTHERS = 15, 6, 2
# These are BPF's instructions, and the registers in which the program keeps the parts of its question.
LOAD, AND, SHIFT_RIGHT, SET, SKIP_UNLESS_EQUAL, EXIT = 0x61, 0x57, 0x77, 0xB7, 0x55, 0x95
ANSWER, QUESTION, KIND, ACCESS, MAJOR, MINOR = range(6)
MAKING_A_NODE = 1


def attach(cgroup: str, allowed: Iterable[Device] = HARMLESS) -> None:
    """`cgroup` is a folder in the tree of version 2. The filter lasts as long as that does."""
    bpf = BPF_CALL[os.uname().machine]
    code = _compile(allowed)
    instructions, licence = ctypes.create_string_buffer(code), ctypes.create_string_buffer(b"")
    request = struct.pack(
        "IIQQ", DEVICE_PROGRAM, len(code) // 8, ctypes.addressof(instructions), ctypes.addressof(licence)
    )
    program = linux.call("syscall", bpf, LOAD_PROGRAM, request, len(request))
    folder = os.open(cgroup, os.O_RDONLY | os.O_DIRECTORY)
    try:
        request = struct.pack("IIII", folder, program, DEVICE_HOOK, BESIDE_OTHERS)
        linux.call("syscall", bpf, ATTACH_PROGRAM, request, len(request))
    finally:
        os.close(folder)
        os.close(program)


def _compile(allowed: Iterable[Device]) -> bytes:
    """The question has three words: the kind of device with the kind of access, the major number and the minor."""
    program = [
        _instruction(LOAD, KIND, source=QUESTION),
        _instruction(AND, KIND, value=0xFFFF),
        _instruction(LOAD, ACCESS, source=QUESTION),
        _instruction(SHIFT_RIGHT, ACCESS, value=16),
        _instruction(LOAD, MAJOR, source=QUESTION, offset=4),
        _instruction(LOAD, MINOR, source=QUESTION, offset=8),
        *_allow_if({ACCESS: MAKING_A_NODE}),
    ]
    for device in allowed:
        minor = {} if device.minor is None else {MINOR: device.minor}
        program += _allow_if({KIND: device.kind, MAJOR: device.major, **minor})
    return b"".join([*program, _instruction(SET, ANSWER, value=0), _instruction(EXIT)])


def _allow_if(values: dict[int, int]) -> list[bytes]:
    """These instructions answer yes if each register has its value, and otherwise go on to the next ones."""
    block = [_instruction(SET, ANSWER, value=1), _instruction(EXIT)]
    for register, value in values.items():
        block.insert(0, _instruction(SKIP_UNLESS_EQUAL, register, offset=len(block), value=value))
    return block


def _instruction(code: int, register: int = 0, source: int = 0, offset: int = 0, value: int = 0) -> bytes:
    return struct.pack("<BBhi", code, source << 4 | register, offset, value)
