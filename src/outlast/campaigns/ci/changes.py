"""From the files that a branch has changed to the scenarios that they call for."""

from __future__ import annotations

import functools
import os
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from outlast.errors import Invalid
from outlast.files import suite
from outlast.runner import selection
from outlast.runner.loading import modules_of
from outlast.runner.scenario import Scenario, load_catalogue

FALLBACK_SUITE = "pr"
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def git(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, timeout=120)
    except (OSError, subprocess.SubprocessError) as error:
        raise Invalid(f"cannot run git: {error}") from None
    if done.returncode:
        raise Invalid(f"git {arguments[0]}: {os.fsdecode(done.stderr).strip() or 'no answer'}")
    return os.fsdecode(done.stdout).removesuffix("\n")


def changed_since(folder: Path, ref: str) -> tuple[Path, str, list[str]]:
    """The repository's top, the merge base with `ref`, and what differs from it, committed or not.

    A rename counts under both its names, and a deletion under its old one.
    """
    top = Path(git(folder, "rev-parse", "--show-toplevel"))
    if git(top, "rev-parse", "--is-shallow-repository") == "true":
        raise Invalid(
            "this is a shallow clone, so the merge base cannot be trusted; fetch all history (fetch-depth: 0)"
        )
    try:
        commit = git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
        base = git(top, "merge-base", commit, "HEAD")
    except Invalid:
        raise Invalid(f"'{ref}' is not a commit that shares history with HEAD; has it been fetched?") from None
    names = [git(top, "diff", "--no-renames", "--name-only", "-z", base, *end, "--") for end in (["HEAD"], [])]
    return top, base, sorted({name for listing in names for name in listing.split("\0") if name})


@functools.cache
def _pattern(written: str) -> re.Pattern[str]:
    """`*` stays within a folder and `**` crosses them. A folder stands for all that is in it."""
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", written.removeprefix("./").strip("/"))
    return re.compile("".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces) + "(?:/.*)?", re.DOTALL)


@dataclass
class Impact:
    reasons: dict[str, list[str]] = field(default_factory=dict)  # by scenario id
    irrelevant: list[str] = field(default_factory=list)
    unclaimed: list[str] = field(default_factory=list)


def assess(home: suite.Suite, scenarios: list[Scenario], top: Path, changed: list[str]) -> Impact:
    """A pattern is matched from the suite's root and from the repository's. A claim outranks `irrelevant`."""
    irrelevant = [pattern for path in home.catalogues() for pattern in load_catalogue(path).file.irrelevant]
    users: dict[Path, list[tuple[Scenario, str]]] = {}
    for scenario in scenarios:
        for path, role in _files_of(scenario).items():
            users.setdefault(path.resolve(), []).append((scenario, role))
    impact = Impact()
    for name in changed:
        path = top / name
        spellings = (name, os.path.relpath(path, home.root.resolve()))

        def matches(patterns: list[str], spellings: tuple[str, str] = spellings) -> bool:
            return any(_pattern(pattern).fullmatch(one) for pattern in patterns for one in spellings)

        watching = [one for one in scenarios if matches(one.listing.paths)]
        using = [pair for place in (*path.parents, path) for pair in users.get(place, [])]
        claims = {one.id: f"{name} is in its paths" for one in watching}
        claims |= {one.id: f"its {role} {name} changed" for one, role in using}
        for identity, reason in claims.items():
            impact.reasons.setdefault(identity, []).append(reason)
        # Code that only optional scenarios watch would otherwise pass the gate with nothing required of it.
        if not using and all(one.listing.optional for one in watching):
            (impact.irrelevant if matches(irrelevant) else impact.unclaimed).append(name)
    if impact.unclaimed:
        fallback = [one for one in scenarios if selection.in_suite(one, FALLBACK_SUITE)]
        if not fallback:
            raise Invalid(
                f"no required scenario claims {impact.unclaimed[0]}, and there is no `{FALLBACK_SUITE}` suite to run"
            )
        for one in fallback:
            reason = f"no required scenario claims {impact.unclaimed[0]}, so the whole {FALLBACK_SUITE} suite runs"
            impact.reasons.setdefault(one.id, []).append(reason)
    return impact


def _files_of(scenario: Scenario) -> dict[Path, str]:
    folder = scenario.profile.folder
    files = {folder: "fixture"} if folder.parent.name == "fixtures" else {}
    files |= {entry.source: entry.kind for entry in scenario.check().used if entry.suite}
    if scenario.test:  # what a Python scenario uses cannot be told without running it
        files |= {Path(module.__file__ or ""): "probe" for home in scenario.suites for module in modules_of(home)}
    files |= {scenario.profile_path: "profile", scenario.story: "test" if scenario.test else "manifest"}
    return files | ({scenario.place.path: "catalogue"} if scenario.place else {})
