"""The runs of the baseline: each verb with no fault. They show which verbs change something, and what each needs."""

from __future__ import annotations

import dataclasses
import functools
import os
from collections.abc import Callable
from dataclasses import dataclass, field

from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.errors import Inconclusive
from outlast.faults.fault import Instance, run
from outlast.faults.points import API, END, Point
from outlast.files.profile import OTHER_VERB_LIMIT_S
from outlast.judge import noise
from outlast.judge.case import Usually
from outlast.model.events import Recorded
from outlast.model.instructions import Instruction
from outlast.model.results import Result
from outlast.player import baselines
from outlast.player.contracts import CONTRACT_VERBS
from outlast.sweep import points, traces
from outlast.sweep.planned import NO_FAULT, PlannedStory
from outlast.sweep.queue import Draft, Priority, Queue
from outlast.sweep.running import Runs
from outlast.sweep.scripts import FAULT_PHASE
from outlast.sweep.target import INSTANCE_PHASE, NEIGHBOUR_PHASE, Target
from outlast.sweep.traces import Trace

RECORDINGS = 2  # With two, what differs from run to run can be told from what does not.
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

    @property
    def acts_on_an_instance(self) -> bool:
        return self.target.creating_verb == "create" and self.target.names_an_instance and self.keeps_its_entry


@dataclass(eq=False)
class _Inquiry:
    target: Target
    runs: list[list[Recorded]] = field(default_factory=list)  # Each has the verb's first run, and perhaps a second.
    results: list[Result] = field(default_factory=list)  # These are the scenarios that gave them.
    retries: int = 0
    first_reason: str | None = None  # This is why it was of no use beside an instance.
    has_ever_worked: bool = False
    is_left_out: bool = False

    @property
    def is_open(self) -> bool:
        return not self.is_left_out and len(self.runs) < RECORDINGS


@dataclass(frozen=True)
class Request:
    """Some verbs that are recorded together."""

    targets: list[Target]
    priority: Priority
    then: Callable[[list[Reference]], None]  # This gets the references of those that are not left out.
    # If true, both recordings of a verb run together. Otherwise the first shows whether it needs a second.
    at_once: bool = True


@dataclass(eq=False)
class ReferenceRuns:
    runs: Runs
    queue: Queue
    on_failure: Callable[[PlannedStory], None]  # This is told of each reference run that breaks a promise.
    is_named: bool  # A person asked for this verb, so it is an error if it cannot be swept.
    left_out: dict[str, str] = field(default_factory=dict)  # This has the reason, by the verb.
    unjudged: list[str] = field(default_factory=list)  # These verbs are left out because they never worked.
    has_every_occasion: bool = True  # If false, some verb could not be recorded on an occasion, or with a variant.
    slowest_start_s: float = 0  # An instance has taken this long to be made and to come to work.
    why_alone: str | None = None  # If a second instance cannot be made, this says how that failed.

    def record(self, request: Request) -> None:
        inquiries = [_Inquiry(target) for target in request.targets]
        self._ask(request, _without_neighbours(inquiries) if self.why_alone else inquiries)

    def _ask(self, request: Request, inquiries: list[_Inquiry]) -> None:
        """Queue the recordings that are still wanted, or else hand over the references."""
        asked = [
            (inquiry, inquiry.target, self._story(inquiry.target))
            for inquiry in inquiries
            if inquiry.is_open
            for _ in range(_runs_wanted(inquiry, request.at_once))
        ]
        if not asked:
            request.then([self._reference(inquiry) for inquiry in inquiries if not inquiry.is_left_out])
            return
        drafts = [Draft(f"record {story.row}", f"Record {story.row}", story.script) for _, _, story in asked]
        self.queue.add(request.priority, lambda: drafts, functools.partial(self._hear, request, inquiries, asked))

    def _hear(
        self,
        request: Request,
        inquiries: list[_Inquiry],
        asked: list[tuple[_Inquiry, Target, PlannedStory]],
        results: list[Result],
    ) -> None:
        for (inquiry, target, story), result in zip(asked, results, strict=True):
            story.result = result
            if why_alone := self._why_no_second_instance(target, result):
                self.why_alone = why_alone
                self.record(request)
                return
            if inquiry.is_open and inquiry.target is target and not result.out_of_time:
                inquiry.is_left_out = not self._take_in(inquiry, story, result)
        self._ask(request, inquiries)

    def _story(self, target: Target) -> PlannedStory:
        """The baseline is held to the user's own probes, and to the promises that need no baseline themselves.

        After an upgrade or another fault, the run serves only to find the points. That fault's own story judges it.
        """
        verbs = target.profile.file.verbs
        call: dict[str, object] = {"verb": target.verb, **target.settings}
        if not self.is_named and target.verb not in CONTRACT_VERBS and not verbs[target.verb].given("timeout"):
            call["timeout"] = OTHER_VERB_LIMIT_S
        applies = {"neighbour": target.has_neighbour, "destroy": not verbs["destroy"].stand_in}
        is_judged = not verbs[target.verb].stand_in and not target.occasion
        owed = [promise for promise in applies if applies[promise] and is_judged]
        steps = baselines.steps_of_a_verb(call, trace=True, in_daemons=self.runs.is_on_disposable_hosts)
        if target.occasion:
            ending = {"exit": "any"} if target.setback else {}
            steps = [Instruction("record", {**steps[0].options, "ask-works": False, **ending})]
        script = dataclasses.replace(
            target.script,
            steps=steps,
            guard_steps=target.varied([run(target.verb)]),
            probes=target.script.probes if is_judged else (),
            promises=[promise for promise in owed if promise not in target.waived],
            within=round(START_LIMIT_S),
        )
        return PlannedStory(row=target.name, name=NO_FAULT, done="", script=script)

    def _take_in(self, inquiry: _Inquiry, story: PlannedStory, result: Result) -> bool:
        """Return False if the verb is left out."""
        target = inquiry.target
        recorded = self.recorded_in(result)
        if not recorded:
            return self._take_in_failure(inquiry, story, result)
        inquiry.has_ever_worked = True
        is_kept_anyway = target.verb in ("create", "status") or target.occasion or target.variant
        if not _changes_something(recorded[0]) and not is_kept_anyway:
            return self._try_otherwise(inquiry, CHANGES_NOTHING)
        if result.verdict == "failed" and story.failure.phase == FAULT_PHASE and story.failure.probe != "record":
            self.on_failure(story)
        inquiry.runs.append(recorded)
        inquiry.results.append(result)
        self.slowest_start_s = max(self.slowest_start_s, result.phases[0].duration_s)
        return True

    def _take_in_failure(self, inquiry: _Inquiry, story: PlannedStory, result: Result) -> bool:
        target = inquiry.target
        if result.verdict == "inconclusive" and inquiry.retries < RECORDINGS:
            inquiry.retries += 1
            return True
        if target.occasion or target.variant:
            self.leave_out_an_occasion(target.name, result)
            return False
        has_no_host = result.verdict == "skipped" or (
            result.verdict == "inconclusive" and story.failure.phase in (None, NEIGHBOUR_PHASE)
        )
        if has_no_host or target.verb in CONTRACT_VERBS or self.is_named:
            raise NotRecorded(target.verb, result)
        return self._try_otherwise(inquiry, f"it does not work even with no fault: {result.summary}")

    def leave_out_an_occasion(self, name: str, result: Result) -> None:
        self.left_out[name] = f"it does not work even with no other fault: {result.summary}"
        self.has_every_occasion = False

    def _try_otherwise(self, inquiry: _Inquiry, reason: str) -> bool:
        """A verb that is of no use beside an instance may be one that makes its own."""
        target = inquiry.target
        inquiry.runs.clear()
        inquiry.results.clear()
        is_settled = target.verb in (*CONTRACT_VERBS, "start", *target.profile.file.sweep.after) or target.set_up
        if target.creating_verb and target.names_an_instance and not is_settled:
            inquiry.target = dataclasses.replace(target, creating_verb=None)
            inquiry.first_reason = reason
            return True
        self.left_out[target.name] = inquiry.first_reason or reason
        if not inquiry.has_ever_worked:
            self.unjudged.append(target.verb)
        return False

    def recorded_in(self, result: Result) -> list[Recorded]:
        return baselines.recordings_in(self.runs.folder / result.folder, FAULT_PHASE)

    def _why_no_second_instance(self, target: Target, result: Result) -> str | None:
        """A tool that takes a fixed port, say, makes the neighbour and then fails to make the instance."""
        failure = result.failure
        if not failure or not target.has_neighbour or target.occasion or target.variant or self.recorded_in(result):
            return None
        is_in_the_set_up = failure.phase == INSTANCE_PHASE and target.creating_verb == "create" and not target.set_up
        return result.summary if is_in_the_set_up or (target.verb, failure.phase) == ("create", FAULT_PHASE) else None

    def _reference(self, inquiry: _Inquiry) -> Reference:
        target = inquiry.target
        profile = target.profile.file
        runs = [
            baselines.recorded_in(self.runs.folder / each.folder, FAULT_PHASE) for each in inquiry.results[:RECORDINGS]
        ]
        if not target.occasion:  # A baseline has no fault at all.
            baselines.share(self.runs.job_of(inquiry.results[0]), self.runs.folder, runs)
        usually = Usually(runs)

        first, second = (each[0] for each in inquiry.runs[:RECORDINGS])
        trace = Trace(first)
        changes = points.find_points(trace, Trace(second))
        # A verb may have changed something with no call that can be seen, as by a signal.
        has_worked = first.code == second.code == 0
        if has_worked and (changes or (first.effect and not target.setback)):
            changes.append(Point(END))
        own = {os.path.basename(program) for program in (profile.command, *profile.builds.values())}
        ours, theirs = (
            [name.replace(each.instance, noise.NAME) for name in each.after.running] for each in (first, second)
        )
        return Reference(
            target=target,
            trace=trace,
            points=[*changes, *points.find_questions(first, second, own, profile.helpers)],
            mapped=[traces.general(path, first) for path in first.mapped],
            works=usually.works_after(1),
            keeps_its_entry=first.after.entry is not None or profile.registry is None,
            keeps_its_data=not usually.loses_the_data,
            instance=Instance(
                target.profile,
                containers=[noise.generalise(name, theirs) for name in ours],
                has_processes=bool(first.after.processes and second.after.processes),
                has_a_previous_release=self.runs.has_a_previous_release,
            ),
        )


def _changes_something(recorded: Recorded) -> bool:
    """Starting a program in a container does not count."""
    changes = [call for call in Trace(recorded).calls if call.is_worth_a_fault]
    return bool(recorded.effect) or any("/exec" not in call.subject or call.kind != API for call in changes)


def _runs_wanted(inquiry: _Inquiry, at_once: bool) -> int:
    return RECORDINGS - len(inquiry.runs) if inquiry.runs or (at_once and not inquiry.first_reason) else 1


def _without_neighbours(inquiries: list[_Inquiry]) -> list[_Inquiry]:
    """Every story is then a first use, so that needs none of its own."""
    targets = [inquiry.target for inquiry in inquiries if not inquiry.target.is_first_use]
    return [_Inquiry(dataclasses.replace(target, is_alone=True)) for target in targets]
