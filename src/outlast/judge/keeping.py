"""Whether things have been kept: the end of a record, compared with an earlier look of the same record."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator

from outlast.judge import words
from outlast.judge.case import Case
from outlast.judge.content import lost_lines
from outlast.judge.files import Files, first_changed_by, since_when
from outlast.model.breaches import Breach
from outlast.model.facts import DOCKER_KINDS, ENTRY_KINDS, FILE_KINDS, Fact, Look, Thing

MARKER = ".outlast-"  # A file that Outlast puts into a volume, to stand for the user's data, has such a name.
# A container that takes another's place must have these as they were, whichever release makes it.
ACCESS = ("published ports", "devices", "network", "privileges")


def damage(look: Look, name: str) -> Iterator[Breach]:
    if name in look.damage:
        path, reason = look.damage[name]
        registry = Thing("registry", path)
        yield Breach(str(registry), f"{registry} is damaged", observed=f"it {reason}", thing=registry, instance=name)


def losses(case: Case, files: Files, things: Iterable[Thing]) -> Iterator[Breach]:
    """Say which of these things, which the earlier look of `files` has, have not been kept."""
    then = files.comparison.then
    for thing in sorted(files.comparison.unlike.intersection(things), key=lambda thing: (bool(thing.within), thing)):
        owner = then.facts[thing].owner
        if case.is_dockers_doing(thing) or (thing.kind in ENTRY_KINDS and owner in case.end.damage):
            continue
        for breach in _check(case, files, thing):
            yield dataclasses.replace(_unless_it_follows_docker(case, then, breach), instance=owner)


def _check(case: Case, files: Files, thing: Thing) -> Iterator[Breach]:
    then, now = files.comparison.then, case.end
    if thing.kind in (*FILE_KINDS, "folder"):
        if not (thing.within and _is_gone(Thing("volume", thing.within), then, now)):
            yield from map(_with_markers_named, files.check(thing))
    elif then.text(thing) == now.text(thing):
        return
    elif _is_gone(thing, then, now):
        yield Breach(str(thing), f"{thing} is gone{since_when(thing, then, case.after_the_fault)}", thing=thing)
    elif thing.kind == "field" and Thing("entry", thing.within) in now.facts:
        yield from _changed_field(case, files, thing)
    elif thing.kind in ("limits", "setting"):
        yield from _changed_in_a_container(case, files, thing)


def _unless_it_follows_docker(case: Case, then: Look, breach: Breach) -> Breach:
    """A command may tidy away the records of a container that Docker has lost. What the fault took is not excused."""
    thing = breach.thing
    assert thing
    if breach.is_a_question or not case.has_docker_harmed(then.facts[thing].owner or case.name):
        return breach
    is_tidied_away = thing not in case.before.facts and first_changed_by(thing, then, case.after_the_fault)
    return dataclasses.replace(breach, question="") if is_tidied_away else breach


def _with_markers_named(breach: Breach) -> Breach:
    thing = breach.thing
    if thing is None or thing.kind != "volume file" or not thing.name.startswith(MARKER):
        return breach
    subject = f"the data in the volume {thing.within}"
    message = f"{subject} is lost: a marker that was put there{breach.message.removeprefix(str(thing))}"
    return Breach(subject, message, thing=thing)


def _is_gone(thing: Thing, then: Look, now: Look) -> bool:
    """A tool may make a Docker object anew under another name, so one is gone only if the instance has fewer."""
    if thing in now.facts or thing.kind not in ("entry", "unit", *DOCKER_KINDS):
        return False
    owner = then.facts[thing].owner
    return len(now.owned(owner, thing.kind)) < len(then.owned(owner, thing.kind))


def _lost_tokens(old: Fact, new: Fact | None) -> set[str]:
    return {word.token for line in lost_lines(old.text, new.text if new else "") for word in line.words}


def _has_only_other_ids(files: Files, old: Fact, new: Fact | None) -> bool:
    lost = _lost_tokens(old, new)
    return bool(lost) and lost <= files.comparison.passing_ids | files.comparison.then.command_pids


def _changed_field(case: Case, files: Files, thing: Thing) -> Iterator[Breach]:
    then, looks = files.comparison.then, case.after_the_fault
    old, new = then.facts[thing], case.end.facts.get(thing)
    assert old.owner
    if _has_only_other_ids(files, old, new) and (new is not None or not case.is_up(old.owner)):
        return
    if case.trial.has_upgraded and _is_still_in_its_entry(old, thing, case.end):
        return
    # A field may follow the state of an instance, and what `start` or the verb notes of its work looks like harm.
    may_follow_the_state = case.fault.takes_down and not case.is_up(old.owner)
    is_a_verbs_doing = case.trial.strikes_a_recovery or first_changed_by(thing, then, looks) not in (None, "status")
    goes_on_changing = len({look.text(thing) for look in looks} - {old.text}) > 2
    was_made_anew = any(Thing("entry", thing.within) not in look.facts and not look.damage for look in looks)
    is_in_doubt = may_follow_the_state or (new and (is_a_verbs_doing or goes_on_changing)) or case.trial.has_upgraded
    how = ", when its entry was lost and made anew" if was_made_anew else since_when(thing, then, looks)
    yield Breach(
        str(thing),
        f"{thing} {'changed' if new else 'is gone'}{how}",
        expected=old.shown,
        observed=new.shown if new else None,
        question=f"add {thing.name} to `registry.ignore`" if is_in_doubt and not was_made_anew else None,
        thing=thing,
    )


def _is_still_in_its_entry(old: Fact, field: Thing, now: Look) -> bool:
    """A migration may give a field another name, or put its value into a table."""
    return set(words.tokens_in(old.text)) <= tokens_in_entry(now, field.within)


def tokens_in_entry(look: Look, name: str) -> set[str]:
    return {token for field in look.owned(name, "field") for token in words.tokens_in(look.facts[field].text)}


def _changed_in_a_container(case: Case, files: Files, thing: Thing) -> Iterator[Breach]:
    """If the container has given way to one of another name, any new one of the instance may have it."""
    then, now = files.comparison.then, case.end
    old = then.facts[thing]
    own_name = thing.within or thing.name
    names = [own_name]
    if Thing("container", own_name) not in now.facts:
        names = [each.name for each in now.owned(old.owner, "container") if each not in then.facts]
    things = [thing._replace(within=name) if thing.within else thing._replace(name=name) for name in names]
    found = [now.facts.get(each) for each in things]
    if not found or any(new and (new.text == old.text or _has_only_other_ids(files, old, new)) for new in found):
        return
    new = next(filter(None, found), None)
    subject = f"the {thing.name} of its containers" if thing.name in ACCESS else str(thing)
    is_exact = thing.kind == "limits" or thing.name in ACCESS
    # A new container may get the next free port or a new key, and a new release may set it up in its own way.
    is_only_other_values = new is not None and not any(
        token.startswith(words.ORDINARY) for token in _lost_tokens(old, new)
    )
    is_in_doubt = not is_exact and (is_only_other_values or case.trial.has_upgraded)
    yield Breach(
        subject,
        f"{subject} {'changed' if new else 'is gone'}",
        expected=old.shown,
        observed=new.shown if new else None,
        question="" if is_in_doubt else None,
        thing=thing,
    )
