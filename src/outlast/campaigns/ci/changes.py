"""Working out which scenarios a branch's changed files call for."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from outlast.campaigns.ci.git import Changes
from outlast.errors import Invalid
from outlast.files.suite import Suite
from outlast.runner import selection
from outlast.runner.loading import modules_of
from outlast.runner.scenario import Scenario, load_catalogue

FALLBACK_SUITE = "pr"
WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


@dataclass
class Impact:
    reasons: dict[str, list[str]] = field(default_factory=dict)  # This says why each scenario id is called for.
    irrelevant: list[str] = field(default_factory=list)  # These changed files call for nothing.
    unclaimed: list[str] = field(default_factory=list)  # No required scenario claims these changed files.


@dataclass(frozen=True)
class _Use:
    """A scenario's use of a file or folder."""

    scenario: Scenario
    role: str  # This is what the file is to the scenario, such as "manifest" or "probe".


def assess(home: Suite, scenarios: list[Scenario], changes: Changes) -> Impact:
    """Find the scenarios that claim each changed file, by using it or by matching it with their `paths`.

    A claim outranks `irrelevant`. A file that is neither claimed nor irrelevant calls for the whole fallback suite.
    """
    irrelevant = [pattern for path in home.catalogues() for pattern in load_catalogue(path).file.irrelevant]
    uses_by_path = _uses_by_path(scenarios)
    impact = Impact()
    for name in changes.files:
        path = changes.repository / name
        # A pattern may start at the repository's root or at the suite's.
        spellings = (name, os.path.relpath(path, home.root.resolve()))
        watchers = [scenario for scenario in scenarios if matches(scenario.listing.paths, spellings)]
        uses = [use for place in (*path.parents, path) for use in uses_by_path.get(place, [])]

        claims = {scenario.id: f"{name} is in its paths" for scenario in watchers}
        claims |= {use.scenario.id: f"its {use.role} {name} changed" for use in uses}
        for scenario_id, reason in claims.items():
            impact.reasons.setdefault(scenario_id, []).append(reason)

        # An optional watcher does not count here, or the file could pass the gate with nothing required of it.
        if uses or any(not scenario.listing.optional for scenario in watchers):
            continue
        if matches(irrelevant, spellings):
            impact.irrelevant.append(name)
        else:
            impact.unclaimed.append(name)
    if impact.unclaimed:
        _add_fallback_suite(impact, scenarios)
    return impact


def matches(patterns: Iterable[str], paths: tuple[str, ...]) -> bool:
    """`*` stays within a folder and `**` crosses folders. A folder stands for everything in it."""
    return any(_compile(pattern).fullmatch(path) for pattern in patterns for path in paths)


@functools.cache
def _compile(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/|\*\*|\*|\?)", pattern.removeprefix("./").strip("/"))
    return re.compile("".join(WILDCARDS.get(piece) or re.escape(piece) for piece in pieces) + "(?:/.*)?", re.DOTALL)


def _add_fallback_suite(impact: Impact, scenarios: list[Scenario]) -> None:
    cause = f"no required scenario claims {impact.unclaimed[0]}"
    members = [scenario for scenario in scenarios if selection.in_suite(scenario, FALLBACK_SUITE)]
    if not members:
        raise Invalid(f"{cause}, and there is no `{FALLBACK_SUITE}` suite to run")
    for scenario in members:
        impact.reasons.setdefault(scenario.id, []).append(f"{cause}, so the whole {FALLBACK_SUITE} suite runs")


def _uses_by_path(scenarios: list[Scenario]) -> dict[Path, list[_Use]]:
    uses: dict[Path, list[_Use]] = {}
    for scenario in scenarios:
        for path, role in _roles_of_files(scenario).items():
            uses.setdefault(path.resolve(), []).append(_Use(scenario, role))
    return uses


def _roles_of_files(scenario: Scenario) -> dict[Path, str]:
    """Return the files and folders that the scenario is made of, each with its role."""
    roles: dict[Path, str] = {}
    if scenario.profile.folder.parent.name == "fixtures":
        roles[scenario.profile.folder] = "fixture"
    for definition in scenario.check().used:
        if definition.suite:
            roles[definition.source] = definition.kind
    if scenario.test:
        # What a Python scenario uses cannot be told without running it, so every module of its suites counts.
        for home in scenario.suites:
            for module in modules_of(home):
                roles[Path(module.__file__ or "")] = "probe"
    roles[scenario.profile_path] = "profile"
    roles[scenario.story] = "test" if scenario.test else "manifest"
    if scenario.place:
        roles[scenario.place.path] = "catalogue"
    return roles
