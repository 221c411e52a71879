"""Whether things have been kept: the latest look of an aftermath, compared with an earlier view."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from outlast.context import noise
from outlast.model.facts import DOCKER_KINDS, ENTRY_KINDS, FILE_KINDS, Fact, Thing, View
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.lost_files import LostFiles
from outlast.promises.story import Story

LONGEST_VALUE = 200


def damage(story: Story, now: View, name: str) -> Iterator[Finding]:
    if name in now.damage:
        path = story.shown(story.context.tool.registry_file(name))
        yield Finding(f"the registry {path}", f"the registry {path} is damaged", observed=f"it {now.damage[name]}")


def losses(
    story: Story, aftermath: Aftermath, then: View, things: Iterable[Thing], has_its_data: bool = False
) -> Iterator[Finding]:
    """Say which of these things, which were there `then`, have not been kept. See `LostFiles` for `has_its_data`."""
    now = aftermath.now
    files = LostFiles(story, aftermath, then, has_its_data)
    for thing in sorted(things, key=lambda thing: (bool(thing.within), thing)):
        if thing.kind in ENTRY_KINDS and then.facts[thing].owner in now.damage:
            continue
        if _is_gone(thing, then, now):
            yield Finding(str(thing), f"{thing} is gone{aftermath.since_when(thing, then)}")
        elif thing.kind == "field" and Thing("entry", thing.within) in now.facts:
            yield from _changed_field(story, aftermath, then, thing)
        elif thing.kind in FILE_KINDS and not (thing.within and _is_gone(Thing("volume", thing.within), then, now)):
            yield from files.check(thing)
        elif thing.kind == "limits" and now.text(thing) not in (None, then.text(thing)):
            yield Finding(str(thing), f"{thing} changed", then.text(thing), now.text(thing))


def _is_gone(thing: Thing, then: View, now: View) -> bool:
    """A tool may make a Docker object anew under another name, so one is gone only if the instance has fewer."""
    if thing in now.facts or thing.kind not in ("entry", *DOCKER_KINDS):
        return False
    owner = then.facts[thing].owner
    return len(now.owned(owner, thing.kind)) < len(then.owned(owner, thing.kind))


def _changed_field(story: Story, aftermath: Aftermath, then: View, thing: Thing) -> Iterator[Finding]:
    old, new = then.facts[thing], aftermath.now.facts.get(thing)
    assert old.owner
    if story.fault.takes_down and not aftermath.recovery.was_seen_up(old.owner):
        return  # A field may follow the instance's state.
    if new and (new.text == old.text or _differ_only_in_ids(story, old, new)):
        return
    if story.has_upgraded and _is_still_in_its_entry(old, thing, aftermath.now):
        return
    # What `start` or the verb records of its own work cannot be told from harm.
    is_a_verbs_doing = story.plot.strikes_a_recovery or aftermath.first_changed_by(thing, then) not in (None, "status")
    is_a_record = new is not None and is_a_verbs_doing
    is_in_doubt = is_a_record or thing in aftermath.restless or story.has_upgraded
    brief = story.context.redactor.brief
    yield Finding(
        str(thing),
        f"{thing} {'changed' if new else 'is gone'}{aftermath.since_when(thing, then)}",
        expected=None if old.is_secret else brief(old.text, LONGEST_VALUE),
        observed=None if old.is_secret or not new else brief(new.text, LONGEST_VALUE),
        question=f"add {thing.name} to `registry.ignore`" if is_in_doubt else None,
    )


def _is_still_in_its_entry(old: Fact, field: Thing, now: View) -> bool:
    """A migration may give a field another name, or put its value into a table."""
    texts = [now.facts[other].text for other in now.of("field") if other.within == field.within]
    return set(noise.words_of(old.text)) <= set(noise.words_of(" ".join(texts)))


def _differ_only_in_ids(story: Story, old: Fact, new: Fact) -> bool:
    lost = set(noise.words_of(old.text)) - set(noise.words_of(new.text))
    return bool(lost) and lost <= story.passing_ids
