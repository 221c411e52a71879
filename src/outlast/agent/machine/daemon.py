"""A program that the agent starts as a child of its own, under a watch.

`subprocess.Popen` cannot do this. It waits for the exec before the watch can begin, and its `wait` would take the
stops that are meant for the tracer.
"""

from __future__ import annotations

import contextlib
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from typing import NoReturn

from ..syscalls import Watch


class Daemon:
    def __init__(self, argv: list[str], log: str, watch: Watch | None, ignored: Sequence[int] = ()) -> None:
        """It starts with the signals in `ignored` ignored. This returns after the exec, or raises OSError."""
        errors, errors_end = os.pipe()
        self.pid = os.fork()
        if self.pid == 0:
            _become(argv, log, watch, ignored, errors_end)
        os.close(errors_end)
        self._ended: Future[int] = watch.ended if watch else Future()
        with open(errors, errors="replace") as file:
            if watch:
                watch.follow()
            else:
                threading.Thread(target=self._reap, daemon=True).start()
            if error := file.read():
                raise OSError(f"cannot run {argv[0]}: {error}")

    @property
    def is_running(self) -> bool:
        return not self._ended.done()

    def wait(self) -> int:
        """Return its exit code, which is negative if a signal has killed it."""
        return self._ended.result()

    def signal(self, number: int) -> None:
        if self.is_running:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def _reap(self) -> None:
        self._ended.set_result(os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1]))


def _become(argv: list[str], log: str, watch: Watch | None, ignored: Sequence[int], errors: int) -> NoReturn:
    try:
        os.setsid()
        output = os.open(log, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        for target, stream in enumerate((os.open(os.devnull, os.O_RDONLY), output, output)):
            os.dup2(stream, target)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these.
            signal.signal(number, signal.SIG_DFL)
        for ignored_number in ignored:
            signal.signal(ignored_number, signal.SIG_IGN)
        if watch:
            watch.install()
        os.execvp(argv[0], argv)
    except OSError as error:
        os.write(errors, str(error).encode(errors="replace"))
    finally:
        os._exit(126)
