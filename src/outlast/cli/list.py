"""`outlast list`."""

from __future__ import annotations

import argparse
import json
import sys

from outlast.cli.tables import print_table
from outlast.runner import selection


def main(arguments: argparse.Namespace) -> int:
    scenarios = selection.select(arguments.targets, arguments.tool, arguments.suite)
    rows = [
        {"id": one.id, "suites": one.listing.suites, "needs": sorted(one.needs), "title": one.title}
        for one in scenarios
    ]
    if arguments.json:
        print(json.dumps(rows, indent=1))
    elif not rows:
        print(f"outlast: {selection.why_nothing(arguments.suite)}", file=sys.stderr)
    else:
        cells = [[value if isinstance(value, str) else ",".join(value) for value in row.values()] for row in rows]
        print_table(["SCENARIO", "SUITES", "NEEDS", "TITLE"], cells)
    return 0
