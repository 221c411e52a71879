"""`outlast run`."""

from __future__ import annotations

import argparse
import os
import sys

from outlast.cli.session import Session
from outlast.errors import Invalid
from outlast.files import selection
from outlast.reports.results import EXIT_CODES
from outlast.runner import job, shell


def main(arguments: argparse.Namespace) -> int:
    if arguments.shell_on_failure:
        _check_terminal(arguments)
    scenarios = selection.select(arguments.targets, arguments.tool, arguments.suite)
    jobs = job.for_scenarios(scenarios, arguments.exe, arguments.build, arguments.repeat)
    session = Session(arguments)
    if not jobs:
        print(f"outlast: {selection.why_nothing(arguments.suite)}", file=sys.stderr)
    found = session.execute(jobs)
    session.conclude(found)
    return EXIT_CODES[found.verdict]


def _check_terminal(arguments: argparse.Namespace) -> None:
    if arguments.workers not in (None, "0", "1"):
        raise Invalid("--shell-on-failure needs one worker; leave out -n")
    try:
        os.close(os.open(shell.TERMINAL, os.O_RDWR))
    except OSError:
        raise Invalid("--shell-on-failure needs a terminal") from None
