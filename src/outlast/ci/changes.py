"""Working out which scenarios a branch's changed files call for."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from outlast.ci import uses as file_uses
from outlast.ci.git import Changes
from outlast.ci.uses import TOOL, Use
from outlast.errors import Invalid
from outlast.files.suite import Suite
from outlast.player import selection
from outlast.player.scenario import Scenario, load_catalogue

FALLBACK_SUITE = "pr"
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@dataclass
class Impact:
    reasons: dict[str, list[str]] = field(default_factory=dict)
    irrelevant: list[str] = field(default_factory=list)
    unclaimed: list[str] = field(default_factory=list)  # No required scenario claims these changed files.


def assess(home: Suite, scenarios: list[Scenario], changes: Changes) -> Impact:
    """Find the scenarios that each changed file calls for, because they use it or match it with their `paths`.

    That outranks `irrelevant`. A file that is neither claimed nor irrelevant calls for the whole fallback suite.
    """
    irrelevant = [pattern for path in home.catalogues() for pattern in load_catalogue(path).file.irrelevant]
    uses_by_path = _uses_by_path(scenarios)
    impact = Impact()
    for name in changes.files:
        change = _Change(name, changes.repository / name, home.root.resolve())
        watchers = [scenario for scenario in scenarios if change.matches(scenario.listing.paths)]
        uses = [found for place in change.places(uses_by_path) for found in uses_by_path.get(place, [])]

        reasons = {scenario.id: f"{name} is in its paths" for scenario in watchers}
        if change.is_a_tree:
            holders = [scenario for scenario in scenarios if change.may_hold(scenario.listing.paths)]
            reasons |= {scenario.id: f"{name} holds files that are in its paths" for scenario in holders}
        reasons |= {scenario.id: f"its {use.role} {name} changed" for scenario, use in uses}
        for scenario_id, reason in reasons.items():
            impact.reasons.setdefault(scenario_id, []).append(reason)

        # An optional watcher does not count here, or the file could pass the gate with nothing required of it.
        is_claimed = any(not use.is_only_named for _, use in uses) and not change.is_a_tree
        if is_claimed or any(not scenario.listing.optional for scenario in watchers):
            continue
        if not change.matches(irrelevant):
            impact.unclaimed.append(name)
        elif not reasons:
            impact.irrelevant.append(name)
    # A build may leave untracked files anywhere, so one counts only if a scenario is made of it.
    for name in changes.untracked:
        for scenario, use in uses_by_path.get(changes.repository / name, []):
            if not use.is_only_named:
                impact.reasons.setdefault(scenario.id, []).append(f"its {use.role} {name} is new")
    if impact.unclaimed:
        _add_fallback_suite(impact, scenarios)
    return impact


@dataclass(frozen=True)
class _Change:
    name: str  # This is its path from the repository's root.
    path: Path
    suite_root: Path

    @property
    def is_a_tree(self) -> bool:
        """Git shows a submodule, or a link to a folder, as one file, whatever has changed in it."""
        return self.path.is_dir()

    def places(self, used: Iterable[Path]) -> list[Path]:
        """The paths whose users this change affects, the closest last."""
        inside = [path for path in used if self.path in path.parents] if self.is_a_tree else []
        return [*reversed(self.path.parents), self.path, *inside]

    def matches(self, patterns: Iterable[str]) -> bool:
        return any(matches([pattern], self._spellings(pattern)) for pattern in patterns)

    def may_hold(self, patterns: Iterable[str]) -> bool:
        """Whether a pattern could match a file below this folder."""
        for pattern in patterns:
            parts = pattern.removeprefix("./").split("/")
            beginnings = ["/".join(parts[:length]) for length in range(1, len(parts))]
            spellings = self._spellings(pattern)
            if any(_compile(start).fullmatch(spelling) for start in beginnings for spelling in spellings):
                return True
        return False

    def _spellings(self, pattern: str) -> tuple[str, ...]:
        """A pattern starts at the repository's root or at the suite's. It leaves the suite only by its own `../`."""
        from_suite = os.path.relpath(self.path, self.suite_root)
        if from_suite.split("/").count("..") == pattern.split("/").count(".."):
            return self.name, from_suite
        return (self.name,)


def matches(patterns: Iterable[str], paths: tuple[str, ...]) -> bool:
    """`*` stays within a folder and `**` crosses folders. A folder stands for everything in it."""
    return any(_compile(f"{pattern.rstrip('/')}/**").fullmatch(f"{path}/") for pattern in patterns for path in paths)


@functools.cache
def _compile(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", pattern.removeprefix("./").strip("/"))
    return re.compile("".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces), re.DOTALL)


def _add_fallback_suite(impact: Impact, scenarios: list[Scenario]) -> None:
    cause = f"no required scenario claims {impact.unclaimed[0]}"
    members = [scenario for scenario in scenarios if selection.in_suite(scenario, FALLBACK_SUITE)]
    if not members:
        raise Invalid(f"{cause}, and there is no `{FALLBACK_SUITE}` suite to run")
    for scenario in members:
        impact.reasons.setdefault(scenario.id, []).append(f"{cause}, so the whole {FALLBACK_SUITE} suite runs")


def _uses_by_path(scenarios: list[Scenario]) -> dict[Path, list[tuple[Scenario, Use]]]:
    """A change to the tool itself calls only for its scenarios in the fallback suite, if it has any there."""
    profiles = {scenario.profile_path: scenario.profile for scenario in scenarios}
    of_profiles = {path: file_uses.of_profile(profile) for path, profile in profiles.items()}
    in_fallback = {scenario.id for scenario in scenarios if selection.in_suite(scenario, FALLBACK_SUITE)}
    with_fallback = {scenario.profile_path for scenario in scenarios if scenario.id in in_fallback}
    uses: dict[Path, list[tuple[Scenario, Use]]] = {}
    for scenario in scenarios:
        is_spared = scenario.profile_path in with_fallback and scenario.id not in in_fallback
        for use in (*of_profiles[scenario.profile_path], *file_uses.of_scenario(scenario)):
            if not (use.role == TOOL and is_spared):
                # If it is a link, either the link or its target may change.
                for path in {use.path.parent.resolve() / use.path.name, use.path.resolve()}:
                    uses.setdefault(path, []).append((scenario, use))
    return uses
