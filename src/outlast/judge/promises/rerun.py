"""The promise `rerun`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge.case import Case
from outlast.judge.promise import Promise
from outlast.judge.returning import breach_of
from outlast.model.breaches import Breach


def _check(case: Case) -> Iterator[Breach]:
    for action in case.record.all_of("early verb"):
        if action.problem and action.problem.has_hung:
            yield breach_of(f"`{action.verb}` before the repair", action.problem, instance=case.name)
    if problem := case.record.problem_of("rerun"):
        way_out = case.record.last("way out")
        ways = f"even after `{way_out.verb}`" if way_out else "and there is no other way out"
        claim = f"`{case.trial.verb}` cannot be run again, {ways}: "
        yield breach_of("the verb", problem, claim, case.name)


PROMISE = Promise(
    id="rerun",
    words="a verb that did not finish can be run again; a `create` or a `destroy` may need the other first",
    harm="cannot be rerun",
    applies=lambda case: case.trial.strikes_the_verb or case.record.tries_verbs_first,
    check=_check,
    needs_an_entry=True,
)
