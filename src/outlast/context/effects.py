"""A verb's effect: the differences between two views, and what two runs of a twin have in common.

Texts are compared by the words that they gain and lose, so an effect can be looked for in a file that holds other
things too, and in a registry that lists its instances in another order.
"""

from __future__ import annotations

import hashlib
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from outlast.context import noise
from outlast.model import traces
from outlast.model.events import Recorded
from outlast.model.facts import Fact, Thing, View
from outlast.model.twins import Change, Difference, Twin
from outlast.redact import Redactor

PLAIN_WORD = re.compile(r"[^\W\d_]{1,20}|\d{1,6}")  # Any other word may be a key.
DIGEST = "#"  # This starts the digest that stands for such a word.
MOST_WORDS = 500
MOST_CALLS = 2000  # A twin keeps no more of its trace, which is only there to be drawn.
MANY_WORDS = f"{DIGEST}many"  # This stands for the words that a thing gains or loses, if there are more than that.


def words_in(view: View, thing: Thing, redactor: Redactor) -> Counter[str]:
    """The words of a thing's text, in a form that may be logged. A thing that is not there has none.

    A secret's digest is salted, so that it cannot be guessed from the log. That makes it noise to a twin.
    """
    fact = view.facts.get(thing, Fact())
    visible = set() if fact.is_secret else set(noise.words_of(redactor.text(fact.text)))
    found: Counter[str] = Counter()
    for word in noise.words_of(fact.text):
        if word not in visible:
            found[digest(redactor.salt + word)] += 1
        elif thing.kind == "limits" or PLAIN_WORD.fullmatch(word):
            found[word] += 1
        else:
            found[digest(word)] += 1
    return found


def digest(word: str) -> str:
    return DIGEST + hashlib.sha256(word.encode(errors="replace")).hexdigest()[:10]


def differences(before: View, after: View, redactor: Redactor) -> list[Difference]:
    found = []
    for thing in before.changed_in(after):
        old, new = words_in(before, thing, redactor), words_in(after, thing, redactor)
        net = (thing in after.facts) - (thing in before.facts)
        found.append(Difference(redacted(thing, redactor), net, _listed(new - old), _listed(old - new)))
    return found


def redacted(thing: Thing, redactor: Redactor) -> Thing:
    return Thing(thing.kind, redactor.text(thing.name), redactor.text(thing.within))


def _listed(words: Counter[str]) -> list[str]:
    return sorted(words.elements()) if words.total() <= MOST_WORDS else [MANY_WORDS]


def shape_of(thing: Thing, steady_words: Collection[str]) -> Thing:
    return Thing(thing.kind, noise.shape(thing.name, steady_words), noise.shape(thing.within, steady_words))


@dataclass
class Sum:
    """Some differences added up. A word that one gains and another loses counts for nothing."""

    net: int = 0
    words: Counter[str] = field(default_factory=Counter)

    @property
    def gained(self) -> Counter[str]:
        return +self.words

    @property
    def lost(self) -> Counter[str]:
        return -self.words


def by_shape(found: Iterable[Difference], steady_words: Collection[str]) -> dict[Thing, Sum]:
    sums: defaultdict[Thing, Sum] = defaultdict(Sum)
    for difference in found:
        total = sums[shape_of(difference.thing, steady_words)]
        total.net += difference.net
        total.words.update(difference.gained)
        total.words.subtract(difference.lost)
    return dict(sums)


def twin_of(first: list[Recorded], second: list[Recorded]) -> Twin:
    """Each of the two runs has a recording of the verb, and perhaps one of a second verb, which may be the same."""
    once = [run[0].effect for run in (first, second)]
    twice = [[difference for recorded in run for difference in recorded.effect] for run in (first, second)]
    ours, theirs = (
        {word for each in run for word in noise.words_of(f"{each.thing.name} {each.thing.within}")} for run in twice
    )
    steady = ours & theirs
    return Twin(
        once=_in_common(by_shape(once[0], steady), by_shape(once[1], steady)),
        twice=_in_common(by_shape(twice[0], steady), by_shape(twice[1], steady)),
        touched=sorted(by_shape([*twice[0], *twice[1]], steady)),
        steady_words=sorted(steady),
        works=first[0].works and second[0].works,
        works_in_the_end=first[-1].works and second[-1].works,
        keeps_data=first[0].keeps_data and second[0].keeps_data,
        verb=first[0].verb,
        calls=_calls_of(first[0]),
    )


def _calls_of(recorded: Recorded) -> list[str]:
    trace = recorded.trace[:MOST_CALLS]
    made = [each for each, later in itertools.pairwise(trace) if not traces.is_tried_again(each, later)] + trace[-1:]
    return [traces.shown(each, recorded.home, recorded.instance) for each in made]


def _in_common(ours: dict[Thing, Sum], theirs: dict[Thing, Sum]) -> list[Change]:
    changes = []
    for shape in sorted(ours.keys() & theirs.keys()):
        one, other = ours[shape], theirs[shape]
        gained, lost = one.gained & other.gained, one.lost & other.lost
        change = Change(
            shape=shape,
            net=one.net if one.net == other.net else None,
            gained=sorted(gained.elements()),
            lost=sorted(lost.elements()),
            gains_noise=one.gained != gained and other.gained != gained,
            loses_noise=one.lost != lost or other.lost != lost,
        )
        changes.append(change)
    return changes
