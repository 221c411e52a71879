"""`outlast bisect`."""

from __future__ import annotations

import argparse

from outlast.cli.listener import TerminalListener
from outlast.cli.settings import settings_from
from outlast.files import reader
from outlast.model.verdicts import EXIT_CODES
from outlast.reports import text
from outlast.run.bisect import BisectSettings, bisect
from outlast.run.settings import Execution


def main(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments, BisectSettings, execution=settings_from(arguments, Execution, workers=1))
    outcome = bisect(settings, TerminalListener())
    commits = [f"{commit} {subject}" for commit, subject in outcome.suspects.items()]
    step = outcome.first_bad
    if step and step.result:
        lines = [f"the first bad commit is {commits[0]}", step.why, *filter(None, [text.cause_of(step.result)])]
    else:
        lines = ["some commits could not be judged, so the first bad one is among these:", *commits]
    print(text.safe("\n".join(["", *lines])))
    print(f"report: {reader.shown(outcome.folder / 'report.html')}")
    return EXIT_CODES["passed" if step else "inconclusive"]
