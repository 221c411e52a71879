"""Checking manifests, profiles, catalogues and inventories without running anything."""

from __future__ import annotations

import functools
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from outlast.errors import Invalid
from outlast.files import inventory, placeholders, suite
from outlast.files.checker import Checker
from outlast.files.scope import Scope
from outlast.files.suite import Suite
from outlast.player import selection
from outlast.player.loading import vocabulary_for
from outlast.player.scenario import Scenario, load_catalogue, load_manifest, load_profile, suites_of


def validate(paths: Sequence[Path] = (), tool: str | None = None) -> Counter[str]:
    """Check these files and folders, or else the whole suite, and return how many files of each kind there were.

    If anything is wrong, raise one Invalid that lists every problem.
    """
    files: list[Path] = []
    for path in paths or [suite.here().root]:
        files += _files_at(Path(os.path.abspath(path)))
    if not files:
        raise Invalid("there is no manifest, profile or catalogue here to validate")
    profile = selection.find_profile(tool, files) if tool else None

    counts: Counter[str] = Counter()
    problems: list[str] = []
    for file in dict.fromkeys(files):
        try:
            kind = selection.kind_of(file)
            _check(file, kind, profile)
        except Invalid as error:
            problems += str(error).split("\n")
        else:
            counts[kind] += 1
    if problems:
        # Files that refer to each other can report the same problem.
        raise Invalid("\n".join(dict.fromkeys(problems)))
    return counts


def _files_at(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    home = suite.around(path)
    if home and (path == home.root or path.is_relative_to(home.root / "fixtures")):
        # A fixture's folder may hold YAML that belongs to the tool, so only the suite's own files are taken.
        own_files = [
            *home.catalogues(),
            *home.profiles().values(),
            *suite.yaml_files(home.root / "manifests"),
            *home.root.glob("inventory.y*ml"),
        ]
        return [file for file in own_files if file.is_relative_to(path)]
    return suite.yaml_files(path)


def _check(path: Path, kind: str, profile: Path | None) -> None:
    if kind == "profile":
        _check_profile(path)
    elif kind == "inventory":
        inventory.load(path)
    elif kind == "catalogue":
        selection.check(load_catalogue(path).scenarios)
        if home := suite.around(path.parent):
            selection.listed(home)  # This refuses an id that two catalogues use.
    else:
        _check_manifest(path, profile)


def _check_profile(path: Path) -> None:
    profile = load_profile(path)
    # A manifest may supply any placeholder that `works` uses, so none is missing here.
    scope = Scope(profile)
    scope.values |= dict.fromkeys(placeholders.names_in(profile.place.data))
    Checker(vocabulary_for(*suites_of(path)), scope).check_works(profile)


def _check_manifest(path: Path, profile: Path | None) -> None:
    """Check it against the given profile, or against those of the catalogues that list it, or else by itself."""
    if profile:
        Scenario.unlisted(path, profile).check()
        return
    home = suite.around(path.parent)
    if home and (scenarios := _scenarios_by_manifest(home).get(path)):
        selection.check(scenarios)
    else:
        load_manifest(path, vocabulary_for(*suites_of(path))).check(None, {})


@functools.cache
def _scenarios_by_manifest(home: Suite) -> dict[Path, list[Scenario]]:
    by_manifest: dict[Path, list[Scenario]] = {}
    for path in home.catalogues():
        try:
            scenarios = load_catalogue(path).scenarios
        except Invalid:
            continue  # A broken catalogue is reported when it is validated itself.
        for scenario in scenarios:
            by_manifest.setdefault(scenario.source, []).append(scenario)
    return by_manifest
