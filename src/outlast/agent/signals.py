"""What a signal will do to a thread, as /proc tells it."""

from __future__ import annotations

import re
import signal
from typing import NamedTuple

from . import processes


def bit(number: int) -> int:
    return 1 << (number - 1)


STOPPING = (signal.SIGSTOP, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU)
IGNORED_BY_DEFAULT = sum(map(bit, (signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH)))
MASK = re.compile(rb"^(?:SigPnd|ShdPnd|SigBlk|SigIgn|SigCgt):\t(\w+)", re.MULTILINE)


class Signals(NamedTuple):
    """Each is a set of signals, with one bit for each."""

    pending: int = 0  # These have been sent, and the thread does not block them.
    ignored: int = 0
    fatal: int = 0
    blocked: int = 0


def of(thread: int) -> Signals:
    masks = [int(mask, 16) for mask in MASK.findall(processes.read_proc(f"{thread}/status"))]
    if not masks:
        return Signals()
    own, shared, blocked, ignored, handled = masks
    ignored |= IGNORED_BY_DEFAULT & ~handled
    fatal = ~(ignored | handled | sum(map(bit, STOPPING)))
    return Signals((own | shared) & ~blocked, ignored, fatal, blocked)
