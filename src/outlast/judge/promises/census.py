"""The promise `census`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.judge import job, noise
from outlast.judge.case import Case
from outlast.judge.keeping import losses
from outlast.judge.promise import Promise
from outlast.judge.returning import unjudged
from outlast.model.breaches import Breach
from outlast.model.facts import Thing


def _check(case: Case) -> Iterator[Breach]:
    if down := [name for name in (*case.record.had, case.name) if case.why_down(name)]:
        yield from unjudged(case, down[0], "the host could not be compared")
        return
    yield from _not_kept(case)
    if case.trial.verb is None:
        yield from _not_back(case) if all(map(case.is_up, case.record.had)) else ()
    elif case.is_job_due and not (case.fault.reports_false_success and case.has_verb_finished):
        # The job of a verb that exited 0 at once has been judged by `result` or `finished`.
        if not case.has_verb_finished or case.record.was_struck_late:
            yield from job.left_undone(case, case.end, may_have_run_twice=True)
        if case.usually:
            yield from job.surplus(case, case.end)


def _not_kept(case: Case) -> Iterator[Breach]:
    """With `--rm`, a container goes when it stops, and a tool may take its network down with it."""
    things = case.before.of("unit")
    if case.is_up(case.name):
        things += [*case.before.owned(case.name, "container", "network"), *case.before.owned(None, "network")]
    is_verb_unknown = case.trial.strikes_the_verb and not case.usually
    things = [thing for thing in things if not is_verb_unknown and not case.is_the_verbs_to_change(thing)]
    return losses(case, case.files_of_the_set_up, things)


def _not_back(case: Case) -> Iterator[Breach]:
    """With no verb, the host should be as it was before the fault. A port's number may differ."""
    before, now = case.before, case.end
    for name in case.record.had:
        old, new = len(before.running(name)), len(now.running(name))
        if new != old:
            message = f"{name} has {new} running containers, and had {old}"
            yield Breach("the running containers", message, thing=Thing("state", name), instance=name)
    programs = {noise.mask_pids(process.name, "*") for process in now.of("process")}
    arrivals = [listener for listener in now.of("listener") if listener not in before.facts]
    for listener in (each for each in before.of("listener") if each not in now.facts):
        program = before.facts[listener].shown or ""
        if successors := [other for other in arrivals if _is_tcp(other) == _is_tcp(listener)]:
            arrivals.remove(successors[0])
        elif noise.mask_pids(program, "*") in programs:
            message = f"{listener} is gone, although its program runs"
            yield Breach(str(listener), message, observed=program, thing=listener)
        elif _is_tcp(listener):
            yield Breach(str(listener), f"{listener} is gone", observed=program, question="", thing=listener)


def _is_tcp(listener: Thing) -> bool:
    return listener.name.startswith("tcp ")


PROMISE = Promise(
    id="census",
    words="in the end the host is like the baseline's, in files, Docker objects, units and listeners",
    harm="does not work",
    applies=lambda case: case.trial.has_a_fault or case.trial.verb is not None,
    check=_check,
    holds_after_other_verbs=False,
    always_uses_baseline=True,
    needs_an_entry=True,
)
