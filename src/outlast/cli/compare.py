"""`outlast compare`."""

from __future__ import annotations

import argparse
import json

from outlast.ci.compare import CompareSettings, compare
from outlast.cli.listener import TerminalListener
from outlast.cli.settings import settings_from
from outlast.reports import tables, text


def main(arguments: argparse.Namespace) -> int:
    settings = settings_from(arguments, CompareSettings)
    comparison = compare(settings, TerminalListener())
    if arguments.json:
        print(json.dumps(comparison.news, indent=1))
        return 0
    if comparison.rows:
        print(tables.table(("NEWS", "SCENARIO", "DETAIL"), comparison.rows))
    print(text.safe("\n".join([*comparison.coverage, comparison.tally])))
    return 0
