"""What a person does after a fault: `status`, then `start`, then the verb again."""

from __future__ import annotations

import functools
import math
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from outlast.context import views
from outlast.context.command import Command
from outlast.context.vocabulary import health
from outlast.context.vocabulary.commands import ToolCall
from outlast.errors import Failed
from outlast.model.facts import DOCKER_KINDS, Thing, View
from outlast.promises import job
from outlast.promises.finding import Finding
from outlast.promises.recovery import Recovery
from outlast.promises.story import Story

STATUS_LIMIT_S = 30
GRACE_S = 3.0  # A service may be in the middle of a write, and the tool's next command may yet tidy up.
LOOK_EVERY_S = 0.7


class Look(NamedTuple):
    after: str | None  # This is the verb that had just run. The first look, straight after the fault, has none.
    view: View


class Attempt(NamedTuple):
    command: Command
    failure: Failed | None


class Aftermath:
    """Nothing is done until a promise asks for it, and nothing is done twice."""

    def __init__(self, story: Story) -> None:
        self._story = story
        self._context = story.context
        self.recovery = Recovery(story)
        self.looks = [Look(None, views.take(story.context))]
        self.status: Attempt | None = None  # This is the first `status` after the fault.
        self.rerun_failure: Failed | None = None
        self.is_job_due = self.has_verb_finished  # The verb has said that it is done, at once or when run again.
        self.restarted: set[str] = set()  # These instances had to come up again.
        self.down: dict[str, Failed] = {}  # These should work, and do not.
        self.restless: set[Thing] = set()  # These things go on changing while nobody asks for a change.
        self._last_start: dict[str, Attempt] = {}
        self._has_carried_on = False
        self._idle_looks = 0
        self._idle_since = time.monotonic()

    @property
    def now(self) -> View:
        return self.looks[-1].view

    @property
    def has_verb_finished(self) -> bool:
        return self._story.verb is not None and self._story.verb.succeeded

    @functools.cached_property
    def has_docker_undone_it(self) -> bool:
        """Whether the verb had finished, and Docker then lost some of what the verb had it do."""
        story = self._story
        if story.verb is None or not self.has_verb_finished or not story.fault.undoes_docker:
            return False
        done, first_look = story.verb.step.after, self.looks[0].view
        has_forgotten_a_start = bool(_never_started(first_look) - _never_started(done))
        return has_forgotten_a_start or any(
            thing not in done.facts or story.is_the_verbs_to_change(thing)
            for thing in done.changed_in(first_look)
            if thing.kind in (*DOCKER_KINDS, "limits")
        )

    def should_work(self, name: str) -> bool:
        story = self._story
        if story.verb is None or name != story.name:
            return name in story.had and not story.was_stopped(name)
        if self.has_docker_undone_it or story.plot.contesting_verb:
            return False
        if story.fault.deceives and self.has_verb_finished:
            return story.leaves_it_working and name in story.had and not story.was_stopped(name)
        return story.leaves_it_working and (self.is_job_due or (name in story.had and not self.rerun_failure))

    def carry_on(self) -> None:
        if self._has_carried_on:
            return
        self._has_carried_on = True
        story = self._story
        bystanders = [name for name in story.neighbours if self._is_owed_a_return(name)]
        if story.verb is None and self._is_owed_a_return(story.name):
            bystanders.insert(0, story.name)
        # A `start` that was struck may have stopped what would have come back.
        returns_alone = story.profile.autostart and story.fault.restarts and not story.plot.strikes_a_recovery
        by_itself = bystanders if returns_alone else []
        self.restarted.update(story.had if story.fault.restarts else ())

        # `status` logs the person in, and what a login starts has not come back by itself.
        if story.profile.user:
            self._wait_for_all(by_itself, self.recovery.wait_by_itself)
        self._ask_first_status()
        if not story.profile.user:
            self._wait_for_all(by_itself, self.recovery.wait_by_itself)

        by_start = [name for name in bystanders if name not in by_itself]
        for name in by_start if story.fault.takes_down else []:
            self._start(name)
        if story.verb and not story.plot.contesting_verb:
            self._finish_the_verb()
        self._wait_for_all(by_start, self.bring_up)
        self._look("start" if self._last_start or by_itself else "status")
        if self.down:
            self._idle_since -= GRACE_S  # The tool has had longer than that while it was waited for.

    def settled(self, find: Callable[[], Iterable[Finding]], seconds: float | None = None) -> list[Finding]:
        """What `find` still finds once the tool has had a moment and another command, in which to put things right."""
        seconds = seconds or GRACE_S
        while (found := list(find())) and (self._idle_looks < 2 or time.monotonic() < self._idle_since + seconds):
            self._context.waiter.pause(LOOK_EVERY_S)
            if "status" in self._story.profile.verbs and not (self.status and self.status.failure):
                self._run_status()
            before, idle_looks, idle_since = self.now, self._idle_looks, self._idle_since
            self._look("status")
            self._idle_looks, self._idle_since = idle_looks + 1, idle_since
            if idle_looks:
                self.restless.update(before.changed_in(self.now))
        return found

    def first_changed_by(self, thing: Thing, then: View) -> str | None:
        """The verb after which the thing was first seen to differ, or None if it did straight after the fault."""
        return next((look.after for look in self.looks if look.view.text(thing) != then.text(thing)), None)

    def since_when(self, thing: Thing, then: View) -> str:
        verb = self.first_changed_by(thing, then)
        return f" after `{verb}`" if verb else ""

    def run(self, verb: str, name: str | None = None, **options: object) -> Attempt:
        """Run a verb as the person would, and look at the host afterwards."""
        attempt = self._attempt(ToolCall.model_validate({"verb": verb, "name": name or self._story.name, **options}))
        self._look(verb)
        return attempt

    def wait_for_the_verbs_instance(self) -> Failed | None:
        problem = self.recovery.wait(self._story.name)
        self._look("status")
        return problem

    def bring_up(self, name: str) -> Failed | None:
        """Return None if the instance works in the end. With no fault at all, nobody would think of `start`."""
        if self._story.plot.fault and name not in self._last_start and self._start(name):
            return None
        return self._wait_after_start(name)

    def _is_owed_a_return(self, name: str) -> bool:
        """`autostart` is a promise about boots and the like. After any other stop, only `start` owes a return."""
        story = self._story
        can_return = story.fault.restarts or not story.fault.takes_down or "start" in story.profile.verbs
        return self.should_work(name) and can_return and not story.waives("recovers")

    def _ask_first_status(self) -> None:
        if "status" in self._story.profile.verbs:
            self.status = self._run_status()
            self._look("status")

    def _run_status(self) -> Attempt:
        return self._attempt(ToolCall(verb="status", name=self._story.name, exit="any", within=STATUS_LIMIT_S))

    def _finish_the_verb(self) -> None:
        story = self._story
        if not self.has_verb_finished and not story.waives("rerun"):
            if story.name in story.had and not story.destroys_its_instance and not story.was_stopped(story.name):
                self._start(story.name)
            self.rerun_failure = self._rerun()
            self.is_job_due = self.rerun_failure is None
        if self.should_work(story.name) and not story.waives("works"):
            self._wait_for_all([story.name], self.bring_up)

    def _rerun(self) -> Failed | None:
        """Return None if there is a way out."""
        story = self._story
        assert story.verb
        failure = self._run_the_verb()
        if failure is None or self._is_done_all_the_same():
            return None
        if story.makes_its_instance and "destroy" in story.profile.verbs:
            self.run("destroy")
        elif story.destroys_its_instance and "create" in story.profile.verbs:
            self.run("create")
        elif story.makes_its_instance or self.bring_up(story.name):
            return failure
        return self._run_the_verb()

    def _run_the_verb(self) -> Failed | None:
        assert self._story.verb
        self.recovery.forget(self._story.name)
        self._last_start.pop(self._story.name, None)  # The verb may leave it stopped, and then `start` is due again.
        attempt = self._attempt(self._story.verb.call)
        self._look(self._story.verb.name)
        return attempt.failure

    def _is_done_all_the_same(self) -> bool:
        """A verb may refuse to do again what its first run did get done."""
        story = self._story
        if any(job.left_undone(story, self.now, may_have_run_twice=True)):
            return False
        return not story.leaves_it_working or self.recovery.works_now(story.name)

    def _start(self, name: str) -> bool:
        """Run `start` unless the instance works, and return True if it does.

        After a boot a person runs `start` without looking, unless the tool has promised to do that itself.
        """
        story = self._story
        if "start" not in story.profile.verbs:
            return False
        is_a_habit = story.fault.restarts and not story.profile.autostart and name in story.had
        if not is_a_habit and self.recovery.works_now(name):
            return True
        self._look("status")
        self.recovery.forget(name)
        self.restarted.add(name)
        self._last_start[name] = self.run("start", name)
        return False

    def _wait_after_start(self, name: str) -> Failed | None:
        start = self._last_start.get(name)
        if start and start.command.timed_out:
            return start.failure
        # After a `start` that has failed, whatever lives is not the instance on its way up.
        problem = self.recovery.wait(name, health.START_LIMIT_S if start and start.failure else math.inf)
        if problem is None or start is None:
            return problem
        if start.failure is None:
            return health.reworded(problem, "`start` did not bring it back")
        return Failed(f"`start` {start.command.ending}, and {problem}", observed=start.command.tail())

    def _wait_for_all(self, names: list[str], wait: Callable[[str], Failed | None]) -> None:
        for name in names:
            if problem := wait(name):
                self.down[name] = problem

    def _attempt(self, call: ToolCall) -> Attempt:
        context = self._context
        command = context.finish(context.start(call.adjust(context, call.tool_invocation(context))))
        context.look_again()
        try:
            call.judge_and_note(context, command)
        except Failed as error:
            error.observed = command.tail() or error.observed
            return Attempt(command, error)
        return Attempt(command, None)

    def _look(self, after: str) -> None:
        self._context.look_again()
        self.looks.append(Look(after, views.take(self._context)))
        self._idle_looks, self._idle_since = 0, time.monotonic()


def _never_started(view: View) -> set[str]:
    return {each.id for each in view.snapshot.parts.get("containers", {}).values() if each.state == "created"}
