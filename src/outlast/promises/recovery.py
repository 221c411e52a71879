"""Waiting for an instance to work after a fault, and watching that it goes on working."""

from __future__ import annotations

import functools
import math
import posixpath
import time

from outlast.context import views
from outlast.context.vocabulary import health
from outlast.errors import Failed
from outlast.model.registry import Entry
from outlast.probes.health import require_no_help_from_our_login
from outlast.promises.story import Story

HOPELESS_S = 5.0  # An instance whose entry is lost gets only this long, which passes for all instances at once.
STAY_UP_S = 5.0
CRASH_LOOP = 3  # An instance that has gone down this many times while it was watched is in a loop.
WATCH_EVERY_S = 0.25


class Recovery:
    def __init__(self, story: Story) -> None:
        self._story = story
        self._context = story.context
        # For each instance that has been seen to work: when that was, and what was alive then.
        self._came_up: dict[str, tuple[float, set[str]]] = {}
        self._has_waited_in_vain = False  # A wait has run out, and nothing has been done since.

    def works_now(self, name: str) -> bool:
        return self.wait(name, at_most=0) is None

    def was_seen_up(self, name: str) -> bool:
        """Whether it worked when it was last looked at."""
        return name in self._came_up

    def wait(self, name: str, at_most: float = math.inf) -> Failed | None:
        """Return None as soon as the instance works, or why it does not when its time is up."""
        self._context.look_again()
        try:
            health.wait_until_working(self._context, name, lambda: at_most and min(at_most, self._limit(name)))
        except Failed as error:
            self._came_up.pop(name, None)
            self._has_waited_in_vain |= at_most > 0
            return error
        self._came_up.setdefault(name, (time.monotonic(), self._lives(name)))
        return None

    def wait_by_itself(self, name: str) -> Failed | None:
        """Like `wait`, with nobody logged in, because a login would start the account's units."""
        self._context.may_log_in = False
        try:
            problem = self.wait(name)
        finally:
            self._context.may_log_in = True
        if problem:
            return health.reworded(problem, "it did not come back by itself")
        try:
            require_no_help_from_our_login(self._context)
        except Failed as error:
            return error
        return None

    def watch(self, name: str) -> Failed | None:
        """See that a working instance stays up. A part may end, such as a job that runs at each start."""
        for _ in range(CRASH_LOOP):
            if name not in self._came_up and (problem := self.wait(name)):
                return health.reworded(problem, "it came up, and then went down again")
            since, lives = self._came_up[name]
            has_lost_a_part = functools.partial(self._has_lost_a_part, name, lives)
            has_stumbled = self._context.wait_for(has_lost_a_part, since + STAY_UP_S - time.monotonic(), WATCH_EVERY_S)
            if not has_stumbled and self.works_now(name):
                return None
            self.forget(name)
        return Failed(f"{name} is in a crash loop: it came up and went down again {CRASH_LOOP} times")

    def forget(self, name: str) -> None:
        """Something has changed the instance, so its watch begins anew."""
        self._came_up.pop(name, None)
        self._has_waited_in_vain = False

    def _has_lost_a_part(self, name: str, lives: set[str]) -> bool:
        self._context.look_again()
        return not lives <= self._lives(name)

    def _limit(self, name: str) -> float:
        """While something of the instance lives, it may still be starting."""
        story, context = self._story, self._context
        if story.profile.registry and not isinstance(context.tool.registry_state(context.now, name), Entry):
            limit = 0 if self._has_waited_in_vain else HOPELESS_S
        elif self._is_alive(name):
            limit = story.profile.start_limit
        else:
            limit = min(health.START_LIMIT_S, story.profile.start_limit)
        return min(limit, story.patience or limit)

    def _is_alive(self, name: str) -> bool:
        context = self._context
        if not self._story.profile.containers:
            return bool(context.snapshots.started_by_steps(context.now))
        containers = context.find_containers(name)
        return any(container.state == "running" and container.restarts < CRASH_LOOP for container in containers)

    def _lives(self, name: str) -> set[str]:
        """Each run of the instance's containers, or else of the services that the tool had before the fault."""
        context = self._context
        if self._story.profile.containers:
            containers = context.find_containers(name)
            running = {container.id for container in containers if container.state == "running"}
            return running | {f"{container.id} {container.started}" for container in containers}
        lines = {views.general(context, process.line) for process in self._story.before.snapshot.processes.values()}
        return {
            key
            for key, process in context.now.processes.items()
            if views.general(context, process.line) in lines
            and posixpath.basename(process.line.split(" ")[0]) != "sleep"
        }
