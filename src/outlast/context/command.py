"""One command on the host, as the harness follows it."""

from __future__ import annotations

import dataclasses
import functools
import re
import signal
import threading
from collections.abc import Callable, Sequence

from outlast.context.glue import Glue
from outlast.context.output import Capture
from outlast.context.traps import Trap
from outlast.context.waiting import Waiter
from outlast.errors import Inconclusive
from outlast.hosts.client.agent import Agent
from outlast.model.commands import Closed, Done, Invocation, Lost, Notice, Printed, Stream
from outlast.model.processes import Process
from outlast.redact import plain

MAX_LINE_LENGTH = 64 << 10
MOMENT_S = 1.0
MAX_HOLDERS_NAMED = 3
# As in a shell, these codes mean that the program could not be run, and that it was not found.
CANNOT_RUN = (126, 127)


class Command:
    """Its attributes are set from another thread, as the agent's notices arrive.

    A verb of several commands is one Command too. Each of its parts is started when the one before has exited 0.
    A part that is the user's glue is started with none of the traps.
    """

    def __init__(
        self, invocation: Invocation, stdout: Capture, stderr: Capture, waiter: Waiter, awaited: str | None = None
    ) -> None:
        """`awaited` is a regular expression. The first line of output that matches it becomes `seen_line`."""
        self.invocation = invocation
        self.stdout = stdout
        self.stderr = stderr
        self.done = False
        self.lost: str | None = None
        self.code: int | None = None  # This is negative if a signal killed it.
        self.exit_s: float | None = None
        self.timed_out = False
        self.limit = invocation.limit  # If it timed out, this is the limit that it met.
        self.holders: list[Process] = []  # These held its pipes at the moment when it was done.
        self._done_at = 0.0
        self._closed_at: float | None = None
        self.signalled: set[int] = set()  # The harness sent it these signals.
        self.has_met_a_fault = False  # It is a verb that was interrupted, raced, or run while a fault was in force.
        self.was_struck_with_a_daemon = False
        self.was_struck_late = False  # It had returned when the fault at one of its daemon's calls came.
        self.seen_line: str | None = None
        self._awaited = re.compile(awaited) if awaited else None
        self._unfinished_lines: dict[Stream, bytes] = {"stdout": b"", "stderr": b""}
        self._waiter = waiter
        self._parts_to_run = invocation.parts
        self.parts_started: list[Invocation] = []
        self._topics: list[str] = []  # There is one for each part that has been started.
        self._open_topics: set[str] = set()  # The output pipes of these parts are still held.
        self._switching_parts = threading.Lock()
        self._glue_traps: list[Trap] = []

    @property
    def succeeded(self) -> bool:
        return self.code == 0 and not self.timed_out

    @property
    def is_in_glue(self) -> bool:
        """Whether the part that is running, or that ran last, is the user's glue."""
        return bool(self.parts_started) and self.parts_started[-1].owner == "glue"

    @property
    def failed_in_glue(self) -> bool:
        """Whether it ended because the user's glue failed or ran out of time. That says nothing about the tool."""
        return self.done and not self.lost and not self.succeeded and self.is_in_glue

    def require_glue_worked(self) -> None:
        if self.failed_in_glue:
            ending = f"did not return within {self.limit or 0:g}s" if self.timed_out else self.ending
            message = f"`{self.parts_started[-1]}` {ending}, but that is a stand-in and not the tool"
            raise Inconclusive(f"{message}: {self.tail()}" if self.tail() else message)

    @property
    def closed(self) -> bool:
        """Whether no process holds its output pipes any more."""
        return self.done and not self._open_topics

    @property
    def pipes_were_held(self) -> bool:
        """A child that was only slow to redirect its output lets go within a moment, and does not count."""
        let_go_at_once = self.closed and self._closed_at is not None and self._closed_at - self._done_at < MOMENT_S
        return bool(self.holders) and (self.timed_out or not let_go_at_once)

    def start(self, agent: Agent, traps: Sequence[Trap], glue: Glue, is_alone: Callable[[], bool]) -> None:
        """`is_alone` says whether no other command of the scenario is running."""
        self.agent = agent
        self._glue = glue
        self._is_alone = is_alone
        self._rules = {trap.subscribe(agent, self._waiter): trap.rule for trap in traps}
        self._began = self._waiter.now()
        self._start_next_part()

    def signal(self, number: int) -> bool:
        """Signal its process group. Returns False if it had already exited."""
        with self._switching_parts:
            self.signalled.add(number)
            return self.agent.signal(self._topics[-1], number)

    def end(self) -> None:
        """End its whole process tree."""
        with self._switching_parts:
            self._parts_to_run = []
        for topic in self._topics:
            self.agent.end(topic)

    def holders_now(self) -> list[Process]:
        return [holder for topic in sorted(self._open_topics) for holder in self.agent.holders(topic)]

    def awaited_lock(self) -> str | None:
        """A file that it has open, and that a process outside it has locked."""
        with self._switching_parts:
            return self.agent.awaited_lock(self._topics[-1])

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

    def _start_next_part(self) -> None:
        part = self._parts_to_run.pop(0)
        self.parts_started.append(part)
        if self.is_in_glue:
            self._glue_traps = self._glue.begin(self._is_alone())
            rules = {trap.subscribe(self.agent, self._waiter): trap.rule for trap in self._glue_traps}
        else:
            self._glue.give_way()
            rules = self._rules
        limit = self.limit = self.invocation.limit
        if limit and self._topics:
            limit = max(limit - (self._waiter.now() - self._began), 0)
        if part.own_limit and (limit is None or part.own_limit < limit):
            limit = self.limit = part.own_limit
        part = dataclasses.replace(part, limit=limit, until_closed=self.invocation.until_closed)
        if part.tty:
            part = dataclasses.replace(part, env={"TERM": "xterm", **part.env})
        if part.sudo:
            # sudo may be set up to replace these two, whatever it is asked to preserve.
            kept = [f"{name}={part.env[name]}" for name in ("HOME", "PATH") if name in part.env]
            part = dataclasses.replace(part, argv=["sudo", "-n", "--preserve-env", "env", *kept, *part.argv])
        topic = self.agent.subscribe(functools.partial(self._hear, len(self._topics)))
        self._topics.append(topic)
        self._open_topics.add(topic)
        self.pid = self.agent.spawn(topic, part, rules)

    def _go_on_after(self, finished: Done) -> None:
        try:
            if self.is_in_glue:
                self._glue.end(self._glue_traps)
            with self._switching_parts:
                if self._parts_to_run and _went_well(finished):
                    self._start_next_part()
                    return
            self._finish(finished)
        except Inconclusive as error:
            self._lose(str(error))
        self._waiter.wake()

    def _hear(self, part_number: int, notice: Notice) -> None:
        match notice:
            case Printed(stream, data):
                self._take_output(stream, data, self.parts_started[part_number])
                return
            case Done() if self.is_in_glue or (self._parts_to_run and _went_well(notice)):
                # The thread that brings the notices must not call the agent.
                threading.Thread(target=self._go_on_after, args=(notice,), daemon=True).start()
            case Done():
                self._finish(notice)
            case Closed():
                self._closed_at = self._waiter.now()
                self._open_topics.discard(self._topics[part_number])
            case Lost(reason):
                self._lose(reason)
        self._waiter.wake()

    def _finish(self, notice: Done) -> None:
        self.code = notice.code
        self.exit_s = notice.exit_s
        self.timed_out = notice.timed_out
        self.holders = notice.holders
        self._done_at = self._waiter.now()
        self.done = True

    def _lose(self, reason: str) -> None:
        self._open_topics.clear()
        if not self.done:
            self.lost = reason
            self.done = True

    def _take_output(self, stream: Stream, data: bytes, part: Invocation) -> None:
        capture = self.stdout if stream == "stdout" else self.stderr
        capture.feed(data)
        if self._awaited is None or self.seen_line is not None:
            return
        if part.owner == "glue" and not self.invocation.is_all_glue:
            return
        # A line counts as soon as it matches, finished or not, because a prompt ends with no newline.
        received = self._unfinished_lines[stream] + data
        self._unfinished_lines[stream] = received.rpartition(b"\n")[2][-MAX_LINE_LENGTH:]
        for line in plain(received.decode(errors="replace")).splitlines():
            if self._awaited.search(line):
                self.seen_line = line
                self._waiter.wake()
                return


def _went_well(part: Done) -> bool:
    return part.code == 0 and not part.timed_out


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return f"signal {number}"


def name_holders(holders: list[Process]) -> str:
    named = [f"process {holder.pid} ({holder.command})" for holder in holders[:MAX_HOLDERS_NAMED]]
    return ", ".join(named) or "a process outside its tree"
