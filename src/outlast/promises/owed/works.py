"""The promise `works`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.errors import Failed
from outlast.files.profile import OTHER_VERB_LIMIT_S
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.returning import why_not_up
from outlast.promises.story import Story


def _check(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    aftermath.carry_on()
    if story.verb:
        yield from why_not_up(story, aftermath, story.name, "the instance")
    has_verbs = story.own_verbs or story.tries_every_verb
    if story.name in aftermath.down or not has_verbs or not aftermath.recovery.works_now(story.name):
        return
    for verb in story.own_verbs:
        if not story.waives("works", f"`{verb}`") and (failure := aftermath.run(verb).failure):
            yield dataclasses.replace(Finding.of(f"`{verb}`", failure), is_learnt=True)
            return
    if story.tries_every_verb:
        yield from _check_every_verb(story, aftermath)


def _check_every_verb(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    """A verb that fails is to blame only if it works on a new instance, after the same verbs."""
    verbs = [verb for verb in story.context.tool.profile.other_verbs if not story.waives("works", f"`{verb}`")]
    failures = _run_each(story, aftermath, verbs, story.name)
    if not failures:
        return
    if story.profile.single:
        aftermath.run("destroy")
    fresh = story.context.instance(f"{story.name}n", used=True)
    if problem := aftermath.run("create", fresh).failure or aftermath.recovery.wait(fresh):
        for verb, failure in failures.items():
            message = f"{failure}, and no new instance could be made to compare with: {problem}"
            yield Finding(f"`{verb}`", message, observed=failure.observed, question=f"list {verb} under `sweep.skip`")
        return
    fail_anyway = _run_each(story, aftermath, verbs, fresh)
    aftermath.run("destroy", fresh)
    for verb, failure in failures.items():
        if verb in fail_anyway:
            story.context.note(f"`{verb}` was not judged, because it fails on a new instance too")
        else:
            yield Finding.of(f"`{verb}`", failure, f"`{verb}` works on a new instance, but not on this one")


def _run_each(story: Story, aftermath: Aftermath, verbs: list[str], name: str) -> dict[str, Failed]:
    failures = {}
    for verb in verbs:
        limit = {} if story.profile.verbs[verb].given("timeout") else {"timeout": OTHER_VERB_LIMIT_S}
        if failure := aftermath.run(verb, name, **limit).failure:
            failures[verb] = failure
    return failures


PROMISE = Promise(
    id="works",
    rank=110,
    words="the verb's instance works and stays up, if it does in the twin; and so do the verbs named by `then`",
    harm="does not work",
    applies=lambda story: (
        bool(story.own_verbs) or story.tries_every_verb or (story.verb is not None and story.leaves_it_working)
    ),
    check=_check,
    is_about_the_verb=True,
)
