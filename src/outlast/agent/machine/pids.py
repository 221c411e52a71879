"""Which pids a boot hands out, and the strangers that stand in for programs which happened to get certain ones."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Sequence

from .. import processes
from .account import Account

LAST_PID = "/proc/sys/kernel/ns_last_pid"
# A real boot uses up more pids than this. With a very low one, procps takes `kill -- -PID` to name a signal.
PIDS_OF_A_BOOT = 300
# These would do nothing to a stranger. Blocked, they stay pending, and that shows that they were sent.
HARMLESS_SIGNALS = {signal.SIGCHLD, signal.SIGCONT, signal.SIGURG, signal.SIGWINCH}


class PidCounter:
    """Make this before the host's root is entered, because there the kernel's settings are read-only."""

    def __init__(self) -> None:
        self._setting = os.open(LAST_PID, os.O_WRONLY) if os.access(LAST_PID, os.W_OK) else None

    def continue_after(self, pid: int) -> None:
        with open("/proc/sys/kernel/pid_max") as file:
            if self._setting is not None and pid < int(file.read()):
                os.pwrite(self._setting, str(pid).encode(), 0)

    def close(self) -> None:
        if self._setting is not None:
            os.close(self._setting)


def last_pid() -> int:
    return int(processes.read_proc("loadavg").split()[-1])


def start_strangers(counter: PidCounter, pids: Sequence[int], account: Account | None) -> list[int]:
    """The caller is the only process of the boot so far, so nothing can take a pid first."""
    started = []
    for wanted in pids:
        counter.continue_after(wanted - 1)
        ready, ready_end = os.pipe()
        pid = os.fork()
        if pid == 0:
            _be_a_stranger(account)
        os.close(ready_end)
        os.read(ready, 1)  # The pipe closes when the child execs.
        os.close(ready)
        if pid != wanted:
            raise OSError(f"the pid {wanted} could not be given to an unrelated process")
        started.append(pid)
    return started


def _be_a_stranger(account: Account | None) -> None:
    try:
        os.setsid()
        for name in ("INT", "TERM", "HUP", "PIPE", "XFSZ"):
            signal.signal(signal.Signals["SIG" + name], signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_BLOCK, HARMLESS_SIGNALS)
        if account:
            account.become()
        os.execve("/bin/sleep", ["sleep", "infinity"], {})
    finally:
        os._exit(1)


def fate_of(pid: int) -> str:
    """Say "untouched", or what has happened to this stranger."""
    # A signal that has been sent takes a moment to have its effect, and until then it is pending.
    for _ in range(2):
        status = dict(line.split(b":", 1) for line in processes.read_proc(f"{pid}/status").splitlines())
        state = status.get(b"State", b"X").split()[0]
        if state in (b"Z", b"X"):
            return "was killed"
        if state == b"T":
            return "was stopped"
        if int(status[b"ShdPnd"], 16) or int(status[b"SigPnd"], 16):
            return "was sent a signal"
        if state == b"S":
            break
        time.sleep(0.1)
    return "untouched"
