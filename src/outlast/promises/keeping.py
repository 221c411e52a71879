"""Whether things have been kept: entries, files, volumes and limits, compared with an earlier view."""

from __future__ import annotations

import functools
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from outlast.context import data, diffs, noise
from outlast.model.facts import FILE_KINDS, Fact, Thing, View
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.story import Story

Fate = Literal["is gone", "was emptied", "was cut short", "has lost rows", "was replaced"]
LONGEST_VALUE = 200
MOST_LINES = 8


def damage(story: Story, now: View, name: str) -> Iterator[Finding]:
    if name in now.damage:
        path = story.shown(story.context.tool.registry_file(name))
        yield Finding(f"the registry {path}", f"the registry {path} is damaged", observed=f"it {now.damage[name]}")


@dataclass(frozen=True)
class Comparison:
    """Compares the latest look of an aftermath with an earlier view."""

    story: Story
    aftermath: Aftermath
    then: View
    was_data_read_back: bool = False  # Then it is that, and not a file, that shows whether data is lost.

    @property
    def now(self) -> View:
        return self.aftermath.now

    def losses(self, things: Iterable[Thing]) -> Iterator[Finding]:
        """Of what is within an entry or a volume that is gone, nothing more is said."""
        gone = set()
        for thing in sorted(things, key=lambda thing: bool(thing.within)):
            owner = self.then.facts[thing].owner
            if thing.kind in ("entry", "field") and owner in self.now.damage:
                continue
            if thing.kind in ("entry", "volume", "container", "network") and thing not in self.now.facts:
                if thing.kind == "entry" or not self._has_a_successor(thing):
                    yield Finding(str(thing), f"{thing} is gone{self._since_when(thing)}")
                gone.add(thing.name)
            elif thing.within in gone and thing.kind == "field":
                continue
            elif thing.kind == "field":
                yield from self._field(thing)
            elif thing.kind in FILE_KINDS and (
                thing.within not in gone or self._has_a_successor(Thing("volume", thing.within))
            ):
                yield from self._file(thing)
            elif thing.kind == "limits" and self.now.text(thing) not in (None, self.then.text(thing)):
                yield Finding(str(thing), f"{thing} changed", self.then.text(thing), self.now.text(thing))

    def _has_a_successor(self, thing: Thing) -> bool:
        """A tool may make a container or a volume anew, under a name of Docker's choosing."""
        owner = self.then.facts[thing].owner if thing in self.then.facts else None
        return len(self.now.owned(owner, thing.kind)) >= len(self.then.owned(owner, thing.kind))

    def _field(self, thing: Thing) -> Iterator[Finding]:
        old, new = self.then.facts[thing], self.now.facts.get(thing)
        assert old.owner
        follows_the_state = old.owner in self.aftermath.down or not self.aftermath.should_work(old.owner)
        if follows_the_state and self.story.fault.takes_down:
            return
        if new and (new.text == old.text or self._differ_only_in_ids(old, new)):
            return
        # What `start` or the verb records of its own work cannot be told from harm.
        is_a_record = new is not None and self._first_changed_by(thing) not in (None, "status")
        yield Finding(
            str(thing),
            f"{thing} {'changed' if new else 'is gone'}{self._since_when(thing)}",
            expected=None if old.is_secret else self._brief(old.text),
            observed=None if old.is_secret or not new else self._brief(new.text),
            question=f"add {thing.name} to `registry.ignore`"
            if is_a_record or thing in self.aftermath.restless
            else None,
        )

    def _differ_only_in_ids(self, old: Fact, new: Fact) -> bool:
        lost = set(noise.words_of(old.text)) - set(noise.words_of(new.text))
        return bool(lost) and lost <= self._passing_ids

    @functools.cached_property
    def _passing_ids(self) -> set[str]:
        return {found for step in self.story.played for view in (step.before, step.after) for found in view.ids}

    def _file(self, thing: Thing) -> Iterator[Finding]:
        old, new = self.then.facts[thing], self.now.facts.get(thing)
        fate = self._fate(old, new)
        if fate is None or self._has_moved(thing):
            return
        is_a_marker = thing.kind == "volume file" and thing.name.startswith(data.MARKER)
        if is_a_marker:
            message = f"the data in the volume {thing.within} is lost: a marker that was put there {fate}"
            yield Finding(f"the data in the volume {thing.within}", message + self._since_when(thing))
            return
        # A file that was lost and has been written anew is lost all the same, unless the verb had only just made it.
        was_lost_first = any(
            self._fate(old, look.view.facts.get(thing)) not in (None, fate) for look in self.aftermath.looks
        )
        is_plain_loss = fate != "was replaced" or (was_lost_first and self.then is self.story.before)
        if fate == "is gone" and self._has_new_sibling(thing) and self._first_changed_by(thing):
            is_plain_loss = False  # The tool may have packed it into another file.
        if not is_plain_loss and (self.was_data_read_back or thing in self.aftermath.restless):
            return
        advice = "add it to `ignore`" if thing.kind == "file" else None
        if not self.story.profile.data:
            advice = (
                f"{advice}, or say under `data` how to check the data"
                if advice
                else "say under `data` how to check the data"
            )
        yield Finding(
            str(thing),
            f"{thing} {fate}{self._since_when(thing)}",
            observed=self._lines_that_differ(old, new),
            question=None if is_plain_loss else advice or "",
        )

    def _fate(self, old: Fact, new: Fact | None) -> Fate | None:
        """Return None if the new text has all that the old one had."""
        if new is None:
            return "is gone" if old.text else None
        if new.text.startswith(old.text):
            return None
        if not new.text:
            return "was emptied"
        if old.form != "digest" and not self._words_lost(old, new):
            return None
        if old.form == "rows" and new.text.count("\n") < old.text.count("\n"):
            return "has lost rows"
        return "was cut short" if old.form == "text" and old.text.startswith(new.text) else "was replaced"

    def _words_lost(self, old: Fact, new: Fact) -> set[str]:
        lost = Counter(noise.words_of(old.text)) - Counter(noise.words_of(new.text))
        return lost.keys() - self._passing_ids

    def _has_moved(self, thing: Thing) -> bool:
        old = self.then.facts[thing]
        return any(self._fate(old, self.now.facts[other]) is None for other in self._arrivals if other != thing)

    @functools.cached_property
    def _arrivals(self) -> list[Thing]:
        """The files that have appeared since the fault, other than those of another instance."""
        first = self.story.verb.step.after if self.story.verb and not self.story.plot.strikes_the_verb else self.then
        new = [thing for thing in self.now.of(*FILE_KINDS) if thing not in first.facts and thing not in self.then.facts]
        owners = {None, *(fact.owner for fact in self.then.facts.values())}
        return [thing for thing in new if self.now.facts[thing].owner in owners]

    def _has_new_sibling(self, thing: Thing) -> bool:
        place = thing.within, posixpath.dirname(thing.name)
        return any((other.within, posixpath.dirname(other.name)) == place for other in self._arrivals)

    def _first_changed_by(self, thing: Thing) -> str | None:
        """The verb after which the thing was first seen to differ, or None if it did straight after the fault."""
        changed = (look.after for look in self.aftermath.looks if look.view.text(thing) != self.then.text(thing))
        return next(changed, None)

    def _since_when(self, thing: Thing) -> str:
        verb = self._first_changed_by(thing)
        return f" after `{verb}`" if verb else ""

    def _brief(self, text: str) -> str:
        return self.story.context.redactor.brief(text, LONGEST_VALUE)

    def _lines_that_differ(self, old: Fact, new: Fact | None) -> str | None:
        if new is None or not new.text or old.is_secret or "digest" in (old.form, new.form):
            return None
        lines = diffs.changed_lines(old.text, new.text, self.story.context.redactor)
        return "\n".join([line for line in lines if line.startswith(("-", "+"))][:MOST_LINES])
