"""What git says of the checkout that a run tests. Outside a repository, it says nothing."""

from __future__ import annotations

import subprocess
from pathlib import Path

TIMEOUT_S = 120
UNKNOWN = "(git could not tell which)"


def head_commit(folder: Path) -> str | None:
    answer = _ask(folder, "rev-parse", "HEAD")
    return answer.strip() if answer else None


def modified_files(folder: Path) -> list[str]:
    """The tracked files that differ from the commit, in submodules too. What a build adds does not count."""
    status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=untracked"]
    listing = _ask(folder, "--no-optional-locks", *status)
    if listing is None:
        return [UNKNOWN] if head_commit(folder) else []
    # Each entry has two letters and a space before the name.
    return [entry[3:] for entry in listing.split("\0") if entry]


def _ask(folder: Path, *arguments: str) -> str | None:
    try:
        git = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, timeout=TIMEOUT_S, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return git.stdout.decode(errors="replace")
