"""Playing a scenario: phases of steps and probes, down to one verdict.

The player gets the hosts and settles the verdict. `phases` runs the steps and probes, both those of a manifest and
those that a Python scenario gives to its `scenario` fixture.
"""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from outlast import interrupts
from outlast.context.context import Context
from outlast.context.event_log import EventLog
from outlast.context.tool import Tool
from outlast.context.vocabulary import probing
from outlast.errors import Inconclusive, KernelWanted, Skipped
from outlast.files.calls import Call, Kind
from outlast.files.document import Place
from outlast.files.manifest import Phase
from outlast.hosts.docker.engine import explain
from outlast.hosts.protocol import Backend, Host
from outlast.model import events
from outlast.model.cures import Experiment
from outlast.model.events import Level
from outlast.model.records import Run
from outlast.model.results import Failure
from outlast.model.verdicts import Verdict
from outlast.player import (
    baselines,
    by_hand,
    diagnosis,
    doubts,
    enclosures,
    executable,
    explaining,
    last_words,
    stage,
)
from outlast.player.cause_search import Replayed
from outlast.player.job import Job
from outlast.player.outcome import Outcome, known_failures
from outlast.player.own_baselines import OwnBaselines
from outlast.player.phases import CannotGoOn, PhaseRunner
from outlast.player.problems import Problem, problems_of
from outlast.player.setup import Setup
from outlast.player.used_hosts import UsedHost
from outlast.redact import Redactor

# This is a step or probe as a Python scenario writes it.
Written = str | dict[str, Any]

LEVEL_OF_VERDICT: dict[Verdict, Level] = {"passed": "info", "failed": "error"}


class Player:
    def __init__(self, job: Job, folder: Path, used: UsedHost | None = None) -> None:
        """With `used`, the job is played on that host, which is then this player's to close."""
        self.job = self._whole_job = job  # As it is played, `job` stands for each of its scenarios in turn.
        self._used = used
        if used:
            used.context.log.go_on_in(folder)
        self.log = used.context.log if used else EventLog(folder, Redactor.of(job.scenario.profile.file.secrets))
        self.redactor = self.log.redactor
        self._outcome = Outcome()  # It is made anew, with the known failures, once the scenario starts.
        self._host: Host | None = used.context.host if used else None
        self._context: Context | None = None
        self._phases: PhaseRunner | None = None
        self._baselines = self._new_baselines()
        self._began = time.time()
        self._ended = False
        self.log.write(events.ScenarioStart(message=job.name, title=job.scenario.title))

    # What a Python scenario uses.

    @property
    def context(self) -> Context:
        if self._context is None:
            raise Inconclusive("the scenario has no host")
        return self._context

    @property
    def host(self) -> Host:
        return self.context.host

    @property
    def tool(self) -> Tool:
        return self.context.tool

    @property
    def name(self) -> str:
        """The value of `${{ name }}`."""
        return self.context.values["name"]

    def phase(self, name: str, set_up: bool = False) -> contextlib.AbstractContextManager[None]:
        """In a `set_up` phase, as in a manifest's phase with no `expect`, a step that goes wrong is inconclusive."""
        return self._runner.phase(name, set_up)

    def do(self, *steps: Written) -> None:
        """Run steps, each written as in a manifest: `"reboot"` or `{"tool": "create"}`."""
        self._runner.run_steps(self._calls("step", steps))

    def require(self, *probes: Written) -> None:
        """Check what the scenario relies on. If a probe fails, the scenario is inconclusive."""
        self._runner.run_probes("require", self._calls("probe", probes))

    def expect(self, *probes: Written) -> None:
        """Check what the tool promises. If a probe fails, so does the scenario."""
        self._runner.run_probes("expect", self._calls("probe", probes))

    def watch(self, *probes: Written) -> None:
        """Announce probes that compare something which snapshots do not hold, such as a volume's data."""
        self._runner.watched += self._calls("probe", probes, in_phase=False)

    def _calls(self, kind: Kind, items: tuple[Written, ...], in_phase: bool = True) -> list[Call]:
        if in_phase and self._runner.current is None:
            raise Inconclusive('steps and probes go inside `with scenario.phase("name"):`')
        self.context.look_again()  # Python code may have changed the host since the last call.
        caller = inspect.stack(0)[2]
        vocabulary = self.context.vocabulary
        calls = [vocabulary.call(kind, Place(Path(caller.filename), caller.lineno, item)) for item in items]
        for call in calls:
            if lacking := sorted(call.definition.needs - self.host.offers):
                raise Skipped(f"needs {', '.join(lacking)}, which the host '{self.host.name}' does not offer")
        return calls

    @property
    def _runner(self) -> PhaseRunner:
        if self._context is None or self._phases is None:
            raise Inconclusive("the scenario has no host")
        return self._phases

    # What the plugin uses.

    @property
    def verdict(self) -> Verdict | None:
        return self._outcome.verdict

    @property
    def problems(self) -> list[Problem]:
        """What keeps the scenario from passing. The first is the headline."""
        return self._outcome.problems

    @property
    def headline(self) -> Problem | None:
        """Its first problem, or else the first known failure that it has met."""
        return self._outcome.headline

    @property
    def has_host(self) -> bool:
        return self._context is not None

    def count_an_assertion(self) -> None:
        self._outcome.checks += 1

    def start(self, backend: Backend) -> None:
        time.sleep(max(0, self.job.starts_at - time.time()))
        if self.job.is_out_of_time:
            raise Skipped(events.OutOfTime().message)
        if self.job.scenario.test:
            probing.require_assertions()
        self._outcome = Outcome(known_failures(self.job))
        self._backend = backend
        try:
            self._begin()
        except KernelWanted as reason:
            self._start_again_with_the_kernel(reason)

    def _start_again_with_the_kernel(self, reason: KernelWanted) -> None:
        self.close()
        who = str(reason).partition(",")[0]
        self.log.write(events.StartedAgain(message=f"{who}, so the scenario starts again in a guest of its own"))
        self._used, self._outcome = None, Outcome(known_failures(self.job))
        self._turn_to(dataclasses.replace(self._whole_job, uses_the_kernel=True, takes_the_host_of=None))
        self._begin()

    def _turn_to(self, job: Job) -> None:
        self.job = job
        self._baselines, self._phases = self._new_baselines(), None

    def _begin(self) -> None:
        self._baselines.play_what_is_needed(may_extend=self.job.common_phases is not None)
        if self._used:
            self._take_over(self._used.context)
        else:
            self._open_host()
        self.context.history.trial = self.job.trial
        self.context.history.may_leave_the_instance = self.job.may_leave_its_instance
        self.context.history.outlines_its_calls = self.job.outlines_its_calls
        if not self.host.shared:
            self.context.history.extend_baseline = self._baselines.extend

    def _new_baselines(self) -> OwnBaselines:
        return OwnBaselines(self.job, self.log.folder.parents[1], self._play_part)

    def _open_host(self, setup_log: EventLog | None = None) -> None:
        setup = Setup(self.job, self._backend, setup_log or self.log)
        self._host = setup.open_host()
        self._note_host(self._host)
        self._play_in(setup.prepare(self._host, self.log))
        if self.job.is_fresh or not self.job.scenario.check().scope.starts_unbooted:
            stage.first_boot(self.context)
        if self.job.common_phases is not None:
            self.context.keep_history(of_every_file=True)  # This job may not need it, and a later one may.

    def _take_over(self, context: Context) -> None:
        host = context.host
        self._note_host(host, used_by=self.job.takes_the_host_of)
        host.switch_off_at(self.job.deadline)
        context.waiter.give_up_at = self.job.deadline
        if stage.may_cut_power(self.job):
            host.expect_power_cut()
        self._play_in(context)

    def _note_host(self, host: Host, used_by: str | None = None) -> None:
        kernel = {"kernel": host.kernel, "kernel_option": host.kernel_option}
        self.log.write(events.HostOpened(message=host.name, boot_id=host.agent.boot_id, used_by=used_by, **kernel))

    def _play_in(self, context: Context) -> None:
        self._context = context
        self._phases = PhaseRunner(self.job, context, self._outcome, self._used)
        context.history.baselines = self._baselines.by_phase
        context.history.stores_every_record = not self.job.deadline
        self.log.write(executable.found(self.job, self.tool, self._backend.remote))

    def _play_part(self, part: baselines.Part, folder: Path) -> Run | str:
        """Play a part of the baseline. A host that cannot be had is this scenario's own trouble."""
        with self._another(folder, is_fresh=not part.upgrades, trial=None, experiment=None) as other:
            other._baselines = self._baselines
            other._open_host(self.log)
            other.context.keep_history()
            return other._records_of(part)

    @contextlib.contextmanager
    def _another(self, folder: Path, **changes: Any) -> Iterator[Player]:
        """A player for a new host, whose job has these changes."""
        alone = dataclasses.replace(self.job, common_phases=None, takes_the_host_of=None, may_leave_its_instance=False)
        other = Player(dataclasses.replace(alone, **changes), folder)
        other._backend = self._backend
        other._outcome = Outcome(known_failures(self.job))
        try:
            yield other
        finally:
            for name, password in other.redactor.hidden:
                self.redactor.hide(name, password)
            other.close()
            other.log.close()

    def _replay(self, experiment: Experiment, deadline: float | None) -> Replayed:
        """Play the scenario again as far as it has come. Only the outcome is kept."""
        assert self.job.scenario.manifest
        phases = self.job.scenario.manifest.phases
        last = [phase.name for phase in phases].index((self.headline and self.headline.phase) or "")
        is_fresh = any(cure.action == "new install" for cure in experiment.cures)
        changes = {"experiment": experiment, "deadline": deadline or self.job.deadline, "is_fresh": is_fresh}
        with explaining.scratch_folder(self.log.folder) as folder, self._another(folder, **changes) as other:
            try:
                other._baselines = self._baselines
                other._open_host(self.log)
                other.context.history.trial = self.job.trial
                other.context.history.extend_baseline = self._baselines.extend
                other._play_phases(phases[: last + 1])
            except Exception as error:
                if not other.problems and not isinstance(error, CannotGoOn):
                    other.record_error(error, None)
            other._cast_doubts()
            problems = [*other.problems, *other._outcome.excused]
            return Replayed(problems, other.context.curing.state_copy if other.has_host else None)

    def _run_script(self, text: str) -> int | None:
        with explaining.scratch_folder(self.log.folder) as folder, self._another(folder, trial=None) as other:
            other._open_host(self.log)
            return by_hand.run_as_nobody(other.context, text)

    def _records_of(self, part: baselines.Part) -> Run | str:
        problem = "nothing was recorded"
        try:
            self._play_phases(part.phases)
            if part.finish:
                return part.finish(self.context)
        except (AssertionError, Inconclusive) as error:
            last = self.context.commands.last
            problem = self.redactor.brief(f"{error}\n{last.tail() if last else ''}".strip())
        return (not part.finish and baselines.recorded_in(self.log.folder, baselines.PHASE)) or problem

    def play(self) -> None:
        """Play the manifest's phases, and then each of the job's later scenarios on a host of its own."""
        try:
            try:
                self._play_every_part()
            finally:
                if self._host:  # The call may have been a daemon's, or have ended the scenario before anything asked.
                    self._host.agent.raise_if_the_kernel_is_wanted()
        except KernelWanted as reason:
            self._start_again_with_the_kernel(reason)
            self._play_every_part()

    def _play_every_part(self) -> None:
        for later in self.job.later_parts:
            with contextlib.suppress(CannotGoOn):
                self._play_phases()
            self._cast_doubts()
            if self._outcome.problems:
                raise Inconclusive(self._outcome.problems[0].message)
            self.close()
            self._turn_to(later)
            if reason := stage.unmet_here(self.job, self._backend):
                raise Skipped(reason)
            self._begin()
        self._play_phases()

    def _play_phases(self, phases: list[Phase] | None = None) -> None:
        """By default, the phases are the manifest's."""
        if phases is None:
            assert self.job.scenario.manifest
            phases = self.job.scenario.manifest.phases
        self._runner.watched = [call for phase in phases for call in phase.require + phase.expect]
        common = self.job.common_phases
        if common is not None and not self._used:
            self._runner.play(phases[:common])
            self._used = UsedHost(self.context)
        self._runner.play(phases[common:])

    def conclude(self, error: BaseException | None, where: str | None = None) -> Verdict:
        """Settle the verdict, given how the scenario ended, and gather evidence while the host is still there."""
        outcome = self._outcome
        if error and not outcome.problems and not isinstance(error, CannotGoOn):
            self.record_error(error, where)
        try:
            self._look_into_the_outcome()
        except KernelWanted as reason:
            if outcome.verdict != "failed":  # Otherwise only the search for its cause was cut short.
                outcome.cast_doubt(str(reason))
                outcome.settle()
        for problem in outcome.excused:
            self.log.write(events.Excused(message=problem.message, failure=problem.as_failure()))
        if self.job.is_out_of_time and outcome.problems:
            # Its host was switched off under it, so whatever went wrong says nothing about the tool.
            self.log.write(events.OutOfTime())
            outcome.problems[:] = [Problem("skipped", events.OutOfTime().message)]
            outcome.settle()
        self._check_files_to_send()
        verdict = self._verdict_so_far()
        self.log.write(events.Concluded(message=verdict, verdict=verdict, failure=self._failure()))
        return verdict

    def _look_into_the_outcome(self) -> None:
        outcome = self._outcome
        self._cast_doubts()
        if outcome.settle() != "skipped" and outcome.headline and self._context:
            diagnosis.gather(self._context, self._runner.checkpoints, outcome.headline)
            if outcome.verdict == "failed":
                with contextlib.suppress(Exception):  # The host may be past answering, and the verdict stands.
                    outcome.problems[0] = last_words.added_to(self._context, outcome.problems[0])
        is_plain_harm = any(problem.is_plain_harm for problem in outcome.problems)
        if self._context and outcome.blames_only_the_tool and not is_plain_harm:
            # On a shared host, the control needs the runner, or the ports, for itself.
            make_way = self.close if self.host.shared else lambda: None
            steps = self._runner.steps_run
            doubts.about_the_tool(outcome, self._context, self.job, steps, self._baselines.get, make_way)
            outcome.settle()
        if self._context and outcome.verdict in ("failed", "known-failure"):
            explaining.Explaining(self._context, self.job, self._began, self._replay, self._run_script).explain(outcome)

    def _check_files_to_send(self) -> None:
        """A scenario that passes may be the only one to learn a password. In a sweep, later ones are told of it."""
        has_failed = self.headline is not None and self.headline.verdict == "failed"
        if self.job.scenario.manifest and (has_failed or (self.redactor.hidden and not self.job.deadline)):
            files = enclosures.of(self.job, self.redactor)
            self.log.write(events.FilesChecked(message=f"{len(files)} for a bug report", files=files))

    def _cast_doubts(self) -> None:
        doubts.about_the_host(self._outcome, self._context, self._host)

    def record_error(self, error: BaseException, where: str | None) -> None:
        """Record something that went wrong in a Python scenario which goes on all the same, as after a subtest."""
        found = problems_of(error, self._phases.current if self._phases else None, self.redactor)
        self._outcome.problems += self._outcome.without_known(
            [dataclasses.replace(each, where=where) for each in found]
        )

    def mark_inconclusive(self, message: str) -> None:
        """Something went wrong around the scenario. That cannot leave the scenario green, nor replace its failure."""
        self.log.write(events.Note(message=message, level="error"))
        self._outcome.mark_inconclusive(message)

    def hand_over_host(self) -> UsedHost | None:
        """Return the host if another job may use it. It is then the caller's to close."""
        used = self._used
        has_only_refused = [problem.probe for problem in self.problems] == ["record"]  # A verb has failed on the tour.
        if used is None or not (self.verdict == "passed" or has_only_refused):
            return None
        self.log.write(events.Teardown(message="destroying instances"))
        try:
            wear = used.tidy()
        except (Inconclusive, KernelWanted, Skipped):
            return None
        used.context.host.switch_off_at(None)
        if wear is None or self.job.is_out_of_time:
            return None
        self.log.write(events.HostKept(message=f"the host is kept, {wear}", wear=wear))
        used.context.commands.flush()
        used.forget_the_scenario()
        self._context = self._host = None
        return used

    def close(self) -> None:
        """Clear the host and give it up. After an interrupt, a disposable host is simply dropped."""
        context, host = self._context, self._host
        self._context = self._host = None
        try:
            if context and host:
                self.log.write(events.Teardown(message="lifting faults and destroying instances"))
                # A sweep has no time to destroy what goes with the host anyway.
                tidy = host.shared or (self.verdict is not None and not self.job.deadline)
                stage.clear(context, tidy, has_failed=self.verdict == "failed")
        finally:
            if host:
                host.close()

    def close_or_say_why_not(self) -> None:
        """Like `close`, but no signal cuts it short, and trouble keeps the scenario from passing."""
        with interrupts.deferred():
            try:
                self.close()
            except Exception as error:
                self.mark_inconclusive(f"the host could not be cleared: {explain(error)}")

    def end(self) -> None:
        """Write the final verdict and close the log. A second call does nothing."""
        if self._ended:
            return
        self._ended = True
        verdict = self._verdict_so_far()
        level = LEVEL_OF_VERDICT.get(verdict, "warn")
        self.log.write(events.ScenarioEnd(message=verdict, level=level, verdict=verdict, failure=self._failure()))
        self.log.close()

    def _verdict_so_far(self) -> Verdict:
        return self.verdict or "cancelled"

    def _failure(self) -> Failure | None:
        headline = self._outcome.headline
        return headline.as_failure() if headline and self.verdict else None
