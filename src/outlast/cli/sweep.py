"""`outlast sweep`."""

from __future__ import annotations

import argparse
import sys
import textwrap

from outlast.cli.listener import TerminalListener
from outlast.cli.settings import execution_from
from outlast.errors import Invalid
from outlast.files import reader, types
from outlast.model.sweeps import ReportedFinding, Summary, SweepReport
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import tables, terminal, text
from outlast.sweep import NotRecorded, SweepOutcome, SweepSettings, sweep
from outlast.sweep.report import HTML_FILE, faults_in, remarks

MOST_EVIDENCE = 500


def main(arguments: argparse.Namespace) -> int:
    try:
        budget_s = types.seconds(arguments.budget)
    except ValueError as error:
        raise Invalid(f"--budget: {error}") from None
    settings = SweepSettings(
        tool=arguments.tool,
        verb="-".join(arguments.verb) or None,
        execution=execution_from(arguments),
        exe=arguments.exe,
        build=arguments.build,
        previous=arguments.previous,
        budget_s=budget_s,
        with_manifest=arguments.with_manifest,
        faults=tuple(arguments.fault),
        stop_at_first=arguments.stop_at_first,
        shortcuts=not arguments.no_shortcuts,
        shard=arguments.shard,
        resume=tuple(arguments.resume),
        seed=arguments.seed,
    )
    try:
        outcome = sweep(settings, TerminalListener())
    except NotRecorded as error:
        print(text.explain(error.result))
        raise
    _print(outcome, settings.stop_at_first and outcome.verdict == "failed")
    return EXIT_CODES[outcome.verdict]


def _print(outcome: SweepOutcome, stopped_at_first: bool) -> None:
    report = outcome.report
    if report.verbs:
        heads = ["FAULT", *(verb.upper() for verb in report.verbs)]
        rows = [[fault, *(_cell_text(row.get(fault)) for row in report.verbs.values())] for fault in faults_in(report)]
        print(tables.table(heads, rows))
    for name, scenarios in report.stories.items():
        print(f"\n{tables.table([name.upper(), ''], [[fault, cell.status] for fault, cell in scenarios.items()])}")

    lines = [""]
    lines += [f"left out: `{verb}`: {reason}" for verb, reason in report.left_out.items()]
    for scenario in outcome.stories:
        if scenario.result and scenario.status in ("inconclusive", "skipped") and not scenario.has_a_question:
            lines.append(f"{scenario.status}: {scenario.title}: {scenario.result.summary}")
    lines += [*_describe_untried(report, stopped_at_first), *remarks(report)]
    for finding in (*report.causes, *report.fixed):
        lines += ["", *_describe(finding)]
    print(text.safe("\n".join([*lines, ""])))

    print(f"{terminal.coloured(report.verdict, sys.stdout)}: {report.tally}")
    print(f"report: {reader.shown(outcome.folder / HTML_FILE)}")


def _cell_text(cell: Summary | None) -> str:
    if cell is None:
        return ""
    return f"{cell.status} {cell.tried}/{cell.total}"


def _describe_untried(report: SweepReport, stopped_at_first: bool) -> list[str]:
    cause, advice = "the budget", "; raise it with --budget"
    if stopped_at_first:
        cause, advice = "--stop-at-first", ""
    elif report.verdict == "cancelled":
        cause, advice = "the interrupt", ""
    lines = []
    if report.untried:
        kinds = ", ".join(f"{count} {kind}" for kind, count in report.untried.items())
        lines.append(f"{cause} left {sum(report.untried.values())} untried: {kinds}{advice}")
    if report.unrecorded:
        lines.append(f"{cause} left these verbs untried: {', '.join(report.unrecorded)}{advice}")
    return lines


def _describe(finding: ReportedFinding) -> list[str]:
    if finding.status == "fixed":
        return [f"fixed: {finding.id}", f"   {finding.sentence}"]
    if finding.status == "known":
        return [f"known: {finding.id}: {finding.reason}", f"   {finding.title or finding.sentence}"]
    first, *others = finding.cells
    lines = [f"{finding.status}: {finding.id}: {finding.title or finding.harm}"]
    lines += [f"   {finding.sentence}", f"   {finding.opening}"]
    fields = {
        "scenario": f"{first}, and {len(others)} more" if others else first,
        "expected": finding.expected,
        "observed": finding.observed,
        "holds": text.where_it_holds(finding.holds_on),
        "remedy": finding.cause.remedy if finding.cause else None,
    }
    for label, value in fields.items():
        if value:
            indented = textwrap.indent(text.shortened(value, MOST_EVIDENCE), " " * (len(label) + 5))
            lines.append(f"   {label}: {indented.lstrip()}")
    lines.append(f"   reproduced by {finding.manifest}" if finding.manifest else "   no replay has confirmed this")
    return lines
