"""The gate's decision as Markdown, for a job summary or a pull request comment."""

from __future__ import annotations

from outlast.ci.decision import Decision, Finding
from outlast.errors import Invalid
from outlast.model.verdicts import RunVerdict
from outlast.reports import markdown

COMMENT_MARK = "<!-- outlast-gate -->"  # A workflow finds its earlier comment by this mark.


def render(decision: Decision, limit: int) -> str:
    """The verdict and whatever is wrong come first, so that they survive a cut to `limit` bytes."""
    red = [finding for finding in decision.findings if not finding.green]
    green = [finding for finding in decision.findings if finding.green]
    opening = f"{_heading(decision.verdict)}{decision.headline.capitalize()}."
    if decision.plan.commit:
        opening += f" Commit {markdown.code(decision.plan.commit[:12])}."

    blocks = [opening]
    blocks += [f"\n⚠️ {markdown.code(problem)}" for problem in decision.problems]
    blocks += _table(red)
    blocks += markdown.tested(decision.tools)
    blocks += [markdown.details(finding.result) for finding in red if finding.result and finding.result.failure]
    blocks += _table(green)
    blocks += markdown.notes(finding.result for finding in green if finding.result)
    blocks += [f"\nPlan: {markdown.code(note)}" for note in decision.plan.notes]
    return markdown.fit(blocks, limit)


def without_plan(error: Invalid) -> str:
    return f"{_heading('inconclusive')}No plan: {markdown.code(error)}"


def _heading(verdict: RunVerdict) -> str:
    return f"## Outlast gate: {markdown.marked(verdict)}\n{COMMENT_MARK}\n\n"


def _table(findings: list[Finding]) -> list[str]:
    rows = [
        (
            markdown.marked(finding.status),
            markdown.code(finding.planned.id),
            "required" if finding.planned.required else "optional",
            markdown.code(finding.why),
        )
        for finding in findings
    ]
    return markdown.table(("Result", "Scenario", "Plan", "Why"), rows)
