"""Bounded commands.

Each runs below a supervisor of its own. The supervisor is a subreaper, so a child that calls setsid or is orphaned
stays in its tree, and it lives until the last of them has gone.
"""

from __future__ import annotations

import array
import contextlib
import fcntl
import os
import select
import signal
import termios
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from . import linux, processes
from .messages import ProcessRecord
from .terminal import Terminal
from .wire import Wire

READ_SIZE = 1 << 16
TERMINAL_READS = 32  # A terminal gives 4 KiB at a time, and holds less than this many times as much.


class Command:
    """Emits `stdout` and `stderr` as they come, `done` once, and `closed` when nothing holds the pipes any more.

    On a terminal, all that it shows is `stdout`, and `stdin` is typed.
    """

    def __init__(
        self,
        wire: Wire,
        topic: str,
        argv: list[str],
        env: dict[str, str],
        cwd: str,
        stdin: bytes,
        before_exec: Callable[[], None] | None,
        terminal: Terminal | None = None,
    ) -> None:
        self._wire = wire
        self._topic = topic
        self._terminal = terminal
        self._stdin = stdin
        streams: tuple[int, ...]
        if terminal:
            self._pipes, streams = {terminal.master: "stdout"}, (terminal.slave,) * 3
            self._pipe_names = {terminal.path}
        else:
            self._pipes, streams = _make_pipes(stdin)
            self._pipe_names = {f"pipe:[{os.fstat(pipe).st_ino}]" for pipe in self._pipes}
        report, report_end = os.pipe()  # The supervisor reports on this.
        self._began = time.monotonic()
        self.supervisor = os.fork()
        if self.supervisor == 0:
            _supervise(lambda: _become(argv, env, cwd, streams, before_exec, terminal), report_end, terminal)
        for descriptor in {*streams, report_end}:
            os.close(descriptor)
        self._report = report
        self.pid = _read_number(report) or 0
        self.code: int | None = None
        self.alive = True  # This says whether any of its tree may be left.
        self._exit_s: float | None = None

    def follow(self, timeout: float | None, until_closed: bool) -> None:
        if self._terminal:
            until_closed = False  # A person gets the prompt back although a daemon still has the terminal open.
            typing = (self._stdin, self.supervisor, lambda: self.code is not None)
            threading.Thread(target=self._terminal.type_when_asked, args=typing, daemon=True).start()
        threading.Thread(target=self._follow, args=(timeout, until_closed), daemon=True).start()

    def holders(self) -> list[ProcessRecord]:
        """The processes that hold the output pipes open."""
        if not self._pipes or not self.alive:
            return []
        tree = processes.descendants([self.supervisor])
        return [processes.describe(process) for process in tree if self._pipe_names & processes.open_files(process.pid)]

    def signal(self, number: int) -> bool:
        """Signal its process group, as a terminal does. False if the command has already exited."""
        if self.code is not None or self.pid not in processes.table():
            return False
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self.pid, number)
            if number == signal.SIGKILL:
                # The group must be dead before its trap is lifted, or a call that is being held could still go on.
                self._wait_for_group_to_go()
        return True

    def _wait_for_group_to_go(self) -> None:
        deadline = time.monotonic() + 2 * processes.GRACE_S
        with contextlib.suppress(ProcessLookupError):
            while time.monotonic() < deadline:
                time.sleep(0.002)
                os.killpg(self.pid, 0)

    def end_tree(self) -> None:
        if self.alive:
            processes.end_trees([self.supervisor])

    def _follow(self, timeout: float | None, until_closed: bool) -> None:
        def unfinished() -> bool:
            return self.code is None or (until_closed and bool(self._pipes))

        while unfinished() and (timeout is None or self._elapsed() < timeout):
            self._pump(None if timeout is None else timeout - self._elapsed())
        self._drain()
        timed_out = unfinished()
        holders = [] if self.code is None else self.holders()
        exit_s = self._exit_s  # This is read now, because ending the command would set it.
        if timed_out:
            self._end()
        self._wire.emit(self._topic, "done", code=self.code, timed_out=timed_out, exit_s=exit_s, holders=holders)
        while self._pipes or self.alive:
            self._pump(None)
        if self._terminal:
            self._terminal.close()

    def _end(self) -> None:
        """End the tree while reading on, so that a TERM handler can still print."""
        ender = threading.Thread(target=self.end_tree, daemon=True)
        ender.start()
        while ender.is_alive():
            self._pump(0.01)
        self._pump(0.01)
        self._drain()

    def _pump(self, timeout: float | None) -> None:
        """Wait until there is output or news from the supervisor, and take it in."""
        poller = select.poll()
        for pipe in self._pipes:
            poller.register(pipe, select.POLLIN)
        if self.alive:
            poller.register(self._report, select.POLLIN)
        for descriptor, _ in poller.poll(None if timeout is None else max(timeout, 0) * 1000):
            if descriptor in self._pipes:
                self._read(descriptor, READ_SIZE)
            else:
                self._hear_supervisor()

    def _drain(self) -> None:
        """Read what the pipes hold now, but not what a descendant may go on writing."""
        for pipe in list(self._pipes):
            waiting = array.array("i", [0])
            fcntl.ioctl(pipe, termios.FIONREAD, waiting)
            if waiting[0]:
                self._read(pipe, waiting[0])
        for _ in range(TERMINAL_READS if self._terminal else 1):
            self._pump(0)

    def _read(self, pipe: int, size: int) -> None:
        with contextlib.suppress(OSError):  # A terminal that nothing has open gives an error, where a pipe gives none.
            if data := os.read(pipe, size):
                self._wire.emit(self._topic, self._pipes[pipe], data)
                return
        del self._pipes[pipe]
        os.close(pipe)
        if not self._pipes:
            self._wire.emit(self._topic, "closed")

    def _hear_supervisor(self) -> None:
        code = _read_number(self._report)
        if code is None:
            self.alive = False
            os.close(self._report)
            os.waitpid(self.supervisor, 0)
        if self.code is None:
            # If the supervisor has gone without reporting a code, it was killed, and the command with it.
            self.code = -signal.SIGKILL if code is None else code
            self._exit_s = self._elapsed()

    def _elapsed(self) -> float:
        return time.monotonic() - self._began


def _make_pipes(stdin: bytes) -> tuple[dict[int, str], tuple[int, ...]]:
    """Return our ends, each with its stream's name, and the command's three streams."""
    source = os.memfd_create("stdin")
    os.pwrite(source, stdin, 0)
    out, out_end = os.pipe()
    err, err_end = os.pipe()
    for end in (out_end, err_end):
        os.fchmod(end, 0o666)  # Otherwise an ordinary account could not open /dev/stdout.
    return {out: "stdout", err: "stderr"}, (source, out_end, err_end)


def _read_number(descriptor: int) -> int | None:
    data = os.read(descriptor, 4)
    return int.from_bytes(data, "big", signed=True) if data else None


def _supervise(become: Callable[[], None], report: int, terminal: Terminal | None) -> NoReturn:
    """Report the command's pid, then its exit code; exit when its whole tree has."""
    try:
        linux.prctl(linux.PR_SET_CHILD_SUBREAPER, 1)
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGTTOU):
            signal.signal(number, signal.SIG_IGN)
        if terminal:
            terminal.lead_session()
        pid = os.fork()
        if pid == 0:
            become()
        os.closerange(0, report)
        os.closerange(report + 1, 1 << 16)
        os.write(report, pid.to_bytes(4, "big"))
        while True:
            child, status = os.wait()
            if child == pid:
                os.write(report, os.waitstatus_to_exitcode(status).to_bytes(4, "big", signed=True))
    finally:
        os._exit(0)


def _become(
    argv: list[str],
    env: dict[str, str],
    cwd: str,
    streams: tuple[int, ...],
    before_exec: Callable[[], None] | None,
    terminal: Terminal | None,
) -> NoReturn:
    """Exec the command. Like a shell, exit 127 if it is not there and 126 if it cannot be run."""
    code = 126
    try:
        if terminal:
            terminal.go_to_the_foreground()
        else:
            os.setsid()
        for name in ("TERM", "INT", "HUP", "QUIT", "PIPE", "XFSZ", "TTOU"):
            signal.signal(signal.Signals["SIG" + name], signal.SIG_DFL)
        for target, stream in enumerate(streams):
            os.dup2(stream, target)
        if before_exec:
            before_exec()
        os.chdir(cwd)
        os.execvpe(argv[0], argv, env)
    except Exception as error:
        code = 127 if isinstance(error, FileNotFoundError) else 126
        os.write(2, f"cannot run {argv[0]}: {error}\n".encode(errors="replace"))
    finally:
        os._exit(code)
