"""The recovery: what a person does after a fault. It is one script, whichever promises are asked for.

1. Look, and run `status` and any other verb that changes nothing. Some trials then run verbs that do change something.
2. Start what is down, and run the verb again unless that had exited 0.
3. Read the data, see that all stays up, and look.

It hides no loss: `destroy` and a new `create` are a way out only for an instance that its user never had.
"""

from __future__ import annotations

from collections.abc import Mapping

from outlast.judge import job, likeness
from outlast.judge.promises import order, result, status
from outlast.model.records import Problem
from outlast.player.before_repair import BeforeRepair
from outlast.player.recorder import Recorder


class Recovery:
    def __init__(
        self,
        recorder: Recorder,
        verb_call: Mapping[str, object],
        may_hand_on: bool = False,
        before_repair: BeforeRepair | None = None,
    ) -> None:
        """`verb_call` has the options with which the trial's verb is run again.

        With `may_hand_on`, a sweep's next scenario may take the instance over, and will then ask the neighbours itself.
        """
        self._may_hand_on = may_hand_on
        self._before_repair = before_repair or BeforeRepair(recorder)
        self._unasked: list[str] = []  # These have been seen to work only from outside.
        self._recorder = recorder
        self._record = recorder.record
        self._trial, self._terms = self._record.trial, self._record.terms
        self._name = self._record.instance
        self._options = {key: value for key, value in verb_call.items() if key not in ("verb", "name")}
        self._started: set[str] = set()  # `start` has been run for these, and no verb since.

    def play(self) -> None:
        recorder, fault = self._recorder, self._trial.fault
        recorder.look(None, "fault")
        case = recorder.case
        if case.has_verb_finished and case.leaves_it_working and result.applies(case) and not self._trial.rival_verb:
            recorder.note("works at once", self._name, recorder.returns.wait(recorder.real(self._name)))
            recorder.look("status")

        # A `start` that was struck may have stopped what would have come back.
        are_owed_a_return = self._terms.autostart and fault.restarts and not self._trial.strikes_a_recovery
        by_itself = [*self._left_working_by_the_verb(), *self._bystanders()] if are_owed_a_return else []
        if any(map(self._waits_for_the_boot_commands, by_itself)):
            recorder.context.boots.restart_with_the_engine()
        self._ask_status_and_wait_for(by_itself)
        if fault.takes_down and not fault.restarts and recorder.context.boots.restart_dead_daemons():
            recorder.note("daemon", self._name, None)
            recorder.context.checks.forget_hangs()
        self._before_repair.ask_about_the_instance()

        by_start = [name for name in self._bystanders() if name not in by_itself]
        for name in by_start if fault.takes_down else []:
            self._start(name)
        self._before_repair.ask_about_a_neighbour(self.bring_up)
        self._before_repair.use_another_instance()
        self._before_repair.change_the_instance()
        is_settled = self._record.was_destroyed_early or self._name in by_itself
        if self._trial.verb and not self._trial.rival_verb and not is_settled:
            self._finish_the_verb()
        for name in by_start:
            recorder.note("works", name, None if self._may_go_unasked(name) else self.bring_up(name))
        self._wait_after_a_race()

        self._see_that_all_is_well()
        recorder.look("start" if self._started or by_itself else "status")

    def _bystanders(self) -> list[str]:
        """The instances that should work and that the verb is not about."""
        names = [name for name in self._record.had if not (self._trial.verb and name == self._name)]
        return sorted(filter(self._recorder.case.should_work, names), key=lambda name: name != self._name)

    def _left_working_by_the_verb(self) -> list[str]:
        """Its own instance, if it had finished before the fault. Docker may forget that it has just started one."""
        case, trial = self._recorder.case, self._trial
        had_finished = case.has_verb_finished and trial.strikes_after_the_verb and not trial.strikes_the_verb
        return [self._name] if had_finished and not trial.fault.undoes_docker and case.should_work(self._name) else []

    def _waits_for_the_boot_commands(self, name: str) -> bool:
        """Whether only the engine has restarted, and it is not the engine that brings this instance back."""
        context = self._recorder.context
        profile, steps = context.tool.profile.file, context.history.steps[self._trial.set_up_steps :]
        has_booted = any(step.snapshot_before.boot != context.now.boot for step in steps)
        if has_booted or not profile.boot or not profile.containers:
            return False
        containers = context.find_containers(self._recorder.real(name))
        return bool(containers) and all(each.state != "running" and each.restart_policy == "no" for each in containers)

    def ask_the_rest(self) -> bool:
        """Call this if the instance is not handed on after all. Return True if there was any to ask."""
        unasked, self._unasked = self._unasked, []
        for name in unasked:
            self._recorder.note("works", name, self.bring_up(name))
            self._recorder.look("status")
        return bool(unasked)

    def _may_go_unasked(self, name: str) -> bool:
        recorder = self._recorder
        if not self._may_hand_on or self._trial.fault.takes_down or not likeness.has_made_it_as_usual(recorder.case):
            return False
        if recorder.returns.check(recorder.real(name), from_outside=True):
            return False
        self._unasked.append(name)
        return True

    def bring_up(self, name: str, is_wanted: bool = False) -> Problem | None:
        """Return None if the instance works in the end. With no fault at all, nobody would think of `start`."""
        recorder = self._recorder
        if (self._trial.has_a_fault or is_wanted) and name not in self._started and self._start(name):
            return None
        failure = self._record.problem_of("start", name) if name in self._started else None
        if failure and failure.has_hung:
            return failure
        problem = recorder.returns.wait(recorder.real(name), has_start_failed=failure is not None)
        if problem is None or name not in self._started:
            return problem
        if failure is None:
            return problem.led_by("`start` did not bring it back")
        return Problem(f"`start` {failure.ending}, and {problem.message}", observed=failure.observed)

    def _ask_status_and_wait_for(self, by_itself: list[str]) -> None:
        """`status` logs the person in, and what a login starts has not come back by itself."""
        recorder = self._recorder
        has_a_login = recorder.context.tool.profile.file.user
        if not has_a_login:
            recorder.ask_status("first status", self._name)
        for name in by_itself:
            recorder.note("works", name, recorder.returns.wait_by_itself(recorder.real(name)))
        if has_a_login:
            recorder.ask_status("first status", self._name)

    def _start(self, name: str) -> bool:
        """Run `start` unless the instance works, and return True if it does.

        After a boot a person runs `start` once without looking, unless the tool has promised to do that itself.
        """
        recorder = self._recorder
        if "start" not in self._terms.verbs:
            return False
        starts_without_checking = self._trial.fault.restarts and not self._terms.autostart and name in self._record.had
        was_tried = self._record.all_of("start", name) or (self._trial.strikes_a_recovery and name == self._name)
        if not starts_without_checking or was_tried:
            if recorder.returns.check(recorder.real(name)) is None:
                return True
            recorder.look("status")
        recorder.returns.note_start(recorder.real(name))
        self._started.add(name)
        recorder.run("start", "start", name)
        return False

    def _finish_the_verb(self) -> None:
        recorder, name = self._recorder, self._name
        # A verb that has hung is not tried again.
        if (problem := self._record.problem_of("verb")) and problem.has_hung:
            recorder.note("rerun", name, problem, self._trial.verb)
        elif problem and not self._has_moved_on():
            if name in self._record.had and name not in self._record.stopped and not self._trial.destroys_its_instance:
                self._start(name)
            if self._record.puts_data and not self.bring_up(name):
                recorder.read_back(name)
            self._rerun()
        if recorder.case.should_work(name):
            recorder.note("works", name, self.bring_up(name))

    def _has_moved_on(self) -> bool:
        """Once another verb has changed the instance, nothing says that the first would still work."""
        has_changed_it = any(each.problem is None for each in self._record.all_of("early verb"))
        return has_changed_it and not self._recorder.case.makes_its_instance and not self._trial.destroys_its_instance

    def _rerun(self) -> None:
        recorder, name = self._recorder, self._name
        if self._run_the_verb():
            return
        makes_its_instance = recorder.case.makes_its_instance
        if makes_its_instance and "destroy" in self._terms.verbs:
            recorder.run("way out", "destroy", name)
        elif self._trial.destroys_its_instance and "create" in self._terms.verbs:
            recorder.run("way out", "create", name)
        elif makes_its_instance or self.bring_up(name):
            return
        self._run_the_verb()

    def _run_the_verb(self) -> bool:
        """Return True if there is no more to try."""
        recorder, name, verb = self._recorder, self._name, self._trial.verb
        assert verb
        recorder.returns.note_start(recorder.real(name))
        self._started.discard(name)  # The verb may leave it stopped, and then `start` is due again.
        problem = recorder.run("rerun", verb, name, **self._options)
        if problem and not problem.has_hung and self._is_done_all_the_same():
            recorder.note("rerun", name, None, verb)
            return True
        return problem is None or problem.has_hung

    def _is_done_all_the_same(self) -> bool:
        """A verb may refuse to do again what its first run did get done, unless the baseline's does not refuse."""
        recorder, case = self._recorder, self._recorder.case
        if case.usually and case.usually.works_twice:
            return False
        undone = job.left_undone(case, case.end, may_have_run_twice=True)
        # Where nothing else shows that the job is done, files do.
        if any(not breach.is_a_question or case.makes_its_instance for breach in undone):
            return False
        return not case.leaves_it_working or recorder.returns.check(recorder.real(self._name)) is None

    def _wait_after_a_race(self) -> None:
        recorder = self._recorder
        rival = recorder.case.rival
        if rival and self._record.went_well("rival"):
            recorder.note("works", rival, recorder.returns.wait(recorder.real(rival)))
        if self._trial.rival_verb and order.must_work(recorder.case):
            recorder.note("works", self._name, recorder.returns.wait(recorder.real(self._name)))

    def _see_that_all_is_well(self) -> None:
        recorder, record = self._recorder, self._record
        up = [name for name in dict.fromkeys([self._name, *record.had]) if record.went_well("works", name)]
        for name in up:
            if name in record.had and recorder.context.instances.has_data(recorder.real(name)):
                recorder.read_back(name)
        first = record.last("first status")
        has_no_sample = first and not first.problem and not record.last("healthy status") and self._name in up
        if has_no_sample and status.was_dead(recorder.case):
            recorder.ask_status("healthy status", self._name)
        restarted = [
            name for name in up if record.all_of("start", name) or (self._trial.fault.restarts and name in record.had)
        ]
        # A sweep's first tries do not wait for what a second run of the verb has started, but its replays do.
        if not recorder.context.history.trial and record.all_of("rerun") and self._name in set(up) - set(restarted):
            restarted.append(self._name)
        for name in restarted:
            # A sweep asks a neighbour once more after each fault between verbs, and no verb is meant to change it.
            is_a_bystander = bool(self._trial.verb and name != self._name and recorder.context.history.trial)
            recorder.note("stays up", name, recorder.returns.watch(recorder.real(name), from_outside=is_a_bystander))
