"""The promise `result`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.model.facts import Thing
from outlast.promises import job
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.story import Story


def _applies(story: Story) -> bool:
    if story.verb is None or story.verb.command.was_struck_late:
        return False
    return not story.plot.strikes_after_the_verb and not story.fault.deceives


def _check(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    """This comes before any `start`, since nobody would run that after a verb that said all was well."""
    assert story.verb
    if story.fault.spares_the_verb and not story.verb.succeeded:
        command = story.verb.command
        yield Finding("its answer", f"`{story.verb.name}` {command.ending}", "exit 0, as in the twin", command.tail())
    if story.verb.succeeded:
        claim = f"`{story.verb.name}` exited 0, but"
        problem = aftermath.wait_for_the_verbs_instance() if story.leaves_it_working else None
        undone = aftermath.settled(lambda: job.left_undone(story, aftermath.now, may_have_run_twice=False))
        for finding in undone:
            yield dataclasses.replace(finding, message=f"{claim} {finding.message}")
        if problem and not undone:
            yield Finding("the instance", f"{claim} {problem}", problem.expected, problem.observed)
    if story.rival and story.verb.step.commands[-1].succeeded:
        yield from _check_rival(story, aftermath, story.rival)


def _check_rival(story: Story, aftermath: Aftermath, rival: str) -> Iterator[Finding]:
    claim = "the `create` that overtook it exited 0, but"
    problem = aftermath.recovery.wait(rival)
    entry = Thing("entry", story.shown(rival))
    if story.profile.registry and entry not in aftermath.now.facts:
        yield Finding("the rival's entry", f"{claim} {entry} is missing", harm="lost data")
    elif problem:
        yield Finding("the rival", f"{claim} {problem}", problem.expected, problem.observed)


PROMISE = Promise(
    id="result",
    rank=10,
    words="a verb that exited 0 has done its job; and after an upgrade, a verb does exit 0",
    harm="does not work",
    applies=_applies,
    check=_check,
    is_about_the_verb=True,
    needs_its_instance=False,
)
