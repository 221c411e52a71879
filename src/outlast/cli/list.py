"""`outlast list`."""

from __future__ import annotations

import argparse
import json
import sys

from outlast.player import selection
from outlast.reports import tables


def main(arguments: argparse.Namespace) -> int:
    scenarios = selection.select(arguments.targets, arguments.tool, arguments.suite)
    if arguments.json:
        records = [
            {
                "id": scenario.id,
                "suites": scenario.listing.suites,
                "needs": sorted(scenario.needs),
                "title": scenario.title,
            }
            for scenario in scenarios
        ]
        print(json.dumps(records, indent=1))
    elif scenarios:
        rows = [
            (scenario.id, ",".join(scenario.listing.suites), ",".join(sorted(scenario.needs)), scenario.title)
            for scenario in scenarios
        ]
        print(tables.table(("SCENARIO", "SUITES", "NEEDS", "TITLE"), rows))
    else:
        print(f"outlast: {selection.why_nothing(arguments.suite)}", file=sys.stderr)
    return 0
