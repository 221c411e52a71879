"""The promise `works`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge.case import Case
from outlast.judge.promise import Promise
from outlast.judge.returning import breach_of, why_not_up
from outlast.model.breaches import Breach
from outlast.model.records import Action


def _applies(case: Case) -> bool:
    return case.record.tries_other_verbs or (case.trial.verb is not None and case.leaves_it_working)


def _check(case: Case) -> Iterator[Breach]:
    if case.trial.verb:
        yield from why_not_up(case, case.name, "the instance")
    for action in case.record.all_of("other verb", case.name):
        if action.problem:
            yield _failed_verb(case, action)


def _failed_verb(case: Case, action: Action) -> Breach:
    """A verb is to blame only if it works on a new instance, after the same verbs."""
    problem, subject = action.problem, f"`{action.verb}`"
    assert problem
    others = [
        each for each in case.record.all_of("other verb") if each.instance != case.name and each.verb == action.verb
    ]
    if problem.is_in_doubt:
        return breach_of(subject, problem)
    if others and others[0].problem is None:
        return breach_of(subject, problem, f"{subject} works on a new instance, but not on this one: ")
    why = "it fails on a new instance too" if others else "no new instance could be made to compare with"
    advice = f"list {action.verb} under `sweep.skip`"
    return Breach(subject, f"{problem.message}, and {why}", problem.expected, problem.observed, advice)


PROMISE = Promise(
    id="works",
    words="the verb's instance works and stays up, if it does in the baseline; and so do the verbs named by `then`",
    harm="does not work",
    applies=_applies,
    check=_check,
    needs_an_entry=True,
)
