"""The probes `promise` and `promises`."""

from __future__ import annotations

import functools
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from outlast.context import actions, naming
from outlast.context.breaches import Breached
from outlast.context.context import Context
from outlast.context.history import PlayedStep
from outlast.context.vocabulary.options import SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Inconclusive, NotApplicable, unknown
from outlast.faults import reading
from outlast.files.document import Place
from outlast.files.profile import Sweep
from outlast.files.scope import Scope
from outlast.files.types import Duration, Many, Names, Text, Word, at
from outlast.judge import promises as all_promises
from outlast.judge.case import Case
from outlast.judge.judging import Owed, applying
from outlast.judge.promises import order
from outlast.model import events
from outlast.model.instructions import Instruction
from outlast.model.records import Baseline
from outlast.model.trials import Trial
from outlast.player import recording, recovery_log
from outlast.player.before_repair import BeforeRepair
from outlast.player.recorder import Recorder
from outlast.player.trials import Playing


def _check_id(promise_id: str) -> str:
    if promise_id not in all_promises.BY_ID:
        raise ValueError(unknown("promise", promise_id, all_promises.BY_ID))
    return promise_id


def _check_waiver(waiver: str) -> str:
    """A waiver is a promise's id, or `id/subject`."""
    _check_id(waiver.partition("/")[0])
    return waiver


def check_waivers(top: Place, sweep_key: Sweep) -> None:
    """Raise Invalid unless every waiver under a file's `sweep` key names a promise."""
    for waiver in sweep_key.waive:
        try:
            _check_waiver(waiver)
        except ValueError as error:
            raise top.at("sweep", "waive", waiver).invalid(str(error)) from None


def orders_of(trial: Trial) -> list[tuple[str, str]]:
    """The baseline of a race on one instance has each order of its verbs."""
    if not trial.verb or not trial.rival_verb:
        return []
    return list(dict.fromkeys([(trial.verb, trial.rival_verb), (trial.rival_verb, trial.verb)]))


class PromisesOptions(SinceOptions):
    since: Word | None = Field(
        None, description="Judge the steps after that phase. By default, this phase's are judged."
    )
    waive: Many[Annotated[Text, AfterValidator(_check_waiver)]] = Field(
        [], description="What is not owed here, beyond the profile's `sweep.waive`: a promise's id, or `id/subject`."
    )
    ask: Names[Word] = Field(
        [],
        description="Verbs that change nothing, to run straight after the fault. They must work for other instances.",
    )
    before_repair: Names[Word] = Field(
        [], description="Verbs to run on the damaged instance. With `create`, they must first work on a new one."
    )
    then: Names[Word] = Field([], description="Verbs that must work on the instance afterwards, in this order.")
    every_verb: bool = Field(False, description="So must each other verb of the profile that works on a new instance.")
    within: Duration | None = Field(None, description="The longest wait for an instance to work. See `start-limit`.")

    @model_validator(mode="after")
    def _check_no_waiting(self) -> Self:
        if given := self.given("eventually", "stays"):
            raise at(given[0], "a promise does its own waiting; `within` shortens that")
        return self

    def labels(self) -> list[str]:
        return [promise_id for promise_id in all_promises.BY_ID if promise_id not in self.waive]

    def needs_the_verbs_baseline(self, trial: Trial) -> bool:
        asked = [all_promises.BY_ID[promise_id] for promise_id in self.labels()]
        if trial.verb is None or trial.rival_verb:
            return False
        if trial.verb in ("create", "destroy"):
            return any(promise.always_uses_baseline for promise in asked)
        return any(promise.uses_baseline for promise in asked)

    def orders(self, trial: Trial) -> list[tuple[str, str]]:
        return orders_of(trial) if "order" in self.labels() else []

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.uses_works = True
        for verb in (*self.ask, *self.before_repair, *self.then):
            scope.verb(verb)
        if scope.profile:
            check_waivers(scope.profile.place, scope.profile.file.sweep)

    def remember(self, context: Context) -> None:
        context.keep_history(of_every_file="destroy" in self.labels())


class PromiseOptions(PromisesOptions):
    main = "that"
    that: Names[Annotated[Word, AfterValidator(_check_id)]] = Field(min_length=1, description="The ids of promises.")

    def labels(self) -> list[str]:
        return [promise_id for promise_id in super().labels() if promise_id in self.that]


@probe("promises", runtime=True)
def promises(context: Context, options: PromisesOptions) -> str:
    """Do what a person would after this phase's fault, and hold the tool to every promise that applies."""
    history, profile = context.history, context.tool.profile
    trial, phase = _trial(context, options), list(history.phases)[-1]
    for promise_id in options.labels():
        if promise_id in profile.file.sweep.waive:
            context.note(f"`{promise_id}` is waived: {profile.file.sweep.waive[promise_id]}")

    record = recording.begin(context, trial)
    record.promises, record.waivers = tuple(options.labels()), (*options.waive, *profile.file.sweep.waive)
    if context.curing.has("stop") or context.curing.has("fail"):
        record.promises += ("rerun",)  # The promises about a verb that has exited 0 no longer apply.
    baseline = _baseline(context, options, trial, phase)
    if options.orders(trial) and not baseline.orders:
        baseline = order.shut_out(record, baseline.verb) or _with_orders(context, options, trial, phase)
    named, others = (
        [verb for verb in verbs if not Owed.of(record).waives("works", f"`{verb}`")]
        for verbs in (options.then, profile.other_verbs if options.every_verb else [])
    )
    record.tries_other_verbs = bool(named or others)
    record.tries_verbs_first = bool(options.before_repair)
    promise_ids = [promise.id for promise in applying(Case(record, baseline))]
    if not promise_ids:
        raise NotApplicable(f"no promise of these applies here: {', '.join(options.labels())}")
    steps = [step.instruction for step in history.steps]
    verb_call = reading.verb_call(trial, steps) if trial.verb else {}
    runs_before = len(context.tracer.timeline.runs)

    with context.checks.in_a_recovery(), recovery_log.tracing(context, trial):
        patience_s = min(filter(None, (options.within, context.curing.patience_s)), default=None)
        recorder = Recorder(context, record, baseline, patience_s)
        playing = Playing(
            recorder=recorder,
            before_repair=BeforeRepair(recorder, options.ask, options.before_repair),
            verb_call=verb_call,
            named_verbs=named,
            other_verbs=others,
            extend_baseline=functools.partial(history.extend_baseline, phase),
            may_leave_the_instance=history.may_leave_the_instance,
        )
        found = playing.play()
    history.records.append(record)
    if playing.has_left_the_instance:
        history.has_left_the_instance = True
        context.log.write(events.InstanceLeft())
    if history.trial:
        recovery_log.write(context, record, runs_before)
    _leave_out_what_is_broken(context, Case(record, baseline))
    if found or history.stores_every_record:
        actions.store(context, record, baseline)
    if found:
        raise Breached(found, trial)
    return f"kept: {', '.join(promise_ids)}"


@probe("promise", runtime=True)
def promise(context: Context, options: PromiseOptions) -> str:
    """Like `promises`, for those that are named."""
    return promises(context, options)


def _trial(context: Context, options: PromisesOptions) -> Trial:
    history = context.history
    if not history.is_kept:
        raise Inconclusive('the scenario was not followed; call `scenario.watch("promises")` before its first phase')
    if not history.steps:
        raise Inconclusive("there is nothing to judge, because no step has run")
    context.baseline(options.since)  # This raises Inconclusive if there is no such phase.
    if history.trial and len(history.steps) > history.trial.set_up_steps:
        return history.trial
    phases = {name: [_as_it_struck(step) for step in steps] for name, steps in history.phases.items()}
    return reading.trial_in(phases, options.since)


def _as_it_struck(step: PlayedStep) -> Instruction:
    """A step that says `halfway` does not say whether that is a call of the tool's daemon."""
    name, options = step.instruction.name, step.instruction.options
    if not any(command.was_struck_with_a_daemon for command in step.commands):
        return step.instruction
    return Instruction(name, {**options, "interrupt": {**options["interrupt"], "in-daemons": True}})


def _baseline(context: Context, options: PromisesOptions, trial: Trial, phase: str) -> Baseline:
    is_needed = options.needs_the_verbs_baseline(trial) or options.orders(trial)
    lacking = "only a manifest can have one, so ask for promises that need none"
    found = context.history.baselines.get(phase, lacking if is_needed else Baseline())
    if isinstance(found, str):
        verbs = f"`{trial.verb}` and `{trial.rival_verb}`" if trial.rival_verb else f"`{trial.verb}`"
        raise Inconclusive(f"the scenario's baseline, which is {verbs} with no fault, is missing: {found}")
    return found


def _with_orders(context: Context, options: PromisesOptions, trial: Trial, phase: str) -> Baseline:
    context.history.extend_baseline(phase, "orders")
    return _baseline(context, options, trial, phase)


def _leave_out_what_is_broken(context: Context, case: Case) -> None:
    """A later phase does not blame the tool again for an instance that is down, or for one that Docker has lost."""
    for name in context.names:
        shown = naming.shown(context, name)
        if case.why_down(shown) or case.has_docker_harmed(shown):
            context.history.broken.add(name)
