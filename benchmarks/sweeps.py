"""How many faults a sweep judges, how soon it finds a bug, and whether its shortcuts lose any."""

from __future__ import annotations

import signal
import subprocess
import time
from pathlib import Path

from measuring import HERE, Settings, measure, outlast, print_heading, print_row
from support import BOXCTL

from outlast.model import sweeps

GIT = HERE / "git.yaml"
BROKEN_BUILDS = ("no-fsync", "wipes-registry", "stale-lock", "no-restart-policy", "last-writer-wins")
FAILED, INCONCLUSIVE = 1, 3


def sweep(settings: Settings) -> None:
    """A rate counts the whole command, with its traced runs, its replays and its reports."""
    print_heading("Sweep", "Seconds", "Faults played", "A minute", "Sampled", "Findings")
    _sweep(settings.folder, "boxctl, for two minutes", INCONCLUSIVE, BOXCTL, "--budget", "2m")
    by_default = _sweep(settings.folder, "git, whole", FAILED, GIT)
    in_full = _sweep(settings.folder, "git, whole, with `--no-shortcuts`", FAILED, GIT, "--no-shortcuts")
    print(f"\nThe shortcuts lost {', '.join(sorted(in_full - by_default)) or 'no finding'}.")


def findings(settings: Settings) -> None:
    print_heading("The first confirmed finding", "Seconds")
    print_row("git", _seconds_to_a_finding(settings.folder, GIT))
    for build in BROKEN_BUILDS:
        print_row(f"boxctl's `{build}`", _seconds_to_a_finding(settings.folder, BOXCTL, "--build", build))


def _sweep(folder: Path, name: str, code: int, profile: Path, *flags: str) -> set[str]:
    """Print its row, and return the ids of its confirmed findings."""
    cost = measure(outlast("sweep", "--tool", profile, *flags), folder, codes=[code])
    report = sweeps.load(folder / "reports/latest" / sweeps.FILE)
    cells = [cell for part in (report.verbs, report.stories) for row in part.values() for cell in row.values()]
    played, sampled = sum(cell.tried for cell in cells), sum(cell.sampled for cell in cells)
    found = {finding.id for finding in report.causes if finding.status == "new"}
    print_row(name, round(cost.seconds), played, round(played / cost.seconds * 60), sampled, len(found))
    return found


def _seconds_to_a_finding(folder: Path, profile: Path, *flags: str) -> int | str:
    """The sweep is interrupted as soon as it prints one."""
    began = time.perf_counter()
    argv = outlast("sweep", "--tool", profile, "--budget", "4m", *flags)
    with subprocess.Popen(argv, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        has_found = any(line.startswith("found: ") for line in process.stdout)
        seconds = time.perf_counter() - began
        process.send_signal(signal.SIGINT)
        process.communicate()
    return round(seconds) if has_found else "none"
