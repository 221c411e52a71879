"""`outlast accept`."""

from __future__ import annotations

import argparse

from outlast.cli.settings import settings_from
from outlast.files import reader
from outlast.sweep.accepting import AcceptSettings, accept


def main(arguments: argparse.Namespace) -> int:
    accepted = accept(settings_from(arguments, AcceptSettings))
    for path in (accepted.manifest, accepted.catalogue):
        print(f"wrote {reader.shown(path)}")
    print(f"{accepted.scenario} is now a known failure; commit both files")
    return 0
