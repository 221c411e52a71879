"""Timing a command, and printing a Markdown table."""

from __future__ import annotations

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from outlast.agent.machine import cgroups

HERE = Path(__file__).resolve().parent
BIN = Path(sys.executable).parent
Argv = list[str | Path]


@dataclass(frozen=True)
class Settings:
    folder: Path  # Commands run here, and it is removed at the end.
    rounds: int  # This is for the comparisons that rank. The other parts need fewer.
    scenarios: int  # A contender plays this many scenarios in a turn.


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # This is the peak memory of the largest process.


def measure(argv: Argv, folder: Path, codes: Sequence[int] = (0,), env: Mapping[str, str] | None = None) -> Cost:
    """Run a command. If it exits with another code than these, its time means nothing, so the benchmark ends."""
    # A new process inherits its parent's peak memory, so a small program has to start the command and measure it.
    peak_kb = folder / "peak"
    timed: Argv = ["/usr/bin/time", "--quiet", "--format=%M", "--output", peak_kb, *argv]
    with (folder / "output").open("w") as output:
        began = time.perf_counter()
        process = subprocess.run(timed, cwd=folder, env={**os.environ, **(env or {})}, stdout=output, stderr=output)
        seconds = time.perf_counter() - began
    if process.returncode not in codes:
        sys.exit(f"{argv} exited {process.returncode}:\n{(folder / 'output').read_text()[-3000:]}")
    return Cost(seconds, int(peak_kb.read_text()) / 1024)


def medians(rounds: int, work: Callable[[], Sequence[float]]) -> list[float]:
    """Do the work once to warm up, and then return the median of each figure that it gives."""
    work()
    samples = [work() for _ in range(rounds)]
    return [statistics.median(figures) for figures in zip(*samples, strict=True)]


def outlast(command: str, *words: str | Path) -> Argv:
    return [BIN / "outlast", command, *words, "--reports", "reports"]


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def print_row(*cells: object) -> None:
    texts = [f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def remove_cgroups(name: str) -> None:
    """Remove what a bare dockerd with this `--cgroup-parent` has left."""
    cgroups.remove_folders([f"{tree.mount_point}/{name}" for tree in cgroups.trees()])
