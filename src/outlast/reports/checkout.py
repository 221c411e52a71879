"""What git says of the checkout that a run tests. Outside a repository, it says nothing."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

from outlast.errors import Invalid

TIMEOUT_S = 120
UNKNOWN = "(git could not tell which)"


def head_commit(folder: Path) -> str | None:
    try:
        return git(folder, "rev-parse", "HEAD")
    except Invalid:
        return None


def modified_files(folder: Path) -> list[str]:
    """The tracked files that differ from the commit, in submodules too. What a build adds does not count."""
    status = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=untracked"]
    try:
        listing = git(folder, "--no-optional-locks", *status).encode(errors="replace").decode()
    except Invalid:
        return [UNKNOWN] if head_commit(folder) else []
    # Each entry has two letters and a space before the name.
    return [entry[3:] for entry in listing.split("\0") if entry]


def git(folder: Path, *arguments: str) -> str:
    """Return what git prints. Raise Invalid if it fails."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, timeout=TIMEOUT_S)
    except (OSError, subprocess.SubprocessError) as error:
        raise Invalid(f"cannot run git: {error}") from None
    if done.returncode != 0:
        raise Invalid(f"git {arguments[0]}: {os.fsdecode(done.stderr).strip() or 'no answer'}")
    return os.fsdecode(done.stdout).removesuffix("\n")
