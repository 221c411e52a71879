"""`outlast clean`."""

from __future__ import annotations

import argparse

from outlast.errors import Inconclusive
from outlast.hosts import ledger


def main(_: argparse.Namespace) -> int:
    removed_by_workers = ledger.wait_for_orphans()
    removed, problems = ledger.sweep()
    removed += removed_by_workers
    if removed:
        print(f"removed {removed} {'host' if removed == 1 else 'hosts'} left by killed runs")
    else:
        print("nothing to remove")
    if problems:
        raise Inconclusive("\n".join(f"could not clean up {problem}" for problem in problems))
    return 0
