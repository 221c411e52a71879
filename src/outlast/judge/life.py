"""Whether a record shows that the tool does anything at all."""

from __future__ import annotations

import itertools

from outlast.model.records import Record


def is_shown_in(record: Record) -> bool:
    """A program that does nothing harms nothing either, and so would pass for the fix of any bug."""
    if any(action.has_printed for action in record.actions):
        return True
    # A fault changes things too, so only the set-up and the verb count, and only if the tool itself runs them.
    looks = record.looks_at("set-up") if record.terms.has_own("create") else [record.before]
    if record.trial.verb and record.terms.has_own(record.trial.verb) and not record.trial.strikes_the_verb:
        looks += record.looks_at("verb")
    for before, after in itertools.pairwise(looks):
        facts = before.facts | after.facts
        if any(facts[thing].origin is None and thing.kind != "folder" for thing in before.changed_in(after)):
            return True
    return False
