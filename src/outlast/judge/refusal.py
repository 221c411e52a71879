"""A command has refused cleanly if it failed, changed nothing and works later. What it said plays no part."""

from __future__ import annotations

from collections.abc import Sequence

from outlast.judge import effects, words
from outlast.judge.content import Comparison
from outlast.model.facts import FILE_KINDS, Look


def has_changed_nothing(name: str, looks: Sequence[Look]) -> bool:
    """Whether the command for this instance has left no mark, although another command ran beside it.

    The looks are from before the two, perhaps from when the other had ended, and from after both.
    """
    before, *_, after = looks
    facts = before.facts | after.facts
    own = [thing for thing in effects.changed_things(before, after) if facts[thing].owner == name]
    # It may have made an empty file to lock, and a line in its log.
    marks = [
        thing
        for thing in own
        if thing.kind not in FILE_KINDS
        or (facts[thing].text and not words.is_like_a_log(facts[thing].text))
        or before.text(thing)
    ]
    if marks or after.damage:
        return False
    of_the_other = Comparison(looks[-2], after)
    is_harmed = any(of_the_other.then.facts[thing].owner not in (None, name) for thing in of_the_other.losses)
    return not is_harmed and all(entry in after.facts for entry in of_the_other.then.of("entry"))
