"""The verdict on an instance that should be up at the end of a recovery."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge.case import Case
from outlast.model.breaches import Breach
from outlast.model.records import Problem

HOW_IT_RETURNS = "give the profile the verb `start`, or `autostart: true` if the tool promises that"


def breach_of(subject: str, problem: Problem, claim: str = "", instance: str | None = None) -> Breach:
    message = f"{claim}{problem.message}"
    question = "" if problem.is_in_doubt else None
    return Breach(subject, message, problem.expected, problem.observed, question, instance=instance)


def why_not_up(case: Case, name: str, subject: str) -> Iterator[Breach]:
    problem = case.why_down(name) or case.record.problem_of("stays up", name)
    if problem is None:
        return
    promises_a_return = case.terms.autostart or "start" in case.terms.verbs
    if case.fault.restarts and not promises_a_return and not problem.has_hung:
        yield Breach(subject, problem.message, problem.expected, problem.observed, HOW_IT_RETURNS, instance=name)
    else:
        yield breach_of(subject, problem, instance=name)


def unjudged(case: Case, name: str, what: str) -> Iterator[Breach]:
    """A check that needs the instance to be up is no pass while it is down, unless the profile owes it no return."""
    if case.record.owes_a_return:
        advice = "" if "start" in case.terms.verbs else HOW_IT_RETURNS
        yield Breach("an instance that is down", f"{name} is down, so {what}", question=advice, instance=name)
