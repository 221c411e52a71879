"""The commands that a failing probe has run, up to the one that shows the failure."""

from __future__ import annotations

import itertools

from outlast.context.command import Command
from outlast.context.context import Context
from outlast.model.results import Output
from outlast.player.problems import Problem

MOST_COMMANDS = 8


def up_to(context: Context, problem: Problem) -> list[Command]:
    """A command that was only repeated is listed once. If none has failed, the failure is in what a look shows."""
    every = context.commands.all
    of_steps = set(context.commands.of_steps)
    after_the_steps = max((place + 1 for place, each in enumerate(every) if each in of_steps), default=0)
    commands = [each for each in every[after_the_steps:] if each.done and each.invocation.limit]
    last = _last(context, problem, commands)
    if last is None:
        return []
    # A person would not ask again and again, so only the first answer of `status` or a probe's command stays.
    once: dict[str, Command] = {}
    for place, each in enumerate(commands[: commands.index(last)]):
        is_a_look = each.invocation.verb in (None, "status")
        once.setdefault(str(each.invocation) if is_a_look else str(place), each)
    earlier = list(once.values())[:MOST_COMMANDS]
    while earlier and earlier[-1].invocation.argv == last.invocation.argv:
        earlier.pop()
    return [*earlier, last]


def _last(context: Context, problem: Problem, commands: list[Command]) -> Command | None:
    """The recovery goes on past a failure, and ends with a `destroy`."""
    if problem.id in ("rerun", "destroy"):
        verb = problem.message.split("`")[1] if problem.id == "rerun" and "`" in problem.message else "destroy"
        verb = "create" if problem.breach and problem.breach.subject == "a new instance" else verb
        return next((each for each in reversed(commands) if each.invocation.verb == verb), None)
    failed = [each for each in commands if not each.succeeded]
    if hung := [each for each in failed if each.timed_out and "did not return" in problem.message]:
        return hung[0]
    named = [each for each in failed if f"`{each.invocation.verb}`" in problem.message]
    quoted = [each for each in failed if each.tail() and context.general(each.tail()) == problem.observed]
    before_the_end = list(itertools.takewhile(lambda each: each.invocation.verb != "destroy", commands))
    answers = {str(each.invocation): each for each in before_the_end}  # A later one takes the place of an earlier.
    still_failing = [each for each in reversed(before_the_end) if each in failed and each in answers.values()]
    well = [each for each in before_the_end if each.succeeded]
    return next(iter([*(each for each in named if each in quoted), *named, *still_failing, *quoted, *well]), None)


def as_output(context: Context, command: Command) -> Output:
    invocation = command.invocation
    ending = f"did not return within {command.limit:g}s" if command.timed_out else command.ending
    return Output(line=context.redactor.text(str(invocation)), verb=invocation.verb, ending=ending, tail=command.tail())
