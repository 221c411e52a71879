"""The promise `rerun`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.story import Story


def _check(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    assert story.verb
    aftermath.carry_on()
    if aftermath.rerun_failure:
        ways = "even after `destroy`" if story.makes_its_instance else "and there is no other way out"
        yield Finding.of("the verb", aftermath.rerun_failure, f"`{story.verb.name}` cannot be run again, {ways}")


PROMISE = Promise(
    id="rerun",
    rank=90,
    words="a verb that did not finish can be run again; a `create` or a `destroy` may need the other first",
    harm="cannot be rerun",
    applies=lambda story: story.plot.strikes_the_verb,
    check=_check,
    is_about_the_verb=True,
)
