"""The promise `destroy`."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from outlast.judge import leftovers
from outlast.judge.case import Case
from outlast.judge.promise import Promise
from outlast.judge.returning import breach_of
from outlast.model.breaches import Breach


def _check(case: Case) -> Iterator[Breach]:
    record = case.record
    looks = record.looks_at("destroy")
    if not looks:
        return  # The record has not come that far yet.
    left = [_unless_started_twice(case, breach) for breach in leftovers.of_the_instance(case, looks[-1])]
    problem = record.problem_of("destroy", case.name)
    certain = [breach for breach in left if not breach.is_a_question]
    # Once one `destroy` has succeeded, another may say that there is no such instance. What is left speaks for itself.
    has_succeeded = any(
        each.verb == "destroy" and not each.problem for each in record.actions if each.instance == case.name
    )
    if problem and (problem.has_hung or (certain and not has_succeeded)):
        # An earlier `destroy` may still be taking effect, so what is left gets its grace.
        breach = breach_of("`destroy`", problem, "the instance cannot be destroyed: ")
        yield dataclasses.replace(breach, thing=None if problem.has_hung else certain[0].thing)
        return
    yield from left
    if record.trial.verb is None and (problem := record.problem_of("new instance")):
        breach = breach_of("a new instance", problem, "no new instance can be made: ")
        yield dataclasses.replace(breach, harm="does not work")


def _unless_started_twice(case: Case, breach: Breach) -> Breach:
    """Nothing says that a server will not start beside one that runs, and then `destroy` may stop only one of them."""
    if breach.thing is None or breach.thing.kind not in ("process", "listener"):
        return breach
    trial, record = case.trial, case.record
    # These are run with no look at whether the instance is running.
    verbs = [each.verb for each in record.all_of("early verb", case.name)]
    if trial.verb == "start" and breach.thing in case.before.facts and not case.fault.restarts:
        verbs.append("start")
    if record.is_run_twice and not case.fault.takes_down:
        verbs.append(trial.verb)
    starter = next((verb for verb in verbs if verb in ("create", "start")), None)
    if starter is None:
        return breach
    message = f"{breach.message}, after `{starter}` was run for an instance that may have been running"
    return dataclasses.replace(breach, message=message, question="")


PROMISE = Promise(
    id="destroy",
    words="`destroy` leaves nothing of the instance; and after a fault between verbs, another can be made",
    harm="leftovers",
    applies=lambda case: case.terms.has_own("destroy"),
    check=_check,
    uses_baseline=False,
    holds_in_a_race=True,
    needs_an_entry=True,
)
