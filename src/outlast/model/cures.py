"""A cure: one thing that Outlast puts right on the tool's behalf, to see whether a failure then goes away."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Action = Literal[
    "sync",  # Call fsync on the files before the power is cut.
    "keep",  # Keep the files through the cut. On ext4, a real fsync would save every other file's name too.
    "undo",  # Put the files back as they were before a run of the tool.
    "remove containers",  # Remove those that a run has made.
    "stop",  # Kill the verb when it meets the injected error.
    "fail",  # Take the verb to have failed, if the disk is full.
    "start containers",  # Start those that are stopped, before a run can replace them.
    "in turn",  # In a race, let the first command finish before the second starts.
    "restart policy",
    "clean shutdown",  # Reboot in the place of the power cut, and keep a copy of the state.
    "new install",  # Run the build under test from the start, and keep a copy of the state where it would upgrade.
    "lend at boot",  # Take the files from such a copy.
    "lend at upgrade",
]

# A disposable host's own is ext4 without its guard for files that are replaced with no sync.
FileSystem = Literal["unguarded ext4", "ext4", "XFS"]


@dataclass(frozen=True)
class Cure:
    action: Action
    paths: tuple[str, ...] = ()  # These are globs of the host's paths.
    verb: str = ""  # This and the next name a run: so many traced runs of the verb come before it.
    runs_before: int = 0
    onward: bool = False  # It is also for the verb's later runs.
    copy: bytes = b""  # This is a tar archive.


@dataclass(frozen=True, kw_only=True)
class Experiment:
    """How a replay differs from the scenario that has failed."""

    name: str  # The instance has its old name, so that its files have their old paths.
    patience_s: float  # No wait for an instance is longer.
    cures: tuple[Cure, ...] = ()
    file_system: FileSystem = "unguarded ext4"
