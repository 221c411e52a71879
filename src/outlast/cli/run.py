"""`outlast run`."""

from __future__ import annotations

import argparse
import sys

from outlast.cli.listener import TerminalListener
from outlast.cli.settings import execution_from, selection_from, settings_from
from outlast.files import reader
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import terminal, text
from outlast.run.scenarios import RunOutcome, RunSettings, run


def main(arguments: argparse.Namespace) -> int:
    settings = settings_from(
        arguments, RunSettings, selection=selection_from(arguments), execution=execution_from(arguments)
    )
    # A live display would draw over the user's shell.
    outcome = run(settings, TerminalListener(show_results=True, live=not settings.shell_on_failure))
    _print(outcome)
    return EXIT_CODES[outcome.verdict]


def _print(outcome: RunOutcome) -> None:
    results = outcome.results
    for name, detail in outcome.flaky.items():
        print(f"flaky: {name} was {detail}")
    for problem in results.problems:
        print(text.safe(problem), file=sys.stderr)
    verdict = terminal.coloured(results.verdict, sys.stdout)
    print(f"\n{verdict}: {results.tally}, in {results.duration_s:.1f}s{results.advice}")
    print(f"report: {reader.shown(outcome.folder / 'report.html')}")
