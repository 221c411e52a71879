"""`outlast sweep`."""

from __future__ import annotations

import argparse
import sys

from outlast.campaigns.sweep import NotRecorded, SweepOutcome, SweepSettings, sweep
from outlast.campaigns.sweep.points import FAULTS
from outlast.campaigns.sweep.report import HTML_FILE, GridRow, ReportedCause
from outlast.cli.listener import TerminalListener
from outlast.cli.settings import execution_from
from outlast.errors import Invalid
from outlast.files import reader, types
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import terminal, text


def main(arguments: argparse.Namespace) -> int:
    try:
        budget_s = types.seconds(arguments.budget)
    except ValueError as error:
        raise Invalid(f"--budget: {error}") from None
    settings = SweepSettings(
        tool=arguments.tool,
        verb="-".join(arguments.verb),
        execution=execution_from(arguments),
        exe=arguments.exe,
        build=arguments.build,
        budget_s=budget_s,
        with_manifest=arguments.with_manifest,
    )
    try:
        outcome = sweep(settings, TerminalListener())
    except NotRecorded as error:
        print(text.explain(error.result))
        raise
    _print(outcome)
    return EXIT_CODES[outcome.verdict]


def _print(outcome: SweepOutcome) -> None:
    report = outcome.report
    heads = ["POINT", *(fault.upper() for fault in FAULTS)]
    print(terminal.table(heads, [_table_row(row) for row in report.grid]))

    lines = [f"waived: {check}: {reason}" for check, reason in report.waived.items()]
    for cause in report.causes:
        lines += ["", *_describe_cause(cause)]
    for cell in outcome.cells:
        if cell.result and cell.status not in ("passed", "failed", "untried"):
            lines.append(f"{cell.status}: {cell}: {cell.result.summary}")
    if untried := [cell for cell in outcome.cells if cell.status == "untried"]:
        lines.append(f"the budget left {len(untried)} untried; raise it with --budget")
    print(text.safe("\n".join(lines)))

    print(f"{terminal.coloured(report.verdict, sys.stdout)}: {report.tally}")
    print(f"report: {reader.shown(outcome.folder / HTML_FILE)}")


def _table_row(row: GridRow) -> list[str]:
    return [row.point, *(row.faults[fault].status if fault in row.faults else "" for fault in FAULTS)]


def _describe_cause(cause: ReportedCause) -> list[str]:
    first, *others = cause.cells
    return [
        f"{cause.at}: {cause.words}",
        f"  after {first}, and {len(others)} more" if others else f"  after {first}",
        f"  reproduced by {cause.manifest}" if cause.manifest else "  a replay did not fail in the same way",
    ]
