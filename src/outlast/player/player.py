"""Playing a scenario: phases of steps and probes, down to one verdict.

A manifest is played through the same methods that a Python scenario calls on its `scenario` fixture.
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
from outlast.context import diffs, looks
from outlast.context.context import Context
from outlast.context.event_log import EventLog
from outlast.context.history import PlayedStep
from outlast.context.tool import Tool
from outlast.context.vocabulary import probing
from outlast.errors import Disclaimed, Failed, Inconclusive, Invalid, KernelWanted, NotApplicable, Skipped
from outlast.faults import reading
from outlast.faults.fault import does_harm
from outlast.files.calls import Call, Kind
from outlast.files.document import Place
from outlast.files.manifest import Phase
from outlast.hosts.docker.engine import explain
from outlast.hosts.protocol import Backend, Host
from outlast.model import events
from outlast.model.cures import Experiment
from outlast.model.events import Level, Section
from outlast.model.instructions import UPGRADE_STEP, Instruction
from outlast.model.records import Run
from outlast.model.results import Failure
from outlast.model.snapshots import Snapshot
from outlast.model.verdicts import Verdict
from outlast.player import (
    baselines,
    blaming,
    by_hand,
    diagnosis,
    doubts,
    enclosures,
    executable,
    explaining,
    last_words,
    stage,
)
from outlast.player.diagnosis import Checkpoint
from outlast.player.inquiry import Replayed
from outlast.player.job import Job
from outlast.player.outcome import Outcome, known_failures
from outlast.player.own_baselines import OwnBaselines
from outlast.player.problems import Problem, problems_of, unknown_first, with_questions_joined
from outlast.player.setup import Setup
from outlast.player.used_hosts import UsedHost
from outlast.redact import Redactor

# This is a step or probe, either from a manifest or as a Python scenario writes it.
Written = Call | str | dict[str, Any]

MAX_ITEM_TEXT = 300
MOST_PROBLEMS_TOLD = 20  # Of those that one probe has found, no more get a line of their own.
# These know better than the player at which moment their fault strikes.
STEPS_THAT_NOTE_THEIR_FAULT = ("tool", "run", "shell", "race", "power-cut", "fill-disk", "break-api", "shim")
LEVEL_OF_VERDICT: dict[Verdict, Level] = {"passed": "info", "failed": "error"}


class _PhaseIsOver(Exception):
    """A step does not apply to this tool, or has failed as it is known to. The rest of its phase would mean nothing."""


class _CannotGoOn(Inconclusive):
    """A known failure has left the story unable to reach its later phases."""


class Player:
    def __init__(self, job: Job, folder: Path, used: UsedHost | None = None) -> None:
        """With `used`, the job is played on that host, which is then this player's to close."""
        self.job = self._whole_job = job  # As it is played, `job` stands for each of its stories in turn.
        self._used = used
        if used:
            used.context.log.go_on_in(folder)
        self.log = used.context.log if used else EventLog(folder, Redactor.of(job.scenario.profile.file.secrets))
        self.redactor = self.log.redactor
        self.checks = 0  # This counts the `expect` probes that had something to say, and a Python scenario's asserts.
        self._outcome = Outcome()  # It is made anew, with the known failures, once the scenario starts.
        self._host: Host | None = used.context.host if used else None
        self._context: Context | None = None
        self._phase: str | None = None
        self._in_set_up = False
        self._watched: list[Call] = []
        self._steps_run: list[Call] = []
        self._instructions: dict[str, list[Instruction]] = {}  # These are the same steps, by their phases.
        self._history: list[Checkpoint] = []
        self._baselines = self._new_baselines()
        self._can_trace = False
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

    @contextlib.contextmanager
    def phase(self, name: str, set_up: bool = False) -> Iterator[None]:
        """In a `set_up` phase, as in a manifest's phase with no `expect`, a step that goes wrong is inconclusive."""
        ends = self.context.snapshots.baselines
        if self._phase is not None or name in ends:
            raise Inconclusive(f"the phase '{name}' is inside another, or its name is already in use")
        self._phase = name
        self._in_set_up = set_up
        self.log.write(events.PhaseStart(message=name))
        self.context.history.phases[name] = []
        self.context.tracer.timeline.begin_a_phase()
        self.context.tracer.is_on = self._can_trace and (not set_up or name == baselines.PHASE or self._has_had_a_fault)
        if stage.may_cut_power(self.job):
            self.host.sync()  # A cut is to lose only the writes of its own phase.
        ends[None] = self._take_baseline()
        self.context.snapshots.at_start = self.context.snapshots.at_start or ends[None]
        self._history.append(Checkpoint.of(self.context, name, None))
        with contextlib.suppress(_PhaseIsOver):
            yield
        ends[name] = self._take_baseline()
        self.log.write(events.PhaseEnd(message=name))
        self._phase = None

    def do(self, *steps: Written) -> None:
        """Run steps, each written as in a manifest: `"reboot"` or `{"tool": "create"}`."""
        for call in self._calls("step", steps):
            if problem := self._run_step(call):
                self._stop_at(self._outcome.without_known([problem]), is_a_step=True)
                raise _PhaseIsOver

    def require(self, *probes: Written) -> None:
        """Check what the story relies on. If a probe fails, the scenario is inconclusive."""
        self._run_probes("require", self._calls("probe", probes))

    def expect(self, *probes: Written) -> None:
        """Check what the tool promises. If a probe fails, so does the scenario."""
        self._run_probes("expect", self._calls("probe", probes))

    def watch(self, *probes: Written) -> None:
        """Announce probes that compare something which snapshots do not hold, such as a volume's data."""
        self._watched += self._calls("probe", probes, in_phase=False)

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

    def start(self, backend: Backend) -> None:
        if self.job.is_out_of_time:
            raise Skipped(events.OutOfTime().message)
        if self.job.scenario.test:
            probing.require_assertions()
        self._outcome = Outcome(known_failures(self.job))
        self._backend = backend
        try:
            self._begin_story()
        except KernelWanted as reason:
            self._start_again_with_the_kernel(reason)

    def _start_again_with_the_kernel(self, reason: KernelWanted) -> None:
        self.close()
        who = str(reason).partition(",")[0]
        self.log.write(events.StartedAgain(message=f"{who}, so the scenario starts again in a guest of its own"))
        self._used, self._outcome, self.checks = None, Outcome(known_failures(self.job)), 0
        self._turn_to(dataclasses.replace(self._whole_job, uses_the_kernel=True, takes_the_host_of=None))
        self._begin_story()

    def _turn_to(self, job: Job) -> None:
        self.job = job
        self._steps_run, self._instructions, self._history = [], {}, []
        self._baselines, self._phase = self._new_baselines(), None

    def _begin_story(self) -> None:
        self._baselines.play_what_is_needed(may_extend=self.job.common_phases is not None)
        if self._used:
            self._take_over(self._used.context)
        else:
            self._open_host()
        self.context.history.trial = self.job.trial
        self.context.history.may_leave_the_instance = self.job.may_leave_its_instance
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
        context.history.baselines = self._baselines.by_phase
        context.history.stores_every_record = not self.job.deadline
        self.log.write(executable.found(self.job, self.tool, self._backend.remote))
        self._can_trace = not context.host.shared and context.host.agent.can_watch()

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
        """Play the story again as far as it has come. Only the outcome is kept."""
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
                other._play_story(phases[: last + 1])
            except Exception as error:
                if not other.problems and not isinstance(error, _CannotGoOn):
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
            self._play_story(part.phases)
            if part.finish:
                return part.finish(self.context)
        except (AssertionError, Inconclusive) as error:
            last = self.context.commands.last
            problem = self.redactor.brief(f"{error}\n{last.tail() if last else ''}".strip())
        return (not part.finish and baselines.recorded_in(self.log.folder, baselines.PHASE)) or problem

    def play(self) -> None:
        """Play the manifest's phases, and then each of the job's later stories on a host of its own."""
        try:
            try:
                self._play_stories()
            finally:
                if self._host:  # The call may have been a daemon's, or have ended the story before anything asked.
                    self._host.agent.raise_if_the_kernel_is_wanted()
        except KernelWanted as reason:
            self._start_again_with_the_kernel(reason)
            self._play_stories()

    def _play_stories(self) -> None:
        for later in self.job.later_stories:
            with contextlib.suppress(_CannotGoOn):
                self._play_story()
            self._cast_doubts()
            if self._outcome.problems:
                raise Inconclusive(self._outcome.problems[0].message)
            self.close()
            self._turn_to(later)
            if reason := stage.unmet_here(self.job, self._backend):
                raise Skipped(reason)
            self._begin_story()
        self._play_story()

    def _play_story(self, phases: list[Phase] | None = None) -> None:
        """By default, the phases are the manifest's."""
        if phases is None:
            assert self.job.scenario.manifest
            phases = self.job.scenario.manifest.phases
        self._watched = [call for phase in phases for call in phase.require + phase.expect]
        common = self.job.common_phases
        if common is not None and not self._used:
            self._play_phases(phases[:common])
            self._used = UsedHost(self.context)
        self._play_phases(phases[common:])

    def _play_phases(self, phases: list[Phase]) -> None:
        for phase in phases:
            with self.phase(phase.name, set_up=not phase.expect):
                self.do(*phase.do)
                self.require(*phase.require)
                self.expect(*phase.expect)

    def conclude(self, error: BaseException | None, where: str | None = None) -> Verdict:
        """Settle the verdict, given how the story ended, and gather evidence while the host is still there."""
        outcome = self._outcome
        if error and not outcome.problems and not isinstance(error, _CannotGoOn):
            self.record_error(error, where)
        try:
            self._look_into_the_outcome()
        except KernelWanted as reason:
            if outcome.verdict != "failed":  # Otherwise only the search for its cause was cut short.
                outcome.cast_doubt(str(reason))
                outcome.settle(self.checks)
        for problem in outcome.excused:
            self.log.write(events.Excused(message=problem.message, failure=problem.as_failure()))
        if self.job.is_out_of_time and outcome.problems:
            # Its host was switched off under it, so whatever went wrong says nothing about the tool.
            self.log.write(events.OutOfTime())
            outcome.problems[:] = [Problem("skipped", events.OutOfTime().message)]
            outcome.settle(self.checks)
        self._check_files_to_send()
        verdict = self._verdict_so_far()
        self.log.write(events.Concluded(message=verdict, verdict=verdict, failure=self._failure()))
        return verdict

    def _look_into_the_outcome(self) -> None:
        outcome = self._outcome
        self._cast_doubts()
        if outcome.settle(self.checks) != "skipped" and outcome.headline and self._context:
            diagnosis.gather(self._context, self._history, outcome.headline)
            if outcome.verdict == "failed":
                with contextlib.suppress(Exception):  # The host may be past answering, and the verdict stands.
                    outcome.problems[0] = last_words.added_to(self._context, outcome.problems[0])
        is_plain_harm = any(problem.is_plain_harm for problem in outcome.problems)
        if self._context and outcome.blames_only_the_tool and not is_plain_harm:
            # On a shared host, the control needs the runner, or the ports, for itself.
            make_way = self.close if self.host.shared else lambda: None
            doubts.about_the_tool(outcome, self._context, self.job, self._steps_run, self._baselines.get, make_way)
            outcome.settle(self.checks)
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
        found = problems_of(error, self._phase, self.redactor)
        self._outcome.problems += self._outcome.without_known(
            [dataclasses.replace(each, where=where) for each in found]
        )

    def mark_inconclusive(self, message: str) -> None:
        """Something went wrong around the story. That cannot leave the scenario green, nor replace its failure."""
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

    # Steps and probes.

    def _calls(self, kind: Kind, items: tuple[Written, ...], in_phase: bool = True) -> list[Call]:
        from_manifest = [item for item in items if isinstance(item, Call)]
        if len(from_manifest) == len(items):
            return from_manifest
        if in_phase and self._phase is None:
            raise Inconclusive('steps and probes go inside `with scenario.phase("name"):`')
        self.context.look_again()  # Python code may have changed the host since the last call.
        caller = inspect.stack(0)[2]
        vocabulary = self.context.vocabulary
        calls = [vocabulary.call(kind, Place(Path(caller.filename), caller.lineno, item)) for item in items]
        for call in calls:
            if lacking := sorted(call.definition.needs - self.host.offers):
                raise Skipped(f"needs {', '.join(lacking)}, which the host '{self.host.name}' does not offer")
        return calls

    def _take_baseline(self) -> Snapshot:
        """Take a snapshot, with whatever else the watched probes will want to compare with."""
        context = self.context
        if self.job.scenario.test:
            context.look_again()
        instances_before = len(context.names)
        for call in self._watched:
            with contextlib.suppress(Invalid):  # It uses a value that has not been captured yet.
                for part in probing.with_nested(context, call):
                    probing.options_of(context, part).remember(context)
        if len(context.names) > instances_before:
            # A probe has named a new instance. That takes a new snapshot, without what was put in the old one.
            return self._take_baseline()
        return context.now

    def _run_step(self, call: Call) -> Problem | None:
        context = self.context
        text = self._announce("do", call)
        self._steps_run.append(call)
        self._instructions.setdefault(self._phase or "", []).append(call.instruction(self.tool.values()))
        if self._used and self._used.making:
            self._take_the_instance(self._used, call)
            return None
        context.checks.forget_hangs()
        context.curing.before_a_step()
        problem = None
        seen = ""
        context.tracer.traces_docker = self._traces_docker
        try:
            with self._following(call):
                self._note_fault(call, text)
                seen = str(probing.invoke(context, call, call.options(self.tool.values())) or "")
                context.curing.undo_what_is_over()
        except NotApplicable as reason:
            if self._is_for_any_tool:
                self.log.write(events.ItemEnd(message=str(reason), status="not-applicable"))
                context.note(f"the phase '{self._phase}' was left out: {reason}")
                raise _PhaseIsOver from None
            (problem,) = self._item_problems("do", call, Inconclusive(str(reason)))
        except Exception as error:
            (problem,) = self._item_problems("do", call, error)
        diff = context.show(diffs.readable_changes(self._history[-1].snapshot, context.now))
        self._history.append(Checkpoint.of(context, self._phase or "", text, call.definition))
        if problem:
            self._log_problem(problem, diff)
        else:
            self.log.write(events.ItemEnd(message=seen, status="passed", diff=diff))
        return problem

    def _take_the_instance(self, used: UsedHost, call: Call) -> None:
        making, used.making = used.making, None
        assert making
        step = dataclasses.replace(making, instruction=call.instruction(self.tool.values()))
        self.context.history.phases[self._phase or ""].append(step)
        self.context.commands.note_step(step.commands[0], None)
        self.log.write(events.ItemEnd(message="the scenario before has made the instance", status="passed"))

    @property
    def _traces_docker(self) -> bool:
        """Behind the proxy, an engine that is down would look to the tool like one that hangs up."""
        needs = self.job.scenario.needs
        return "api-proxy" in needs or (self.context.history.is_kept and "engine-faults" not in needs)

    @property
    def _has_had_a_fault(self) -> bool:
        return bool(self.context.tracer.timeline.strikes)

    def _note_fault(self, call: Call, text: str) -> None:
        step = call.instruction(self.tool.values())
        if step.name == UPGRADE_STEP:
            self.context.tracer.note_strike("upgrade", "the tool is upgraded")
        elif does_harm(step) and step.name not in STEPS_THAT_NOTE_THEIR_FAULT:
            self.context.tracer.note_strike("other", text)

    @contextlib.contextmanager
    def _following(self, call: Call) -> Iterator[None]:
        """Look again after a step and, if promises will ask, keep the views on both sides of it."""
        context = self.context
        commands, history = context.commands, context.history
        played = history.phases[self._phase or ""]
        earlier_commands, earlier_of_steps = len(commands.all), len(commands.of_steps)
        step = call.instruction(self.tool.values())
        history.variables.update(step.options.get("env") or ())
        before = (looks.take(context), context.now) if history.is_kept else None
        try:
            yield
        finally:
            context.look_again()
        if before:
            own_commands = commands.of_steps[earlier_of_steps:]
            played.append(PlayedStep(step, before[0], looks.take(context), before[1], own_commands, earlier_commands))

    @property
    def _is_for_any_tool(self) -> bool:
        manifest = self.job.scenario.manifest
        return manifest is not None and manifest.file.contract is not None

    def _run_probes(self, section: Section, calls: list[Call]) -> None:
        """All the host-side probes are run. A runtime probe can repair damage, so it runs only if all has passed."""
        found: list[Problem] = []
        for call in probing.host_side_first(self.context, calls):
            self._announce(section, call)
            if found and probing.is_runtime(self.context, call):
                self.log.write(events.ItemEnd(message="an earlier probe did not pass", status="not-run"))
            else:
                found += self._run_probe(section, call)
        self._stop_at(sorted(found, key=lambda problem: problem.verdict != "failed"))

    def _run_probe(self, section: Section, call: Call) -> list[Problem]:
        try:
            seen = probing.run_probe(self.context, call)
        except NotApplicable as reason:
            is_settled = self._is_for_any_tool or isinstance(reason, Disclaimed) or not call.definition.is_built_in
            if section == "expect" and not is_settled:
                advice = "remove it, or give the manifest `contract: {}` if it is for tools of any shape"
                error: Exception = Inconclusive(f"`{call.definition.name}` could not be checked: {reason}; {advice}")
            else:
                self.log.write(events.ItemEnd(message=str(reason), status="not-applicable"))
                probing.note_not_applicable(self.context, call.definition.name, reason)
                return []
        except Exception as raised:
            error = raised
        else:
            self.checks += section == "expect"
            self.log.write(events.ItemEnd(message=seen, status="passed"))
            return []
        every = self._item_problems(section, call, error)
        problems = with_questions_joined(
            self._outcome.without_known(unknown_first(every, self.job.known_findings)), self.tool.name
        )
        first, *others = problems or every
        for other in others[:MOST_PROBLEMS_TOLD]:
            self.log.write(events.Diagnosis(message=f"also, at {other.id}: {other.message}"))
        for settlement in (problem.as_settlement(self.tool.name) for problem in problems if problem.waivers):
            self.log.write(events.Settleable(message=settlement.id, settlement=settlement))
        self._log_problem(first)
        return problems

    def _announce(self, section: Section, call: Call) -> str:
        text = self.redactor.brief(call.text(self.tool.values()), MAX_ITEM_TEXT)
        self.log.write(
            events.ItemStart(message=text, section=section, name=call.definition.name, where=str(call.place))
        )
        return text

    def _log_problem(self, problem: Problem, diff: str = "") -> None:
        event = events.ItemEnd(
            message=problem.message,
            level="error",
            status=problem.verdict,
            diff=diff,
            expected=problem.expected,
            observed=problem.observed,
        )
        self.log.write(event)

    def _stop_at(self, found: list[Problem], is_a_step: bool = False) -> None:
        """The problems stay on record, so a Python scenario that catches the exception is still not green."""
        if not found:
            return
        first = found[0]
        excused = self._outcome.excused
        # A contract's later steps only lead to its next fault, and they may well fail once something is lost.
        follows_from_a_loss = is_a_step and self._is_for_any_tool and any(each.is_plain_harm for each in excused)
        if excused and (follows_from_a_loss or (first.verdict == "inconclusive" and not first.breach)):
            self.context.note(
                f"after the known failure, the scenario could not go on from '{self._phase}': {first.message}"
            )
            raise _CannotGoOn(first.message)
        self._outcome.problems += found
        raise Failed(first.message) if first.verdict == "failed" else Inconclusive(first.message)

    # Problems and the verdict.

    def _item_problems(self, section: Section, call: Call, error: Exception) -> list[Problem]:
        # Then the story has not got as far as what it is meant to test.
        is_too_early = section == "require" or self._in_set_up
        trial = reading.trial_in(self._instructions, None) if self._instructions else None
        problems = [
            dataclasses.replace(
                problem,
                verb=trial.verb if trial else None,
                fault=(trial.fault.name or None) if trial else None,
                verdict="inconclusive" if is_too_early and problem.verdict == "failed" else problem.verdict,
                probe=call.definition.name,
                id=problem.id or call.id,
                where=str(call.place),
            )
            for problem in problems_of(error, self._phase, self.redactor)
        ]
        return blaming.with_suspects(self.context, problems)

    def _verdict_so_far(self) -> Verdict:
        return self.verdict or "cancelled"

    def _failure(self) -> Failure | None:
        headline = self._outcome.headline
        return headline.as_failure() if headline and self.verdict else None
