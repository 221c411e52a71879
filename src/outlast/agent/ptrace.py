"""The requests of ptrace(2), and a stopped thread's registers. Only the thread that has called `seize` may use them."""

from __future__ import annotations

import ctypes
import os
import struct
from typing import NamedTuple

from . import linux

CONTINUE, STEP, LISTEN = 7, 24, 0x4208  # With STEP, a thread also stops as each system call begins and ends.
GET_EVENT_MESSAGE, GET_REGISTERS, SET_REGISTERS = 0x4201, 0x4204, 0x4205
SEIZE, INTERRUPT, GET_CALL = 0x4206, 0x4207, 0x420E
# These mark the stops of STEP, and report fork, vfork, clone, exec and the calls that a seccomp filter picks.
OPTIONS = 0x1 | 0x2 | 0x4 | 0x8 | 0x10 | 0x80
GENERAL_REGISTERS, ARM_CALL_NUMBER = 1, 0x404
NO_CALL = -1

ENTRY, EXIT, FILTER = 1, 2, 3  # These are the moments at which a thread can be stopped in a call.
CALL_INFO = struct.Struct("=B3xIQQq6QI4x")
PART_OF_CALL_INFO = struct.Struct("=4xI16xqQ40xI4x")


class Architecture(NamedTuple):
    column: int  # Each pair of system call numbers has this architecture's at this index.
    audit_id: int
    instruction_size: int  # The instruction that makes a system call is this long.
    # The rest are indexes into the general registers.
    counter: int
    stack: int
    result: int
    number: int
    arguments: tuple[int, ...]


X86_64 = Architecture(0, 0xC000003E, 2, counter=16, stack=19, result=10, number=15, arguments=(14, 13, 12, 7, 9, 8))
AARCH64 = Architecture(1, 0xC00000B7, 4, counter=32, stack=31, result=0, number=8, arguments=(0, 1, 2, 3, 4, 5))
ARCHITECTURES = {"x86_64": X86_64, "aarch64": AARCH64}
NATIVE = ARCHITECTURES.get(os.uname().machine, X86_64)  # No watch is made on any other machine.


class Call(NamedTuple):
    number: int
    arguments: tuple[int, ...]
    counter: int  # The thread goes on at this address afterwards.
    stack: int


class CallStop(NamedTuple):
    moment: int
    is_native: bool  # A 32-bit program has other numbers for its calls.
    call: Call  # At EXIT, this has no number or arguments.
    mark: int  # At FILTER, this is the data in the filter's answer.


# These requests never block, so they keep Python's lock. Getting it back from a busy thread would take far longer.
_ptrace = ctypes.PyDLL(None, use_errno=True).ptrace
_ptrace.argtypes = (ctypes.c_long, ctypes.c_long, ctypes.c_long, ctypes.c_void_p)


def request(what: int, thread: int, address: int = 0, data: object = 0) -> None:
    """This raises ProcessLookupError if the thread has been killed since it stopped."""
    if _ptrace(what, thread, address, data) < 0:
        number = ctypes.get_errno()
        raise OSError(number, f"ptrace: {os.strerror(number)}")


def seize(pid: int) -> None:
    """Trace a process and all that it starts."""
    linux.call("ptrace", SEIZE, pid, 0, OPTIONS)


def event_message(thread: int) -> int:
    """After a fork this is the new thread's id, and after an exec the id that the thread had before."""
    message = ctypes.c_ulong()
    request(GET_EVENT_MESSAGE, thread, 0, ctypes.byref(message))
    return message.value


def call_stop(thread: int) -> CallStop:
    info = ctypes.create_string_buffer(CALL_INFO.size)
    request(GET_CALL, thread, CALL_INFO.size, info)
    moment, audit_id, counter, stack, number, *arguments, mark = CALL_INFO.unpack(info)
    return CallStop(moment, audit_id == NATIVE.audit_id, Call(number, tuple(arguments), counter, stack), mark)


class Glance:
    """A quick look at a call that a filter has stopped. Most are of no interest, and `call_stop` would cost more."""

    def __init__(self, mark: int) -> None:
        self._mark = mark
        self._info = ctypes.create_string_buffer(CALL_INFO.size)

    def at(self, thread: int) -> tuple[int, int] | None:
        """The call's number and first argument, if it is a native call that the filter with this mark has stopped."""
        request(GET_CALL, thread, CALL_INFO.size, self._info)
        audit_id, number, first_argument, mark = PART_OF_CALL_INFO.unpack(self._info)
        return (number, first_argument) if mark == self._mark and audit_id == NATIVE.audit_id else None


class Registers:
    """A copy of a stopped thread's registers. Each change is written back at once."""

    def __init__(self, thread: int) -> None:
        self._thread = thread
        self._words = (ctypes.c_long * (27 if NATIVE is X86_64 else 34))()
        self._transfer(GET_REGISTERS, GENERAL_REGISTERS, self._words)

    @property
    def result(self) -> int:
        return int(self._words[NATIVE.result])

    def is_just_after(self, call: Call) -> bool:
        place = self._words[NATIVE.counter], self._words[NATIVE.stack], self._words[NATIVE.number]
        return place == (call.counter, call.stack, call.number)

    def is_about_to_make(self, call: Call) -> bool:
        place = self._words[NATIVE.counter], self._words[NATIVE.stack]
        return place == (call.counter - NATIVE.instruction_size, call.stack)

    def will_restart(self, call: Call) -> bool:
        """At a signal, whether it has cut this call short, and the kernel makes it again unless a handler forbids."""
        if NATIVE is X86_64:
            return self.is_just_after(call) and -516 <= self.result <= -512
        return self.is_about_to_make(call)

    def last_call(self) -> Call | None:
        """At a signal, the call that the thread is coming out of. On aarch64 its first argument is lost by then."""
        if NATIVE is not X86_64 or self._words[NATIVE.number] < 0:
            return None
        arguments = tuple(ctypes.c_ulong(self._words[index]).value for index in NATIVE.arguments)
        return Call(self._words[NATIVE.number], arguments, self._words[NATIVE.counter], self._words[NATIVE.stack])

    def set_argument(self, position: int, value: int) -> None:
        self._words[NATIVE.arguments[position]] = value
        self._transfer(SET_REGISTERS, GENERAL_REGISTERS, self._words)

    def finish(self, call: Call, result: int) -> None:
        """The thread goes on after the call with this result. The kernel does not make the call, if it has not yet."""
        self._words[NATIVE.counter], self._words[NATIVE.result] = call.counter, result
        self._store(NO_CALL)

    def rewind(self, call: Call) -> None:
        """The thread takes its signals, and then makes the call anew."""
        self._words[NATIVE.counter] = call.counter - NATIVE.instruction_size
        self._words[NATIVE.result] = call.number  # On aarch64 this register then gets the first argument.
        self.replace_call(NO_CALL, call.arguments)

    def replace_call(self, number: int, arguments: tuple[int, ...]) -> None:
        """At the start of a call, have the thread make another. `rewind` brings the first one back."""
        for index, value in zip(NATIVE.arguments, arguments, strict=False):
            self._words[index] = value
        self._store(number)

    def _store(self, number: int) -> None:
        if NATIVE is X86_64:
            self._words[NATIVE.number] = number
        else:
            self._transfer(SET_REGISTERS, ARM_CALL_NUMBER, ctypes.c_int(number))
        self._transfer(SET_REGISTERS, GENERAL_REGISTERS, self._words)

    def _transfer(self, what: int, register_set: int, values: ctypes.Array[ctypes.c_long] | ctypes.c_int) -> None:
        vector = (ctypes.c_size_t * 2)(ctypes.addressof(values), ctypes.sizeof(values))
        request(what, self._thread, register_set, vector)
