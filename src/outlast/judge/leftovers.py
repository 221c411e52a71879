"""What is left of an instance that has been destroyed."""

from __future__ import annotations

import dataclasses
import itertools
import posixpath
from collections.abc import Iterator, Sequence

from outlast.judge import job, noise, words
from outlast.judge.case import Case
from outlast.judge.content import is_a_backup
from outlast.model.breaches import Breach
from outlast.model.facts import DOCKER_KINDS, Fact, Look, Thing

LONGEST_LINE = 200


def of_the_instance(case: Case, now: Look) -> Iterator[Breach]:
    """A trial that is not about `destroy`, and has no neighbour to compare with, asks only for the plainest."""
    yield from map(_left, job.plain_remains(case, now))
    if not case.trial.destroys_its_instance and not case.neighbours:
        return
    record = case.record
    # Beside an older instance, whatever instances share was there already. So all that is new is this one's.
    is_all_its_own = record.has_only_older_neighbours
    yield from _docker_objects(case, record.looks[0], now, is_all_its_own)
    yield from _processes(case.name, record.looks[0], now, is_all_its_own and not case.fault.takes_down)
    earlier = list(itertools.takewhile(lambda look: look.stage != "destroy", record.looks))
    # If `destroy` has run in a race, a journal has noted the end already, and `order` has compared its lines.
    has_run = record.was_destroyed_early or "destroy" in (case.trial.verb, case.trial.rival_verb)
    with_the_instance = case.before if has_run else earlier[-1]
    for breach in files(case.name, now, with_the_instance, earlier):
        is_in_doubt = breach.thing is not None and _may_be_a_draft(case, breach.thing, now)
        yield dataclasses.replace(breach, question="") if is_in_doubt else breach


def _may_be_a_draft(case: Case, file: Thing, now: Look) -> bool:
    """A verb that is struck may leave a new copy of a shared list. That is a stray file, whoever is named in it."""
    trial = case.trial
    if not trial.strikes_the_verb or trial.rival_verb or now.facts[file].owner == case.name:
        return False
    return file not in case.before.facts and case.after_the_fault[0].text(file) == now.text(file)


def _left(thing: Thing) -> Breach:
    subject = str(thing._replace(name=thing.name[:LONGEST_LINE]) if thing.kind == "process" else thing)
    return Breach(subject, f"{subject} is left behind", thing=thing)


def _docker_objects(case: Case, origin: Look, now: Look, is_all_its_own: bool) -> Iterator[Breach]:
    for thing in now.of(*DOCKER_KINDS, "unit", "image"):
        owner = now.facts[thing].owner
        is_new = thing not in origin.facts and owner is None and thing.kind != "image"
        is_named = case.name in noise.words_of(thing.name)
        is_its_own = (owner == case.name and thing.kind != "container") or (is_new and (is_all_its_own or is_named))
        if is_its_own and not job.may_be_back(case, thing):
            yield _left(thing)


def _processes(name: str, origin: Look, now: Look, is_all_its_own: bool) -> Iterator[Breach]:
    for thing in now.of("process"):
        if now.facts[thing].owner == name or (is_all_its_own and thing not in origin.facts):
            yield _left(thing)
    if is_all_its_own and len(now.of("listener")) > len(origin.of("listener")):
        yield from (_left(thing) for thing in sorted(now.of("listener")) if thing not in origin.facts)


def files(name: str, now: Look, with_the_instance: Look, earlier: Sequence[Look]) -> Iterator[Breach]:
    """The instance's files, and the lines about it in others. What the user's glue has made is theirs to remove."""
    things = sorted(now.of("file", "folder"), key=lambda thing: thing.name)
    has_something_in_it = {posixpath.dirname(thing.name) for thing in things}
    for thing in things:
        fact = now.facts[thing]
        if thing.name in has_something_in_it or fact.origin == "glue":
            continue
        if fact.owner == name:
            # The file of an flock cannot be removed safely, and a log may be wanted afterwards.
            may_be_meant = thing.kind == "file" and (not fact.text or words.is_like_a_log(fact.text))
            question = "" if may_be_meant or fact.origin == "made by a check" else None
            yield Breach(str(thing), f"{thing} is left behind", question=question, thing=thing)
        elif fact.form == "text" and name in words.instances_in(fact.text):
            yield from _line_left(name, thing, fact, with_the_instance.facts.get(thing), earlier)


def _lines_about(name: str, fact: Fact | None) -> list[str]:
    return [line for line in words.lines_of(fact.text if fact else "") if name in words.instances_in(line)]


def _line_left(name: str, thing: Thing, fact: Fact, old: Fact | None, earlier: Sequence[Look]) -> Iterator[Breach]:
    """A history may name the instance, and so may a backup."""
    lines = _lines_about(name, fact)
    has_times = words.is_like_a_log("\n".join(lines)) and (len(words.lines_of(fact.text)) > 1 or old != fact)
    has_noted_the_end = old is not None and old.text and fact.text.startswith(old.text) and fact.text != old.text
    if has_times or has_noted_the_end or is_a_backup(thing, fact, earlier):
        return
    # What `destroy` has written, and not taken a line out of, may be a backup of a state that no look has seen.
    is_written_by_destroy = old is not None and old.text != fact.text and len(lines) >= len(_lines_about(name, old))
    message = f"{thing} still has a line about the instance"
    is_in_doubt = is_written_by_destroy or _is_like_the_registry(fact, earlier)
    yield Breach(f"a line in {thing}", message, question="" if is_in_doubt else None, thing=thing)


def _is_like_the_registry(fact: Fact, earlier: Sequence[Look]) -> bool:
    """A look has the registry without its ignored fields, so a backup of it has some more words."""
    tokens = set(words.tokens_in(fact.text))
    registries = (set(words.tokens_in(look.facts[thing].text)) for look in earlier for thing in look.of("registry"))
    return any(each <= tokens and 2 * len(each) > len(tokens) for each in registries)
