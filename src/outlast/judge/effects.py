"""A verb's effect: what differs between two looks, in a form that can be compared with its effect on another host.

Texts are compared by the words that they gain and lose. So an effect can be looked for in a file that holds other
things too, and in a registry that lists its instances in another order.
"""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from outlast.judge import noise, words
from outlast.judge.words import Word
from outlast.model.events import Difference
from outlast.model.facts import FILE_KINDS, Fact, Kind, Look, Thing

MOST_WORDS_LOGGED = 100
MOST_TEXTS_REMEMBERED = 4096
# Processes come and go, and the rest follow from other things.
LEFT_OUT: tuple[Kind, ...] = ("process", "inherited", "folder", "image", "registry")


@dataclass
class Change:
    """What has happened to the things of one shape, which is a name with `*` for its noise."""

    net: int = 0  # There are this many more of them.
    gained: Counter[Word] = field(default_factory=Counter)
    lost: Counter[Word] = field(default_factory=Counter)
    facts: list[Fact] = field(default_factory=list)  # These are the ones that are there afterwards.
    things: list[Thing] = field(default_factory=list)

    @functools.cached_property
    def gained_tokens(self) -> Counter[str]:
        return _tokens(self.gained) - _tokens(self.lost)

    @functools.cached_property
    def lost_tokens(self) -> Counter[str]:
        return _tokens(self.lost) - _tokens(self.gained)


Effect = dict[Thing, Change]


@dataclass(frozen=True)
class Usual:
    """What every run of a baseline has done to the things of one shape."""

    net: int | None  # It is None if the runs disagree.
    gained: Counter[str]
    lost: Counter[str]
    noisy_labels: set[str]  # After each of these they gained a word that differs from run to run, such as a key.
    is_private: bool
    is_text: bool
    size: int | None


def _tokens(labelled: Counter[Word]) -> Counter[str]:
    tokens: dict[str, int] = {}
    for (_, token), count in labelled.items():
        tokens[token] = tokens.get(token, 0) + count
    return Counter(tokens)


@functools.lru_cache(maxsize=MOST_TEXTS_REMEMBERED)
def _words_gained(old: str, new: str) -> Counter[Word]:
    """A verb writes the same texts in trial after trial. The result must not be changed."""
    return Counter(words.labelled(new)) - Counter(words.labelled(old)) if new else Counter()


def changed_things(before: Look, after: Look) -> list[Thing]:
    return [thing for thing in before.changed_in(after) if thing.kind not in LEFT_OUT]


def differences(before: Look, after: Look) -> list[Difference]:
    """The effect as the event log has it."""
    found = []
    for thing in changed_things(before, after):
        old, new = (Counter(words.tokens_in(look.text(thing) or "")) for look in (before, after))
        net = (thing in after.facts) - (thing in before.facts)
        found.append(Difference(thing, net, *(sorted(each)[:MOST_WORDS_LOGGED] for each in (new - old, old - new))))
    return found


def shape_of(thing: Thing, steady_words: Collection[str]) -> Thing:
    return Thing(thing.kind, noise.shape(thing.name, steady_words), noise.shape(thing.within, steady_words))


def words_in_names(things: Iterable[Thing]) -> set[str]:
    return {word for thing in things for word in noise.words_of(f"{thing.name} {thing.within}")}


def between(before: Look, after: Look, steady_words: Collection[str], apart_from: str | None = None) -> Effect:
    """What our own checks have made is left out, and so are the words of logs, and the instance `apart_from`."""
    effect: defaultdict[Thing, Change] = defaultdict(Change)
    for thing in changed_things(before, after):
        old, new = before.facts.get(thing), after.facts.get(thing)
        fact = new or old
        assert fact
        is_a_log = thing.kind in FILE_KINDS and fact.form == "text" and words.is_like_a_log(fact.text)
        if fact.origin == "made by a check" or (apart_from and fact.owner == apart_from):
            continue
        change = effect[shape_of(thing, steady_words)]
        change.things.append(thing)
        change.facts += filter(None, [new])
        change.net += (new is not None) - (old is not None)
        if not is_a_log:
            old_text, new_text = (each.text if each else "" for each in (old, new))
            change.gained.update(_words_gained(old_text, new_text))
            change.lost.update(_words_gained(new_text, old_text))
    return dict(effect)


def usual(runs: Sequence[Effect], passing_ids: Collection[str]) -> dict[Thing, Usual]:
    """What these runs have in common. New hosts hand out the same pids, so those are noise even if they are alike."""
    first, *others = runs
    found = {}
    for shape in sorted(set(first).intersection(*others)):
        changes = [run[shape] for run in runs]
        gained, lost = changes[0].gained_tokens, changes[0].lost_tokens
        for change in changes[1:]:
            gained, lost = gained & change.gained_tokens, lost & change.lost_tokens
        for token in passing_ids:
            del gained[token], lost[token]
        noisy = [{word.label for word in each.gained if word.token not in gained} for each in changes]
        noisy = [labels if each.gained_tokens - gained else set() for labels, each in zip(noisy, changes, strict=True)]
        facts = [fact for change in changes for fact in change.facts]
        found[shape] = Usual(
            net=changes[0].net if len({change.net for change in changes}) == 1 else None,
            gained=gained,
            lost=lost,
            noisy_labels=set.intersection(*noisy),
            is_private=bool(facts) and all(fact.is_private for fact in facts),
            is_text=bool(facts) and all(fact.form != "bytes" for fact in facts),
            size=facts[0].size if facts and all(fact.text for fact in facts) else None,
        )
    return found
