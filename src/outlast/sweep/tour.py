"""The tour: two hosts each run every verb with no fault, traced. That is the baseline, and it has the verbs' points.

One of its hosts gives way to a new one whenever it is no longer as new, so that all it has shown can be played alone.
"""

from __future__ import annotations

import dataclasses
import os
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.errors import Inconclusive
from outlast.faults.fault import Instance, run
from outlast.faults.points import API, END, Point
from outlast.files.profile import OTHER_VERB_LIMIT_S
from outlast.judge import noise
from outlast.judge.case import Usually
from outlast.model.events import Recorded
from outlast.model.records import Run
from outlast.model.results import Result
from outlast.player import baselines
from outlast.player.baselines import RUNS_OF_A_VERB
from outlast.player.contracts import CONTRACT_VERBS
from outlast.sweep import points, traces
from outlast.sweep.planned import NO_FAULT, PlannedScenario
from outlast.sweep.queue import Activity, Priority, Request, play
from outlast.sweep.running import Runs, watching_daemons
from outlast.sweep.scripts import FAULT_PHASE, Script
from outlast.sweep.search import Search
from outlast.sweep.target import INSTANCE_PHASE, NEIGHBOUR_PHASE, Target
from outlast.sweep.traces import Trace

OUT_OF_REACH = "the tool does not find this helper on the PATH that it is given, so it cannot be made to fail"
CHANGES_NOTHING = "it changed nothing under `state`, in a volume or in Docker, so there is no point to try"


class NotRecorded(Inconclusive):
    """The verb did not work even with no fault. `result` shows how it went."""

    def __init__(self, verb: str, result: Result) -> None:
        super().__init__(f"`{verb}` could not be recorded: {result.summary}")
        self.result = result


@dataclass(frozen=True)
class Reference:
    """What a verb does with no fault."""

    target: Target
    trace: Trace
    points: list[Point]
    mapped: list[str]  # It changes these files through a memory mapping, so no fault can come between two stores.
    works: bool  # The instance works afterwards.
    keeps_its_entry: bool
    keeps_its_data: bool
    instance: Instance
    has_a_daemon: bool = False
    calls_docker: bool = False

    @property
    def acts_on_an_instance(self) -> bool:
        return self.target.creating_verb == "create" and self.target.names_an_instance and self.keeps_its_entry


class _OfNoUse(NamedTuple):
    """Why a verb cannot be swept on the host that its target describes."""

    reason: str
    has_worked: bool = False
    needs_to_be_alone: bool = False


@dataclass(eq=False)
class Tour:
    runs: Runs
    search: Search
    is_named: bool  # A person asked for this verb, so it is an error if it cannot be swept.
    left_out: dict[str, str] = field(default_factory=dict)  # This has the reason, by the verb.
    unjudged: list[str] = field(default_factory=list)  # These verbs are left out because they never worked.
    has_every_precondition: bool = True  # If false, some verb could not be recorded in one of its other states.
    why_alone: str | None = None  # If a second instance cannot be made, this says how that failed.
    _slowest_start_s: float = 0  # An instance has taken this long to be made and to come to work.

    def record(self, target: Target, priority: Priority, at_once: bool = True) -> Activity[Reference | None]:
        """Return None if the verb is left out. Without `at_once`, the second host waits for what the first shows."""
        target = self.as_it_can_be(target)
        outcome = yield from self._record_twice(target, priority, at_once)
        if isinstance(outcome, _OfNoUse) and outcome.needs_to_be_alone:
            self.why_alone = outcome.reason
            return (yield from self.record(target, priority, at_once))
        if isinstance(outcome, _OfNoUse) and _may_make_its_own_instance(target):
            by_itself = yield from self._record_twice(
                dataclasses.replace(target, creating_verb=None), priority, is_a_guess=True
            )
            has_worked = isinstance(by_itself, _OfNoUse) and (by_itself.has_worked or outcome.has_worked)
            outcome = by_itself if isinstance(by_itself, Reference) else _OfNoUse(outcome.reason, has_worked)
        if isinstance(outcome, Reference):
            return outcome
        self.left_out[target.name] = outcome.reason
        if target.variant:
            self.has_every_precondition = False
        elif not outcome.has_worked:
            self.unjudged.append(target.verb)
        return None

    def as_it_can_be(self, target: Target) -> Target:
        return dataclasses.replace(target, is_alone=True) if self.why_alone else target

    def _record_twice(
        self, target: Target, priority: Priority, at_once: bool = False, is_a_guess: bool = False
    ) -> Activity[Reference | _OfNoUse]:
        """A failure counts only on a new host, unless it `is_a_guess` that the verb can work like this at all."""
        results: dict[int, Result] = {}  # The key is the tour's host.
        retries, wants_a_new_host = 0, False
        while len(results) < RUNS_OF_A_VERB:
            hosts = [host for host in range(RUNS_OF_A_VERB) if host not in results][: None if at_once else 1]
            scenario = self._scenario(target)
            assert isinstance(scenario.script, Script)
            request = Request(
                f"record {scenario.row}", f"Record {scenario.row}", watching_daemons(scenario.script, self.runs)
            )
            requests = [
                dataclasses.replace(request, tour_host=host, wants_a_new_host=wants_a_new_host) for host in hosts
            ]
            for host, result in zip(hosts, (yield from play(priority, requests)), strict=True):
                recorded = [] if result.out_of_time else self.recorded_in(result)
                if recorded and not _is_worth_sweeping(target, recorded[0]):
                    self._share([result] * RUNS_OF_A_VERB)  # With no effect, it has no noise for a second run to show.
                    return _OfNoUse(CHANGES_NOTHING, has_worked=True)
                if recorded:
                    results[host] = result
                    self._take_in(dataclasses.replace(scenario, result=result))
                elif result.out_of_time or (result.host_used_by and not is_a_guess):
                    wants_a_new_host = True
                elif _lacks_a_second_instance(target, result):
                    return _OfNoUse(result.summary, needs_to_be_alone=True)
                elif result.verdict == "inconclusive" and retries < RUNS_OF_A_VERB:
                    retries += 1
                else:
                    return self._after_a_failure(target, result)
        return self._reference(target, list(results.values()))

    def _scenario(self, target: Target) -> PlannedScenario:
        """The baseline is held to the user's own probes, and to the promises that need no baseline themselves."""
        verbs = target.profile.verbs
        call: dict[str, object] = {"verb": target.verb, **target.settings}
        if not self.is_named and target.verb not in CONTRACT_VERBS and not verbs[target.verb].given("timeout"):
            call["timeout"] = OTHER_VERB_LIMIT_S
        applies = {"neighbour": target.has_neighbour, "destroy": not verbs["destroy"].stand_in}
        is_judged = not verbs[target.verb].stand_in
        owed = [promise for promise in applies if applies[promise] and is_judged]
        script = dataclasses.replace(
            target.script,
            steps=baselines.steps_of_a_verb(call, trace=True, in_daemons=self.runs.is_on_disposable_hosts),
            reproducer_steps=target.varied([run(target.verb)]),
            probes=target.script.probes if is_judged else (),
            promises=[promise for promise in owed if promise not in target.waived],
            within=round(START_LIMIT_S),
        )
        return PlannedScenario(row=target.name, name=NO_FAULT, done="", script=script)

    def _take_in(self, scenario: PlannedScenario) -> None:
        result = scenario.result
        assert result
        if result.verdict == "failed" and scenario.failure.phase == FAULT_PHASE and scenario.failure.probe != "record":
            self.search.take_in_reference(scenario)
        self._slowest_start_s = max(self._slowest_start_s, result.phases[0].duration_s)
        self.search.allow_for(self._slowest_start_s / self.runs.stretch)

    def _after_a_failure(self, target: Target, result: Result) -> _OfNoUse:
        phase = result.failure.phase if result.failure else None
        has_no_host = result.verdict == "skipped" or (
            result.verdict == "inconclusive" and phase in (None, NEIGHBOUR_PHASE)
        )
        is_needed = target.verb in CONTRACT_VERBS or (self.is_named and not target.starts_a_stopped_container)
        if not target.variant and (has_no_host or is_needed):
            raise NotRecorded(target.verb, result)
        return _OfNoUse(f"it does not work even with no fault: {result.summary}")

    def leave_out_a_precondition(self, name: str, result: Result) -> None:
        self.left_out[name] = f"it does not work even with no other fault: {result.summary}"
        self.has_every_precondition = False

    def recorded_in(self, result: Result) -> list[Recorded]:
        return baselines.recordings_in(self.runs.folder / result.folder, FAULT_PHASE)

    def _share(self, results: list[Result]) -> list[Run]:
        """Keep their records as the verb's baseline."""
        runs = [baselines.recorded_in(self.runs.folder / each.folder, FAULT_PHASE) for each in results]
        baselines.share(self.runs.job_of(results[0]), self.runs.folder, runs)
        return runs

    def _reference(self, target: Target, results: list[Result]) -> Reference:
        profile = target.profile.file
        usually = Usually(self._share(results))

        first, second = (self.recorded_in(result)[0] for result in results)
        trace = Trace(first)
        changes = points.find_points(trace, Trace(second), profile.registry.file if profile.registry else None)
        # A verb may have changed something with no call that can be seen, as by a signal.
        has_worked = first.code == second.code == 0
        if has_worked and (changes or first.effect or target.verb == target.profile.put_verb):
            changes.append(Point(END))
        # A verb may run another of the tool's programs, such as its client, and that is no helper.
        parts = [part for verb in target.profile.verbs.values() for part in verb.commands or [verb]]
        programs = (profile.command, *profile.builds.values(), *(part.run[0] for part in parts if part.run))
        own = set(map(os.path.basename, programs))
        for helper in points.helpers_out_of_reach(first, own, profile.helpers):
            self.left_out[f"{helper.pattern.split()[0]} in {target.verb}"] = OUT_OF_REACH
        ours, theirs = (
            [name.replace(each.instance, noise.NAME) for name in each.after.running] for each in (first, second)
        )
        return Reference(
            target=target,
            trace=trace,
            points=points.numbered([*changes, *points.find_questions(first, second, own, profile.helpers)]),
            mapped=[traces.general(path, first) for path in first.mapped],
            works=usually.works_after(1),
            keeps_its_entry=first.after.entry is not None or profile.registry is None,
            keeps_its_data=not usually.loses_the_data,
            instance=Instance(
                target.profile,
                containers=[noise.for_a_later_run(name, theirs) for name in ours],
                has_processes=bool(first.after.processes and second.after.processes),
                has_a_previous_release=bool(self.runs.releases),
                has_a_clock=self.runs.has_a_clock,
            ),
            has_a_daemon=first.after.has_a_daemon,
            calls_docker=any(line.split()[0].isupper() for line in (*first.lookups, *first.message.splitlines())),
        )


def _is_worth_sweeping(target: Target, recorded: Recorded) -> bool:
    """Most verbs are only if they change something. Starting a program in a container does not count."""
    if target.verb in ("create", "status", target.profile.put_verb) or target.variant or recorded.effect:
        return True
    return any(
        "/exec" not in call.subject or call.kind != API for call in Trace(recorded).calls if call.is_worth_a_fault
    )


def _may_make_its_own_instance(target: Target) -> bool:
    """A verb that is of no use beside an instance may be one that makes its own."""
    profile = target.profile
    is_settled = target.verb in (*CONTRACT_VERBS, "start", profile.put_verb, *profile.file.sweep.after) or target.set_up
    return bool(target.creating_verb) and target.names_an_instance and not is_settled and not target.variant


def _lacks_a_second_instance(target: Target, result: Result) -> bool:
    """A tool that takes a fixed port, say, makes the neighbour and then fails to make the instance."""
    failure = result.failure
    if not failure or not target.has_neighbour or target.variant:
        return False
    is_in_the_set_up = failure.phase == INSTANCE_PHASE and target.creating_verb == "create" and not target.set_up
    return is_in_the_set_up or (target.verb, failure.phase) == ("create", FAULT_PHASE)
