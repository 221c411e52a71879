"""How many faults a sweep judges, how soon it finds a bug, and whether its shortcuts lose any."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

from measuring import HERE, Argv, Settings, measure, outlast, print_heading, print_row
from support import BOXCTL

RELEASE = "2843b08"
BUDGET = "4m"
BROKEN_BUILDS = ("no-fsync", "wipes-registry", "stale-lock", "no-restart-policy", "last-writer-wins")
# boxctl's gateway is always alive, so only a fault that reboots can share a state. The other two are predicted.
FAULTS_WITH_SHORTCUTS = ("power-cut", "power-cut-all", "kill-reuse-pids", "kill", "race")
FAILED, INCONCLUSIVE = 1, 3


def sweep(settings: Settings) -> None:
    """Each release sweeps its own boxctl. A rate counts the whole command, with its reference runs and its reports."""
    print_heading(f"`outlast sweep --tool boxctl --budget {BUDGET}`", "Judged", "Shared", "A minute", "Ratio")
    rates = []
    for name, checkout in _checkouts(settings.folder).items():
        cost = measure(_sweep_by(checkout), settings.folder, codes=[0, INCONCLUSIVE], env=_env_of(checkout))
        report = _report(settings.folder)
        cells = [cell for part in ("verbs", "stories") for row in report[part].values() for cell in row.values()]
        judged = sum(cell["tried"] for cell in cells)
        rates.append(judged / cost.seconds * 60)
        print_row(name, judged, sum(cell.get("shared", 0) for cell in cells), f"{rates[-1]:.0f}", rates[-1] / rates[0])


def findings(settings: Settings) -> None:
    checkouts = _checkouts(settings.folder)
    print_heading("Seconds to the first confirmed finding", *checkouts, "Ratio")
    for build in BROKEN_BUILDS:
        old, new = (_seconds_to_a_finding(checkout, build, settings.folder) for checkout in checkouts.values())
        print_row(f"`{build}`", *(f"{each:.0f}" if each else "none" for each in (old, new)), old and new and new / old)


def shortcuts(settings: Settings) -> None:
    print_heading("`outlast sweep create`", "Causes with `--no-shortcuts`", "Of those, found by default", "Shared")
    only = [word for fault in FAULTS_WITH_SHORTCUTS for word in ("--fault", fault)]
    for build in BROKEN_BUILDS:
        found = []
        for flags in (["--no-shortcuts"], []):
            argv = outlast("sweep", "create", "--tool", BOXCTL, "--build", build, "--budget", "1h", *only, *flags)
            measure(argv, settings.folder, codes=[FAILED])
            report = _report(settings.folder)
            found.append({(cause["promise"], cause["subject"]) for cause in report["causes"] if cause["manifest"]})
        shared = sum(cell["shared"] for row in report["verbs"].values() for cell in row.values())
        missed = "".join(f"; missed `{promise}/{subject}`" for promise, subject in sorted(found[0] - found[1]))
        print_row(f"`{build}`", len(found[0]), f"{len(found[0] & found[1])}{missed}", shared)


def _checkouts(folder: Path) -> dict[str, Path]:
    old = folder / RELEASE
    if not old.exists():
        old.mkdir()
        archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE.parent, stdout=subprocess.PIPE, check=True)
        subprocess.run(["tar", "-x"], cwd=old, input=archive.stdout, check=True)
        subprocess.run([sys.executable, "-m", "compileall", "-q", old / "src", old / "fixtures"], check=True)
    return {RELEASE: old, "This checkout": HERE.parent}


def _sweep_by(checkout: Path, *words: str) -> Argv:
    options: Argv = ["--tool", checkout / BOXCTL.relative_to(HERE.parent), "--budget", BUDGET, "--reports", "reports"]
    return [sys.executable, "-m", "outlast", "sweep", *options, *words]


def _env_of(checkout: Path) -> dict[str, str]:
    return {"PYTHONPATH": str(checkout / "src")}


def _report(folder: Path) -> Any:
    return json.loads((folder / "reports/latest/sweep.json").read_text())


def _seconds_to_a_finding(checkout: Path, build: str, folder: Path) -> float | None:
    """The sweep is interrupted as soon as it prints one."""
    began = time.perf_counter()
    argv, env = _sweep_by(checkout, "--build", build), os.environ | _env_of(checkout)
    with subprocess.Popen(argv, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        has_found = any(line.startswith("found: ") for line in process.stdout)
        seconds = time.perf_counter() - began
        process.send_signal(signal.SIGINT)
        process.communicate()
    return seconds if has_found else None
