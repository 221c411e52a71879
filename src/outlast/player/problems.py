"""A problem: something that keeps a scenario from passing, made from the error that showed it."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal

from outlast.causes.suspect import Suspect
from outlast.context.breaches import Breached
from outlast.errors import Failed, Invalid, KernelWanted, Skipped, Subject
from outlast.hosts.docker.engine import explain
from outlast.judge import noise, questions
from outlast.model.breaches import Breach
from outlast.model.results import MOST_POSSIBLE_IDS, BreachId, Cause, Failure, Output, Settlement, digest
from outlast.model.trials import Trial
from outlast.redact import Redactor
from outlast.wording import counted

MOST_NAMED = 3
MOST_LISTED = 20

ProblemVerdict = Literal["failed", "inconclusive", "skipped"]


@dataclass
class Explanation:
    """These are fields of a `Failure`."""

    cause: Cause | None = None
    commands: list[Output] = field(default_factory=list)
    logs: dict[str, str] = field(default_factory=dict)
    holds_on: dict[str, bool] = field(default_factory=dict)
    script: str | None = None


@dataclass(frozen=True)
class Problem:
    verdict: ProblemVerdict
    message: str
    phase: str | None = None
    probe: str | None = None  # This is the name of the step or probe.
    id: str | None = None  # For a breach, this is the promise's.
    where: str | None = None
    expected: str | None = None
    observed: str | None = None
    subject: Subject | None = field(default=None, compare=False)
    breach: BreachId | None = None
    waivers: tuple[str, ...] = ()  # These would settle the breach.
    topic: str | None = None  # If the breach is a question, it is one with all others on this topic.
    advice: str = ""  # This says how else the profile could settle the question.
    is_plain_harm: bool = False
    is_stale: bool = False  # It is only that a known failure did not happen.
    verb: str | None = None  # This and the fault are as the steps of its phase have them.
    fault: str | None = None
    suspects: tuple[Suspect, ...] = field(default=(), compare=False)
    possible_ids: tuple[str, ...] = field(default=(), compare=False)
    known_as: str | None = field(default=None, compare=False)  # It has been recognised as this finding.
    explanation: Explanation = field(default_factory=Explanation, compare=False)

    def is_among(self, problems: Iterable[Problem]) -> bool:
        """Whether another run, which has these problems, has this one too."""
        return any(map(self._is_like, problems))

    def _is_like(self, other: Problem) -> bool:
        if self.at != other.at:
            return False
        if self.breach and other.breach:
            return noise.are_alike(self.breach.subject, other.breach.subject)
        return not self.breach and not other.breach and self.verdict == other.verdict

    @property
    def symptom(self) -> str:
        what = (self.breach.promise, noise.shape_of(self.breach.subject)) if self.breach else None
        place = "/".join(filter(None, self.at))
        # With no fault, it is `destroy` that leaves things behind, whichever verb has run before it.
        verb = "destroy" if self.id == "destroy" and not self.fault else self.verb
        return digest(*(what or (self.probe or "check", place)), verb or "", self.fault or "")

    @property
    def at(self) -> tuple[str | None, str | None]:
        return self.phase, self.id or self.probe

    def as_failure(self) -> Failure:
        failure = Failure(
            phase=self.phase,
            probe=self.probe,
            id=self.id,
            message=self.message,
            where=self.where,
            expected=self.expected,
            observed=self.observed,
            breach=self.breach,
        )
        if self.verdict == "failed" and self.probe and not self.is_stale:
            ids = {"finding": self.finding, "symptom": self.symptom, "verb": self.verb, "fault": self.fault}
            possible_ids = list(self.possible_ids[:MOST_POSSIBLE_IDS])
            return failure.model_copy(update={**ids, "possible_ids": possible_ids, **vars(self.explanation)})
        return failure

    @property
    def finding(self) -> str | None:
        """A question has the id that it would have as a failure, so a finding that has been accepted stays known."""
        if not (self.verdict == "failed" or self.topic) or not self.probe or self.is_stale:
            return None
        return self.known_as or (self.explanation.cause.id if self.explanation.cause else self.symptom)

    def as_settlement(self, tool: str) -> Settlement:
        settled = questions.id_of(self.topic, tool) if self.topic else self.finding
        return Settlement(
            id=settled or "", message=self.message, waivers=list(self.waivers), is_a_question=bool(self.topic)
        )


def problems_of(error: BaseException, phase: str | None, redactor: Redactor) -> list[Problem]:
    """Only an assertion or a broken promise blames the tool. Promises may have found several things."""

    def brief(text: object) -> str | None:
        return redactor.brief(str(text)) if text else None

    def from_breach(breach: Breach, trial: Trial | None) -> Problem:
        assert breach.harm
        identity = BreachId(
            promise=breach.promise,
            subject=redactor.text(breach.subject),
            verb=trial.verb if trial else None,
            fault=(trial.fault.name or None) if trial else None,
            harm=breach.harm,
        )
        return Problem(
            "inconclusive" if breach.is_a_question else "failed",
            redactor.brief(breach.message),
            phase,
            id=breach.promise if trial else None,
            expected=brief(breach.expected),
            observed=brief(breach.observed),
            breach=identity,
            waivers=(redactor.text(breach.waiver),),
            topic=questions.topic_of(breach) if breach.is_a_question else None,
            advice=breach.question or "",
            is_plain_harm=breach.harm == "lost data",
        )

    match error:
        case Breached():
            return [from_breach(breach, error.trial) for breach in error.found]
        case Failed():
            problem = Problem(
                "failed",
                brief(str(error)) or "an assertion failed",
                phase,
                expected=brief(error.expected),
                observed=brief(error.observed),
                subject=error.subject,
                is_plain_harm=error.is_plain_harm,
            )
        case AssertionError():
            problem = Problem("failed", brief(str(error)) or "an assertion failed", phase)
        case Skipped():
            problem = Problem("skipped", brief(str(error)) or "it was skipped", phase)
        case _:
            problem = Problem(
                "inconclusive",
                redactor.brief(str(error) if isinstance(error, Invalid | KernelWanted) else explain(error)),
                phase,
            )
    return [problem]


def unknown_first(problems: list[Problem], known_findings: Collection[str]) -> list[Problem]:
    """In a sweep, a known finding hides no other. What fails once known data is lost only follows from that."""
    known = [each for each in problems if each.verdict == "failed" and each.finding in known_findings]
    follows = any(each.is_plain_harm for each in known)
    new = [each for each in problems if each.verdict == "failed" and each not in known]
    new = [each for each in new if each.is_plain_harm or not follows]
    return [*new, *(each for each in problems if each not in new)] if known else problems


def with_questions_joined(problems: list[Problem], tool: str) -> list[Problem]:
    """Each topic is asked about once, and the question ends with how to settle it."""
    topics = dict.fromkeys(problem.topic for problem in problems if problem.topic)
    joined = [_as_one([problem for problem in problems if problem.topic == topic], tool) for topic in topics]
    return [*(problem for problem in problems if not problem.topic), *joined]


def _as_one(problems: list[Problem], tool: str) -> Problem:
    first, *others = problems
    assert first.topic
    waivers = questions.together(waiver for problem in problems for waiver in problem.waivers)
    more = f", and {counted(len(others), 'more thing')} like it" if others else ""
    command = f"outlast accept {questions.id_of(first.topic, tool)} --by-design --reason TEXT"
    ways = [first.advice, f"run `{command}`, which waives {', '.join(f'`{each}`' for each in waivers[:MOST_NAMED])}"]
    rest = f" and {len(waivers) - MOST_NAMED} more" if len(waivers) > MOST_NAMED else ""
    advice = f"To settle it, {'; or '.join(filter(None, ways))}{rest}"
    message = f"{first.message}{more}, and Outlast cannot tell whether that is a bug. {advice}"
    observed = "\n".join(problem.message for problem in problems[:MOST_LISTED]) if others else first.observed
    return dataclasses.replace(first, message=message, observed=observed, waivers=tuple(waivers))
