"""A command on the host, as the harness follows it."""

from __future__ import annotations

import re
import shlex
import signal
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from outlast.hosts.channel import Agent
from outlast.redact import plain
from outlast.runtime.output import Capture

LONGEST_LINE = 64 << 10
CANNOT_RUN = (126, 127)


@dataclass(frozen=True)
class Invocation:
    argv: list[str]
    env: dict[str, str]
    cwd: str
    stdin: str = ""
    limit: float | None = 120.0  # when the whole tree is ended
    until_closed: bool = False  # the limit also covers the closing of the output pipes

    def __str__(self) -> str:
        return shlex.join(self.argv)


@dataclass
class Trap:
    """A rule that the agent applies to API calls or system calls, and the calls that it has caught."""

    pattern: str
    action: str = "hold"  # or "fail", or "note"
    nth: int = 1
    onward: bool = False
    when: str = "before"
    kinds: tuple[str, ...] = ()  # for system calls: which to watch
    status: int = 500
    message: str = ""
    calls: list[str] = field(default_factory=list)
    heard: Callable[[str], None] | None = None  # takes the calls instead of `calls`
    topic: str = ""

    def arm(self, agent: Agent, changed: threading.Event) -> dict[str, Any]:
        """Start listening, and return the rule for the agent."""

        def listen(event: dict[str, Any], _: bytes) -> None:
            if event["event"] == "sprung":
                (self.heard or self.calls.append)(event["call"])
            changed.set()

        self.topic = agent.listen(listen)
        names = ("pattern", "action", "nth", "onward", "when", "kinds", "status", "message")
        return {name: getattr(self, name) for name in names}


class Command:
    def __init__(self, invocation: Invocation, stdout: Capture, stderr: Capture, changed: threading.Event) -> None:
        self.invocation = invocation
        self.stdout, self.stderr = stdout, stderr
        self.done = False
        self.closed = False  # nothing holds its output pipes
        self.lost: str | None = None  # why the host stopped reporting on it
        self.code: int | None = None  # negative for death by a signal
        self.exit_s: float | None = None
        self.timed_out = False
        self.holders: list[dict[str, Any]] = []  # who held the pipes when it was done
        self.signalled: set[int] = set()  # the signals that we sent
        self.reported = False
        self.awaited: re.Pattern[str] | None = None
        self.seen_line: str | None = None  # the first line to match `awaited`
        self._partial = {"stdout": b"", "stderr": b""}
        self._changed = changed

    def start(self, agent: Agent, traps: list[Trap]) -> None:
        self.agent, self.topic = agent, agent.listen(self._hear)
        rules = [trap.arm(agent, self._changed) for trap in traps]
        call = self.invocation
        self.pid: int = agent.call(
            "spawn",
            call.stdin.encode(errors="surrogateescape"),
            topic=self.topic,
            argv=call.argv,
            env=call.env,
            cwd=call.cwd,
            limit=call.limit,
            until_closed=call.until_closed,
            traps={trap.topic: rule for trap, rule in zip(traps, rules, strict=True)},
        )

    def signal(self, number: int) -> bool:
        self.signalled.add(number)
        return bool(self.agent.call("signal", topic=self.topic, number=number))

    def holding_now(self) -> list[dict[str, Any]]:
        return [] if self.closed else list(self.agent.call("holders", topic=self.topic))

    def flush(self, last: bool = False) -> None:
        for capture in (self.stdout, self.stderr):
            capture.flush(complete=self.closed or last)

    @property
    def ending(self) -> str:
        if self.code is None:
            return "did not exit"
        if self.code >= 0:
            return f"exited {self.code}"
        return (
            f"was killed by {next((one.name for one in signal.Signals if one == -self.code), f'signal {-self.code}')}"
        )

    def tail(self) -> str:
        return "\n".join(filter(None, (self.stdout.tail(), self.stderr.tail())))

    def _hear(self, event: dict[str, Any], data: bytes) -> None:
        kind = event["event"]
        if data:
            (self.stdout if kind == "stdout" else self.stderr).feed(data)
            if not self.awaited or self.seen_line is not None or not self._look(kind, data, self.awaited):
                return
        elif kind == "done":
            self.code, self.exit_s, self.timed_out = event["code"], event["exit_s"], event["timed_out"]
            self.holders, self.done = event["holders"], True
        else:
            self.closed = True
            if kind == "lost" and not self.done:
                self.lost, self.done = event["reason"], True
        self._changed.set()

    def _look(self, stream: str, data: bytes, awaited: re.Pattern[str]) -> bool:
        """A line counts as soon as it matches, finished or not: a prompt has no newline."""
        received = self._partial[stream] + data
        self._partial[stream] = received.rpartition(b"\n")[2][-LONGEST_LINE:]
        self.seen_line = next(filter(awaited.search, plain(received.decode(errors="replace")).splitlines()), None)
        return self.seen_line is not None


def name_holders(holders: list[dict[str, Any]]) -> str:
    named = [f"process {holder['pid']} ({holder['command']})" for holder in holders[:3]]
    return ", ".join(named) or "a process outside its tree"
