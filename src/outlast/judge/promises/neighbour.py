"""The promise `neighbour`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.judge import words
from outlast.judge.case import Case
from outlast.judge.content import is_a_backup
from outlast.judge.keeping import damage, losses
from outlast.judge.promise import Promise
from outlast.judge.reading_back import lost_data
from outlast.judge.returning import breach_of
from outlast.model.breaches import Breach
from outlast.model.facts import FILE_KINDS, Look, Thing


def _check(case: Case) -> Iterator[Breach]:
    yield from _blocked(case)
    for name in case.neighbours:
        things = [thing for thing, fact in case.before.facts.items() if fact.owner == name]
        if not case.is_up(name):
            things = [thing for thing in things if thing.kind != "container"]  # With `--rm`, one goes when it stops.
        yield from damage(case.end, name)
        yield from losses(case, case.files_of_a_neighbour, things)
        yield from _lost_from_shared_files(case, name)
        yield from lost_data(case, name)
        yield from _disturbed(case, name)


def _blocked(case: Case) -> Iterator[Breach]:
    """Whatever fails after the first such verb may only follow from that."""
    for action in [each for each in case.record.all_of("for another") if each.problem][:1]:
        assert action.problem
        claim = f"`{action.verb}` fails for another instance: "
        breach = breach_of(f"`{action.verb}` for another instance", action.problem, claim)
        yield dataclasses.replace(breach, harm="does not work")


def _lost_from_shared_files(case: Case, name: str) -> Iterator[Breach]:
    """A log or a backup may name an instance for a while."""
    before, now = _shared_files_about(case.before, name), _shared_files_about(case.end, name)
    files = case.files_of_a_neighbour
    for thing in sorted(before - now) if len(now) < len(before) else []:
        loss = files.comparison.losses.get(thing)
        lines = [line for line in (loss.lines if loss else []) if name in words.instances_in(line.text)]
        if lines and not words.is_like_a_log(case.before.facts[thing].text):
            is_a_copy = is_a_backup(thing, case.before.facts[thing], case.record.looks_at("set-up"))
            message = f"{thing} no longer has its lines about the other instance"
            yield Breach(str(thing), message, question="" if is_a_copy else None, thing=thing, instance=name)


def _shared_files_about(look: Look, name: str) -> set[Thing]:
    return {thing for thing in look.owned(None, *FILE_KINDS) if name in words.instances_in(look.facts[thing].text)}


def _disturbed(case: Case, name: str) -> Iterator[Breach]:
    """`start` would hide this, so it is judged as it was straight after the verb."""
    first = case.after_the_fault[0]
    if case.fault.takes_down or case.trial.has_upgraded or first.unread:
        return
    for state in case.before.running(name):
        if state not in first.running(name):
            subject = str(Thing("container", state.name))
            fate = "stopped" if state in first.facts else "removed"
            yield Breach(subject, f"{subject} was {fate}", harm="does not work", instance=name)


PROMISE = Promise(
    id="neighbour",
    words="every other instance has its entry, data, files, volumes and containers, and no verb is blocked for one",
    harm="lost data",
    applies=lambda case: bool(case.neighbours) or case.record.tries_verbs_first,
    check=_check,
    uses_baseline=False,
    holds_in_a_race=True,
)
