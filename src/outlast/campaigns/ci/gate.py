"""The gate: green only if every required scenario has passed for this plan and this commit."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from outlast.campaigns.ci.gathering import Gathered
from outlast.campaigns.ci.plan import Plan, Planned
from outlast.model.results import Result, Tested
from outlast.model.verdicts import GREEN, WORST_FIRST, RunVerdict
from outlast.reports import markdown
from outlast.reports.markdown import code, marked

COMMENT_MARK = "<!-- outlast-gate -->"


@dataclass(frozen=True)
class Finding:
    planned: Planned
    status: str  # a verdict, or missing, or stale
    why: str = ""
    result: Result | None = None

    @property
    def green(self) -> bool:
        return self.status in GREEN


@dataclass(frozen=True)
class Decision:
    plan: Plan
    findings: list[Finding]
    problems: list[str]  # each of these alone makes the gate red
    tools: list[Tested]

    @property
    def required(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.planned.required]

    @property
    def verdict(self) -> RunVerdict:
        if any(finding.status == "failed" for finding in self.required):
            return "failed"
        return "inconclusive" if self.problems or not all(finding.green for finding in self.required) else "passed"

    @property
    def headline(self) -> str:
        counts = Counter(finding.status for finding in self.required)
        if counts:
            others = "".join(f", {count} {status}" for status, count in sorted(counts.items()) if status != "passed")
            return f"{counts['passed']} of {len(self.required)} required scenarios passed{others}"
        ran = sum(finding.result is not None for finding in self.findings)
        return "the plan requires no scenario, and " + (f"only {ran} optional ran" if ran else "nothing ran")


def decide(plan: Plan, gathered: Gathered, commit: str | None) -> Decision:
    problems, current, stale = list(gathered.unreadable), list[Result](), dict[str, str]()
    if commit and commit != plan.commit:
        problems.append(f"the plan is stale: it is for the commit {plan.commit}, not {commit}")
    for path, run in gathered.runs.items():
        if (run.plan, run.commit) == (plan.plan, plan.commit):
            current += [result for result in run.scenarios if not result.build]
            problems += [f"{path}: {problem}" for problem in run.problems]
            continue
        why = (
            f"is for the commit {run.commit}, not {plan.commit}"
            if run.commit != plan.commit
            else "is not from this plan"
        )
        problems.append(f"{path} is stale: it {why}")
        stale |= {result.id: f"its only result {why}" for result in run.scenarios}
    by_id: dict[str, list[Result]] = {}
    for result in current:
        by_id.setdefault(result.id, []).append(result)
    findings = [_judge(planned, by_id.get(planned.id, []), stale.get(planned.id)) for planned in plan.scenarios]
    findings.sort(key=lambda one: (one.green, not one.planned.required, one.status != "failed"))
    tools = [one.tool for one in current if one.tool and one.tool.path and one.verdict in (*GREEN, "failed")]
    return Decision(plan, findings, problems, tools)


def _judge(planned: Planned, attempts: list[Result], stale: str | None) -> Finding:
    """The worst attempt counts. Only an inconclusive one is forgiven, and only for a later one that is not."""
    if not attempts:
        lost = f"shard {planned.shard} gave no result" if planned.shard else "it needs a self-hosted runner"
        return Finding(planned, "stale", stale) if stale else Finding(planned, "missing", lost)
    last = attempts[-1]

    def forgiven(one: Result) -> bool:
        rerun = one.attempt == last.attempt and one is not last  # the whole shard was run again
        return one.verdict == "inconclusive" and (one.retried or rerun)

    counted = [one for one in attempts if not forgiven(one)] or attempts
    worst = min(counted, key=lambda one: WORST_FIRST.index(one.verdict))
    if worst.verdict in GREEN and not (worst.tool and worst.tool.path):
        return Finding(planned, "inconclusive", "its result does not say which executable was tested", worst)
    retried = f"retried after {len(attempts) - len(counted)} inconclusive" if len(counted) < len(attempts) else ""
    return Finding(planned, worst.verdict, "; ".join(filter(None, (worst.summary, retried))), worst)


def heading(verdict: str) -> str:
    return f"## Outlast gate: {marked(verdict)}\n{COMMENT_MARK}\n\n"


def to_markdown(decision: Decision, limit: int) -> str:
    def rows(findings: list[Finding]) -> list[str]:
        cells = [
            (
                marked(one.status),
                code(one.planned.id),
                "required" if one.planned.required else "optional",
                code(one.why),
            )
            for one in findings
        ]
        return markdown.table(("Result", "Scenario", "Plan", "Why"), cells)

    red = [finding for finding in decision.findings if not finding.green]
    commit = f" Commit {code(decision.plan.commit[:12])}." if decision.plan.commit else ""
    blocks = [f"{heading(decision.verdict)}{decision.headline.capitalize()}.{commit}"]
    blocks += [f"\n⚠️ {code(problem)}" for problem in decision.problems]
    blocks += rows(red) + markdown.tested(decision.tools)
    blocks += [markdown.details(finding.result) for finding in red if finding.result and finding.result.failure]
    blocks += rows([finding for finding in decision.findings if finding.green])
    return markdown.fit(blocks + [f"\nPlan: {code(note)}" for note in decision.plan.notes], limit)
