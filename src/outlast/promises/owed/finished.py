"""The promise `finished`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.keeping import damage, losses
from outlast.promises.promise import Promise
from outlast.promises.story import Story


def _applies(story: Story) -> bool:
    return story.verb is not None and story.verb.succeeded and story.plot.strikes_after_the_verb


def _check(story: Story, aftermath: Aftermath) -> list[Finding]:
    """The verb's own effect was seen before the fault, so it is compared exactly, and not by the twin's words."""
    assert story.verb
    aftermath.carry_on()
    if aftermath.has_docker_undone_it:
        story.context.note("Docker itself lost what the verb had it do, so the verb's finished work was not judged")
        return []
    before, done = story.verb.step.before, story.verb.step.after
    # What runs is for `works` to judge.
    changed = [thing for thing in before.changed_in(done) if thing.kind not in ("state", "listener")]
    if not aftermath.should_work(story.name) or story.name in aftermath.down:
        changed = [thing for thing in changed if thing.kind != "container" or thing not in done.facts]

    # No question is worth asking about the files of an instance that does not even work.
    has_its_data = story.profile.data is not None or story.name in aftermath.down

    def find() -> Iterator[Finding]:
        now = aftermath.now
        yield from damage(story, now, story.name)
        undone = [thing for thing in changed if thing in before.facts and now.text(thing) == before.text(thing)]
        for thing in undone:
            # If it lasted until `start` was run, that has only undone a change of state.
            if aftermath.looks[0].view.text(thing) == before.text(thing):
                fate = "is as it was before the verb" if thing in done.facts else "is back"
                yield Finding(str(thing), f"{thing} {fate}")
        made = [thing for thing in changed if thing in done.facts and thing not in undone]
        yield from losses(story, aftermath, done, made, has_its_data)

    return [dataclasses.replace(finding, is_learnt=True) for finding in aftermath.settled(find)]


PROMISE = Promise(
    id="finished",
    rank=60,
    words="what a verb did before it exited 0 is still done, in the registry, in files, in volumes and in Docker",
    harm="lost data",
    applies=_applies,
    check=_check,
    is_about_the_verb=True,
)
