"""`outlast accept`."""

from __future__ import annotations

import argparse

from outlast.cli.settings import settings_from
from outlast.files import reader
from outlast.sweep.accepting import AcceptSettings, accept


def main(arguments: argparse.Namespace) -> int:
    accepted = accept(settings_from(arguments, AcceptSettings))
    for path in accepted.files:
        print(f"wrote {reader.shown(path)}")
    for waiver in accepted.waivers:
        print(f"waived: {waiver}")
    for scenario in accepted.scenarios:
        print(f"{scenario} is now a known failure")
    print("commit what was written")
    return 0
