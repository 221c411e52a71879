"""The promise `destroy`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.promises import leftovers
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.story import Story

TIDYING_S = 10.0  # A process that was told to end may take a while.


def _check(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    aftermath.carry_on()
    if story.destroys_its_instance and aftermath.rerun_failure:
        return
    may_be_undone = story.fault.deceives or aftermath.has_docker_undone_it
    is_destroyed = story.destroys_its_instance and aftermath.is_job_due and not may_be_undone
    failure = None if is_destroyed else aftermath.run("destroy").failure
    left = aftermath.settled(lambda: leftovers.of_the_instance(story, aftermath.now), TIDYING_S)
    if left and failure:
        yield Finding.of("`destroy`", failure, "the instance cannot be destroyed")
    elif left:
        yield from left
    elif story.verb is None and story.has_verb("create"):
        yield from _check_another_can_be_made(story, aftermath)


def _check_another_can_be_made(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    name = story.context.instance(f"{story.name}c", used=True)
    if problem := aftermath.run("create", name).failure or aftermath.recovery.wait(name):
        message = f"no new instance can be made: {problem}"
        yield Finding("a new instance", message, problem.expected, problem.observed, harm="does not work")


PROMISE = Promise(
    id="destroy",
    rank=120,
    words="`destroy` leaves nothing of the instance; and after a fault between verbs, another can be made",
    harm="leftovers",
    applies=lambda story: story.has_verb("destroy"),
    check=_check,
    uses_twin=False,
    holds_in_a_contest=True,
)
