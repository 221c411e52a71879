"""From what a command line names to the scenarios that it means."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from outlast.errors import Invalid, unknown
from outlast.files import reader, suite
from outlast.files.document import Place
from outlast.files.profile import tool_name
from outlast.runner.scenario import CONTRACT_SUITE, Scenario, contracts_for, load_catalogue


def kind_of(path: Path) -> str:
    """Whether a file is a manifest, a catalogue, a profile or an inventory, judged by its keys."""
    keys = set(Place.of_file(path).data)
    marks = {
        "manifest": {"phases", "title", "vars"},
        "catalogue": {"scenarios", "tool", "irrelevant"},
        "inventory": {"runners", "ssh-config", "lease-wait"},
        "profile": {"command", "verbs", "registry", "state", "containers"},
    }
    return max(marks, key=lambda kind: len(keys & marks[kind]))


def find_profile(written: str, near: Iterable[Path] = ()) -> Path:
    """The profile that `--tool` means, in the current suite or that of a file being run."""
    homes = [suite.here(), *filter(None, (suite.around(path.parent) for path in near))]
    problems = []
    for home in homes:
        try:
            return home.profile(written, Path.cwd())
        except ValueError as error:
            problems.append(str(error))
    raise Invalid(problems[0])


def listed(home: suite.Suite) -> list[Scenario]:
    """Every scenario in the suite's catalogues."""
    found: dict[str, Scenario] = {}
    for path in home.catalogues():
        for scenario in load_catalogue(path).scenarios:
            if scenario.id in found and scenario.place:
                raise scenario.place.invalid(f"the id '{scenario.id}' is already used at {found[scenario.id].place}")
            found[scenario.id] = scenario
    return list(found.values())


def in_suite(scenario: Scenario, name: str) -> bool:
    return name in scenario.listing.suites or (name == CONTRACT_SUITE and scenario.story.stem in suite.contracts())


def select(targets: Sequence[str], tool: str | None = None, suites: Sequence[str] = ()) -> list[Scenario]:
    """The scenarios meant by ids and paths, narrowed by `--tool` and `--suite`. All of them are checked."""
    paths = [Path(os.path.abspath(target)) for target in targets if _is_path(target)]
    profile = find_profile(tool, paths) if tool else None
    chosen = [scenario for path in paths for scenario in _from_path(path, profile)]
    ids = [target for target in targets if not _is_path(target)]
    if ids or not targets:
        known = _for_tool(listed(suite.here()), profile)
        if CONTRACT_SUITE in suites or (profile and not known) or set(ids) - {scenario.id for scenario in known}:
            profiles = [profile] if profile else list(suite.here().profiles().values())
            known += [contract for path in profiles for contract in contracts_for(path, known)]
        chosen += [_by_id(name, known, profile) for name in ids] if targets else known
    if suites:
        chosen = [scenario for scenario in chosen if any(in_suite(scenario, name) for name in suites)]
    unique: dict[str, Scenario] = {}
    for scenario in chosen:
        other = unique.setdefault(scenario.id, scenario)
        if other.story != scenario.story:
            both = f"{reader.shown(other.story)} and {reader.shown(scenario.story)}"
            raise Invalid(f"{both} would both have the id '{scenario.id}'; rename one")
    check(unique.values())
    return list(unique.values())


def by_ids(ids: Sequence[str], tool: str | None) -> list[Scenario]:
    """As `select`, for a plan, which is read on other machines and so holds no paths."""
    if paths := [name for name in ids if _is_path(name)]:
        raise Invalid(f"{paths[0]} is a path; a plan takes the ids that `outlast list` shows")
    return select(ids, tool) if ids else []


def why_nothing(suites: Sequence[str]) -> str:
    known = {CONTRACT_SUITE, *(name for scenario in listed(suite.here()) for name in scenario.listing.suites)}
    if misspelt := [name for name in suites if name not in known]:
        return f"nothing is selected: {unknown('suite', misspelt[0], known)}"
    return "nothing is selected" + (
        "" if suite.here().catalogues() else f": {suite.here().root} has no scenarios/*.yaml"
    )


def check(scenarios: Iterable[Scenario]) -> None:
    """Raise one Invalid with everything that is wrong."""
    problems: dict[str, None] = {}
    for scenario in scenarios:
        try:
            scenario.needs  # noqa: B018  (checks it)
        except Invalid as error:
            problems[str(error)] = None
    if problems:
        raise Invalid("\n".join(problems))


def _is_path(target: str) -> bool:
    return os.path.exists(target.partition("::")[0]) or suite.is_yaml(Path(target)) or target.endswith(".py")


def _for_tool(scenarios: list[Scenario], profile: Path | None) -> list[Scenario]:
    """Those of the tool with this profile's name, run with this profile."""
    if profile is None:
        return scenarios
    return [dataclasses.replace(one, profile_path=profile) for one in scenarios if one.tool == tool_name(profile)]


def _by_id(name: str, known: list[Scenario], profile: Path | None) -> Scenario:
    by_id = {scenario.id: scenario for scenario in known}
    if found := by_id.get(name) or (profile and by_id.get(f"{tool_name(profile)}/{name}")):
        return found
    raise Invalid(unknown("scenario", name, by_id))


def _from_path(path: Path, profile: Path | None) -> list[Scenario]:
    file, _, test = str(path).partition("::")
    home = suite.around(path if path.is_dir() else path.parent) or suite.here()
    if path.is_dir():
        if path == home.root and home.catalogues():
            return _for_tool(listed(home), profile)
        kinds = {inner: kind_of(inner) for inner in suite.yaml_files(path)}
        return [
            one for inner in kinds if kinds[inner] in ("manifest", "catalogue") for one in _from_path(inner, profile)
        ]
    if not os.path.exists(file):
        raise Invalid(f"{reader.shown(Path(file))}: no such file")
    kind = "test" if file.endswith(".py") else kind_of(path)
    if kind in ("profile", "inventory"):
        raise Invalid(f"{reader.shown(path)} is not a manifest; pass it with --{kind.replace('profile', 'tool')}")
    if kind == "catalogue":
        return _for_tool(load_catalogue(path).scenarios, profile)
    if profile and (kind == "manifest" or test):
        return [Scenario.unlisted(Path(file), profile, test or None)]
    using = [one for one in _for_tool(listed(home), profile) if one.story == Path(file) and test in ("", one.test)]
    if not using:
        advice = "name the tool with --tool" if kind == "manifest" else "list it in one, or run it with pytest"
        raise Invalid(f"no catalogue lists {reader.shown(path)}; {advice}")
    return using
