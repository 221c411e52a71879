"""The promise `neighbour`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.context import noise
from outlast.model.facts import FILE_KINDS
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.keeping import damage, losses
from outlast.promises.promise import Promise
from outlast.promises.reading_back import read_back
from outlast.promises.story import Story


def _check(story: Story, aftermath: Aftermath) -> Iterator[Finding]:
    aftermath.carry_on()
    for name in story.neighbours:
        yield from _check_one(story, aftermath, name)


def _check_one(story: Story, aftermath: Aftermath, name: str) -> list[Finding]:
    was_read_back, lost_data = read_back(story, aftermath, name)
    things = [thing for thing, fact in story.before.facts.items() if fact.owner == name]
    if name in aftermath.down or not aftermath.should_work(name) or story.waives("recovers"):
        things = [thing for thing in things if thing.kind != "container"]  # With `--rm`, one goes when it stops.

    def find() -> Iterator[Finding]:
        yield from damage(story, aftermath.now, name)
        yield from losses(story, aftermath, story.before, things, was_read_back)
        yield from _lost_from_shared_files(story, aftermath, name)

    return [*aftermath.settled(find), *lost_data, *_disturbed(story, aftermath, name)]


def _lost_from_shared_files(story: Story, aftermath: Aftermath, name: str) -> Iterator[Finding]:
    shown = story.shown(name)
    named_in = [
        [thing for thing in view.owned(None, *FILE_KINDS) if shown in noise.words_of(view.facts[thing].text)]
        for view in (story.before, aftermath.now)
    ]
    if len(named_in[1]) < len(named_in[0]):
        for thing in sorted(set(named_in[0]) - set(named_in[1])):
            yield Finding(str(thing), f"{thing} no longer has its lines about the neighbour")


def _disturbed(story: Story, aftermath: Aftermath, name: str) -> Iterator[Finding]:
    """`start` would hide this, so it is judged as it was straight after the verb."""
    if story.fault.takes_down or story.has_upgraded or not story.profile.containers:
        return
    first_look = aftermath.looks[0].view.snapshot
    for old in story.context.find_containers(name, at=story.before.snapshot):
        new = first_look.containers.get(old.id)
        if old.state == "running" and (new is None or new.state != "running"):
            subject = f"the container {story.shown(old.name)}"
            yield Finding(subject, f"{subject} was {'stopped' if new else 'removed'}", harm="does not work")


PROMISE = Promise(
    id="neighbour",
    rank=50,
    words="all of every other instance is as it was: its entry, data, files, volumes and containers",
    harm="lost data",
    applies=lambda story: bool(story.neighbours),
    check=_check,
    uses_twin=False,
    holds_in_a_contest=True,
    needs_its_instance=False,
)
