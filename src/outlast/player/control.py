"""The control: the part of the baseline in which `status` is asked about a healthy instance.

A tool that cannot start deletes nothing, and a program that does nothing has no bug. So a scenario that has only
tolerated failures, or a finding's manifest that has seen nothing happen, is no pass until the control is in order.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable
from typing import NamedTuple

from outlast.context import actions, looks
from outlast.context.context import Context
from outlast.context.vocabulary import health
from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.errors import Invalid
from outlast.files.calls import Call
from outlast.files.document import Place
from outlast.files.manifest import Phase
from outlast.model.records import Record, Run
from outlast.model.trials import Trial
from outlast.player import baselines, recording
from outlast.player.baselines import Part
from outlast.player.job import Job
from outlast.steps.commands import StepRunning


class Doubt(NamedTuple):
    """Why the control did not show that `status` works."""

    message: str
    output: str = ""


def record_of(job: Job, build: str | None, set_up: list[Call], get: Callable[[Part], list[Run] | str]) -> Record | str:
    """The instance is made by `create` alone. If that is not enough, it is made by the scenario's own first steps."""
    profile = job.scenario.profile
    ways = []
    if "create" in profile.file.verbs:
        create = Place(profile.path, profile.place.at("verbs", "create").line, {"tool": "create"})
        ways.append([job.scenario.vocabulary.call("step", create)])
    if set_up and [_written(steps) for steps in ways] != [_written(set_up)]:
        ways.append(set_up)
    for steps in ways or [[]]:
        # A retry is meant to find out afresh.
        identity = ["control", build, _written(steps), job.retry_of]
        phases = [Phase(baselines.PHASE, profile.place, steps, [], [])]
        runs = get(Part(phases=phases, identity=identity, finish=functools.partial(_ask_status, build=build)))
        if not isinstance(runs, str):
            return runs[0][0]
    return f"no healthy instance could be made to try it on: {runs}"


def doubt_in(record: Record | str) -> Doubt | None:
    if isinstance(record, str):
        return Doubt(*record.split("\n", 1))
    status = record.last("healthy status")
    if status is None or status.problem is None:
        return None
    assert status.answer
    return Doubt(f"it {status.problem.ending} on a healthy instance too", status.answer.text.strip())


def _ask_status(context: Context, build: str | None) -> Run:
    steps = context.history.steps
    name = context.instances.used[-1] if context.instances.used else context.instance(None)
    record = Record(trial=Trial(set_up_steps=len(steps)), terms=actions.terms_of(context))
    record.looks = [*(step.before for step in steps), looks.take(context)]
    record.actions = [recording.action_of(context, "verb", name, each) for step in steps for each in step.commands]
    status = context.tool.invocation(context.tool.verb("status"), name, build)
    command = health.run_until_success(context, status, START_LIMIT_S)
    record.actions.append(recording.action_of(context, "healthy status", name, command))
    return [record]


def set_up_steps(context: Context, steps: list[Call]) -> list[Call]:
    """The steps with which a scenario made its first instance, if nothing before them did any harm."""
    harmless = list(itertools.takewhile(lambda call: _is_harmless(context, call), steps))
    runs_of_tool = [index for index, call in enumerate(harmless) if call.definition.name == "tool"]
    creations = [index for index in runs_of_tool if getattr(_options(context, harmless[index]), "verb", "") == "create"]
    last = next(iter(creations or runs_of_tool), -1)
    return harmless[: last + 1]


def _is_harmless(context: Context, call: Call) -> bool:
    if call.definition.name in ("write-file", "put-data"):
        return True
    try:
        options = _options(context, call)
    except Invalid:
        return False
    return isinstance(options, StepRunning) and not options.given("exit", "interrupt", "background")


def _options(context: Context, call: Call) -> object:
    return call.options(context.tool.values())


def _written(steps: list[Call]) -> list[str]:
    return [call.text({}) for call in steps]
