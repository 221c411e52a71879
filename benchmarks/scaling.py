"""How quickly the commands start, and how time and memory grow with the input."""

from __future__ import annotations

import functools
import json
import shutil
from collections.abc import Callable
from pathlib import Path

from measuring import BIN, Argv, Settings, measure, medians, outlast, print_heading, print_row
from support import BOXCTL, STORY, TOY, story

ROUNDS = 3


def commands(settings: Settings) -> None:
    folder = settings.folder
    (folder / "many").mkdir()
    for number in range(1000):
        shutil.copy(STORY, folder / f"many/{number}.yaml")
    print_heading("Command", "Median, s")
    for name, words in (
        ("`outlast --help`", ["--help"]),
        ("`outlast validate` on 1,000 manifests", ["validate", "many", "--tool", BOXCTL]),
    ):
        seconds, _ = medians(ROUNDS * 3, functools.partial(measure, [BIN / "outlast", *words], folder))
        print_row(name, seconds)


def scale(settings: Settings) -> None:
    print_heading("Ten times as many", "Seconds", "Ratio", "Peak MB", "Ratio")
    _compare(settings.folder, "scenarios", _scenarios, 20)
    _compare(settings.folder, "registry entries", _entries, 1000)
    _compare(settings.folder, "state files", _files, 1000)


def flood(settings: Settings) -> None:
    folder = settings.folder
    do = [{"shell": {"script": "yes 0123456789012345678901234567890123456789 | head -c 1G", "timeout": "10m"}}]
    argv = outlast("run", story(folder / "s.yaml", do, [{"file": "nothing"}]), "--tool", TOY)
    cost = measure(argv, folder, codes=[1], env={"TOY_TOKEN": "a-declared-secret"})
    kept_mb = sum(path.stat().st_size for path in (folder / "reports/latest").resolve().rglob("*")) / 1e6
    print_heading("A tool that prints 1 GB", "Seconds", "Peak MB", "Run folder, MB")
    print_row("With a declared secret, one run", cost.seconds, cost.peak_mb, kept_mb)


def _compare(folder: Path, what: str, command_for: Callable[[Path, int], Argv], size: int) -> None:
    small = medians(ROUNDS, functools.partial(measure, command_for(folder, size), folder))
    large = medians(ROUNDS, functools.partial(measure, command_for(folder, size * 10), folder))
    _print_growth(f"{size:,} to {size * 10:,} {what}", *small, *large)


def _print_growth(name: str, seconds: float, peak: float, more_seconds: float, more_peak: float) -> None:
    times, peaks = f"{seconds:.1f} to {more_seconds:.1f}", f"{peak:.0f} to {more_peak:.0f}"
    print_row(name, times, more_seconds / seconds, peaks, more_peak / peak)


def _scenarios(folder: Path, size: int) -> Argv:
    return outlast("run", story(folder / "s.yaml", []), "--tool", TOY, "--host", "local", "--repeat", str(size))


def _entries(folder: Path, size: int) -> Argv:
    toys = {f"toy{number}": {"size": number, "ready": True} for number in range(size)}
    (folder / "toys.json").write_text(json.dumps({"toys": {"OURS": {"size": 1}, **toys}}, indent=1))
    return _with_state(folder, f"sed s/OURS/${{{{ name }}}}/ {folder}/toys.json > ~/.toy/toys.json")


def _files(folder: Path, size: int) -> Argv:
    return _with_state(folder, f"for number in $(seq {size}); do echo $number > ~/.toy/$number; done")


def _with_state(folder: Path, script: str) -> Argv:
    given = [{"tool": "register"}, {"shell": script}]
    manifest = story(folder / "s.yaml", [{"tool": "status"}], [{"registry-entry": "preserved"}, "unchanged"], given)
    return outlast("run", manifest, "--tool", TOY, "--host", "local")
