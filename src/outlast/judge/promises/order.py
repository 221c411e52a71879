"""The promise `order`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import NamedTuple

from outlast.judge import job
from outlast.judge.case import Case, Usually
from outlast.judge.keeping import damage, losses
from outlast.judge.promise import Promise
from outlast.judge.reading_back import lost_data
from outlast.judge.returning import breach_of
from outlast.model.breaches import Breach
from outlast.model.facts import FILE_KINDS
from outlast.model.records import Baseline, Record, Run


class Ending(NamedTuple):
    """One way in which the race may rightly end."""

    words: str
    differences: list[Breach]  # The host is unlike it in these.
    works: bool

    @property
    def plain_differences(self) -> list[Breach]:
        return [each for each in self.differences if not each.is_a_question]


def endings(case: Case) -> list[Ending]:
    """A verb that has failed may have come second, or may have changed nothing."""
    record, trial = case.record, case.trial
    failed = [] if record.went_well("verb") else [trial.verb]
    failed += [] if record.went_well("rival") else [trial.rival_verb]
    found = []
    for (first, second), runs in case.baseline.orders.items():
        usually = Usually.of(runs)
        differences = list(job.differences(case, usually, usually.twice, case.end))
        found.append(Ending(f"`{first}` and then `{second}`", differences, usually.works_after(2)))
        if second in failed:
            differences = list(job.differences(case, usually, usually.once, case.end))
            found.append(Ending(f"`{first}` alone", differences, usually.works_after(1)))
    if len(failed) == 2 and found:
        found.append(Ending("neither", list(job.differences(case, usually, {}, case.end)), case.name in record.had))
    return found


def shut_out(record: Record, verb: list[Run]) -> Baseline | None:
    """If the rival has failed and the host is as the verb alone leaves it, no order of the two need be played."""
    trial = record.trial
    assert trial.verb
    assert trial.rival_verb
    alone = Baseline(orders={(trial.verb, trial.rival_verb): [run[:1] for run in verb]})
    is_shut_out = bool(verb) and record.went_well("verb") and not record.went_well("rival")
    return alone if is_shut_out and any(not each.differences for each in endings(Case(record, alone))) else None


def must_work(case: Case) -> bool:
    """Whether the instance works in every ending that the host is like."""
    alike = [ending for ending in endings(case) if not ending.plain_differences]
    return bool(alike) and all(ending.works for ending in alike)


def _lost_from_shared_files(case: Case) -> Iterator[Breach]:
    """Whichever verb has won, a shared file keeps what every order keeps, and then what the race has left in it."""
    assert case.done
    yield from losses(case, case.files_of_the_set_up, case.before.owned(None, *FILE_KINDS))
    yield from losses(case, case.files_of_the_verb, case.done.owned(None, *FILE_KINDS))


def _check(case: Case) -> Iterator[Breach]:
    yield from damage(case.end, case.name)
    yield from _lost_from_shared_files(case)
    if case.record.puts_data and case.trial.rival_verb == case.trial.verb:
        yield from (dataclasses.replace(each, harm="lost data") for each in lost_data(case, case.name))
    subject = " and ".join(f"`{verb}`" for verb in sorted(min(case.baseline.orders)))
    have_both_succeeded = case.record.went_well("verb") and case.record.went_well("rival")
    claim = "both exited 0" if have_both_succeeded else "one of them failed"
    every = endings(case)
    if all(ending.plain_differences for ending in every):
        lines = [f"unlike after {ending.words}, {ending.plain_differences[0].message}" for ending in every]
        message = f"{claim}, and the end is like no order of them: {'; '.join(lines)}"
        yield Breach(subject, message, thing=every[0].plain_differences[0].thing, instance=case.name)
    elif must_work(case) and (problem := case.record.problem_of("works", case.name)):
        yield breach_of(subject, problem, f"{claim}, but ", case.name)
    else:
        yield from min((ending.differences for ending in every if not ending.plain_differences), key=len)


PROMISE = Promise(
    id="order",
    words="two verbs that raced on one instance end as in one order or the other; one that failed may do nothing",
    harm="does not work",
    applies=lambda case: bool(case.baseline.orders),
    check=_check,
    uses_baseline=False,
    holds_in_a_race=True,
)
