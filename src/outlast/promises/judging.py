"""Judging a story by some promises, and giving each finding its identity."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from outlast.context import views
from outlast.model.results import WORST_HARM_FIRST, Breach
from outlast.promises.aftermath import Aftermath
from outlast.promises.finding import Finding
from outlast.promises.promise import Promise
from outlast.promises.story import Story

MOST_FINDINGS = 20  # Of one promise, no more are reported.


class Judged(NamedTuple):
    breach: Breach
    finding: Finding

    @property
    def is_a_question(self) -> bool:
        return self.finding.question is not None

    @property
    def message(self) -> str:
        """A question ends with the lines of profile that settle it."""
        if not self.is_a_question:
            return self.finding.message
        waiver = f"waive `{self.breach.promise}/{self.breach.subject}` under `sweep`"
        advice = f"{self.finding.question}; or {waiver}" if self.finding.question else waiver
        return f"{self.finding.message}, and Outlast cannot tell whether that is a bug. To settle it, {advice}"


def judge(story: Story, promises: Iterable[Promise]) -> list[Judged]:
    """Return the failures, the worst first, and then the questions. No subject is reported twice."""
    aftermath = Aftermath(story)
    judged: dict[tuple[str, bool], Judged] = {}
    for promise in promises:
        has_failed = any(not each.is_a_question for each in judged.values())
        if promise.needs_its_instance and has_failed and _has_lost_an_entry(story, aftermath):
            continue
        findings = [(_identity(story, promise, finding), finding) for finding in promise.check(story, aftermath)]
        owed = [Judged(*each) for each in findings if not story.waives(promise.id, each[0].subject)]
        for each in owed[:MOST_FINDINGS]:
            judged.setdefault((each.finding.subject, each.is_a_question), each)
    story.context.history.broken.update(aftermath.down)
    return sorted(judged.values(), key=lambda each: (each.is_a_question, WORST_HARM_FIRST.index(each.breach.harm)))


def _has_lost_an_entry(story: Story, aftermath: Aftermath) -> bool:
    """Everything else that goes wrong then follows from that."""
    now = aftermath.now
    due = [name for name in (*story.had, story.name) if aftermath.should_work(name)]
    return story.profile.registry is not None and (
        bool(now.damage) or not all(now.owned(name, "entry") for name in due)
    )


def _identity(story: Story, promise: Promise, finding: Finding) -> Breach:
    return Breach(
        promise=promise.id,
        subject=views.identity(story.context, finding.subject),
        verb=story.plot.verb if promise.is_about_the_verb else None,
        fault=story.plot.fault.name if story.plot.fault else None,
        harm=finding.harm or promise.harm,
        is_learnt=finding.is_learnt,
    )
