"""`outlast init`."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from outlast.campaigns.init import InitSettings, init


def main(arguments: argparse.Namespace) -> int:
    new_suite = init(InitSettings(folder=arguments.folder, tool=arguments.tool))
    advice = "outlast run"
    if new_suite.profile_to_edit:
        advice = f"edit {new_suite.profile_to_edit}, then {advice}"
    if new_suite.folder != Path():
        advice = f"cd {shlex.quote(str(new_suite.folder))}, {advice}"
    print(f"wrote a suite for {new_suite.tool} in {new_suite.folder}")
    print(f"next: {advice}")
    return 0
