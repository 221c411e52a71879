"""Asking git which files a branch has changed."""

from __future__ import annotations

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from outlast.errors import Invalid

TIMEOUT_S = 120
SUBMODULES = "--ignore-submodules=untracked"  # This overrides a submodule's own `ignore = all`.


@dataclass(frozen=True)
class Changes:
    repository: Path
    merge_base: str
    files: list[str]  # These paths are relative to `repository`.
    untracked: list[str] = field(default_factory=list)  # Git neither tracks nor ignores these.


def run(folder: Path, *arguments: str) -> str:
    """Return what git prints. Raise Invalid if it fails."""
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, timeout=TIMEOUT_S)
    except (OSError, subprocess.SubprocessError) as error:
        raise Invalid(f"cannot run git: {error}") from None
    if done.returncode != 0:
        raise Invalid(f"git {arguments[0]}: {os.fsdecode(done.stderr).strip() or 'no answer'}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def changed_since(folder: Path, ref: str) -> Changes:
    """Find the files that differ from the merge base with `ref`, whether or not the change is committed.

    A renamed file counts under both its names, and a deleted file under its old one.
    """
    repository = Path(run(folder, "rev-parse", "--show-toplevel"))
    if run(repository, "rev-parse", "--is-shallow-repository") == "true":
        raise Invalid(
            "this is a shallow clone, so the merge base cannot be trusted; fetch all history (fetch-depth: 0)"
        )
    try:
        commit = run(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        merge_base = run(repository, "merge-base", commit, "HEAD")
    except Invalid:
        raise Invalid(f"'{ref}' is not a commit that shares history with HEAD; has it been fetched?") from None
    committed = _differing_files(repository, merge_base, "HEAD")
    in_working_tree = _differing_files(repository, merge_base)
    untracked = run(repository, "ls-files", "--others", "--exclude-standard", "-z").split("\0")
    return Changes(repository, merge_base, sorted(committed | in_working_tree), list(filter(None, untracked)))


def _differing_files(repository: Path, *commits: str) -> set[str]:
    listing = run(repository, "diff", "--no-renames", "--name-only", "-z", SUBMODULES, *commits, "--")
    return {name for name in listing.split("\0") if name}
