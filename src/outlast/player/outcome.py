"""The problems that a scenario has met, and the rules that turn them into its verdict."""

from __future__ import annotations

import dataclasses
import fnmatch
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from outlast.files.catalogue import KnownFailure
from outlast.files.manifest import Location
from outlast.judge import promises
from outlast.model.results import is_among, is_of_an_earlier_release
from outlast.model.verdicts import GREEN, Verdict
from outlast.player.job import Job
from outlast.player.problems import Problem


@dataclass(frozen=True)
class ExpectedFailure:
    """A catalogue's `known-failure`, with its place looked up in the manifest."""

    written: KnownFailure
    location: Location | None  # One that is known by its finding has none.
    where: str | None  # This is the line of the catalogue.

    def is_the_finding_of(self, problem: Problem) -> bool:
        finding = self.written.finding
        if not finding or not problem.finding:
            return False
        if is_of_an_earlier_release(finding):
            kind = finding.rpartition("-")[0]  # This was a promise, unless the trace seemed to show a cause.
            return kind not in promises.BY_ID or kind == problem.id
        return finding == problem.symptom or is_among(finding, problem.possible_ids)

    def why_not(self, problem: Problem) -> str | None:
        """Why this problem is another one than the known failure, or None if it is the known one."""
        known, breach = self.written, problem.breach
        if known.finding and not self.is_the_finding_of(problem):
            return f"the known finding is {known.finding}, and this is {problem.finding}"
        # A breach has the same identity in whichever phase it shows.
        if self.location and problem.at != self.location and not (breach and breach.promise == self.location.label):
            return f"the known failure is at {known.at}, and this is at {'/'.join(filter(None, problem.at))}"
        if known.subject and not (breach and _is_like(breach.subject, known.subject)):
            return f"the known failure here is about {known.subject}, and this is not"
        texts = (problem.message, problem.observed or "")
        if known.matches and not any(re.search(known.matches, text, re.MULTILINE) for text in texts):
            return f"the known failure here matches /{known.matches}/, and this does not"
        return None


def known_failures(job: Job) -> list[ExpectedFailure]:
    """They belong to the profile's own command, and to no other build, except in a sweep."""
    scenario = job.scenario
    where = str(scenario.place) if scenario.place else None
    listed = [] if job.build and not job.deadline else scenario.listing.known_failure
    return [ExpectedFailure(known, scenario.locate(known.at) if known.at else None, where) for known in listed]


def _is_like(subject: str, pattern: str) -> bool:
    return subject == pattern or fnmatch.fnmatchcase(subject, pattern)


class Outcome:
    def __init__(self, known: Sequence[ExpectedFailure] = ()) -> None:
        self.problems: list[Problem] = []  # The first one gives the verdict, and is the headline in reports.
        self.excused: list[Problem] = []  # These are known failures. The scenario plays on past them.
        self.verdict: Verdict | None = None
        self.checks = 0  # This counts the `expect` probes that had something to say, and a Python scenario's asserts.
        self._known = known

    @property
    def headline(self) -> Problem | None:
        return next(iter([*self.problems, *self.excused]), None)

    def without_known(self, problems: list[Problem]) -> list[Problem]:
        """Set the known failures aside, and the questions about them. Each other failure is told why it is not one."""
        others = []
        for problem in problems:
            reasons = [known.why_not(problem) for known in self._known]
            if not (problem.verdict == "failed" or problem.topic) or not reasons:
                others.append(problem)
            elif None in reasons or self._repeats_a_known_one(problem):
                self.excused.append(self._with_its_known_id(problem))
            elif problem.topic:
                others.append(problem)
            else:
                others.append(dataclasses.replace(problem, message=f"{problem.message} ({reasons[0]})"))
        return others

    def _with_its_known_id(self, problem: Problem) -> Problem:
        ids = (known.written.finding or "" for known in self._known if not known.why_not(problem))
        return dataclasses.replace(problem, known_as=next((i for i in ids if is_among(i, problem.possible_ids)), None))

    def _repeats_a_known_one(self, problem: Problem) -> bool:
        """Two probes that look at one damaged file see one failure."""
        if problem.breach:
            return any(each.breach and each.breach.subject == problem.breach.subject for each in self.excused)
        seen = {(each.probe, each.observed) for each in self.excused}
        return bool(problem.observed) and (problem.probe, problem.observed) in seen

    @property
    def blames_only_the_tool(self) -> bool:
        """This is also true if there is no problem at all."""
        return all(problem.verdict == "failed" for problem in self.problems)

    def cast_doubt(self, reason: str, observed: str = "") -> None:
        """Part of the scenario did not happen, so neither a pass nor a failure proves anything."""
        if self.problems:
            headline = self.problems[0]
            message = f"{reason}, so this may mean nothing: {headline.message}"
            doubt = dataclasses.replace(headline, verdict="inconclusive", message=message, subject=None)
        else:
            doubt = Problem("inconclusive", reason)
        if observed:
            doubt = dataclasses.replace(doubt, expected=None, observed=observed)
        self.problems.insert(0, doubt)

    def settle(self) -> Verdict:
        if not self.problems:
            self.problems += filter(None, map(self._trouble_with, self._known))
        if not self.problems and not self.excused and not self.checks:
            self.problems.append(Problem("inconclusive", "nothing was checked: no `expect` probe applied to this tool"))
        if self.problems:
            self.verdict = self.problems[0].verdict
        else:
            self.verdict = "known-failure" if self.excused else "passed"
        return self.verdict

    def _trouble_with(self, known: ExpectedFailure) -> Problem | None:
        """An entry that is stale is red. One that fits any failure at its place could hide a worse one."""
        at = f"at {known.written.at}" if known.written.at else known.written.finding
        seen = next((problem for problem in self.excused if not known.why_not(problem)), None)
        if seen is None:
            message = f"the known failure {at} did not happen; if it is fixed, remove it from the catalogue"
            phase, label = known.location or (None, None)
            return Problem("failed", message, phase, label, where=known.where, is_stale=True)
        if known.written.matches or known.written.subject or known.written.finding:
            return None
        line = f"subject: {json.dumps(seen.breach.subject)}" if seen.breach else "matches: PATTERN"
        message = f"{seen.message} (the known failure {at} does not say which failure it is; add `{line}` to it)"
        return dataclasses.replace(seen, verdict="inconclusive", message=message)

    def mark_inconclusive(self, message: str) -> None:
        """Something went wrong around the scenario. That cannot leave the scenario green, nor replace its failure."""
        if self.verdict is None or self.verdict in GREEN:
            self.verdict = "inconclusive"
            self.problems.insert(0, Problem("inconclusive", message))
