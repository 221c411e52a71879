"""Running the phases of a scenario on one host: each step and probe, with its events and its problems."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Iterator

from outlast.context import diffs, looks
from outlast.context.context import Context
from outlast.context.history import PlayedStep
from outlast.context.vocabulary import probing
from outlast.errors import Disclaimed, Failed, Inconclusive, Invalid, NotApplicable
from outlast.faults import reading
from outlast.faults.fault import does_harm
from outlast.files.calls import Call
from outlast.files.manifest import Phase
from outlast.model import events
from outlast.model.events import Section
from outlast.model.instructions import UPGRADE_STEP, Instruction
from outlast.model.snapshots import Snapshot
from outlast.player import (
    baselines,
    blaming,
    stage,
)
from outlast.player.diagnosis import Checkpoint
from outlast.player.job import Job
from outlast.player.outcome import Outcome
from outlast.player.problems import Problem, problems_of, unknown_first, with_questions_joined
from outlast.player.used_hosts import UsedHost

MAX_ITEM_TEXT = 300
MOST_PROBLEMS_TOLD = 20  # Of those that one probe has found, no more get a line of their own.
# These know better than the player at which moment their fault strikes.
STEPS_THAT_NOTE_THEIR_FAULT = ("tool", "run", "shell", "race", "power-cut", "fill-disk", "break-api", "shim")


class _PhaseIsOver(Exception):
    """A step does not apply to this tool, or has failed as it is known to. The rest of its phase would mean nothing."""


class CannotGoOn(Inconclusive):
    """A known failure has left the scenario unable to reach its later phases."""


class PhaseRunner:
    def __init__(self, job: Job, context: Context, outcome: Outcome, used: UsedHost | None) -> None:
        self.job = job
        self.context = context
        self.log = context.log
        self.current: str | None = None  # This is the name of the phase that is running.
        self.watched: list[Call] = []  # Each snapshot also has what these probes will compare with.
        self.steps_run: list[Call] = []
        self.checkpoints: list[Checkpoint] = []
        self._outcome = outcome
        self._used = used
        self._in_set_up = False
        self._instructions: dict[str, list[Instruction]] = {}  # These are the steps that have run, by their phases.

    @functools.cached_property
    def _can_trace(self) -> bool:
        return not self.context.host.shared and self.context.host.agent.can_watch()

    def play(self, phases: list[Phase]) -> None:
        for phase in phases:
            with self.phase(phase.name, set_up=not phase.expect):
                self.run_steps(phase.do)
                self.run_probes("require", phase.require)
                self.run_probes("expect", phase.expect)

    @contextlib.contextmanager
    def phase(self, name: str, set_up: bool = False) -> Iterator[None]:
        """In a `set_up` phase, as in a manifest's phase with no `expect`, a step that goes wrong is inconclusive."""
        ends = self.context.snapshots.baselines
        if self.current is not None or name in ends:
            raise Inconclusive(f"the phase '{name}' is inside another, or its name is already in use")
        self.current = name
        self._in_set_up = set_up
        self.log.write(events.PhaseStart(message=name))
        self.context.history.phases[name] = []
        self.context.tracer.timeline.begin_a_phase()
        self.context.tracer.is_on = self._can_trace and (not set_up or name == baselines.PHASE or self._has_had_a_fault)
        if stage.may_cut_power(self.job):
            self.context.host.sync()  # A cut is to lose only the writes of its own phase.
        ends[None] = self._take_baseline()
        self.context.snapshots.at_start = self.context.snapshots.at_start or ends[None]
        self.checkpoints.append(Checkpoint.of(self.context, name, None))
        with contextlib.suppress(_PhaseIsOver):
            yield
        ends[name] = self._take_baseline()
        self.log.write(events.PhaseEnd(message=name))
        self.current = None

    def run_steps(self, calls: list[Call]) -> None:
        for call in calls:
            if problem := self._run_step(call):
                self._stop_at(self._outcome.without_known([problem]), is_a_step=True)
                raise _PhaseIsOver

    def _take_baseline(self) -> Snapshot:
        """Take a snapshot, with whatever else the watched probes will want to compare with."""
        context = self.context
        if self.job.scenario.test:
            context.look_again()
        instances_before = len(context.names)
        for call in self.watched:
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
        self.steps_run.append(call)
        self._instructions.setdefault(self.current or "", []).append(call.instruction(self.context.tool.values()))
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
                seen = str(probing.invoke(context, call, call.options(self.context.tool.values())) or "")
                context.curing.undo_what_is_over()
        except NotApplicable as reason:
            if self._is_for_any_tool:
                self.log.write(events.ItemEnd(message=str(reason), status="not-applicable"))
                context.note(f"the phase '{self.current}' was left out: {reason}")
                raise _PhaseIsOver from None
            (problem,) = self._item_problems("do", call, Inconclusive(str(reason)))
        except Exception as error:
            (problem,) = self._item_problems("do", call, error)
        diff = context.show(diffs.readable_changes(self.checkpoints[-1].snapshot, context.now))
        self.checkpoints.append(Checkpoint.of(context, self.current or "", text, call.definition))
        if problem:
            self._log_problem(problem, diff)
        else:
            self.log.write(events.ItemEnd(message=seen, status="passed", diff=diff))
        return problem

    def _take_the_instance(self, used: UsedHost, call: Call) -> None:
        making, used.making = used.making, None
        assert making
        step = dataclasses.replace(making, instruction=call.instruction(self.context.tool.values()))
        self.context.history.phases[self.current or ""].append(step)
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
        step = call.instruction(self.context.tool.values())
        if step.name == UPGRADE_STEP:
            self.context.tracer.note_strike("upgrade", "the tool is upgraded")
        elif does_harm(step) and step.name not in STEPS_THAT_NOTE_THEIR_FAULT:
            self.context.tracer.note_strike("other", text)

    @contextlib.contextmanager
    def _following(self, call: Call) -> Iterator[None]:
        """Look again after a step and, if promises will ask, keep the views on both sides of it."""
        context = self.context
        commands, history = context.commands, context.history
        played = history.phases[self.current or ""]
        earlier_commands, earlier_of_steps = len(commands.all), len(commands.of_steps)
        step = call.instruction(self.context.tool.values())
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

    def run_probes(self, section: Section, calls: list[Call]) -> None:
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
            self._outcome.checks += section == "expect"
            self.log.write(events.ItemEnd(message=seen, status="passed"))
            return []
        every = self._item_problems(section, call, error)
        problems = with_questions_joined(
            self._outcome.without_known(unknown_first(every, self.job.known_findings)), self.context.tool.name
        )
        first, *others = problems or every
        for other in others[:MOST_PROBLEMS_TOLD]:
            self.log.write(events.Diagnosis(message=f"also, at {other.id}: {other.message}"))
        for settlement in (problem.as_settlement(self.context.tool.name) for problem in problems if problem.waivers):
            self.log.write(events.Settleable(message=settlement.id, settlement=settlement))
        self._log_problem(first)
        return problems

    def _announce(self, section: Section, call: Call) -> str:
        text = self.log.redactor.brief(call.text(self.context.tool.values()), MAX_ITEM_TEXT)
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
                f"after the known failure, the scenario could not go on from '{self.current}': {first.message}"
            )
            raise CannotGoOn(first.message)
        self._outcome.problems += found
        raise Failed(first.message) if first.verdict == "failed" else Inconclusive(first.message)

    def _item_problems(self, section: Section, call: Call, error: Exception) -> list[Problem]:
        # Then the scenario has not got as far as what it is meant to test.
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
            for problem in problems_of(error, self.current, self.log.redactor)
        ]
        return blaming.with_suspects(self.context, problems)
