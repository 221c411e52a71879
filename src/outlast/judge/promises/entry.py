"""The promise `entry`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge.case import Case
from outlast.judge.keeping import damage, losses
from outlast.judge.promise import Promise
from outlast.model.breaches import Breach
from outlast.model.facts import ENTRY_KINDS


def _check(case: Case) -> Iterator[Breach]:
    """What the verb was to change is for `result`, `finished` and `census` to judge."""
    yield from damage(case.end, case.name)
    # A tool that is no more than its processes may forget an instance whose processes were killed.
    is_only_processes = not case.terms.has_containers and "start" not in case.terms.verbs
    if not case.trial.destroys_its_instance and not (is_only_processes and case.fault.kills_daemons):
        things = [
            thing for thing in case.before.owned(case.name, *ENTRY_KINDS) if not case.is_the_verbs_to_change(thing)
        ]
        yield from losses(case, case.files_of_the_set_up, things)


PROMISE = Promise(
    id="entry",
    words="the registry can be read, and the instance's entry has what it had",
    harm="lost data",
    applies=lambda case: case.terms.has_registry,
    check=_check,
    holds_after_other_verbs=False,
)
