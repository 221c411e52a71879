"""How many faults a sweep judges and how soon it finds a bug, beside the last release."""

from __future__ import annotations

import functools
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

import stages
from measuring import HERE, Settings, measure, outlast, print_heading, print_row
from support import BOXCTL

from outlast.model import results, sweeps

RELEASE = "f5d797f"
GIT = HERE / "tools/git-config/tool.yaml"
BROKEN_BUILDS = ("no-fsync", "wipes-registry", "stale-lock", "no-restart-policy", "last-writer-wins")
PASSED, INCONCLUSIVE = 0, 3
HEADING = ("Sweep", "Seconds", "Faults played", "A minute", "Sampled", "Untried", "Findings")
UNPLAYED = ("untried", "alike", "shared", "sampled")


class Version(NamedTuple):
    boxctl: Path
    env: dict[str, str]


TODAY = Version(BOXCTL, {})


@functools.cache
def _release(folder: Path) -> Version:
    """It runs from its own source, on today's libraries."""
    checkout = folder / RELEASE
    checkout.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE.parent)
    subprocess.run(["tar", "-x"], input=archive, cwd=checkout, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", "src", "fixtures/boxctl"], cwd=checkout, check=True)
    return Version(checkout / "fixtures/boxctl/tool.yaml", {"PYTHONPATH": str(checkout / "src")})


def sweep(settings: Settings) -> None:
    """A rate counts the whole command, with its traced runs, its replays and its reports."""
    folder, release = settings.folder, _release(settings.folder)
    print_heading(*HEADING)
    _sweep(
        folder, f"boxctl at {RELEASE}, for five minutes", [INCONCLUSIVE], release.boxctl, "--budget=5m", env=release.env
    )
    report = _sweep(folder, "boxctl, whole", [PASSED], BOXCTL, "--budget=30m")
    played = results.load(folder / "reports/latest" / results.FILE).scenarios
    seconds = stages.seconds_by_stage(played)
    print_heading("A stage of that sweep", "Seconds", "Share")
    for stage in stages.STAGES:
        print_row(stage, seconds[stage], f"{seconds[stage] / seconds.total():.0%}")
    struck_s = stages.seconds_until_every_verb_is_struck(report, played)
    print(f"\nEvery verb had had its kill, its power cut and its reboot after {struck_s:.0f} s.")


def findings(settings: Settings) -> None:
    folder, release = settings.folder, _release(settings.folder)
    print_heading("Seconds to the first confirmed finding", "Today", f"At {RELEASE}")
    print_row("git", *(_seconds_to_a_finding(folder, each, GIT) for each in (TODAY, release)))
    for build in BROKEN_BUILDS:
        seconds = [_seconds_to_a_finding(folder, each, each.boxctl, "--build", build) for each in (TODAY, release)]
        print_row(f"boxctl's `{build}`", *seconds)


def _sweep(
    folder: Path, name: str, codes: list[int], profile: Path, *flags: str, env: dict[str, str] | None = None
) -> sweeps.SweepReport:
    """Print its row."""
    cost = measure(outlast("sweep", "--tool", profile, *flags), folder, codes, env)
    report = sweeps.load(folder / "reports/latest" / sweeps.FILE)
    played = sum(entry.status not in UNPLAYED for entry in report.ledger)
    sampled = sum(cell.sampled for row in report.verbs.values() for cell in row.values())
    rate = round(played / cost.seconds * 60)
    print_row(name, round(cost.seconds), played, rate, sampled, sum(report.untried.values()), len(_found(report)))
    return report


def _found(report: sweeps.SweepReport) -> set[str]:
    return {finding.id for finding in report.causes if finding.status == "new"}


def _seconds_to_a_finding(folder: Path, version: Version, profile: Path, *flags: str) -> int | str:
    """The sweep is interrupted as soon as it prints one."""
    began = time.perf_counter()
    argv = outlast("sweep", "--tool", profile, "--budget", "4m", *flags)
    with subprocess.Popen(argv, cwd=folder, env=os.environ | version.env, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        has_found = any(line.startswith("found: ") for line in process.stdout)
        seconds = time.perf_counter() - began
        process.send_signal(signal.SIGINT)
        process.communicate()
    return round(seconds) if has_found else "none"
