"""Judging a record by the promises that are owed."""

from __future__ import annotations

import dataclasses
import fnmatch
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from outlast.judge import noise, promises, questions
from outlast.judge.case import Case
from outlast.judge.promise import Promise
from outlast.model.breaches import Breach
from outlast.model.records import Baseline, Record
from outlast.model.results import WORST_HARM_FIRST


@dataclass(frozen=True)
class Owed:
    asked: Collection[str] = tuple(promises.BY_ID)
    waivers: Sequence[str] = ()  # Each is a promise's id, or `id/subject`.

    @classmethod
    def of(cls, record: Record) -> Owed:
        return cls(tuple(promises.BY_ID) if record.promises is None else record.promises, record.waivers)

    @property
    def promises(self) -> list[Promise]:
        return [promise for promise in promises.ALL if promise.id in self.asked and promise.id not in self.waivers]

    def waives(self, promise_id: str, subject: str) -> bool:
        return any(_matches(f"{promise_id}/{subject}", waiver) for waiver in self.waivers)

    def settles(self, breach: Breach) -> bool:
        """A question about a file is the same question under whichever promise it comes up."""
        if self.waives(breach.promise, breach.subject):
            return True
        subjects = [waiver.partition("/")[2] for waiver in self.waivers]
        is_a_change = breach.is_a_question and breach.is_about_a_file
        return is_a_change and any(
            _matches(text, subject)
            for subject in subjects
            for text in (breach.subject, questions.CHANGES + breach.subject)
        )


def _matches(text: str, pattern: str) -> bool:
    return text == pattern or fnmatch.fnmatchcase(text, pattern)


def judge(record: Record, baseline: Baseline) -> list[Breach]:
    """Return the failures, the worst first, and then the questions. No subject comes twice."""
    owed = Owed.of(record)
    case = Case(record, baseline)
    found: list[Breach] = []
    for promise in applying(case):
        if promise.needs_an_entry and case.has_lost_an_entry and any(_is_in_the_registry(each) for each in found):
            continue
        breaches = [identified(breach, promise) for breach in promise.check(case)]
        found += [breach for breach in breaches if not owed.settles(breach)]
    found = _only_what_was_seen(case, found)
    by_subject: dict[str, Breach] = {}
    for breach in sorted(_without_idle_questions(found), key=lambda breach: breach.is_a_question):
        by_subject.setdefault(breach.subject, breach)
    return sorted(by_subject.values(), key=_rank)


def _rank(breach: Breach) -> tuple[bool, int, bool]:
    """Of equal harms, a file's comes last. The file may be of no use to the tool, and would then hide the real loss.

    A power cut often takes all that a verb has just written, so such a file also comes after a dead instance.
    """
    is_a_new_file = (
        breach.promise == "finished" and breach.thing is not None and breach.thing.kind in ("file", "folder")
    )
    harm = "does not work" if is_a_new_file and breach.harm == "lost data" else breach.harm
    return breach.is_a_question, WORST_HARM_FIRST.index(harm), breach.is_about_a_file


def applying(case: Case) -> list[Promise]:
    return [promise for promise in Owed.of(case.record).promises if promise.is_owed_in(case)]


def identified(breach: Breach, promise: Promise) -> Breach:
    return dataclasses.replace(
        breach,
        promise=promise.id,
        subject=noise.identity(breach.subject),
        harm=breach.harm or promise.harm,
        waiver=questions.waiver_for(breach, promise.id),
    )


def _is_in_the_registry(breach: Breach) -> bool:
    return not breach.is_a_question and breach.thing is not None and breach.thing.kind in ("registry", "entry")


def _only_what_was_seen(case: Case, found: list[Breach]) -> list[Breach]:
    """A part of the host that could not be looked at is neither lost nor kept."""
    looks = [case.before, case.end, *case.record.looks_at("destroy")[-1:]]
    looks += case.record.looks_at("verb") if case.has_verb_finished else []
    unread = {part: reason for look in looks for part, reason in look.unread.items()}
    if not unread:
        return found
    part, reason = next(iter(unread.items()))
    doubt = Breach(f"the {part}", f"the {part} could not be looked at: {reason}", question="")
    of_commands = [breach for breach in found if breach.thing is None]
    return [*of_commands, *(identified(doubt, promise) for promise in applying(case)[:1])]


def _without_idle_questions(found: list[Breach]) -> list[Breach]:
    """No other question is worth asking while an instance is reported as down, or its entry as lost."""
    if not any(_is_in_the_registry(breach) or _says_that_it_is_down(breach) for breach in found):
        return found
    return [breach for breach in found if not breach.is_a_question or breach.needs or _says_that_it_is_down(breach)]


def _says_that_it_is_down(breach: Breach) -> bool:
    return breach.promise in ("works", "recovers", "rerun", "result") and breach.thing is None and bool(breach.instance)
