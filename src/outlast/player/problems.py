"""A problem: something that keeps a scenario from passing, made from the error that showed it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from outlast.causes.evidence import Blame
from outlast.errors import Failed, Invalid, Skipped, Subject
from outlast.hosts.docker.engine import explain
from outlast.model.results import Breach, Failure, finding_id
from outlast.promises.judging import Judged
from outlast.promises.probes import NotKept
from outlast.redact import Redactor

ProblemVerdict = Literal["failed", "inconclusive", "skipped"]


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
    breach: Breach | None = None
    is_plain_harm: bool = False
    is_stale: bool = False  # It is only that a known failure did not happen.
    blame: Blame | None = field(default=None, compare=False)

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
            failure.cause = self.blame.cause if self.blame else None
            failure.finding = finding_id(failure)
        return failure


def problems_of(error: BaseException, phase: str | None, redactor: Redactor) -> list[Problem]:
    """Only an assertion or a broken promise blames the tool. Promises may have found several things."""

    def brief(text: object) -> str | None:
        return redactor.brief(str(text)) if text else None

    def from_finding(judged: Judged) -> Problem:
        return Problem(
            "inconclusive" if judged.is_a_question else "failed",
            redactor.brief(judged.message),
            phase,
            id=judged.breach.promise,
            expected=brief(judged.finding.expected),
            observed=brief(judged.finding.observed),
            breach=judged.breach.model_copy(update={"subject": redactor.text(judged.breach.subject)}),
            is_plain_harm=judged.breach.harm == "lost data",
        )

    match error:
        case NotKept():
            return [from_finding(judged) for judged in error.found]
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
                "inconclusive", redactor.brief(str(error) if isinstance(error, Invalid) else explain(error)), phase
            )
    return [problem]
