"""The promise `data`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.context import effects
from outlast.model.facts import FILE_KINDS, Thing
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.keeping import losses
from outlast.promises.promise import Promise
from outlast.promises.reading_back import read_back
from outlast.promises.story import Story


def _check(story: Story, aftermath: Aftermath) -> list[Finding]:
    aftermath.carry_on()
    before = story.before
    # A verb may be meant to remove the data, or the whole instance.
    is_meant_to_go = story.destroys_its_instance or (story.twin is not None and not story.twin.keeps_data)
    was_read_back = False
    lost_data: list[Finding] = []
    is_forgotten = story.profile.registry is not None and not aftermath.now.owned(story.name, "entry")
    if story.name in story.had and not is_meant_to_go and not is_forgotten:
        was_read_back, lost_data = read_back(story, aftermath, story.name)

    things = before.owned(None, *FILE_KINDS)
    if not story.destroys_its_instance:
        things += before.owned(story.name, "volume", *FILE_KINDS)
    to_change = [thing for thing in things if story.is_the_verbs_to_change(thing)]
    to_keep = set(things) - set(to_change)
    is_unforeseen = story.plot.strikes_the_verb and story.twin is None

    def find() -> Iterator[Finding]:
        for finding in losses(story, aftermath, before, to_keep, was_read_back):
            # With no twin, nothing says how the verb changes the files that instances share.
            if not is_unforeseen or (finding.question is None and not story.destroys_its_instance):
                yield finding
        if story.plot.strikes_the_verb:
            yield from _lost_in_the_change(story, aftermath, to_change)

    return [*lost_data, *aftermath.settled(find)]


def _lost_in_the_change(story: Story, aftermath: Aftermath, things: list[Thing]) -> Iterator[Finding]:
    """A file that the verb rewrites must still have all that the verb does not take out."""
    assert story.twin or not things
    changes = [*story.twin.once, *story.twin.twice] if story.twin else []
    redactor, now = story.context.redactor, aftermath.now
    for thing in things:
        own = [change for change in changes if change.shape == story.shape_of(thing)]
        taken_out = {word for change in own for word in change.lost} | story.passing_ids
        is_foreseeable = all(change.net == 0 and not change.loses_noise for change in own)
        if not own or not is_foreseeable or effects.MANY_WORDS in taken_out or thing in aftermath.restless:
            continue
        if story.has_upgraded and now.text(thing) != "":
            continue
        lost = effects.words_in(story.before, thing, redactor).keys() - effects.words_in(now, thing, redactor).keys()
        if lost - taken_out and not story.before.facts[thing].is_secret:
            fate = "has lost text that it keeps with no fault" if now.text(thing) else "is gone or empty"
            yield Finding(str(thing), f"{thing} {fate}", is_learnt=True)


PROMISE = Promise(
    id="data",
    rank=80,
    words="what was put in is read back, and no file of the instance is lost",
    harm="lost data",
    applies=lambda story: bool(story.had),
    check=_check,
)
