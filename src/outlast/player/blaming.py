"""Giving a failure its suspects, and a failed scenario its drawing. Trouble with either changes no verdict."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from outlast import causes
from outlast.causes import drawing
from outlast.causes.evidence import Evidence
from outlast.context.context import Context
from outlast.context.timeline import Call
from outlast.hosts.docker.engine import explain
from outlast.model import events
from outlast.model.records import Baseline
from outlast.player.problems import Problem


def with_suspects(context: Context, problems: list[Problem]) -> list[Problem]:
    """The problems are those of one step or probe. Only on a disposable host can a cure be tried."""
    blamed = [problem for problem in problems if problem.verdict == "failed" or problem.topic]
    if not blamed or context.host.shared or context.curing.patience_s:
        return problems
    try:
        if any(strike.after is None for strike in context.tracer.timeline.strikes):
            context.snapshots.refresh()  # The step that struck has failed itself, as when the next boot does.
        said = f"{blamed[0].message}\n{blamed[0].observed or ''}"
        promises = {problem.breach.promise for problem in blamed if problem.breach and problem.verdict == "failed"}
        suspects = tuple(causes.suspects_in(Evidence(context, said, promises)))
    except Exception as error:
        context.note(f"could not look for the cause: {explain(error)}")
        return problems
    ids = tuple(dict.fromkeys(each for suspect in suspects for each in suspect.possible_ids()))
    return [dataclasses.replace(each, suspects=suspects, possible_ids=ids) for each in problems]


def draw(context: Context, problem: Problem, blamed: Sequence[Call] = ()) -> None:
    baseline = context.history.baselines.get(problem.phase or "")
    usual = baseline.verb[0][0] if isinstance(baseline, Baseline) and baseline.verb else None
    verb, usual_calls = (usual.trial.verb, usual.calls) if usual else (None, [])
    if rows := drawing.rows(Evidence(context), blamed, verb, usual_calls):
        context.log.write(events.Drawn(message="the trace of the scenario", rows=rows))
