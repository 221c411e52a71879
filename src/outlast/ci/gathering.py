"""Reading the results files that shards, or earlier runs, have left."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from outlast.errors import Invalid
from outlast.model import results, sweeps
from outlast.model.results import Results
from outlast.model.sweeps import SweepReport


@dataclass
class Gathered:
    runs: dict[Path, Results] = field(default_factory=dict)  # The oldest run comes first.
    unreadable: list[str] = field(default_factory=list)  # This has a message for each file that could not be read.
    absent: list[str] = field(default_factory=list)


def gather(places: Iterable[Path]) -> Gathered:
    """Read each place, which is a results file or a folder to search for them."""
    gathered = Gathered()
    for place in places:
        paths = _files_named(results.FILE, place, gathered.unreadable)
        if not paths:
            gathered.absent.append(str(place))
        for path in paths:
            try:
                run = results.load(path)
            except Invalid as error:
                gathered.unreadable.append(str(error))
                continue
            # An artifact can hold both a run and a copy of it under `latest`.
            if run not in gathered.runs.values():
                gathered.runs[path] = run
    gathered.runs = dict(sorted(gathered.runs.items(), key=lambda item: item[1].start))
    return gathered


def _files_named(wanted: str, place: Path, unreadable: list[str]) -> list[Path]:
    """Links are followed. What cannot be looked into may hold a failure, so it is added to `unreadable`."""
    if not place.is_dir():
        return [place] if place.exists() else []

    def complain(error: OSError) -> None:
        unreadable.append(f"{error.filename}: {error.strerror}")

    found = []
    seen = set()
    for parent, subfolders, names in os.walk(place, onerror=complain, followlinks=True):
        if os.path.realpath(parent) in seen:
            subfolders.clear()
            continue
        seen.add(os.path.realpath(parent))
        subfolders.sort()
        for path in (Path(parent, name) for name in names):
            if path.name == wanted:
                found.append(path)
            elif path.name != "latest" and path.is_symlink() and not path.exists():
                unreadable.append(f"{path} is a link to something that is not there")
    return sorted(found)


def sweeps_in(place: Path) -> list[SweepReport]:
    """The sweeps at or below a place. Raises Invalid if one cannot be read."""
    unreadable: list[str] = []
    paths = _files_named(sweeps.FILE, place, unreadable)
    if unreadable:
        raise Invalid("\n".join(unreadable))
    return [sweeps.load(path) for path in paths]
