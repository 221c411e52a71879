"""Deletes the folders of old runs."""

from __future__ import annotations

import contextlib
import os
import shutil
import time
from pathlib import Path

from outlast.errors import Invalid

KEEP_RUNS = 30
# A run that changed this recently may still be running, or may be a shard that a gate has yet to read.
KEEP_RECENT_S = 3600


def runs_to_keep() -> int:
    """How many of the newest runs are kept. Zero means all of them."""
    written = os.environ.get("OUTLAST_KEEP_RUNS") or str(KEEP_RUNS)
    if not written.isdecimal():
        raise Invalid(f"OUTLAST_KEEP_RUNS is '{written}'; it must be a number of runs, or 0 to keep all")
    return int(written)


def prune(oldest_first: list[Path], keep: int, current: Path) -> None:
    """Delete all but the newest `keep` runs. The current run and the recent ones stay in any case."""
    if keep == 0:
        return
    for folder in oldest_first[:-keep]:
        # Another run may be deleting the same folder, or it may belong to another user.
        with contextlib.suppress(OSError):
            if folder != current and not _changed_recently(folder):
                shutil.rmtree(folder)


def _changed_recently(folder: Path) -> bool:
    last_change = max(path.stat().st_mtime for path in (folder, *folder.glob("scenarios/*")))
    return time.time() - last_change <= KEEP_RECENT_S
