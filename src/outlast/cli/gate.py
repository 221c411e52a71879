"""`outlast gate`."""

from __future__ import annotations

import argparse
import sys

from outlast.ci.decision import Decision
from outlast.ci.gate import GateSettings, gate
from outlast.cli.settings import settings_from
from outlast.model.results import PREVIOUS_RELEASE, Tested
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import tables, terminal, text


def main(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments, GateSettings)
    decision = gate(settings)
    _print(decision)
    return EXIT_CODES[decision.verdict]


def _print(decision: Decision) -> None:
    if decision.findings:
        rows = [
            (
                finding.status,
                finding.planned.id,
                "required" if finding.planned.required else "optional",
                finding.why[: terminal.LONGEST_REASON],
            )
            for finding in decision.findings
        ]
        print(tables.table(("RESULT", "SCENARIO", "PLAN", "WHY"), rows))
    lines = [f"{_role_of(tool)}: {tool.path} ({tool.version})" for tool in decision.tools]
    lines += [f"there are no results at {place}" for place in decision.absent]
    for finding in decision.findings:
        if finding.green and finding.result:
            lines += [f"{finding.planned.id}: {line}" for line in text.note_lines(finding.result)]
    lines += decision.problems
    for line in dict.fromkeys(lines):
        print(text.safe(line))
    print(f"{terminal.coloured(decision.verdict, sys.stdout)}: {decision.headline}")


def _role_of(tool: Tested) -> str:
    return "upgraded from" if tool.name.endswith(PREVIOUS_RELEASE) else "tested"
