"""The promise `recovers`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.returning import why_not_up
from outlast.promises.story import Story


def _instances(story: Story) -> list[str]:
    """The verb's own instance is for `works` to judge."""
    return story.neighbours if story.verb else story.had


def _check(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    aftermath.carry_on()
    for name in _instances(story):
        yield from why_not_up(story, aftermath, name, "the instance" if name == story.name else "the neighbour")


PROMISE = Promise(
    id="recovers",
    rank=100,
    words="each instance that the verb was not about comes back, by `autostart` or `start`, and stays up",
    harm="does not work",
    applies=lambda story: bool(_instances(story)),
    check=_check,
    uses_twin=False,
    holds_in_a_contest=True,
)
