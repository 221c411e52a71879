"""What a verb does when no fault strikes it."""

from __future__ import annotations

from typing import NamedTuple

from pydantic import BaseModel

from outlast.model.facts import Thing


class Difference(NamedTuple):
    """What one run of a verb did to one thing. It is logged, so a word that may be a key is given by its digest."""

    thing: Thing
    net: int  # This is 1 if the thing is new, -1 if it has gone, and otherwise 0.
    gained: list[str]
    lost: list[str]


class Change(BaseModel):
    """What both runs of a twin did to the things of one shape, which is a name with `*` for its noise."""

    shape: Thing
    net: int | None  # There are this many more of them, or it is None if the two runs disagree.
    gained: list[str]
    lost: list[str]
    gains_noise: bool  # They also gained words that differ from run to run, such as a key.
    loses_noise: bool


class Twin(BaseModel):
    once: list[Change]
    twice: list[Change]  # This is the effect of the verb and then the second, which is the same except in a race.
    touched: list[Thing]  # These are the shapes that any run changed at all.
    steady_words: list[str]  # Any other word in a name is noise.
    works: bool  # The instance works afterwards.
    works_in_the_end: bool = False  # It was also seen to work after the second verb.
    keeps_data: bool  # What `data.put` had put in is still there.
    verb: str = ""
    calls: list[str] = []  # The verb made these in its first run, as `traces.shown` has them.
