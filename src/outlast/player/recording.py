"""Beginning the record of a trial whose steps have been played."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.context import actions, naming
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.history import PlayedStep
from outlast.faults.reading import VERB_STEPS
from outlast.judge import words
from outlast.model.facts import Look
from outlast.model.records import Action, Given, Record, Role
from outlast.model.trials import Trial
from outlast.probes.truth import answer_of


def instance_of(context: Context, trial: Trial) -> str:
    """The real name of the instance that the trial is about."""
    steps = context.history.steps
    return context.instance(None if trial.verb_step is None else steps[trial.verb_step].instruction.options.get("name"))


def begin(context: Context, trial: Trial) -> Record:
    steps, name = context.history.steps, instance_of(context, trial)
    set_up = steps[: trial.set_up_steps]
    before = steps[len(set_up)].before if len(set_up) < len(steps) else steps[-1].after
    first_use = next((place for place, step in enumerate(steps) if _is_for(context, step, name)), 0)
    others = [other for other in context.instances.used if other != name]
    older = [other for other in others if any(_is_for(context, step, other) for step in steps[:first_use])]
    had = [
        each
        for each in context.names
        if each not in context.history.broken and _is_there(context, each, set_up, before)
    ]
    record = Record(
        trial=trial,
        terms=actions.terms_of(context),
        instance=naming.shown(context, name),
        had=tuple(naming.shown(context, each) for each in had),
        stopped=tuple(shown for each in had if _is_stopped(before, shown := naming.shown(context, each))),
        has_only_older_neighbours=bool(older) and older == others,
        given=tuple(_given(context, name, set_up)),
        looks=[steps[min(first_use, len(set_up))].before, *(step.after for step in set_up[first_use:-1]), before],
    )
    if healthy := _healthy_status(context, name, trial):
        record.actions.append(action_of(context, "healthy status", name, healthy))
    if trial.verb_step is not None:
        _add_the_verb(context, record, name, steps[trial.verb_step])
        later = [step for step in steps[trial.verb_step + 1 :] if _is_for(context, step, name)]
        record.is_run_twice = any(step.instruction.options.get("verb") == trial.verb for step in later)
    record.actions += context.history.onlookers
    context.history.onlookers.clear()
    return record


def action_of(context: Context, role: Role, name: str, command: Command) -> Action:
    action = actions.of_command(context, role, name, command, actions.how_it_failed(command))
    return dataclasses.replace(action, answer=answer_of(context, name, command)) if role == "healthy status" else action


def _add_the_verb(context: Context, record: Record, name: str, step: PlayedStep) -> None:
    record.looks.append(dataclasses.replace(step.after, stage="verb"))
    record.was_struck_late = step.commands[0].was_struck_late
    record.actions.append(action_of(context, "verb", name, step.commands[0]))
    if step.instruction.name == "race":
        record.actions.append(action_of(context, "rival", step.commands[-1].invocation.instance, step.commands[-1]))


def _is_for(context: Context, step: PlayedStep, name: str) -> bool:
    """Whether the step ran the tool for this instance."""
    return step.instruction.name in VERB_STEPS and name == context.instance(step.instruction.options.get("name"))


def _is_there(context: Context, name: str, set_up: list[PlayedStep], before: Look) -> bool:
    profile, shown = context.tool.profile.file, naming.shown(context, name)
    if profile.registry:
        return bool(before.owned(shown, "entry"))
    if profile.containers:
        return bool(before.owned(shown, "container", "volume"))
    verbs = [
        step.instruction.options.get("verb")
        for step in set_up
        if _is_for(context, step, name) and step.commands and step.commands[0].succeeded
    ]
    verbs = [verb for verb in verbs if verb != "status"]
    return bool(verbs) and verbs[-1] != "destroy"


def _is_stopped(look: Look, name: str) -> bool:
    """An instance whose containers have never run is as it should be."""
    return any(look.facts[state].shown == "stopped" for state in look.owned(name, "state")) and not look.running(name)


def _given(context: Context, name: str, set_up: list[PlayedStep]) -> Iterator[Given]:
    every = [step.instruction.options for step in set_up if _is_for(context, step, name)]
    values = [value for options in every for value in options.get("env", {}).values() if value is not None]
    for arguments in (options["args"] for options in every if options.get("args")):
        values += arguments.split() if isinstance(arguments, str) else arguments
    for value in map(str, values):
        tokens = words.tokens_in(context.contents.hide(value.rpartition("=")[2]))
        yield Given(naming.shown(context, value), tuple(tokens))


def _healthy_status(context: Context, name: str, trial: Trial) -> Command | None:
    """The `status` that `works` last ran in the set-up."""
    steps = context.history.steps
    if not context.tool.has_verb("status") or trial.set_up_steps >= len(steps):
        return None
    status = context.tool.invocation(context.tool.verb("status"), name).argv
    earlier = context.commands.all[: steps[trial.set_up_steps].commands_before]
    return next((each for each in reversed(earlier) if each.invocation.argv == status and each.succeeded), None)
