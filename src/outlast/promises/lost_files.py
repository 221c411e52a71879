"""Telling a file whose data is lost from one that has merely changed, and asking where that cannot be told."""

from __future__ import annotations

import functools
import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from outlast.context import data, diffs, noise
from outlast.model.facts import FILE_KINDS, NAME, Fact, Thing, View
from outlast.model.files import is_at_or_below
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.story import Story

Fate = Literal["is gone", "was emptied", "was cut short", "has lost rows", "was replaced"]
MOST_LINES = 8
PAGE_SIZE = 4096
REPLACING_CALLS = ("truncate", "rename", "unlink")


@dataclass(frozen=True)
class LostFiles:
    story: Story
    aftermath: Aftermath
    then: View  # This is the end of the set-up, or the end of a verb that had only just written the files.
    has_its_data: bool  # The profile's `data` shows that, so a file that is merely in doubt does not matter.

    def check(self, thing: Thing) -> Iterator[Finding]:
        old, new = self.then.facts[thing], self.aftermath.now.facts.get(thing)
        fate = self._fate(old, new)
        if fate is None or (new is None and self._has_moved(thing)):
            return
        when = self.aftermath.since_when(thing, self.then)
        if thing.kind == "volume file" and thing.name.startswith(data.MARKER):
            subject = f"the data in the volume {thing.within}"
            yield Finding(subject, f"{subject} is lost: a marker that was put there {fate}{when}")
        elif self._is_plain_loss(thing, fate):
            yield Finding(str(thing), f"{thing} {fate}{when}", observed=self._lines_that_differ(old, new))
        elif self._is_in_doubt(thing, fate):
            ways = ["add it to `ignore`"] if thing.kind == "file" else []
            ways += [] if self.story.profile.data else ["say under `data` how to check the data"]
            observed = self._lines_that_differ(old, new)
            yield Finding(str(thing), f"{thing} {fate}{when}", observed=observed, question="; or ".join(ways))

    def _fate(self, old: Fact, new: Fact | None) -> Fate | None:
        """Return None if the new text has all that the old one had."""
        if new is None:
            return "is gone" if old.text else None
        if new.text.startswith(old.text):
            return None
        if not new.text:
            return "was emptied"
        lost = Counter(noise.words_of(old.text)) - Counter(noise.words_of(new.text))
        if old.form != "digest" and lost.keys() <= self.story.passing_ids:
            return None
        if old.form == "rows" and new.text.count("\n") < old.text.count("\n"):
            return "has lost rows"
        return "was cut short" if old.form == "text" and old.text.startswith(new.text) else "was replaced"

    def _is_plain_loss(self, thing: Thing, fate: Fate) -> bool:
        story, old = self.story, self.then.facts[thing]
        first, *later = (self._fate(old, look.view.facts.get(thing)) for look in self.aftermath.looks)
        if self.then is not story.before:
            # The fault took what the verb had written. What a service does with that afterwards is its own affair.
            return first is not None and "was replaced" not in (first, fate)
        if self._has_moved(thing) or (self.has_its_data and (thing.within or fate == "has lost rows")):
            return False
        if fate == "was replaced":
            # Writing it anew hides no loss. But a service may remove a file as it stops, and make one as it starts.
            harms = {"was emptied", "was cut short", *(["is gone"] if story.plot.strikes_the_verb else [])}
            return bool(harms.intersection([first, *later])) and not story.plot.strikes_a_recovery
        if fate == "is gone":
            went_with_its_service = first == fate and story.fault.restarts and bool(self.aftermath.down)
            may_be_migrated = story.has_upgraded and thing.kind == "file"
            may_be_a_cache = self._may_be_a_cache(thing, fate)
            return not (went_with_its_service or may_be_migrated or may_be_a_cache or self._has_new_sibling(thing))
        return True

    def _is_in_doubt(self, thing: Thing, fate: Fate) -> bool:
        if thing in self.aftermath.restless:
            return False
        if self.has_its_data:
            return self._may_be_a_cache(thing, fate) and not self._has_new_sibling(thing)
        return not self._was_updated_in_place(thing)

    def _may_be_a_cache(self, thing: Thing, fate: Fate) -> bool:
        """A database drops its caches as it starts. A binary key that `start` deletes looks just the same."""
        is_binary = thing.kind == "file" and self.then.facts[thing].form == "digest"
        works_with_its_data = self.has_its_data and not self.aftermath.down
        if fate != "is gone" or not (is_binary and works_with_its_data and self.story.fault.restarts):
            return False
        return self.then is self.story.before and self.aftermath.first_changed_by(thing, self.then) in (None, "start")

    def _was_updated_in_place(self, thing: Thing) -> bool:
        """A database writes over single pages of its files as it stops and starts, and that replaces nothing.

        Only a trace tells that from a file which is made anew. So this never holds if a boot runs the tool unseen.
        """
        context, profile = self.story.context, self.story.profile
        is_unseen = self.story.fault.restarts and (profile.autostart or profile.boot)
        if thing.kind != "file" or is_unseen or not context.tracer.is_on or self.then.facts[thing].form != "digest":
            return False
        path = context.path(thing.name.replace(NAME, context.names[0]))
        old, new = (view.snapshot.files.get(path) for view in (self.then, self.aftermath.now))
        if not old or not new or not old.size or old.size != new.size or old.size % PAGE_SIZE:
            return False
        calls = [call.traced for call in context.tracer.timeline.calls if call.traced.kind in REPLACING_CALLS]
        return not any(is_at_or_below(path, each) for call in calls for each in (call.path, call.source) if each)

    def _has_moved(self, thing: Thing) -> bool:
        old, now = self.then.facts[thing], self.aftermath.now
        return any(self._fate(old, now.facts[other]) is None for other in self._arrivals_beside(thing))

    def _has_new_sibling(self, thing: Thing) -> bool:
        """The tool may have packed it into that."""
        place = thing.within, posixpath.dirname(thing.name)
        return any((other.within, posixpath.dirname(other.name)) == place for other in self._arrivals_beside(thing))

    def _arrivals_beside(self, thing: Thing) -> list[Thing]:
        owner = self.then.facts[thing].owner
        return [other for other in self._arrivals if self.aftermath.now.facts[other].owner == owner]

    @functools.cached_property
    def _arrivals(self) -> list[Thing]:
        """The files that have appeared since the fault. Those that an unharmed verb made are no part of a repair."""
        verb = self.story.verb
        before_fault = verb.step.after if verb and not self.story.plot.strikes_the_verb else self.then
        known = before_fault.facts.keys() | self.then.facts.keys()
        return [thing for thing in self.aftermath.now.of(*FILE_KINDS) if thing not in known]

    def _lines_that_differ(self, old: Fact, new: Fact | None) -> str | None:
        if new is None or not new.text or old.is_secret or "digest" in (old.form, new.form):
            return None
        # A line may hold a key that nothing marks as one.
        before, after = (noise.mask_ids(fact.text, "*") for fact in (old, new))
        lines = diffs.changed_lines(before, after, self.story.context.redactor)
        return "\n".join([line for line in lines if line.startswith(("-", "+"))][:MOST_LINES])
