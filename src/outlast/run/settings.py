"""The settings that several commands share. Each field is the command-line flag of the same name."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from outlast.errors import Invalid
from outlast.files import suite


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which scenarios are meant. By default it is every scenario of the suite around the current folder."""

    targets: Sequence[str] = ()
    tool: str | None = None
    suites: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Execution:
    """Where scenarios run, how many run at once, and where their reports go."""

    host: str = "auto"
    kernel: str | None = None
    inventory: str | None = None
    allow: Sequence[str] = ()
    workers: int | Literal["auto"] = 1
    reports: Path | None = None

    @property
    def parallel(self) -> bool:
        return self.workers == "auto" or self.workers > 1

    @property
    def worker_count(self) -> int:
        return cores() if self.workers == "auto" else self.workers


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def reports_folder(given: Path | None) -> Path:
    """Return the folder that holds the run folders. By default it is reports/ in the suite."""
    return Path(os.path.abspath(given or suite.here().root / "reports"))


def check_at_least(least: int, flag: str, value: int | None) -> None:
    if value is not None and value < least:
        raise Invalid(f"{flag} is {value}; it must be a whole number from {least} up")
