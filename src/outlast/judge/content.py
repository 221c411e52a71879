"""Finding the content that one look has and a later one lacks. Where it lies, and under what name, does not matter."""

from __future__ import annotations

import functools
import posixpath
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeVar

from outlast.judge import words
from outlast.judge.words import Word
from outlast.model.facts import FILE_KINDS, Fact, Kind, Look, Thing

Item = TypeVar("Item")
Fate = Literal["is gone", "was emptied", "was cut short", "has lost rows", "was replaced"]
PLACES: tuple[Kind, ...] = (*FILE_KINDS, "registry")  # Content may move into any of these.
REMEMBERED_PAIRS = 64  # A record is judged several times as it grows, mostly with the same texts.


class LostLine(NamedTuple):
    text: str
    words: list[Word]  # The file no longer has these words of the line.


@dataclass(frozen=True)
class Loss:
    """What one file no longer has."""

    fate: Fate
    lines: list[LostLine]  # No other file has gained these.
    has_moved: bool  # Other files have gained some of its lines.

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]


def fate_of(old: Fact, new: Fact | None) -> Fate | None:
    """What has become of a file as a whole. It is None if the file is the same, or has only grown."""
    if new is None:
        return "is gone"
    if new.text.startswith(old.text.rstrip()):
        return None
    if not new.text:
        return "was emptied"
    if old.form == new.form == "rows" and new.text.count("\n") < old.text.count("\n"):
        return "has lost rows"
    return "was cut short" if old.text.startswith(new.text) else "was replaced"


def is_a_backup(thing: Thing, fact: Fact, looks: Iterable[Look]) -> bool:
    """Whether a file has just what another file, or the registry, has had."""
    return any(other != thing and look.text(other) == fact.text for look in looks for other in look.of(*PLACES))


@functools.lru_cache(maxsize=REMEMBERED_PAIRS)
def lost_lines(old: str, new: str) -> Sequence[LostLine]:
    """A word that has only moved to another line is not lost."""
    old_lines, new_lines = Counter(words.lines_of(old)), Counter(words.lines_of(new))
    arrived = Counter(word for line in (new_lines - old_lines).elements() for word in words.labelled(line))
    lost = [LostLine(line, list(words.labelled(line))) for line in (old_lines - new_lines).elements()]
    # Words are first paired with their labels, so that the one which is left over has the right label.
    lost = [LostLine(line.text, [word for word in line.words if not take(arrived, word)]) for line in lost]
    tokens = Counter(word.token for word in arrived.elements())
    lost = [LostLine(line.text, [word for word in line.words if not take(tokens, word.token)]) for line in lost]
    return [line for line in lost if line.words]


def take(supply: Counter[Item], wanted: Item) -> bool:
    """Take one out of the supply, if there is one."""
    if supply[wanted] <= 0:
        return False
    supply[wanted] -= 1
    return True


class Comparison:
    def __init__(self, then: Look, now: Look, earlier_ids: Collection[str] = ()) -> None:
        """`earlier_ids` are those of the looks before `then`, since a file may still have an id that has long gone."""
        self.then = then
        self.now = now
        # A container that is still there keeps its id, and a file that loses that id has lost track of it.
        # A pid may have gone to another process.
        ids = then.ids.union(earlier_ids)
        self.passing_ids = {token for token in ids if token not in now.ids or words.is_a_number(token)}

    @functools.cached_property
    def unlike(self) -> set[Thing]:
        return self.then.unlike(self.now)

    @functools.cached_property
    def losses(self) -> dict[Thing, Loss]:
        found = {}
        for thing in self.then.of(*FILE_KINDS):
            if thing in self.unlike and (loss := self._loss_of(thing)):
                found[thing] = loss
        return found

    def _loss_of(self, thing: Thing) -> Loss | None:
        old, new = self.then.facts[thing], self.now.facts.get(thing)
        fate = None if new and new.text == old.text else fate_of(old, new)
        if fate is None:
            return None
        new_text = new.text if new else ""
        every = lost_lines(old.text, new_text)
        lines = [line for line in (self._without_passing_ids(line, new_text) for line in every) if line.words]
        # A file with no words, or that lacks only its last bracket, has lost something all the same.
        if not lines and (every or fate == "was replaced"):
            return None
        if fate == "was replaced" and self._follows_its_original(thing, lines, new_text):
            return None
        missing = [line for line in lines if not self._has_moved(thing, line)]
        has_moved = len(missing) < len(lines) or (not lines and new is None and self._has_a_copy_arrived(thing))
        return Loss(fate, missing, has_moved)

    def _follows_its_original(self, thing: Thing, lost: list[LostLine], new_text: str) -> bool:
        """Whether it was a part of a larger file, and is again now that this has changed. That one is judged itself."""
        old, new = set(words.tokens_in(self.then.facts[thing].text)), set(words.tokens_in(new_text))
        gone = {word.token for line in lost for word in line.words}
        return bool(new - old) and any(
            new < tokens and gone.isdisjoint(tokens) and old < set(words.tokens_in(self.then.text(other) or ""))
            for other, tokens in self._tokens_now.items()
            if other != thing and self._is_of_the_same_user(thing, other)
        )

    def _without_passing_ids(self, line: LostLine, new_text: str) -> LostLine:
        """The numbers beside a pid are about that process too, such as when it started."""
        passing = self.passing_ids
        if self.now.command_pids.intersection(words.tokens_in(new_text)):
            passing = passing | self.then.command_pids  # Each command puts its own pid in the place of the last one's.
        rest = [word for word in line.words if word.token not in passing]
        if len(rest) < len(line.words) and all(words.is_a_number(word.token) for word in rest):
            rest = []
        return LostLine(line.text, rest)

    @functools.cached_property
    def _gains(self) -> dict[tuple[Thing, bool], Counter[str]]:
        """The tokens that each file has gained, apart for its lines that have a time and those that have none."""
        gains: dict[tuple[Thing, bool], Counter[str]] = {}
        for thing in self.now.of(*PLACES):
            old, new = self.then.text(thing) or "", self.now.facts[thing].text
            is_a_log = old != new and words.is_like_a_log(new)
            for line in lost_lines(new, old) if old != new else []:
                gains.setdefault((thing, is_a_log), Counter()).update(word.token for word in line.words)
        return gains

    def _has_moved(self, thing: Thing, line: LostLine) -> bool:
        """A log that says what was dropped is no new home for it. Each gain makes up for one loss."""
        wanted = Counter(word.token for word in line.words)
        for (other, is_a_log), gained in self._gains.items():
            may_hold_it = not is_a_log or words.TIME in line.text
            if self.then.facts[thing].is_a_link and not self.now.facts[other].is_a_link:
                continue  # A file that names a link's target does not lead there.
            if other != thing and may_hold_it and wanted <= gained and self._is_of_the_same_user(thing, other):
                gained.subtract(wanted)
                return True
        return False

    def _has_a_copy_arrived(self, thing: Thing) -> bool:
        text = self.then.text(thing)
        return any(self.now.text(other) == text and self._is_of_the_same_user(thing, other) for other in self.arrivals)

    def _is_of_the_same_user(self, thing: Thing, other: Thing) -> bool:
        """What another instance has is of no use to this one."""
        owners = self.then.facts[thing].owner, self.now.facts[other].owner
        return None in owners or owners[0] == owners[1]

    @functools.cached_property
    def arrivals(self) -> list[Thing]:
        return [thing for thing in self.now.of(*FILE_KINDS) if thing not in self.then.facts]

    def has_something_in_its_place(self, thing: Thing) -> bool:
        """Whether a new file with content is in its folder. The tool may have packed it into that."""
        place = thing.within, posixpath.dirname(thing.name)
        return any(
            (other.within, posixpath.dirname(other.name)) == place
            and self._is_of_the_same_user(thing, other)
            and (text := self.now.facts[other].text)
            and not words.is_like_a_log(text)
            for other in self.arrivals
        )

    def has_a_copy(self, thing: Thing, lines: list[LostLine]) -> bool:
        """Whether one other file has all these words. It may always have had them, as a backup or an original has."""
        wanted = {word.token for line in lines for word in line.words}
        return any(
            other != thing and wanted <= tokens and self._is_of_the_same_user(thing, other)
            for other, tokens in self._tokens_now.items()
        )

    @functools.cached_property
    def _tokens_now(self) -> dict[Thing, set[str]]:
        texts = {thing: self.now.facts[thing].text for thing in self.now.of(*PLACES)}
        return {thing: set(words.tokens_in(text)) for thing, text in texts.items() if not words.is_like_a_log(text)}
