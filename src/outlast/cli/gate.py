"""`outlast gate`."""

from __future__ import annotations

import argparse
import contextlib
import sys
from pathlib import Path

from outlast.campaigns.ci import changes, gate, gathering, plan
from outlast.cli.tables import print_table
from outlast.errors import Invalid
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import markdown, terminal, text


def main(arguments: argparse.Namespace) -> int:
    try:
        made = plan.load(Path(arguments.plan))
    except Invalid as error:
        # A comment that is left as it was could go on showing an earlier green.
        red = gate.heading("inconclusive") + f"No plan: {markdown.code(error)}"
        _write(arguments, red, red)
        raise
    gathered = gathering.gather(arguments.results)
    decision = gate.decide(made, gathered, arguments.commit or _checked_out(made))
    _write(
        arguments, *(gate.to_markdown(decision, limit) for limit in (markdown.SUMMARY_LIMIT, markdown.COMMENT_LIMIT))
    )
    if decision.findings:
        rows = [
            [one.status, one.planned.id, "required" if one.planned.required else "optional", one.why[:200]]
            for one in decision.findings
        ]
        print_table(("RESULT", "SCENARIO", "PLAN", "WHY"), rows)
    lines = [f"tested: {tool.path} ({tool.version})" for tool in decision.tools]
    lines += [f"there are no results at {place}" for place in gathered.absent] + decision.problems
    for line in dict.fromkeys(lines):
        print(text.safe(line))
    print(f"{terminal.coloured(decision.verdict, sys.stdout)}: {decision.headline}")
    return EXIT_CODES[decision.verdict]


def _checked_out(made: plan.Plan) -> str | None:
    """HEAD, if this is the repository that the plan was made in."""
    with contextlib.suppress(Invalid):
        changes.git(Path.cwd(), "cat-file", "-e", "--end-of-options", made.commit or "")
        return changes.git(Path.cwd(), "rev-parse", "HEAD")
    return None


def _write(arguments: argparse.Namespace, summary: str, comment: str) -> None:
    if arguments.summary:
        markdown.append(Path(arguments.summary), summary)
    if arguments.comment:
        Path(arguments.comment).write_text(comment + "\n", encoding="utf-8")
