"""From what a command line names to the scenarios that it means."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, get_args

from outlast.errors import Invalid, unknown
from outlast.files import reader, suite
from outlast.files.document import Place
from outlast.files.manifest import Feature
from outlast.files.profile import tool_name
from outlast.player.scenario import (
    CONTRACT_SUITE,
    Scenario,
    contracts_for,
    inapplicable_contracts,
    load_catalogue,
    load_profile,
)

FileKind = Literal["manifest", "catalogue", "inventory", "profile"]

TYPICAL_KEYS: dict[FileKind, set[str]] = {
    "manifest": {"phases", "title", "vars"},
    "catalogue": {"scenarios", "tool", "irrelevant"},
    "inventory": {"runners", "ssh-config", "lease-wait"},
    "profile": {"command", "verbs", "registry", "state", "containers"},
}


def select(
    targets: Sequence[str], tool: str | None = None, suites: Sequence[str] = (), has_previous: bool = False
) -> list[Scenario]:
    """The scenarios meant by ids and paths, narrowed by `--tool` and `--suite`. All of them are checked.

    With no target, every scenario of the current suite is meant.
    """
    paths = [Path(os.path.abspath(target)) for target in targets if _is_path(target)]
    ids = [target for target in targets if not _is_path(target)]
    profile = find_profile(tool, paths) if tool else None

    chosen = []
    for path in paths:
        chosen += _from_path(path, profile)
    if ids:
        available = {scenario.id: scenario for scenario in _available(ids, profile, suites, has_previous)}
        chosen += [_from_id(scenario_id, available, profile) for scenario_id in ids]
    if not targets:
        chosen = _available([], profile, suites, has_previous)
    if suites:
        chosen = [scenario for scenario in chosen if any(in_suite(scenario, name) for name in suites)]
    chosen = _without_repeats(chosen)
    check(chosen)
    return chosen


def by_ids(ids: Sequence[str], tool: str | None) -> list[Scenario]:
    """Like `select`, but for a plan, which is read on other machines and so holds no paths."""
    if not ids:
        return []
    for target in ids:
        if _is_path(target):
            raise Invalid(f"{target} is a path; a plan takes the ids that `outlast list` shows")
    return select(ids, tool)


def why_nothing(suites: Sequence[str]) -> str:
    """The message for a selection that came out empty."""
    current_suite = suite.here()
    suite_names = {CONTRACT_SUITE}
    for scenario in listed(current_suite):
        suite_names.update(scenario.listing.suites)
    for name in suites:
        if name not in suite_names:
            return f"nothing is selected: {unknown('suite', name, suite_names)}"
    if not current_suite.catalogues():
        return f"nothing is selected: {current_suite.root} has no scenarios/*.yaml"
    return "nothing is selected"


def check(scenarios: Iterable[Scenario]) -> None:
    """Raise one Invalid with everything that is wrong. A mistake that several scenarios share is named once."""
    problems = []
    for scenario in scenarios:
        try:
            scenario.check()
        except Invalid as error:
            problems.append(str(error))
    if problems:
        raise Invalid("\n".join(dict.fromkeys(problems)))


def listed(home: suite.Suite) -> list[Scenario]:
    """Every scenario in the suite's catalogues."""
    by_id: dict[str, Scenario] = {}
    for path in home.catalogues():
        for scenario in load_catalogue(path).scenarios:
            if scenario.id in by_id and scenario.place:
                raise scenario.place.invalid(f"the id '{scenario.id}' is already used at {by_id[scenario.id].place}")
            by_id[scenario.id] = scenario
    return list(by_id.values())


def in_suite(scenario: Scenario, name: str) -> bool:
    """Whether `--suite name` selects the scenario. A standard contract is always in the suite of contracts."""
    if name in scenario.listing.suites:
        return True
    return name == CONTRACT_SUITE and scenario.source.stem in suite.contracts()


def find_profile(written: str, near: Iterable[Path] = ()) -> Path:
    """The profile that `--tool` means, in the current suite or that of a file being run."""
    homes = [suite.here()]
    for path in near:
        if home := suite.around(path.parent):
            homes.append(home)
    problems = []
    for home in homes:
        try:
            return home.profile(written, Path.cwd())
        except ValueError as error:
            problems.append(str(error))
    raise Invalid(problems[0])


def kind_of(path: Path) -> FileKind:
    """What a file is, judged by which kind's typical keys it has most of. A misspelt key then does not mislead."""
    keys = set(Place.of_file(path).data)
    return max(TYPICAL_KEYS, key=lambda kind: len(keys & TYPICAL_KEYS[kind]))


def _is_path(target: str) -> bool:
    file_name = target.partition("::")[0]
    return os.path.exists(file_name) or suite.is_yaml(Path(target)) or target.endswith(".py")


def _available(ids: Sequence[str], profile: Path | None, suites: Sequence[str], has_previous: bool) -> list[Scenario]:
    """The listed scenarios of the current suite, and the standard contracts if the command line may mean those."""
    scenarios = _for_tool(listed(suite.here()), profile)
    listed_ids = {scenario.id for scenario in scenarios}
    tool_has_no_catalogue = profile is not None and not scenarios
    if CONTRACT_SUITE in suites or tool_has_no_catalogue or not listed_ids.issuperset(ids):
        profiles = [profile] if profile else list(suite.here().profiles().values())
        features = set(get_args(Feature)) if ids else None
        contracts = [each for path in profiles for each in contracts_for(path, scenarios, has_previous, features)]
        return scenarios + contracts
    return scenarios


def _for_tool(scenarios: list[Scenario], profile: Path | None) -> list[Scenario]:
    """Keep the scenarios of the tool that has this profile's name, and have them run with this profile."""
    if profile is None:
        return scenarios
    tool = tool_name(profile)
    return [dataclasses.replace(scenario, profile_path=profile) for scenario in scenarios if scenario.tool == tool]


def _without_repeats(scenarios: list[Scenario]) -> list[Scenario]:
    by_id: dict[str, Scenario] = {}
    for scenario in scenarios:
        first = by_id.setdefault(scenario.id, scenario)
        if first.source != scenario.source:
            both = f"{reader.shown(first.source)} and {reader.shown(scenario.source)}"
            raise Invalid(f"{both} would both have the id '{scenario.id}'; rename one")
    return list(by_id.values())


def _from_id(written: str, available: dict[str, Scenario], profile: Path | None) -> Scenario:
    if written in available:
        return available[written]
    # With `--tool`, the tool's name may be left out of the id.
    if profile and (scenario := available.get(f"{tool_name(profile)}/{written}")):
        return scenario
    tool, _, name = written.rpartition("/")
    profile = profile or suite.here().profiles().get(tool)
    if profile and (reason := inapplicable_contracts(load_profile(profile)).get(f"{tool_name(profile)}/{name}")):
        raise Invalid(f"{reason}, so it does not apply")
    raise Invalid(unknown("scenario", written, available))


def _from_path(path: Path, profile: Path | None) -> list[Scenario]:
    """The scenarios in a folder, a catalogue, a manifest, a Python file or `file.py::test_name`."""
    if path.is_dir():
        return _from_folder(path, profile)
    file_name, _, test = str(path).partition("::")
    file = Path(file_name)
    if not os.path.exists(file_name):
        raise Invalid(f"{reader.shown(file)}: no such file")
    if file_name.endswith(".py"):
        if profile and test:
            return [Scenario.unlisted(file, profile, test)]
        return _listed_with_source(path, profile, advice="list it in one, or run it with pytest")
    match kind_of(path):
        case "profile":
            raise Invalid(f"{reader.shown(path)} is not a manifest; pass it with --tool")
        case "inventory":
            raise Invalid(f"{reader.shown(path)} is not a manifest; pass it with --inventory")
        case "catalogue":
            return _for_tool(load_catalogue(path).scenarios, profile)
        case "manifest":
            if profile:
                return [Scenario.unlisted(path, profile)]
            return _listed_with_source(path, profile, advice="name the tool with --tool")


def _from_folder(folder: Path, profile: Path | None) -> list[Scenario]:
    home = suite.around(folder) or suite.here()
    if folder == home.root and home.catalogues():
        return _for_tool(listed(home), profile)
    runnable = [path for path in suite.yaml_files(folder) if kind_of(path) in ("manifest", "catalogue")]
    return [scenario for path in runnable for scenario in _from_path(path, profile)]


def _listed_with_source(path: Path, profile: Path | None, advice: str) -> list[Scenario]:
    """The catalogue entries that use this manifest, Python file or `file.py::test_name`. There must be some."""
    file_name, _, test = str(path).partition("::")
    home = suite.around(path.parent) or suite.here()
    scenarios = [scenario for scenario in _for_tool(listed(home), profile) if scenario.source == Path(file_name)]
    if test:
        scenarios = [scenario for scenario in scenarios if scenario.test == test]
    if not scenarios:
        raise Invalid(f"no catalogue lists {reader.shown(path)}; {advice}")
    return scenarios
