"""What a signal does to the call that a traced thread is waiting in.

The kernel drops a signal that a process ignores, such as most SIGCHLDs, unless the process is traced. Then the signal
wakes it, so that the tracer can see it. Most calls start again by themselves, but a few fail with EINTR, which they
would not have done with no tracer. Those are started again here.
"""

from __future__ import annotations

import ctypes
import errno
import math
import time

from . import signals
from .ptrace import NATIVE, Call, Registers
from .seccomp import Selector

EPOLL_WAITS = ((232, 281), (22,))[NATIVE.column]  # These are epoll_wait and epoll_pwait.
TIMEOUT_AT = 3
# These are epoll_pwait2, rt_sigtimedwait, semop, semtimedop and io_getevents. Their time limits begin again.
OTHER_WAITS = ((441, 128, 65, 220, 208), (441, 137, 193, 192, 4))[NATIVE.column]
# Go's runtime waits by epoll_pwait with room for 128 events, a thousand times for each container that Docker starts. It
# handles every signal, so it needs no help. On x86-64, another program's like call can still be started again.
OF_GO = {281: (2, 128)}
# systemd and D-Bus wait for each message by epoll_wait, which only x86-64 has. They set no time limit to be kept.
ENDLESS = {232: (TIMEOUT_AT, 0xFFFFFFFF)}
# A thread stops as it begins to wait, because its arguments and the time cannot be learnt afterwards.
WAITS = [Selector(number, TIMEOUT_AT, 0xFFFFFFFF, except_for=(OF_GO | ENDLESS).get(number)) for number in EPOLL_WAITS]
WAITS += map(Selector, OTHER_WAITS)


class Restarts:
    """Follows one thread's calls and signals."""

    def __init__(self, thread: int) -> None:
        self._thread = thread
        self._latest: Call | None = None
        self._began = 0.0
        self._cut_short: Call | None = None  # The thread is expected to make this call again.
        self._rewound: Call | None = None  # So it is with this one, which would have failed but for us.
        self._shortened: Call | None = None  # Its time limit has been changed, and `at_exit` has to put that back.

    @property
    def is_under_way(self) -> bool:
        """Whether the thread has to stop at both ends of its next call, even if the filter does not pick that."""
        return bool(self._rewound or self._shortened)

    @property
    def expects_a_call(self) -> bool:
        """Whether `at_entry` has to see the thread's next call."""
        return self._cut_short is not None or self._shortened is not None

    def at_entry(self, call: Call) -> bool:
        """Say whether this is a call that was seen before, and that has only been started again."""
        is_again = call == self._cut_short
        self._latest, self._rewound = call, None
        if not is_again:
            self._began = time.monotonic()
            return False
        self._cut_short = None
        if call.number in EPOLL_WAITS and (limit_ms := ctypes.c_int(call.arguments[TIMEOUT_AT]).value) > 0:
            left_ms = math.ceil(limit_ms - 1000 * (time.monotonic() - self._began))
            Registers(self._thread).set_argument(TIMEOUT_AT, max(left_ms, 0))
            self._shortened = call
        return True

    def at_an_entry_of_no_interest(self) -> None:
        """If a signal cuts this call short, it must not be taken for an earlier one from the same place."""
        self._latest = None

    def at_exit(self) -> None:
        if self._shortened:
            Registers(self._thread).set_argument(TIMEOUT_AT, self._shortened.arguments[TIMEOUT_AT])
            self._shortened = None

    def at_signal(self, number: int | None) -> None:
        """With None, it was the tracer that woke the thread."""
        registers = Registers(self._thread)
        rewound, latest = self._rewound, self._latest
        if rewound and registers.is_about_to_make(rewound):
            if not self._is_ignored(number):  # A second signal has come, and this one would have ended the wait.
                registers.finish(rewound, -errno.EINTR)
                self._rewound = self._cut_short = None
        elif latest and registers.will_restart(latest):
            self._cut_short = latest
        elif registers.result == -errno.EINTR:
            call = registers.last_call() or (latest if latest and registers.is_just_after(latest) else None)
            self._latest = None
            if call and self._is_ignored(number):
                registers.rewind(call)
                self._rewound = self._cut_short = call

    def _is_ignored(self, number: int | None) -> bool:
        return number is None or bool(signals.of(self._thread).ignored & signals.bit(number))
