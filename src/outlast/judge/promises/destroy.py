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
    if problem and (problem.has_hung or certain):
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
    if breach.thing is None or breach.thing.kind not in ("process", "listener") or case.fault.takes_down:
        return breach
    was_running = case.trial.verb == "start" and breach.thing in case.before.facts
    if not was_running and not (case.trial.verb in ("create", "start") and case.record.is_run_twice):
        return breach
    message = f"{breach.message}, after `{case.trial.verb}` was run for an instance that was running"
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
