"""Waiting for an instance to work after a fault, and watching that it goes on working.

No wait is hopeless. Nothing is waited for that nothing is going to start, or that has hung, and all the waits of one
record that end in vain take no longer than the profile's `start-limit` together.
"""

from __future__ import annotations

import functools
import posixpath
from collections import Counter

from outlast.context import actions, looks, naming
from outlast.context.context import Context
from outlast.context.vocabulary import health
from outlast.errors import Failed
from outlast.model import events
from outlast.model.processes import Process
from outlast.model.records import Problem, Record
from outlast.probes.health import require_no_help_from_our_login

SHORT_WAIT_S = 5.0  # An instance gets this long if its entry is lost, or if the record's time for waiting is spent.
STAY_UP_S = 5.0
CRASH_LOOP = 3  # An instance that has gone down this many times while it was watched is in a loop.
WATCH_EVERY_S = 2.6  # A part that has come back between two looks has another start time, so none is missed.


class Returns:
    def __init__(self, context: Context, record: Record, patience: float | None) -> None:
        """If `patience` is given, no wait is longer."""
        self._context = context
        self._record = record
        self._profile = context.tool.profile.file
        self._start_limit = min(self._profile.start_limit, patience or self._profile.start_limit)
        # For each instance that has been seen to work: when that was, and what was alive then.
        self._came_up: dict[str, tuple[float, set[str]]] = {}
        self._in_vain_s = 0.0
        self._in_vain_at_its_start: dict[str, float] = {}
        self._have_had_their_time: set[str] = set()

    def check(self, name: str, from_outside: bool = False) -> Problem | None:
        """Return None if the instance works at this moment. See `wait_until_working` for `from_outside`."""
        return self._wait(name, lambda: 0, from_outside)

    def wait(self, name: str, has_start_failed: bool = False) -> Problem | None:
        """Return None as soon as the instance works, or why it does not when its time is up."""
        waited_s = self._in_vain_s - self._in_vain_at_its_start.get(name, 0)  # Time passes for all instances at once.
        left_s = max(self._start_limit - self._in_vain_s, SHORT_WAIT_S)

        def owed_s() -> float:
            return max(self._limit(name, has_start_failed) - waited_s, 0)

        began = self._context.waiter.now()
        problem = self._wait(name, lambda: round(min(owed_s(), left_s), 1))
        if problem is None or problem.has_hung:
            return problem
        self._in_vain_s += self._context.waiter.now() - began
        if self._start_limit < self._profile.start_limit:
            self._context.log.write(events.WaitCutShort())
        if left_s < owed_s() and self._is_alive(name) and name not in self._have_had_their_time:
            message = f"{problem.message}; it was given no longer, because an earlier wait had used up `start-limit`"
            return Problem(message, problem.expected, problem.observed, is_in_doubt=True)
        self._have_had_their_time.add(name)
        return problem

    def wait_by_itself(self, name: str) -> Problem | None:
        """Like `wait`, with nobody logged in, because a login would start the account's units."""
        self._context.may_log_in = False
        try:
            problem = self.wait(name)
        finally:
            self._context.may_log_in = True
        if problem:
            return problem.led_by("it did not come back by itself")
        try:
            require_no_help_from_our_login(self._context)
        except Failed as error:
            return actions.problem_of(self._context, error)
        return None

    def watch(self, name: str, from_outside: bool = False) -> Problem | None:
        """See that a working instance stays up. A part may end, such as a job that runs at each start."""
        for _ in range(CRASH_LOOP):
            if name not in self._came_up and (problem := self.wait(name)):
                return problem.led_by("it came up, and then went down again")
            since, lives = self._came_up[name]
            if not self._may_go_down(lives):
                return None
            has_lost_a_part = functools.partial(self._has_lost_a_part, name, lives)
            # This is no limit, and every pass pays for it. So it is not stretched on a slow host.
            left_s = since + STAY_UP_S / self._context.host.stretch - self._context.waiter.now()
            has_stumbled = self._context.wait_for(has_lost_a_part, left_s, WATCH_EVERY_S)
            if not has_stumbled and self.check(name, from_outside) is None:
                return None
            self._came_up.pop(name, None)
        shown = naming.shown(self._context, name)
        return Problem(f"{shown} is in a crash loop: it came up and went down again {CRASH_LOOP} times")

    def note_start(self, name: str) -> None:
        """A command is about to start the instance, so its time begins anew."""
        self._came_up.pop(name, None)
        self._in_vain_at_its_start[name] = self._in_vain_s
        self._context.checks.forget_hangs()

    def _wait(self, name: str, limit: health.Limit, from_outside: bool = False) -> Problem | None:
        context = self._context
        context.catch_up()
        try:
            health.wait_until_working(context, name, limit, from_outside)
        except Failed as error:
            self._came_up.pop(name, None)
            return actions.problem_of(context, error, has_hung=context.checks.has_met_a_hang)
        if name not in self._came_up:
            self._came_up[name] = self._context.waiter.now(), self._lives(name)
        return None

    def _limit(self, name: str, has_start_failed: bool) -> float:
        """While something of the instance lives, it may still be starting. After a failed `start`, that is not so."""
        context, profile = self._context, self._profile
        if profile.registry and not looks.take(context).owned(naming.shown(context, name), "entry"):
            limit = SHORT_WAIT_S
        elif self._is_alive(name):
            limit = health.START_LIMIT_S if has_start_failed else profile.start_limit
        elif has_start_failed:
            limit = SHORT_WAIT_S
        else:
            limit = health.START_LIMIT_S if self._may_something_start_it() else 0
        return self.needed_of(min(limit, self._start_limit))

    def needed_of(self, seconds: float) -> float:
        """A slow host stretches a wait for the sake of what runs. If nothing of the tool does, this undoes that."""
        context = self._context
        if context.host.stretch == 1 or self._profile.containers or "systemd" in context.host.offers:
            return seconds
        return seconds if context.now.processes else seconds / context.host.stretch

    def _may_something_start_it(self) -> bool:
        profile, record = self._profile, self._record
        has_just_run = not record.trial.fault.restarts or bool(record.all_of("rerun"))
        has_a_starter = bool(profile.boot) or bool(record.before.of("unit")) or self._context.host.shared
        return has_just_run or has_a_starter or profile.autostart or "start" in profile.verbs

    def _is_alive(self, name: str) -> bool:
        if not self._profile.containers:
            return bool(self._own_processes(name))
        containers = self._context.find_containers(name)
        return any(each.state in ("running", "restarting") and each.restarts < CRASH_LOOP for each in containers)

    def _own_processes(self, name: str) -> list[Process]:
        """A neighbour's process is no sign of life, and nor is any of its children."""
        context = self._context
        processes = {process.pid: process for process in context.snapshots.started_by_steps(context.now)}
        own = naming.shown(context, name)

        def owner_of(process: Process) -> str | None:
            parent = processes.get(process.parent)
            return naming.owner_of(context, process.line) or (owner_of(parent) if parent else None)

        # If nothing names an instance, each had one of the like processes, so the others' do not count.
        neighbours = [each for each in self._record.had if each != own and self._record.went_well("works", each)]
        unnamed = [process for process in processes.values() if owner_of(process) is None]
        had = Counter(thing.name for thing in self._record.before.owned(None, "process"))
        now = Counter(naming.shown(context, process.line) for process in unnamed)
        is_one_each = bool(neighbours) and bool(had) and set(had.values()) == {len(self._record.had)}
        if is_one_each and now <= Counter(dict.fromkeys(had, len(neighbours))):
            unnamed = []
        return [*(process for process in processes.values() if owner_of(process) == own), *unnamed]

    def _may_go_down(self, lives: set[str]) -> bool:
        """An instance that is only files cannot."""
        context = self._context
        has_containers = any(each.state == "running" for each in context.now.parts.get("containers", {}).values())
        return bool(lives or context.now.processes) or has_containers or "systemd" in context.host.offers

    def _has_lost_a_part(self, name: str, lives: set[str]) -> bool:
        self._context.catch_up()
        return not lives <= self._lives(name)

    def _lives(self, name: str) -> set[str]:
        """Each run of the instance's containers, or else of the services that the tool had before the fault."""
        context = self._context
        if self._profile.containers:
            containers = context.find_containers(name)
            running = {container.id for container in containers if container.state == "running"}
            return running | {f"{container.id} {container.started}" for container in containers}
        lines = {process.name for process in self._record.before.of("process")}
        return {
            key
            for key, process in context.now.processes.items()
            if naming.shown(context, process.line) in lines
            and posixpath.basename(process.line.split(" ")[0]) != "sleep"
        }
