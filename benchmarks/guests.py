"""What the host `vm` costs beside `isolated`, with a tool that has no containers."""

from __future__ import annotations

import json
import statistics
from pathlib import Path

from measuring import Settings, measure, outlast, print_heading, print_row

PROFILE = Path(__file__).parent / "tools/git-config/tool.yaml"
MANIFEST = """
version: 1
phases:
  - {name: create, do: [tool: create]}
  - {name: reboot, do: [reboot, tool: status], expect: [registry-entry: preserved]}
"""
SCENARIOS = 6


def vm(settings: Settings) -> None:
    manifest = settings.folder / "reboot-git.yaml"
    manifest.write_text(MANIFEST)
    print_heading("Host", "Until the first scenario has passed, s", "Each later scenario, s", "Peak MB")
    for host in ("isolated", "vm"):
        words = ("run", manifest, "--tool", PROFILE, "--host", host)
        first = measure(outlast(*words), settings.folder)
        measure(outlast(*words, "--repeat", str(SCENARIOS)), settings.folder)
        results = json.loads((settings.folder / "reports/latest/results.json").read_text())["scenarios"]
        each = float(statistics.median(result["duration_s"] for result in results[1:]))
        name = ", ".join(filter(None, (f"`{host}`", results[0]["kernel"])))
        print_row(name, first.seconds, each, round(first.peak_mb))
