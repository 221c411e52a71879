"""`outlast clean`."""

from __future__ import annotations

import argparse

from outlast.errors import Inconclusive
from outlast.hosts import ledger


def main(_: argparse.Namespace) -> int:
    removed, troubles = ledger.sweep()
    print(f"removed {removed} host{'s' * (removed > 1)} left by killed runs" if removed else "nothing to remove")
    if troubles:
        raise Inconclusive("\n".join(f"could not clean up {trouble}" for trouble in troubles))
    return 0
