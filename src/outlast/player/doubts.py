"""Reasons why neither a pass nor a failure would prove anything."""

from __future__ import annotations

from collections.abc import Callable

from outlast.context.context import Context
from outlast.errors import Inconclusive
from outlast.files.calls import Call
from outlast.hosts.docker.engine import explain
from outlast.hosts.protocol import Host
from outlast.judge import life
from outlast.model.records import Run
from outlast.player import control, refusals
from outlast.player.baselines import Part
from outlast.player.job import Job
from outlast.player.outcome import Outcome


def about_the_host(outcome: Outcome, context: Context | None, host: Host | None) -> None:
    """Say so if a part of the scenario did not happen, or if it was our host that went wrong."""
    if context and outcome.blames_only_the_tool:
        try:
            context.faults.require_traps_sprung()
            context.commands.require_background_ran()
        except Inconclusive as doubt:
            outcome.cast_doubt(str(doubt))
    if host and (limit := host.exhausted_limit()):
        outcome.cast_doubt(limit)
    elif context and (refusal := refusals.find(context, has_gone_wrong=bool(outcome.problems))):
        outcome.cast_doubt(context.redactor.brief(refusal))


def about_the_tool(
    outcome: Outcome,
    context: Context,
    job: Job,
    steps_run: list[Call],
    play: Callable[[Part], list[Run] | str],
    make_way: Callable[[], None],
) -> None:
    """Say so if the tool was never seen to work. `make_way` is called before a control is played."""
    manifest, executable = job.scenario.manifest, context.tool.executable
    builds = context.tolerated.builds_in_doubt()
    is_a_fix = manifest is not None and bool(manifest.file.finding) and not outcome.headline
    needs_life = is_a_fix and not any(map(life.is_shown_in, context.history.records))
    if not builds and not needs_life:
        return
    if not context.tool.has_verb("status"):
        context.note("the tool was never seen to work, and its profile has no `status` to try")
        return
    steps = control.set_up_steps(context, steps_run)
    try:
        make_way()
        records = [control.record_of(job, build, steps, play) for build in builds or [None]]
    except Exception as error:
        records = [f"it could not be tried on a healthy instance: {explain(error)}"]
    for doubt in filter(None, map(control.doubt_in, records if builds else [])):
        reason = f"a failure was tolerated, but `status` was never seen to work: {doubt.message}"
        outcome.cast_doubt(reason, observed=doubt.output)
    if needs_life and (isinstance(records[0], str) or not life.is_shown_in(records[0])):
        outcome.cast_doubt(f"{executable} printed nothing and changed nothing, so it has shown no fix")
