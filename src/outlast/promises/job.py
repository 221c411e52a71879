"""Whether a verb's job is done: whether it has had the effect that it has in the twin."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator

from outlast.context import effects
from outlast.context.effects import DIGEST, MANY_WORDS, Sum
from outlast.model.facts import DOCKER_KINDS, Kind, Thing, View
from outlast.model.twins import Change, Twin
from outlast.promises.finding import Finding
from outlast.promises.story import Story

COUNTED_KINDS: tuple[Kind, ...] = ("container", "volume", "network", "unit")
IN_DOCKER: tuple[Kind, ...] = (*DOCKER_KINDS, "volume file")
MOST_WORDS_SHOWN = 8


def left_undone(story: Story, now: View, may_have_run_twice: bool) -> Iterator[Finding]:
    """What is missing from the verb's effect. A verb that was cut short and run again may have had it twice."""
    yield from _without_the_twin(story, now)
    if story.twin is None:
        return
    effect = _effect(story, now)
    twice = {change.shape: change for change in story.twin.twice}
    for change in _comparable(story, story.twin.once):
        own = effect.get(change.shape, Sum())
        problem = _shortfall(story, change, own)
        if problem and may_have_run_twice and change.shape in twice and not _shortfall(story, twice[change.shape], own):
            continue
        if problem:
            # A new entry may record how it came about, as that its `create` was the one to start the daemon.
            is_in_doubt = change.shape.kind == "field" and may_have_run_twice and story.makes_its_instance
            question = f"add {change.shape.name} to `registry.ignore`" if is_in_doubt else None
            yield Finding(str(change.shape), f"{change.shape} {problem}", question=question, is_learnt=True)


def surplus(story: Story, now: View) -> Iterator[Finding]:
    """What the host has more of than the twin's. A tool's drafts and other strays are not counted."""
    assert story.twin
    effect = _effect(story, now)
    runs = (story.twin.once, story.twin.twice)
    if any(change.net is None for change in story.twin.once if change.shape.kind in COUNTED_KINDS):
        return
    for kind in COUNTED_KINDS:
        most = max(sum(change.net or 0 for change in run if change.shape.kind == kind) for run in runs)
        if (extra := sum(own.net for shape, own in effect.items() if shape.kind == kind) - most) > 0:
            new = ", ".join(thing.name for thing in now.of(kind) if thing not in story.before.facts)
            message = f"the host has {extra} more of the kind '{kind}' than it has with no fault"
            yield Finding(f"the number of {kind}s", message, observed=f"new: {new}", is_learnt=True, harm="leftovers")
    for change in _comparable(story, story.twin.once):
        most = max(each.net or 0 for run in runs for each in run if each.shape == change.shape)
        # A name that ends in noise may be that of a draft.
        is_telling = change.shape.kind == "file" and change.net and not change.shape.name.endswith("*")
        if is_telling and effect.get(change.shape, Sum()).net > most > 0:
            yield Finding(str(change.shape), f"{change.shape} is there twice", is_learnt=True, harm="leftovers")


def unlike_the_end_of(story: Story, twin: Twin, now: View) -> Iterator[str]:
    """Say how the host differs from that of a twin which has run two verbs. Here more is as bad as less."""
    effect = _effect(story, now, set(twin.steady_words))
    changes = {change.shape: change for change in twin.twice}
    for shape, own in effect.items():
        expected = changes[shape].net if shape in changes else 0
        if expected is None or (shape in twin.touched and shape not in changes):
            continue  # The twin's own two runs disagree.
        if own.net > expected and shape.kind in ("entry", *COUNTED_KINDS):
            yield f"{shape} is there too"
        elif own.net < expected and shape.kind != "listener":
            yield f"{shape} is missing"
    for shape, change in changes.items():
        own = effect.get(shape, Sum())
        is_foreseeable = shape.kind in ("field", "state", "limits") and change.net == 0 and not change.gains_noise
        if problem := _shortfall(story, change, own):
            yield f"{shape} {problem}"
        elif is_foreseeable and (extra := own.gained - Counter(change.gained)):
            yield f"{shape} has what neither verb leaves there: {_shown(extra)}"


def _comparable(story: Story, changes: list[Change]) -> list[Change]:
    """The twin's instance was made by the new release, so its entry and files may have another form."""
    return [change for change in changes if not (story.has_upgraded and change.shape.kind in ("field", "file"))]


def plain_remains(story: Story, now: View) -> list[Thing]:
    """The instance's entry and containers. A container does not count if Docker may have brought it back."""
    containers = [] if story.fault.undoes_docker and story.plot.verb != "create" else now.owned(story.name, "container")
    return [*now.owned(story.name, "entry"), *containers]


def _without_the_twin(story: Story, now: View) -> Iterator[Finding]:
    """Anyone knows this much of `create` and `destroy`."""
    name = story.name
    entry = Thing("entry", story.shown(name))
    if story.plot.verb == "create" and story.profile.registry and entry not in now.facts:
        yield Finding(str(entry), f"{entry} is missing")
    if story.plot.verb == "create" and story.profile.containers and not now.owned(name, "container"):
        yield Finding("the containers", f"{story.shown(name)} has no container")
    if story.destroys_its_instance:
        for thing in plain_remains(story, now):
            yield Finding(str(thing), f"{thing} is still there", harm="leftovers")


def _effect(story: Story, now: View, steady_words: Collection[str] | None = None) -> dict[Thing, Sum]:
    """What has changed since the set-up, by shape. A rival's things are left out."""
    redactor = story.context.redactor
    of_rival = {effects.redacted(thing, redactor) for thing, fact in now.facts.items() if fact.owner == story.rival}
    found = effects.differences(story.before, now, redactor)
    return effects.by_shape(
        [each for each in found if not story.rival or each.thing not in of_rival], steady_words or story.steady_words
    )


def _shortfall(story: Story, change: Change, own: Sum) -> str | None:
    """Say how the things of one shape fall short of what they are in the twin."""
    kind = change.shape.kind
    if change.net is None or (kind in ("state", "listener") and story.fault.restarts and not story.leaves_it_working):
        return None  # A boot may start what the verb had stopped.
    if own.net < change.net and change.net > 0:
        return "is missing"
    if change.net < 0:
        # What goes with a container is not reported beside it.
        is_owed = kind not in ("state", "limits") and not (story.fault.undoes_docker and kind in IN_DOCKER)
        return "is still there" if own.net > change.net and is_owed else None
    gained, lost = Counter(change.gained), Counter(change.lost)
    del gained[MANY_WORDS], lost[MANY_WORDS]
    if change.net > 0:
        # In something new, a number may be the next free port or id, which a second attempt would not get.
        gained = Counter({word: count for word, count in gained.items() if not word.isdigit()})
    if missing := gained - own.gained:
        return f"lacks what the verb puts there: {_shown(missing)}"
    if (kept := lost - own.lost) and not story.rival:
        return f"still has what the verb takes out: {_shown(kept)}"
    if (change.gains_noise or MANY_WORDS in change.gained) and change.net > 0 and not own.gained:
        return "is empty"
    if change.gains_noise and change.loses_noise and kind != "listener" and not own.words:
        return "has not been changed"
    return None


def _shown(words: Counter[str]) -> str:
    plain = [word for word in words if not word.startswith(DIGEST)]
    return " ".join(plain[:MOST_WORDS_SHOWN]) or "a key or an id"
