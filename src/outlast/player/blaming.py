"""Giving a failure its cause, and a failed story its drawing. Trouble with either is noted, and changes no verdict."""

from __future__ import annotations

import dataclasses

from outlast import causes
from outlast.causes import drawing
from outlast.causes.evidence import Blame, Evidence
from outlast.context.context import Context
from outlast.hosts.docker.engine import explain
from outlast.model import events
from outlast.model.records import Baseline
from outlast.player.problems import Problem


def with_cause(context: Context, problem: Problem) -> Problem:
    if problem.verdict != "failed" and not problem.topic:
        return problem
    try:
        blame = causes.find(_evidence(context, problem))
    except Exception as error:
        context.note(f"could not look for the cause: {explain(error)}")
        return problem
    if blame is None:
        return problem
    redacted = {key: context.redactor.text(getattr(blame.cause, key)) for key in ("subject", "sentence")}
    return dataclasses.replace(problem, blame=Blame(blame.cause.model_copy(update=redacted), blame.calls))


def draw(context: Context, problem: Problem) -> None:
    baseline = context.history.baselines.get(problem.phase or "")
    usual = baseline.verb[0][0] if isinstance(baseline, Baseline) and baseline.verb else None
    verb, usual_calls = (usual.trial.verb, usual.calls) if usual else (None, [])
    blamed = problem.blame.calls if problem.blame else []
    if rows := drawing.rows(_evidence(context, problem), blamed, verb, usual_calls):
        context.log.write(events.Drawn(message="the trace of the scenario", rows=rows))


def _evidence(context: Context, problem: Problem) -> Evidence:
    subject = problem.breach.subject if problem.breach else problem.subject.what if problem.subject else ""
    runs = context.tracer.timeline.runs
    failed = [run.command for run in runs if run.command and run.is_over and not run.succeeded]
    if any(strike.after is None for strike in context.tracer.timeline.strikes):
        context.snapshots.refresh()  # The step that struck has failed itself, as when the next boot does.
    # A boot's commands are no runs of the trace.
    said_in_a_step = "" if subject else problem.observed or ""
    return Evidence(context, problem.breach, subject, said=failed[-1].tail() if failed else said_in_a_step)
