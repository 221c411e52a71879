"""One command on the host, as the harness follows it."""

from __future__ import annotations

import re
import signal
from collections.abc import Sequence

from outlast.hosts.agent import Agent
from outlast.model.commands import Closed, Done, Invocation, Lost, Notice, Printed, Stream
from outlast.model.processes import Process
from outlast.redact import plain
from outlast.runtime.output import Capture
from outlast.runtime.traps import Trap
from outlast.runtime.waiting import Waiter

MAX_LINE_LENGTH = 64 << 10
MAX_HOLDERS_NAMED = 3
# As in a shell, these codes mean that the program could not be run, and that it was not found.
CANNOT_RUN = (126, 127)


class Command:
    """Its attributes are set from another thread, as the agent's notices arrive."""

    def __init__(
        self, invocation: Invocation, stdout: Capture, stderr: Capture, waiter: Waiter, awaited: str | None = None
    ) -> None:
        """`awaited` is a regular expression. The first line of output that matches it becomes `seen_line`."""
        self.invocation = invocation
        self.stdout = stdout
        self.stderr = stderr
        self.done = False
        self.closed = False  # No process holds its output pipes any more.
        self.lost: str | None = None  # This says why the host stopped reporting on it.
        self.code: int | None = None  # This is negative if a signal killed it.
        self.exit_s: float | None = None
        self.timed_out = False
        self.holders: list[Process] = []  # These held its pipes at the moment when it was done.
        self.signalled: set[int] = set()  # The harness sent it these signals.
        self.seen_line: str | None = None
        self._awaited = re.compile(awaited) if awaited else None
        self._unfinished_lines: dict[Stream, bytes] = {"stdout": b"", "stderr": b""}
        self._waiter = waiter

    def start(self, agent: Agent, traps: Sequence[Trap]) -> None:
        self._agent = agent
        self._topic = agent.subscribe(self._hear)
        rules = {trap.subscribe(agent, self._waiter): trap.rule for trap in traps}
        self.pid = agent.spawn(self._topic, self.invocation, rules)

    def signal(self, number: int) -> bool:
        """Signal its process group. Returns False if it had already exited."""
        self.signalled.add(number)
        return self._agent.signal(self._topic, number)

    def end(self) -> None:
        """End its whole process tree."""
        self._agent.end(self._topic)

    def holders_now(self) -> list[Process]:
        return [] if self.closed else self._agent.holders(self._topic)

    def flush(self, last: bool = False) -> None:
        """Bring its output files up to date."""
        for capture in (self.stdout, self.stderr):
            capture.flush(complete=self.closed or last)

    @property
    def ending(self) -> str:
        """How it ended, in words that can follow its name."""
        if self.code is None:
            return "did not exit"
        if self.code >= 0:
            return f"exited {self.code}"
        return f"was killed by {_signal_name(-self.code)}"

    def tail(self) -> str:
        """The last lines of its output, redacted."""
        return "\n".join(filter(None, (self.stdout.tail(), self.stderr.tail())))

    def _hear(self, notice: Notice) -> None:
        match notice:
            case Printed(stream, data):
                self._take_output(stream, data)
                return
            case Done():
                self.code = notice.code
                self.exit_s = notice.exit_s
                self.timed_out = notice.timed_out
                self.holders = notice.holders
                self.done = True
            case Closed():
                self.closed = True
            case Lost(reason):
                self.closed = True
                if not self.done:
                    self.lost = reason
                    self.done = True
        self._waiter.wake()

    def _take_output(self, stream: Stream, data: bytes) -> None:
        capture = self.stdout if stream == "stdout" else self.stderr
        capture.feed(data)
        if self._awaited is None or self.seen_line is not None:
            return
        # A line counts as soon as it matches, finished or not, because a prompt ends with no newline.
        received = self._unfinished_lines[stream] + data
        self._unfinished_lines[stream] = received.rpartition(b"\n")[2][-MAX_LINE_LENGTH:]
        for line in plain(received.decode(errors="replace")).splitlines():
            if self._awaited.search(line):
                self.seen_line = line
                self._waiter.wake()
                return


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def name_holders(holders: list[Process]) -> str:
    named = [f"process {holder.pid} ({holder.command})" for holder in holders[:MAX_HOLDERS_NAMED]]
    return ", ".join(named) or "a process outside its tree"
