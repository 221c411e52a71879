"""Whether a trial that has made an instance has left the host as the verb does with no fault."""

from __future__ import annotations

from outlast.judge.case import Case
from outlast.model.facts import DOCKER_KINDS, Kind, Look

# A later reboot would clear away one too many of these, before a `destroy` could show it as a leftover.
COUNTED_KINDS: tuple[Kind, ...] = ("process", "listener", "unit", *DOCKER_KINDS)


def has_made_it_as_usual(case: Case) -> bool:
    """Ask this only of a record in which the judge has found nothing."""
    if not case.makes_its_instance or case.record.last("rival") or case.usually is None or not case.is_up(case.name):
        return False
    if case.record.tries_verbs_first:
        return False
    before, end = case.before, case.end
    # What a boot has started anew for the neighbour must not pass for the instance's own later on.
    strangers = [
        thing for thing in end.of("process") if thing not in before.facts and end.facts[thing].owner != case.name
    ]
    if strangers and case.fault.takes_down:
        return False
    usual = [run[0] for run in case.usually.runs]
    return all(
        _growth(kind, before, end) <= max(_growth(kind, each.before, each.end) for each in usual)
        for kind in COUNTED_KINDS
    )


def _growth(kind: Kind, before: Look, after: Look) -> int:
    return len(after.of(kind)) - len(before.of(kind))
