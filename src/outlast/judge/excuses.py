"""The words that a file may lose, because it loses their counterparts when nothing goes wrong.

The baseline ran on another host, so its keys and ids are other ones. They are matched by their labels. If a verb turns

    etag 3f2a9c1d77e0 notes 0b1c2d3e4f5a

into a line with a new etag, then one made-up word after `etag` may go, and the one after `notes` may not.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from outlast.judge import noise, words
from outlast.judge.content import Comparison, Fate, LostLine, take
from outlast.judge.words import Word
from outlast.model.facts import Look, Thing

ANY = "*"


def counterparts(thing: Thing, ours: Look, theirs: Look) -> list[Thing]:
    """The files of another host that are this one. A word of a path that only one of the hosts has is noise."""
    if thing in theirs.facts:
        return [thing]
    candidates = [other for other in theirs.of(thing.kind) if other not in ours.facts]
    return [other for other in candidates if _have_one_shape(thing, other, ours, theirs)]


def _have_one_shape(thing: Thing, other: Thing, ours: Look, theirs: Look) -> bool:
    if ours.facts[thing].owner != theirs.facts[other].owner:
        return False
    own, foreign = (noise.parts_of(str(each)) for each in (thing, other))
    return len(own) == len(foreign) and all(
        one == another or (noise.may_be_random(one) and noise.may_be_random(another))
        for one, another in zip(own, foreign, strict=True)
    )


def fates_in(comparisons: Iterable[Comparison], thing: Thing, ours: Look) -> set[Fate]:
    """What becomes of the file in these, even if its content only moves."""
    losses = [each.losses.get(other) for each in comparisons for other in counterparts(thing, ours, each.then)]
    return {loss.fate for loss in losses if loss}


def unexcused(lines: list[LostLine], thing: Thing, ours: Look, comparisons: Iterable[Comparison]) -> list[LostLine]:
    """What is left of these lines without the words that the file also loses in one of the comparisons."""
    own_tokens = set(words.tokens_in(ours.facts[thing].text))
    for comparison in comparisons:
        for other in counterparts(thing, ours, comparison.then):
            if loss := comparison.losses.get(other):
                common = own_tokens.intersection(words.tokens_in(comparison.then.facts[other].text))
                lines = _without(lines, Counter(_general(word, common) for word in loss.words), common)
    return lines


def without_restless(lines: list[LostLine], thing: Thing, ours: Look, pauses: Iterable[Comparison]) -> list[LostLine]:
    """Like `unexcused`, for words that changed once more while no command ran, as a heartbeat does."""
    own_tokens = set(words.tokens_in(ours.facts[thing].text))
    for pause in pauses:
        if (loss := pause.losses.get(thing)) and loss.fate == "was replaced":
            common = own_tokens.intersection(words.tokens_in(pause.then.facts[thing].text))
            restless = Counter(_general(word, common) for word in loss.words if word.token not in common)
            lines = _without(lines, restless, common)
    return lines


def _general(word: Word, common: set[str]) -> Word:
    return Word(*(token if token in common or not token else ANY for token in word))


def _without(lines: list[LostLine], allowed: Counter[Word], common: set[str]) -> list[LostLine]:
    rest = [
        LostLine(line.text, [word for word in line.words if not take(allowed, _general(word, common))])
        for line in lines
    ]
    return [line for line in rest if line.words]
