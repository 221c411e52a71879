"""Following a tree of processes with ptrace, and having each watched call judged before the kernel acts on it.

A thread stops when the seccomp filter picks one of its calls, and also at each signal and fork, where it is let go at
once. No signal can interrupt such a stop, so the call behaves afterwards as if it had only just been made.

A listener of the tool's own (seccomp's user notification) takes a call before our filter does. So a thread that has
one is *stepped*: it stops at the very start of every call, which is before any filter. That is slow, but nothing is
missed, and no listener can let a call past the guards of a disposable host.
"""

from __future__ import annotations

import contextlib
import errno
import functools
import os
import signal
import threading
import time
from collections.abc import Callable, Generator
from concurrent.futures import Future
from typing import NamedTuple

from . import helpers, processes, ptrace, restarts, seccomp, signals
from .caller import Caller
from .ptrace import Call, Registers
from .seccomp import Selector

OWN_TRACEES = 0x40000000 | 0x20000000  # These are __WALL and __WNOTHREAD, for waitpid(2).
FORK_EVENTS, EXEC_EVENT, FILTER_EVENT, STOP_EVENT = (1, 2, 3), 4, 7, 128
STEP_SIGNAL = signal.SIGTRAP | 0x80
ADDING_A_LISTENER = Selector(seccomp.SECCOMP, 1, seccomp.NEW_LISTENER)
SELECTORS = [ADDING_A_LISTENER, *restarts.WAITS]  # The tracer itself needs the filter to pick these.
OWN_CALLS = frozenset(selector.number for selector in SELECTORS)
SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 0.0002, 0.05
DYING_S = 1.0
PPOLL = (271, 73)[ptrace.NATIVE.column]  # With no descriptors and no time limit, it sleeps until a signal comes.


# With None, a call is left to the kernel. With 0 or an error number, it is answered in the kernel's place. With an
# event, the thread sleeps as any idle one does, until that is set or a signal comes, and then makes the call anew.
Answer = int | threading.Event | None
Judgement = Generator[threading.Event, None, Answer]  # It yields each event until which the call is to be held.
# This is given a thread, a call's number and its first argument, and says whether the call needs no judgement.
MayPass = Callable[[int, int, int], bool]


class _Thread:
    def __init__(self, number: int, is_stepped: bool) -> None:
        self.id = number
        self.is_stepped = is_stepped
        self.restarts = restarts.Restarts(number)
        # Finding these out would be most of the cost of a call, and they hold until the next exec.
        self.is_in_a_helper = functools.cache(lambda: helpers.is_in_a_helper(number))
        self.program = functools.cache(lambda: processes.program_of(number))
        self.is_judged = False  # This is set between the two ends of a call whose start was stepped.
        self.answer: tuple[Call, int] | None = None  # It was given in the kernel's place, at such a start.
        self.adding_a_listener: Call | None = None
        self.asleep_in: Call | None = None
        self.was_interrupted = False


class _Held(NamedTuple):
    call: Call
    judgement: Judgement | None  # With None the thread is asleep, and not stopped.
    until: threading.Event


class Tracer:
    """All its methods have to be called in one thread."""

    def __init__(self, pid: int, judge: Callable[[Caller], Judgement], may_pass: MayPass, ended: Future[int]) -> None:
        """`ended` is given the exit code of the process `pid`."""
        ptrace.seize(pid)
        self._root = pid
        self._judge = judge
        self._may_pass = may_pass
        self._glance = ptrace.Glance(seccomp.MARK)
        self._ended = ended
        self._threads: dict[int, _Thread] = {}
        self._held: dict[_Thread, _Held] = {}
        self._has_seen_a_listener = False
        self._dying_until = 0.0

    def run(self) -> None:
        """Return when the whole tree has gone."""
        while True:
            try:
                number, status = self._next_stop()
            except ChildProcessError:
                return
            if not os.WIFSTOPPED(status):
                self._forget(number)
                if number == self._root and not self._ended.done():
                    self._ended.set_result(os.waitstatus_to_exitcode(status))
                continue
            thread, event = self._thread(number), status >> 16
            try:
                if event == FILTER_EVENT and self._is_of_no_interest(thread):
                    thread.restarts.at_an_entry_of_no_interest()
                    ptrace.request(ptrace.CONTINUE, number)
                else:
                    self._at_stop(thread, event, os.WSTOPSIG(status))
            except ProcessLookupError:
                continue  # It has been killed since it stopped.

    def _is_of_no_interest(self, thread: _Thread) -> bool:
        """Such a call goes on as if the filter had not picked it. A command may make tens of thousands."""
        if thread.is_stepped or thread.asleep_in or thread.restarts.expects_a_call:
            return False
        call = self._glance.at(thread.id)
        return call is not None and call[0] not in OWN_CALLS and self._may_pass(thread.id, *call)

    def _next_stop(self) -> tuple[int, int]:
        """Nothing can wait for both a process and an event, so while a call is held the two are looked at in turn."""
        idle_since = time.monotonic()
        while self._held:
            number, status = os.waitpid(-1, OWN_TRACEES | os.WNOHANG)
            if number:
                return number, status
            if self._release_one():
                idle_since = time.monotonic()
                continue
            pause = min(SHORTEST_PAUSE_S + (time.monotonic() - idle_since) / 8, LONGEST_PAUSE_S)
            awaited = (held.until for held in self._held.values() if not held.until.is_set())
            next(awaited, threading.Event()).wait(pause)
        return os.waitpid(-1, OWN_TRACEES)

    def _thread(self, number: int) -> _Thread:
        """A new thread may stop before its parent has reported it. Until then, it may have any other's listener."""
        if number not in self._threads:
            self._threads[number] = _Thread(number, self._has_seen_a_listener)
        return self._threads[number]

    def _forget(self, number: int) -> None:
        if thread := self._threads.pop(number, None):
            self._held.pop(thread, None)

    def _at_stop(self, thread: _Thread, event: int, number: int) -> None:
        if thread.asleep_in:
            Registers(thread.id).rewind(thread.asleep_in)
            thread.asleep_in = None
            self._held.pop(thread, None)
        if event == FILTER_EVENT or number == STEP_SIGNAL:
            self._at_call(thread, ptrace.call_stop(thread.id))
        elif not event:
            self._at_signal(thread, number)
        elif event == STOP_EVENT and number in signals.STOPPING:
            ptrace.request(ptrace.LISTEN, thread.id)  # It stays stopped until it gets SIGCONT.
        else:
            if event in FORK_EVENTS:
                self._thread(ptrace.event_message(thread.id)).is_stepped = thread.is_stepped
            elif event == EXEC_EVENT:
                thread = self._after_exec(thread.id)
            elif thread.was_interrupted:
                thread.was_interrupted = False
                thread.restarts.at_signal(None)
            _resume(thread)

    def _after_exec(self, pid: int) -> _Thread:
        """Whichever thread has called exec now has the id of the process's first."""
        former = self._thread(ptrace.event_message(pid))
        self._forget(former.id)
        self._forget(pid)
        self._threads[pid] = _Thread(pid, former.is_stepped)
        return self._threads[pid]

    def _at_signal(self, thread: _Thread, number: int) -> None:
        thread.restarts.at_signal(number)
        if self._held and signals.of(thread.id).fatal & signals.bit(number):
            process = processes.threads_of(thread.id)
            if any(other.id in process for other in self._held):
                self._dying_until = time.monotonic() + DYING_S  # The held call must not slip through meanwhile.
        _resume(thread, number)

    def _at_call(self, thread: _Thread, stop: ptrace.CallStop) -> None:
        call = stop.call
        if stop.moment == ptrace.EXIT:
            thread.restarts.at_exit()
            if thread.answer:  # A filter of the tool's has seen the skipped call, and may have given its own answer.
                Registers(thread.id).finish(*thread.answer)
            # libseccomp makes this call in vain, only to learn what the kernel can do.
            if thread.adding_a_listener and Registers(thread.id).result >= 0:
                self._begin_to_step(thread, thread.adding_a_listener)
            thread.is_judged, thread.answer, thread.adding_a_listener = False, None, None
        elif stop.moment == ptrace.FILTER and stop.mark != seccomp.MARK:
            Registers(thread.id).finish(call, -errno.ENOSYS)  # So it is when a filter asks for a tracer and has none.
        elif stop.is_native and not thread.is_judged:
            thread.is_judged = stop.moment == ptrace.ENTRY
            is_repeating = thread.restarts.at_entry(call)
            caller = Caller(
                thread.id,
                call.number,
                call.arguments,
                is_repeating,
                thread.is_stepped,
                thread.is_in_a_helper,
                thread.program,
            )
            if call.number == seccomp.SECCOMP and ADDING_A_LISTENER.picks(call.arguments):
                thread.adding_a_listener = call
            self._go_on_judging(thread, call, self._judge(caller))
            return
        _resume(thread)

    def _begin_to_step(self, thread: _Thread, call: Call) -> None:
        """Another thread may be waiting for the new listener already. It is interrupted, and makes its call anew."""
        self._has_seen_a_listener = thread.is_stepped = True
        if call.arguments[1] & seccomp.ALL_THREADS:
            for other in map(self._thread, processes.threads_of(thread.id) - {thread.id}):
                other.is_stepped = other.was_interrupted = True
                with contextlib.suppress(ProcessLookupError):
                    ptrace.request(ptrace.INTERRUPT, other.id)

    def _go_on_judging(self, thread: _Thread, call: Call, judgement: Judgement) -> None:
        try:
            self._held[thread] = _Held(call, judgement, next(judgement))
        except StopIteration as end:
            if isinstance(end.value, threading.Event):
                Registers(thread.id).replace_call(PPOLL, (0, 0, 0, 0))
                thread.asleep_in, self._held[thread] = call, _Held(call, None, end.value)
            elif end.value is not None:
                Registers(thread.id).finish(call, -end.value)
                thread.answer = (call, -end.value) if thread.is_judged else None
            _resume(thread)

    def _release_one(self) -> bool:
        """Let a held thread go on, if one may. A fatal signal ends it without its call, as it ends any that waits."""
        for thread, held in list(self._held.items()):
            may_go_on = held.until.is_set() and time.monotonic() > self._dying_until
            state = signals.of(thread.id) if held.judgement else signals.Signals()
            is_doomed = state.pending & state.fatal
            if is_doomed or may_go_on:
                del self._held[thread]
                with contextlib.suppress(ProcessLookupError):
                    if not held.judgement:
                        ptrace.request(ptrace.INTERRUPT, thread.id)
                    elif is_doomed:
                        Registers(thread.id).rewind(held.call)
                        _resume(thread)
                    else:
                        self._go_on_judging(thread, held.call, held.judgement)
                return True
        return False


def _resume(thread: _Thread, with_signal: int = 0) -> None:
    awaits_the_end = thread.is_judged or thread.adding_a_listener or thread.restarts.is_under_way
    ptrace.request(ptrace.STEP if thread.is_stepped or awaits_the_end else ptrace.CONTINUE, thread.id, 0, with_signal)
