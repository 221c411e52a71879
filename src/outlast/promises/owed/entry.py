"""The promise `entry`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.model.facts import ENTRY_KINDS
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.keeping import damage, losses
from outlast.promises.promise import Promise
from outlast.promises.story import Story


def _check(story: Story, aftermath: Aftermath) -> list[Finding]:
    """What the verb was to change is for `result`, `finished` and `census` to judge."""
    aftermath.carry_on()
    things = [
        thing for thing in story.before.owned(story.name, *ENTRY_KINDS) if not story.is_the_verbs_to_change(thing)
    ]
    # A tool that is no more than its processes may forget an instance whose processes were killed.
    is_only_processes = not story.profile.containers and "start" not in story.profile.verbs
    if story.destroys_its_instance or (is_only_processes and story.fault.kills_daemons):
        things = []

    def find() -> Iterator[Finding]:
        yield from damage(story, aftermath.now, story.name)
        yield from losses(story, aftermath, story.before, things)

    return aftermath.settled(find)


PROMISE = Promise(
    id="entry",
    rank=30,
    words="the registry can be read, and the instance's entry has what it had",
    harm="lost data",
    applies=lambda story: story.profile.registry is not None,
    check=_check,
    needs_its_instance=False,
)
