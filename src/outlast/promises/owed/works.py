"""The promise `works`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.returning import why_not_up
from outlast.promises.story import Story


def _check(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    aftermath.carry_on()
    if story.verb:
        yield from why_not_up(story, aftermath, story.name, "the instance")
    if story.name in aftermath.down or not story.own_verbs or not aftermath.recovery.works_now(story.name):
        return
    for verb in story.own_verbs:
        if not story.waives("works", f"`{verb}`") and (failure := aftermath.run(verb).failure):
            yield dataclasses.replace(Finding.of(f"`{verb}`", failure), is_learnt=True)
            return


PROMISE = Promise(
    id="works",
    rank=110,
    words="the verb's instance works and stays up, if it does in the twin; and so do the verbs named by `then`",
    harm="does not work",
    applies=lambda story: bool(story.own_verbs) or (story.verb is not None and story.leaves_it_working),
    check=_check,
    is_about_the_verb=True,
)
