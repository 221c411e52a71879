"""How many faults a sweep tries in a minute, beside an earlier release."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
from pathlib import Path

from measuring import HERE, Argv, Settings, measure, print_heading, print_row
from support import BOXCTL

RELEASE = "11af204"
BUDGET = "90s"
INCONCLUSIVE = 3  # A sweep that runs out of its budget exits with this.


def sweep(settings: Settings) -> None:
    """Each release sweeps its own boxctl. A rate counts the whole command, with its reference runs and its reports."""
    folder = settings.folder
    old = folder / RELEASE
    old.mkdir()
    archive = subprocess.run(["git", "archive", RELEASE], cwd=HERE.parent, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x"], cwd=old, input=archive.stdout, check=True)
    subprocess.run([sys.executable, "-m", "compileall", "-q", old / "src", old / "fixtures"], check=True)

    checkouts = {RELEASE: old, "This checkout": HERE.parent}
    figures: dict[str, list[tuple[float, float]]] = {name: [] for name in checkouts}
    for name in [*checkouts, *reversed(checkouts)]:  # In this order, a drift in speed favours neither.
        figures[name].append(_sweep_with(checkouts[name], folder))

    print_heading("`outlast sweep create --tool boxctl`", "Faults a minute", "Ratio", "Commands for each fault")
    old_rate = statistics.mean(rate for rate, _ in figures[RELEASE])
    for name, runs in figures.items():
        rates, commands = zip(*runs, strict=True)
        rates_text = " and ".join(f"{rate:.0f}" for rate in rates)
        print_row(name, rates_text, statistics.mean(rates) / old_rate, f"{statistics.mean(commands):.1f}")


def _sweep_with(checkout: Path, folder: Path) -> tuple[float, float]:
    """Return the faults that passed in a minute, and how many commands were run for each."""
    profile = checkout / BOXCTL.relative_to(HERE.parent)
    argv: Argv = [sys.executable, "-m", "outlast", "sweep", "create", "--tool", profile]
    argv += ["--budget", BUDGET, "--reports", "reports"]
    cost = measure(argv, folder, codes=[0, INCONCLUSIVE], env={"PYTHONPATH": str(checkout / "src")})
    run_folder = folder / "reports/latest"
    grid = json.loads((run_folder / "sweep.json").read_text())["grid"]
    passed = sum(cell["status"] == "passed" for row in grid for cell in row["faults"].values())
    commands = sum(log.read_text().count('"command-start"') for log in run_folder.glob("scenarios/*/events.jsonl"))
    return passed / cost.seconds * 60, commands / passed
