"""Logging how a trial's recovery has gone, from which a sweep decides where to go next."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext

from outlast.context.context import Context
from outlast.context.timeline import Run, Timeline
from outlast.faults.reading import RECOVERING_VERBS
from outlast.model import events
from outlast.model.records import Record
from outlast.model.trials import Trial
from outlast.steps.record import recording_of


def tracing(context: Context, trial: Trial) -> AbstractContextManager[None]:
    """A sweep's first try needs at most the kinds of a recovery's calls, unless that recovery is to be swept itself."""
    is_a_first_try = context.history.trial is not None
    if not is_a_first_try or _is_swept(trial):
        return nullcontext()
    return context.tracer.limited_to("first of each kind" if context.history.outlines_its_calls else "none")


def _is_swept(trial: Trial) -> bool:
    return trial.verb is None and not trial.strikes_a_recovery


def write(context: Context, record: Record, runs_before: int) -> None:
    """The commands that the tracer had seen before the recovery began are the first `runs_before`."""
    timeline, trial = context.tracer.timeline, record.trial
    steps, runs = timeline.runs[:runs_before], timeline.runs[runs_before:]
    # The last `destroy` is no part of the recovery: it may be left to the next scenario. Nor is what was only asked.
    actions = [each for each in record.actions if each.role not in ("destroy", "asked", "for another")]
    outline = {f"{each.role} {'failed' if each.problem else 'worked'}" for each in actions}
    outline |= {f"`status` exited {each.answer.code}" for each in record.all_of("first status") if each.answer}
    left_out = {each.verb for each in record.all_of("asked")} | (set() if trial.destroys_its_instance else {"destroy"})
    of_the_recovery = {run for run in runs if run.verb not in left_out}
    calls = [call for call in timeline.calls if call.run in of_the_recovery and not call.traced.in_daemon]
    outline |= {f"`{call.run.verb}` did {call.traced.kind}" for call in calls}
    has_waited = any(strike.kind == "overtaking" and not strike.has_let_the_rival_finish for strike in timeline.strikes)
    if has_waited or (len(steps) > 1 and record.problem_of("rival") and _has_only_tried_a_lock(timeline, *steps[-2:])):
        outline.add(events.RIVAL_KEPT_OUT)
    context.log.write(events.Recovered(message=", ".join(sorted(outline))))

    # A person's first commands after a fault between verbs, and a release's first verb, may go ways of their own.
    if _is_swept(trial):
        for verb in RECOVERING_VERBS:
            _write_the_first(context, verb, runs)
    elif trial.verb and trial.fault.verb_must_succeed:
        _write_the_first(context, trial.verb, steps)


def _has_only_tried_a_lock(timeline: Timeline, held: Run, rival: Run) -> bool:
    """Whether the rival has changed nothing, and has ended at a lock that the held verb takes."""
    tried, taken = ([call.traced for call in timeline.calls_of(run)] for run in (rival, held))
    return (
        bool(tried) and all(each.kind == "flock" for each in tried) and tried[-1].call in (each.call for each in taken)
    )


def _write_the_first(context: Context, verb: str, runs: list[Run]) -> None:
    run = next((each for each in runs if each.verb == verb and each.instance == context.names[0]), None)
    if run is None or run.command is None:
        return
    trace = [call.traced for call in context.tracer.timeline.calls_of(run)]
    event = recording_of(context, run.instance, trace, context.now, context.now)
    context.log.write(event.model_copy(update={"verb": verb, "code": run.command.code or 0}))
