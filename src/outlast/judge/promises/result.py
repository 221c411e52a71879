"""The promise `result`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.judge import job
from outlast.judge.case import Case
from outlast.judge.promise import Promise
from outlast.judge.returning import breach_of
from outlast.model.breaches import Breach
from outlast.model.facts import Thing


def applies(case: Case) -> bool:
    if case.trial.verb is None or case.record.was_struck_late:
        return False
    return not case.trial.strikes_after_the_verb and not case.fault.reports_false_success


def _check(case: Case) -> Iterator[Breach]:
    record, verb = case.record, case.trial.verb
    if case.fault.verb_must_succeed and (problem := record.problem_of("verb")):
        yield Breach("its answer", problem.message, "exit 0, as with no fault", problem.observed)
    if case.has_verb_finished:
        yield from _check_job(case, f"`{verb}` exited 0, but ")
    if case.rival and record.went_well("rival"):
        yield from _check_rival(case, case.rival)


def _check_job(case: Case, claim: str) -> Iterator[Breach]:
    """Nobody would run `start` after a verb that said all was well, so what that has mended still counts."""
    looks = case.after_the_fault
    mended = [look.after for look in looks].index("start") if case.record.all_of("start", case.name) else len(looks)
    undone = job.left_undone(case, looks[mended - 1], may_have_run_twice=False)
    for breach in undone:
        yield dataclasses.replace(breach, message=f"{claim}{breach.message}")
    problem = case.record.problem_of("works at once", case.name)
    if problem and all(breach.is_a_question for breach in undone):
        yield breach_of("the instance", problem, claim, case.name)


def _check_rival(case: Case, rival: str) -> Iterator[Breach]:
    claim = "the `create` that overtook it exited 0, but "
    entry = Thing("entry", rival)
    if case.terms.has_registry and entry not in case.end.facts:
        yield Breach("the rival's entry", f"{claim}{entry} is missing", harm="lost data", thing=entry, instance=rival)
    elif problem := case.record.problem_of("works", rival):
        yield breach_of("the rival", problem, claim, rival)


PROMISE = Promise(
    id="result",
    words="a verb that exited 0 has done its job; and after an upgrade, a verb does exit 0",
    harm="does not work",
    applies=applies,
    check=_check,
    holds_after_other_verbs=False,
)
