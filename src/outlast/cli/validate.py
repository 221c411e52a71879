"""`outlast validate`."""

from __future__ import annotations

import argparse
import functools
import os
from collections import Counter
from pathlib import Path

from outlast.errors import Invalid
from outlast.files import inventory, suite
from outlast.runner import selection
from outlast.runner.loading import vocabulary_for
from outlast.runner.scenario import Scenario, load_catalogue, load_manifest, load_profile, suites_of


def main(arguments: argparse.Namespace) -> int:
    paths = [file for path in arguments.paths or [suite.here().root] for file in _files(Path(os.path.abspath(path)))]
    if not paths:
        raise Invalid("there is no manifest, profile or catalogue here to validate")
    profile = selection.find_profile(arguments.tool, paths) if arguments.tool else None
    counts: Counter[str] = Counter()
    problems: dict[str, None] = {}
    for path in dict.fromkeys(paths):
        try:
            counts[_check(path, profile)] += 1
        except Invalid as error:
            problems |= dict.fromkeys(str(error).split("\n"))
    if problems:
        raise Invalid("\n".join(problems))
    print(
        "valid: "
        + ", ".join(f"{count} {kind}{'s' * (count > 1)}".replace("ys", "ies") for kind, count in sorted(counts.items()))
    )
    return 0


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    home = suite.around(path)
    if not home or not (path == home.root or path.is_relative_to(home.root / "fixtures")):
        return suite.yaml_files(path)
    # A fixture's folder may hold YAML that is the tool's own.
    ours = [*home.catalogues(), *home.profiles().values(), *suite.yaml_files(home.root / "manifests")]
    return [file for file in [*ours, *home.root.glob("inventory.y*ml")] if file.is_relative_to(path)]


def _check(path: Path, profile: Path | None) -> str:
    kind = selection.kind_of(path)
    if kind == "profile":
        load_profile(path)
    elif kind == "inventory":
        inventory.load(path)
    elif kind == "catalogue":
        selection.check(load_catalogue(path).scenarios)
        if home := suite.around(path.parent):
            selection.listed(home)
    elif profile:
        Scenario.unlisted(path, profile).check()
    elif using := _users(suite.around(path.parent)).get(path):
        selection.check(using)
    else:
        load_manifest(path, vocabulary_for(*suites_of(path))).check(None, {})
    return kind


@functools.cache
def _users(home: suite.Suite | None) -> dict[Path, list[Scenario]]:
    """The scenarios that use each manifest. A broken catalogue is reported when it is validated itself."""
    found: dict[Path, list[Scenario]] = {}
    for path in home.catalogues() if home else ():
        try:
            scenarios = load_catalogue(path).scenarios
        except Invalid:
            continue
        for scenario in scenarios:
            found.setdefault(scenario.story, []).append(scenario)
    return found
