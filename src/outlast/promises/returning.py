"""The verdict on an instance that should be up at the end of an aftermath."""

from __future__ import annotations

from collections.abc import Iterator

from outlast.probes.health import HOW_IT_RETURNS
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.story import Story


def why_not_up(story: Story, aftermath: Aftermath, name: str, subject: str) -> Iterator[Finding]:
    problem = aftermath.down.get(name)
    if problem is None and name in aftermath.restarted and aftermath.should_work(name):
        problem = aftermath.recovery.watch(name)
    if problem is None:
        return
    promises_a_return = story.profile.autostart or "start" in story.profile.verbs
    question = HOW_IT_RETURNS if story.fault.restarts and not promises_a_return else None
    yield Finding(subject, str(problem), problem.expected, problem.observed, question)
