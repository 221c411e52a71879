"""The promise `census`."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.context import noise
from outlast.model.facts import View
from outlast.promises import job
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.story import Story

COMING_BACK_S = 10.0  # A service may answer `status` a while before all its parts are up.


def _check(story: Story, aftermath: Aftermath) -> list[Finding]:
    aftermath.carry_on()
    if aftermath.down:
        return []  # That is for `works` and `recovers` to say.
    if story.verb is None:
        is_back = all(aftermath.recovery.was_seen_up(name) for name in story.had)
        return aftermath.settled(lambda: _not_back(story, aftermath.now), COMING_BACK_S) if is_back else []
    if not aftermath.is_job_due or (story.fault.deceives and aftermath.has_verb_finished):
        return []

    def find() -> Iterator[Finding]:
        # The job of a verb that exited 0 at once has been judged by `result` or `finished`.
        if not aftermath.has_verb_finished:
            yield from job.left_undone(story, aftermath.now, may_have_run_twice=True)
        if story.twin and not story.rival and not story.fault.undoes_docker:
            yield from job.surplus(story, aftermath.now)

    return aftermath.settled(find)


def _not_back(story: Story, now: View) -> Iterator[Finding]:
    """With no verb, the twin is the host as it was before the fault. A port's number may differ."""
    for name in story.had:
        before, after = len(story.before.running(name)), len(now.running(name))
        if after != before:
            message = f"{story.shown(name)} has {after} running containers, and had {before}"
            yield Finding("the running containers", message)
    old, new = story.before.snapshot.listeners.values(), now.snapshot.listeners.values()
    programs = {noise.mask_pids(process.line, "*") for process in now.snapshot.processes.values()}
    arrivals = [listener for listener in new if listener.address not in story.before.snapshot.listeners]
    for listener in old:
        if listener.address in now.snapshot.listeners:
            continue
        if successors := [other for other in arrivals if (other.tcp_port is None) == (listener.tcp_port is None)]:
            arrivals.remove(successors[0])
            continue
        subject = f"the listener {story.shown(listener.address)}"
        if noise.mask_pids(" ".join(listener.owner.split()), "*") in programs:
            yield Finding(subject, f"{subject} is gone, although its program runs", observed=listener.owner)
        elif listener.tcp_port is not None:
            yield Finding(subject, f"{subject} is gone", observed=listener.owner, question="")


PROMISE = Promise(
    id="census",
    rank=70,
    words="in the end the host is like the twin's, in files, Docker objects, units and listeners",
    harm="does not work",
    applies=lambda story: story.plot.fault is not None or story.verb is not None,
    check=_check,
    always_uses_twin=True,
    is_about_the_verb=True,
)
