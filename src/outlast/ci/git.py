"""Asking git which files a branch has changed."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from outlast.errors import Invalid
from outlast.reports.checkout import git

SUBMODULES = "--ignore-submodules=untracked"  # This overrides a submodule's own `ignore = all`.


@dataclass(frozen=True)
class Changes:
    repository: Path
    merge_base: str
    files: list[str]  # These paths are relative to `repository`.
    untracked: list[str] = field(default_factory=list)  # Git neither tracks nor ignores these.


def changed_since(folder: Path, ref: str) -> Changes:
    """Find the files that differ from the merge base with `ref`, whether or not the change is committed.

    A renamed file counts under both its names, and a deleted file under its old one.
    """
    repository = Path(git(folder, "rev-parse", "--show-toplevel"))
    if git(repository, "rev-parse", "--is-shallow-repository") == "true":
        raise Invalid(
            "this is a shallow clone, so the merge base cannot be trusted; fetch all history (fetch-depth: 0)"
        )
    try:
        commit = git(repository, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        merge_base = git(repository, "merge-base", commit, "HEAD")
    except Invalid:
        raise Invalid(f"'{ref}' is not a commit that shares history with HEAD; has it been fetched?") from None
    committed = _differing_files(repository, merge_base, "HEAD")
    in_working_tree = _differing_files(repository, merge_base)
    untracked = git(repository, "ls-files", "--others", "--exclude-standard", "-z").split("\0")
    return Changes(repository, merge_base, sorted(committed | in_working_tree), list(filter(None, untracked)))


def _differing_files(repository: Path, *commits: str) -> set[str]:
    listing = git(repository, "diff", "--no-renames", "--name-only", "-z", SUBMODULES, *commits, "--")
    return {name for name in listing.split("\0") if name}
