"""The verbs that change nothing, as a race runs them while its first verb is held."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

from outlast.context import actions
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.vocabulary.commands import ToolCall
from outlast.steps.lock_waits import LockWatch


@dataclasses.dataclass(frozen=True)
class Onlooker:
    verb: str
    name: str
    command: Command
    locks: LockWatch


def start(context: Context, verbs: Sequence[str], name: str, limit: float) -> list[Onlooker]:
    """Each is run for the instance and for a neighbour. One that names no instance is run once."""
    neighbour = [other for other in context.instances.used if other != name][:1]
    started = []
    for verb in verbs:
        names = [name, *neighbour] if context.tool.profile.names_an_instance(verb) else neighbour or [name]
        for each in names:
            invocation = ToolCall(verb=verb, name=each).tool_invocation(context)
            locks = LockWatch()
            # With no verb it stays out of the trace, which is of the two that race.
            command = context.start(dataclasses.replace(invocation, verb=None, limit=limit), [locks.trap])
            started.append(Onlooker(verb, each, command, locks))
    return started


def finish(context: Context, started: Sequence[Onlooker], name: str, may_have_a_marker: bool) -> None:
    """Keep how each has ended for the judge. One that has met a lock may refuse.

    With `may_have_a_marker`, the held verb had a shared file that it has since removed. That may be a lock too.
    """
    for each in started:
        command = context.finish(each.command)
        is_listed = not context.tool.profile.names_an_instance(each.verb) and each.name in command.stdout.text
        has_refused = not command.timed_out and (each.locks.has_met_one or is_listed or command.failed_in_glue)
        command.invocation = dataclasses.replace(command.invocation, verb=each.verb)
        error = None if has_refused else actions.how_it_failed(command)
        action = actions.of_command(context, "asked" if each.name == name else "for another", each.name, command, error)
        if action.problem:
            problem = action.problem.led_by("while a verb was held")
            problem = dataclasses.replace(problem, is_in_doubt=may_have_a_marker and not problem.has_hung)
            action = dataclasses.replace(action, problem=problem)
        context.history.onlookers.append(action)
