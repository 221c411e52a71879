"""Watching a command's file changes and execs, children included.

The kernel stops each watched call before it acts, and waits for the `tracer`. So calls are counted in one order across
the whole tree, any path pattern can be matched, and a fault lands exactly between two calls. strace counts for each
process apart and matches only whole paths, which rules out a temporary file with a random name.

A process can have only one tracer, so the same watch also serves the stand-ins, which answer a call themselves.
Nor can a watch be added later. So where a trap is to catch a daemon, every process is watched from its start.
"""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import socket
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future

from . import daemons, ptrace, refusals, seccomp, sightings, tracer
from .caller import Caller
from .calls import CALLS, DAEMON_KINDS, SystemCall
from .seccomp import Selector
from .traps import Trap

StandIn = Callable[[Caller], tracer.Answer]  # It may answer a call in the kernel's place.

ATTACHING = (0, 16, ptrace.SEIZE)  # The others are PTRACE_TRACEME and PTRACE_ATTACH.
CANNOT_TRACE = "tried to use ptrace, as debuggers and leak checkers do, but Outlast is already the tracer here"
GO_AHEAD = b"."
# These are the numbers of the calls that write to the descriptor in their first argument.
WRITES = {
    call.numbers[ptrace.NATIVE.column] for call in CALLS.values() if (call.kind, call.descriptor_at) == ("write", 0)
}


def _note_ptrace(caller: Caller) -> None:
    if caller.arguments[0] in ATTACHING:
        refusals.report(caller.pid, CANNOT_TRACE)


# A thread that is cloned untraced is one that means to trace the others. Each of its watched calls fails.
OWN_STAND_INS: dict[str, StandIn] = {
    "ptrace": _note_ptrace,
    "untraced-clone": lambda caller: refusals.report(caller.pid, CANNOT_TRACE),
}


class Watch:
    """Made in the agent before the fork. The child calls `install`, the agent `follow`."""

    def __init__(
        self, traps: list[Trap], stand_ins: Mapping[str, StandIn] | None = None, daemon_traps: list[Trap] | None = None
    ) -> None:
        """`stand_ins` has a stand-in for each of some kinds of call.

        `daemon_traps` is the host's list, which later commands add to. Those among `traps` are meant for others, and
        for what detaches itself from this command.
        """
        machine = os.uname().machine
        if machine not in ptrace.ARCHITECTURES:
            raise OSError(errno.ENOSYS, f"system calls cannot be watched on {machine}")
        self._traps = traps
        self._stand_ins = {**OWN_STAND_INS, **(stand_ins or {})}
        self._daemon_traps = daemon_traps
        kinds = {kind for trap in traps for kind in trap.rule["kinds"]} | set(self._stand_ins)
        if daemon_traps is not None:
            kinds.update(DAEMON_KINDS)
        self._calls: dict[int, list[tuple[Selector, SystemCall]]] = {}
        for call in CALLS.values():
            if call.kind in kinds and (selector := call.selector):
                self._calls.setdefault(selector.number, []).append((selector, call))
        selectors = [selector for entries in self._calls.values() for selector, _ in entries]
        self._kinds = {number: {call.kind for _, call in entries} for number, entries in self._calls.items()}
        self._program = seccomp.compile_filter([*selectors, *tracer.SELECTORS])
        self._sightings = sightings.Sightings()
        self._holding: Trap | None = None  # Of the command's own traps, this one has held a call last.
        self._ours, self._theirs = socket.socketpair()
        # This gets the child's exit code. If the agent itself is the parent, nothing else in it may wait for the child.
        self.ended: Future[int] = Future()

    def install(self) -> None:
        """If this fails, so does `follow`. The filter comes last, because with no tracer its calls would all fail."""
        self._ours.close()
        with self._theirs:
            self._theirs.send(os.getpid().to_bytes(4, "big"))
            if self._theirs.recv(1) != GO_AHEAD:
                raise OSError(errno.EPERM, "its system calls cannot be watched")
            seccomp.install(self._program)
            self._theirs.send(GO_AHEAD)

    def follow(self) -> None:
        self._theirs.close()
        with self._ours:
            pid = int.from_bytes(self._ours.recv(4), "big")
            seized: Future[None] = Future()
            threading.Thread(target=self._trace, args=(pid, seized), daemon=True).start()
            refusal = seized.exception()
            with contextlib.suppress(OSError):  # The child has been killed.
                self._ours.send(b"!" if refusal else GO_AHEAD)
                if not refusal and self._ours.recv(1) == GO_AHEAD:
                    return
        reason = refusal or "it has no seccomp filter"
        raise OSError(errno.ENOSYS, f"the command could not be started with its system calls watched ({reason})")

    def _trace(self, pid: int, seized: Future[None]) -> None:
        try:
            self._session = os.getsid(pid)
            following = tracer.Tracer(pid, self._judge, self._may_pass, self.ended)
        except OSError as error:
            seized.set_exception(error)
            return
        seized.set_result(None)
        following.run()

    def _may_pass(self, pid: int, number: int, first_argument: int) -> bool:
        """Most calls come while no trap waits for their kind, or write to a pipe or a socket."""
        kinds = self._kinds.get(number, set())
        if not kinds.isdisjoint(self._stand_ins) or (self._holding and self._holding.is_holding):
            return False
        for trap in (*self._traps, *(self._daemon_traps or ())):
            if trap.waits_for(kinds):
                return number in WRITES and not sightings.is_a_file(pid, first_argument)
        return True

    def _judge(self, caller: Caller) -> tracer.Judgement:
        calls = [call for selector, call in self._calls.get(caller.number, ()) if selector.picks(caller.arguments)]
        # While one call of a command is held, so are its others, or the fault would not land where it was meant to.
        while calls and self._holding and self._holding.is_holding:
            yield self._holding.lifted
        for call in calls:
            if not caller.is_repeating:
                yield from self._spring_traps(caller, call)
            if call.kind in self._stand_ins:
                return self._ask_stand_in(caller, call)
        return None

    def _spring_traps(self, caller: Caller, call: SystemCall) -> Iterator[threading.Event]:
        for_daemons = [trap for trap in self._traps if trap.rule["in_daemons"] and not trap.lifted.is_set()]
        taken_over = {trap.rule["action"] for trap in for_daemons} if for_daemons and self._has_left(caller) else set()
        own = [trap for trap in self._traps if not trap.rule["in_daemons"] and trap.rule["action"] not in taken_over]
        for trap in self._report_to(own, caller, call, lambda path: path):
            self._holding = trap
            yield trap.lifted

        others = [trap for trap in self._daemon_traps or [] if taken_over or trap not in self._traps]
        others = [trap for trap in others if not trap.lifted.is_set()]
        if others and daemons.is_the_tools(caller.pid):
            # Docker or systemd may be under the same watch, so only this call is held.
            for trap in self._report_to(others, caller, call, functools.partial(daemons.path_on_the_host, caller.pid)):
                yield trap.lifted

    def _has_left(self, caller: Caller) -> bool:
        """Whether it has become a daemon: it has outlived its command, or is in a session of its own."""
        try:
            return self.ended.done() or os.getsid(caller.pid) != self._session
        except ProcessLookupError:
            return False

    def _report_to(
        self, traps: list[Trap], caller: Caller, call: SystemCall, locate: sightings.Locate
    ) -> Iterator[Trap]:
        """Have each trap that catches the call report it, and yield those that hold it."""
        waiting = [trap for trap in traps if trap.waits_for([call.kind])]
        seen = self._sightings.of(caller, call, locate) if waiting else None
        if seen is None:
            return
        line = f"{seen.kind} {seen.subject}"
        other_way_round = f"{seen.kind} {seen.source}" if seen.is_exchange else None
        for trap in [trap for trap in waiting if trap.catches(line, caller.is_in_a_helper, other_way_round)]:
            trap.report(line, caller.pid, caller.program(), **sightings.details_of(seen, caller, call))
            if trap.rule["action"] == "hold":
                yield trap

    def _ask_stand_in(self, caller: Caller, call: SystemCall) -> tracer.Answer:
        try:
            answer = self._stand_ins[call.kind](caller)
        except (OSError, OverflowError):
            return None  # The call names a file or an address that is not there, and the kernel will say so.
        if isinstance(answer, int) and caller.has_a_listener:
            kept = f"its own seccomp listener was not shown its `{call.kind}` call"
            refusals.report(caller.pid, f"could have changed the machine, so {kept}")
        return answer
