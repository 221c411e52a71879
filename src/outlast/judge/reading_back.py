"""The verdict on the data that was put into an instance."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge.case import Case
from outlast.judge.keeping import MARKER
from outlast.judge.returning import unjudged
from outlast.model.breaches import Breach
from outlast.model.facts import MOUNT, Look, Thing


def lost_data(case: Case, name: str) -> Iterator[Breach]:
    yield from _unmounted_markers(case, name)
    # A `put` that is run again must not hide what its first run has lost.
    reads = case.record.all_of("read", name)
    reads += case.record.all_of("read older", name) if _keeps_older_values(case) else []
    problem = next(filter(None, (each.problem for each in reads)), None)
    if problem is None:
        return
    if case.terms.has_registry and not case.end.owned(name, "entry"):
        yield from _forgotten(case, name)
    elif problem.is_in_doubt:
        yield from unjudged(case, name, "its data could not be read back")
    elif name == case.name and _is_the_verbs_doing(case):
        subject = f"the data after `{case.trial.verb}`"
        message = f"`{case.trial.verb}` loses the instance's data even with no fault: {problem.message}"
        yield Breach(subject, message, observed=problem.observed, question="", instance=name)
    else:
        subject = f"the data of {name}"
        yield Breach(subject, f"{subject} is lost: {problem.message}", observed=problem.observed, instance=name)


def _keeps_older_values(case: Case) -> bool:
    runs = [run for runs in (case.baseline.verb, *case.baseline.orders.values()) for run in runs]
    reads = [action for run in runs for record in run for action in record.all_of("read older")]
    return bool(reads) and not any(each.problem for each in reads)


def _forgotten(case: Case, name: str) -> Iterator[Breach]:
    """The data is out of reach because the entry is lost, which is the subject."""
    entry = Thing("entry", name)
    subject = str(Thing("registry", case.end.damage[name][0]) if name in case.end.damage else entry)
    yield Breach(subject, f"the data of {name} cannot be read back, because {entry} is lost", instance=name)


def _is_the_verbs_doing(case: Case) -> bool:
    return case.usually is not None and case.usually.loses_the_data


def _unmounted_markers(case: Case, name: str) -> Iterator[Breach]:
    """A volume that is kept is of no use if the instance has been made anew on another."""
    if not case.end.running(name):
        return
    unmounted = _markers_in_use(case.before, name) - _markers_in_use(case.end, name)
    for marker in case.end.of("volume file"):
        if marker.name in unmounted:
            message = f"the instance no longer uses the volume {marker.within}, which has its data"
            yield Breach(f"the data in the volume {marker.within}", message, thing=marker, instance=name)


def _markers_in_use(look: Look, name: str) -> set[str]:
    sources = {look.facts[thing].shown for thing in look.owned(name, "setting") if thing.name.startswith(MOUNT)}
    files = look.owned(name, "volume file")
    return {thing.name for thing in files if thing.name.startswith(MARKER) and thing.within in sources}
