"""The gate's rule: it passes only if every required scenario has passed for this plan and this commit."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from outlast.ci import executables
from outlast.ci.gathering import Gathered
from outlast.model.results import Result, Results, Tested
from outlast.model.verdicts import GREEN, WORST_FIRST, RunVerdict, Verdict
from outlast.run.plan_file import Plan, Planned


@dataclass(frozen=True)
class Finding:
    """What the gate found for one scenario of the plan."""

    planned: Planned
    status: Verdict | Literal["missing", "stale"]
    why: str = ""
    result: Result | None = None

    @property
    def green(self) -> bool:
        return self.status in GREEN


@dataclass(frozen=True)
class Decision:
    plan: Plan
    findings: list[Finding]  # Those that keep the gate from passing come first.
    problems: list[str]  # Any one of these keeps the gate from passing.
    tools: list[Tested]
    absent: list[str]

    @property
    def required(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.planned.required]

    @property
    def verdict(self) -> RunVerdict:
        if any(finding.status == "failed" for finding in self.required):
            return "failed"
        if self.problems or not all(finding.green for finding in self.required):
            return "inconclusive"
        return "passed"

    @property
    def headline(self) -> str:
        if self.required:
            counts = Counter(finding.status for finding in self.required)
            parts = [f"{counts['passed']} of {len(self.required)} required scenarios passed"]
            parts += [f"{count} {status}" for status, count in sorted(counts.items()) if status != "passed"]
            return ", ".join(parts)
        if ran := [finding for finding in self.findings if finding.result]:
            return f"the plan requires no scenario, and only {len(ran)} optional ran"
        return "the plan requires no scenario, and nothing ran"


def decide(plan: Plan, gathered: Gathered, commit: str | None) -> Decision:
    """Judge each planned scenario by its own results. A run's overall verdict is never taken for a pass."""
    problems = list(gathered.unreadable)
    if commit and commit != plan.commit:
        problems.append(f"the plan is stale: it is for the commit {plan.commit}, not {commit}")

    required_ids = {planned.id for planned in plan.scenarios if planned.required}
    current: list[Result] = []
    stale_by_id: dict[str, str] = {}
    for path, run in gathered.runs.items():
        if why := _why_stale(run, plan):
            problems.append(f"{path} is stale: it {why}")
            stale_by_id |= {result.id: f"its only result {why}" for result in run.scenarios}
        else:
            problems += [f"{path}: {problem}" for problem in run.problems]
            if run.verdict == "cancelled" and any(result.id in required_ids for result in run.scenarios):
                problems.append(f"{path} is from a run that did not finish")
            current += [result for result in run.scenarios if not result.build]

    attempts_by_id: dict[str, list[Result]] = {}
    for result in current:
        attempts_by_id.setdefault(result.id, []).append(result)
    findings = []
    for planned in plan.scenarios:
        if planned.id in attempts_by_id:
            findings.append(_judge(planned, attempts_by_id[planned.id]))
        elif planned.id in stale_by_id:
            findings.append(Finding(planned, "stale", stale_by_id[planned.id]))
        elif planned.shard:
            findings.append(Finding(planned, "missing", f"shard {planned.shard} gave no result"))
        else:
            findings.append(Finding(planned, "missing", "it needs a self-hosted runner"))
    findings.sort(key=lambda finding: (finding.green, not finding.planned.required, finding.status != "failed"))

    conclusive = [result for result in current if result.verdict in (*GREEN, "failed")]
    tools = [tool for result in conclusive for tool in result.tools]
    problems += executables.differences(conclusive)
    return Decision(plan, findings, problems, tools, gathered.absent)


def _why_stale(run: Results, plan: Plan) -> str | None:
    if run.commit != plan.commit:
        return f"is for the commit {run.commit}, not {plan.commit}"
    if run.plan != plan.plan:
        return "is not from this plan"
    if run.modified:
        return f"is from a modified tree, and not from the commit; these differed: {run.modified_words}"
    return None


def _judge(planned: Planned, attempts: list[Result]) -> Finding:
    """The worst attempt counts, leaving out the inconclusive ones that a later attempt replaced."""
    counted = [attempt for attempt in attempts if not _is_replaced(attempt, last=attempts[-1])] or attempts
    worst = min(counted, key=lambda attempt: WORST_FIRST.index(attempt.verdict))
    if worst.verdict in GREEN and not (worst.tool and worst.tool.path):
        return Finding(planned, "inconclusive", "its result does not say which executable was tested", worst)
    reasons = [worst.summary] if worst.summary else []
    if len(counted) < len(attempts):
        reasons.append(f"retried after {len(attempts) - len(counted)} inconclusive")
    return Finding(planned, worst.verdict, "; ".join(reasons), worst)


def _is_replaced(attempt: Result, last: Result) -> bool:
    shard_was_run_again = attempt is not last and attempt.attempt == last.attempt
    return attempt.verdict == "inconclusive" and (attempt.retried or shard_was_run_again)
