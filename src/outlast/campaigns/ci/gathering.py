"""Reading the results files that shards, or earlier runs, have left."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from outlast.errors import Invalid
from outlast.model import results
from outlast.model.results import Results


@dataclass
class Gathered:
    runs: dict[Path, Results] = field(default_factory=dict)  # oldest first
    unreadable: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)


def gather(places: Iterable[str]) -> Gathered:
    """Each place is a results file, or a folder to search for them."""
    gathered, found = Gathered(), dict[Path, Results]()
    for place in map(Path, places):
        below = [Path(parent, results.FILE) for parent, _, names in os.walk(place) if results.FILE in names]
        paths = sorted(below) if place.is_dir() else [place] * place.exists()
        if not paths:
            gathered.absent.append(str(place))
        for path in paths:
            try:
                run = results.load(path)
            except Invalid as error:
                gathered.unreadable.append(str(error))
                continue
            if run not in found.values():  # an artifact can hold a run and a copy of it under `latest`
                found[path] = run
    gathered.runs = dict(sorted(found.items(), key=lambda pair: pair[1].start))
    return gathered
