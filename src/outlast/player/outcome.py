"""The problems that a scenario has met, and the rules that turn them into its verdict."""

from __future__ import annotations

import dataclasses
import re
from dataclasses import dataclass, field
from typing import Literal

from outlast.errors import Subject
from outlast.files.manifest import Location
from outlast.model.results import Failure
from outlast.model.verdicts import GREEN, Verdict

ProblemVerdict = Literal["failed", "inconclusive", "skipped"]


@dataclass(frozen=True)
class Problem:
    """Something that keeps a scenario from passing."""

    verdict: ProblemVerdict
    message: str
    phase: str | None = None
    probe: str | None = None  # This is the name of the step or probe.
    id: str | None = None
    where: str | None = None
    expected: str | None = None
    observed: str | None = None
    subject: Subject | None = field(default=None, compare=False)

    @property
    def at(self) -> tuple[str | None, str | None]:
        return self.phase, self.id or self.probe

    def as_failure(self) -> Failure:
        return Failure(
            phase=self.phase,
            probe=self.probe,
            id=self.id,
            message=self.message,
            where=self.where,
            expected=self.expected,
            observed=self.observed,
        )


@dataclass(frozen=True)
class ExpectedFailure:
    """A catalogue's `known-failure`, with its reference looked up in the manifest."""

    written: str
    location: Location
    where: str | None  # This is the line of the catalogue.
    pattern: str | None = None

    def why_not(self, problem: Problem) -> str | None:
        """Why this problem is another one than the known failure, or None if it is the known one."""
        if problem.at != self.location:
            return f"the known failure is at {self.written}, not here"
        texts = (problem.message, problem.observed or "")
        if self.pattern and not any(re.search(self.pattern, text, re.MULTILINE) for text in texts):
            return f"the known failure here matches /{self.pattern}/, and this does not"
        return None


class Outcome:
    def __init__(self) -> None:
        self.problems: list[Problem] = []  # The first one gives the verdict, and is the headline in reports.
        self.verdict: Verdict | None = None

    @property
    def headline(self) -> Problem | None:
        return self.problems[0] if self.problems else None

    @property
    def blames_only_the_tool(self) -> bool:
        """This is also true if there is no problem at all."""
        return all(problem.verdict == "failed" for problem in self.problems)

    def cast_doubt(self, reason: str, observed: str = "") -> None:
        """Part of the story did not happen, so neither a pass nor a failure proves anything."""
        if headline := self.headline:
            message = f"{reason}, so this may mean nothing: {headline.message}"
            doubt = dataclasses.replace(headline, verdict="inconclusive", message=message, subject=None)
        else:
            doubt = Problem("inconclusive", reason)
        if observed:
            doubt = dataclasses.replace(doubt, expected=None, observed=observed)
        self.problems.insert(0, doubt)

    def settle(self, checks: int) -> Verdict:
        """`checks` is how many `expect` probes had something to say."""
        if not self.problems and not checks:
            self.problems.append(Problem("inconclusive", "nothing was checked: no `expect` probe applied to this tool"))
        self.verdict = self.problems[0].verdict if self.problems else "passed"
        return self.verdict

    def apply_known_failure(self, known: ExpectedFailure) -> None:
        """The known failure is green. Any other failure is red, and so is a pass, since the entry is then stale."""
        if self.verdict == "passed":
            message = (
                f"the known failure at {known.written} did not happen; if it is fixed, remove it from the catalogue"
            )
            self.problems.append(Problem("failed", message, *known.location, where=known.where))
            self.verdict = "failed"
        elif self.verdict == "failed":
            # Two probes that look at one damaged file see one failure.
            seen = {(problem.probe, problem.observed) for problem in self.problems if not known.why_not(problem)}
            for problem in self.problems:
                if known.pattern and problem.observed and (problem.probe, problem.observed) in seen:
                    continue
                if reason := known.why_not(problem):
                    self.problems.insert(0, dataclasses.replace(problem, message=f"{problem.message} ({reason})"))
                    return
            self.verdict = "known-failure"

    def mark_inconclusive(self, message: str) -> None:
        """Something went wrong around the story. That cannot leave the scenario green, nor replace its failure."""
        if self.verdict is None or self.verdict in GREEN:
            self.verdict = "inconclusive"
            self.problems.insert(0, Problem("inconclusive", message))
