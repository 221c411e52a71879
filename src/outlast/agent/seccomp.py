"""The seccomp filter that makes a traced process stop at the calls that are watched, and at no others."""

from __future__ import annotations

import ctypes
import errno
import struct
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from . import linux
from .ptrace import NATIVE

# These are BPF's instructions, the offsets of what it can load, and the answers that a filter can give.
LOAD, JUMP_IF_EQUAL, JUMP_IF_SET, RETURN = 0x20, 0x15, 0x45, 0x06
NUMBER_OFFSET, ARCHITECTURE_OFFSET, ARGUMENTS_OFFSET = 0, 4, 16
ALLOW, TRACE, FAIL = 0x7FFF0000, 0x7FF00000, 0x00050000
MARK = 0x4F4C  # This tells our filter's stops from those that a filter of the tool's asks for.

SECCOMP = (317, 277)[NATIVE.column]
SET_FILTER = 1
ALL_THREADS, NEW_LISTENER = 1, 8
IO_URING_SETUP = 425


class Selector(NamedTuple):
    """Picks the calls with this number. With `flags_at`, that argument must also have one of `flags`."""

    number: int
    flags_at: int | None = None
    flags: int = 0
    unless_flags: int = 0  # With this, a call without `flags` is picked too, unless it has one of these.
    except_for: tuple[int, int] | None = None  # A call is not picked if the argument at this place has this value.

    def picks(self, arguments: tuple[int, ...]) -> bool:
        """This gives the same answer as the filter."""
        if self.except_for and arguments[self.except_for[0]] & 0xFFFFFFFF == self.except_for[1]:
            return False
        if self.flags_at is None or arguments[self.flags_at] & self.flags:
            return True
        return bool(self.unless_flags) and not arguments[self.flags_at] & self.unless_flags


def compile_filter(selectors: Iterable[Selector]) -> bytes:
    """An instruction is its code, how many instructions to skip if its test holds, how many if not, and its operand."""
    allow, trace = (RETURN, 0, 0, ALLOW), (RETURN, 0, 0, TRACE | MARK)
    tests = defaultdict(list)
    # No filter sees what is done through io_uring. A program that finds it missing falls back on ordinary calls.
    tests[IO_URING_SETUP].append((RETURN, 0, 0, FAIL | errno.ENOSYS))
    for number, flags_at, flags, unless_flags, except_for in selectors:
        test = [trace]
        if flags_at is not None:
            test = [(LOAD, 0, 0, ARGUMENTS_OFFSET + 8 * flags_at), (JUMP_IF_SET, 0, 1, flags), trace]
        if unless_flags:
            test += [(JUMP_IF_SET, 1, 0, unless_flags), trace]
        if except_for:
            place, value = except_for
            test = [(LOAD, 0, 0, ARGUMENTS_OFFSET + 8 * place), (JUMP_IF_EQUAL, len(test), 0, value), *test]
        tests[number] += test

    program = [(LOAD, 0, 0, ARCHITECTURE_OFFSET), (JUMP_IF_EQUAL, 1, 0, NATIVE.audit_id), allow]
    program.append((LOAD, 0, 0, NUMBER_OFFSET))
    for number, body in tests.items():
        program += [(JUMP_IF_EQUAL, 0, len(body) + 1, number), *body, allow]
    program.append(allow)
    return b"".join(struct.pack("HBBI", *instruction) for instruction in program)


def install(program: bytes) -> None:
    code = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    try:
        linux.call("syscall", SECCOMP, SET_FILTER, 0, header)
    except PermissionError:
        # Without CAP_SYS_ADMIN, which even root may lack, the command has to give up set-uid programs.
        linux.prctl(linux.PR_SET_NO_NEW_PRIVS, 1)
        linux.call("syscall", SECCOMP, SET_FILTER, 0, header)
