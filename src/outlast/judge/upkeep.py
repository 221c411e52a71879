"""Telling the upkeep of a log from a change. A log may be begun, appended to and rotated, but not wiped."""

from __future__ import annotations

import posixpath

from outlast.judge import words
from outlast.judge.content import Comparison, fate_of
from outlast.model.facts import Fact, Thing


def only_adds(old: Fact | None, new: Fact | None) -> bool:
    """Whether a file is new, or was appended to."""
    if old is None or new is None:
        return old is None
    return old.form != "rows" and old.mode == new.mode and old.text != new.text and fate_of(old, new) is None


def is_upkeep(comparison: Comparison, thing: Thing) -> bool:
    old, new = comparison.then.facts.get(thing), comparison.now.facts.get(thing)
    if only_adds(old, new):
        return _is_a_log(new)
    return _is_a_log(old) and (new is None or not new.text or _is_a_log(new)) and _was_rotated(comparison, thing)


def _is_a_log(fact: Fact | None) -> bool:
    return fact is not None and fact.form == "text" and words.is_like_a_log(fact.text)


def _was_rotated(comparison: Comparison, log: Thing) -> bool:
    """Another log in its folder is new, or has been replaced."""
    then, now = comparison.then, comparison.now
    beside = [each for each in now.facts if each != log and posixpath.dirname(each.name) == posixpath.dirname(log.name)]
    return any(
        _is_a_log(now.facts[other]) and (other not in then.facts or other in comparison.losses) for other in beside
    )
