"""The promise `limits`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.keeping import losses
from outlast.promises.promise import Promise
from outlast.promises.story import Story


def _applies(story: Story) -> bool:
    return bool(story.before.owned(story.name, "limits")) and not story.destroys_its_instance


def _check(story: Story, aftermath: Aftermath) -> list[Finding]:
    aftermath.carry_on()
    if aftermath.has_docker_undone_it:
        return []
    things = story.before.owned(story.name, "limits")
    to_change = [thing for thing in things if story.is_the_verbs_to_change(thing)]

    def find() -> Iterator[Finding]:
        yield from losses(story, aftermath, story.before, set(things) - set(to_change))
        now = aftermath.now
        changed = [thing for thing in to_change if now.text(thing) != story.before.text(thing)]
        if 0 < len(changed) < len(to_change):
            observed = "\n".join(f"{thing.name}: {now.text(thing)}" for thing in to_change)
            yield Finding("the limits", "the limits are neither wholly old nor wholly new", observed=observed)

    return aftermath.settled(find)


PROMISE = Promise(
    id="limits",
    rank=40,
    words="its containers have the limits that they had, or all have those that the verb was to give them",
    harm="does not work",
    applies=_applies,
    check=_check,
)
