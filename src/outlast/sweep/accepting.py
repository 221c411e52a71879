"""`outlast accept`: making a finding a known failure of the suite.

Each gets a catalogue of its own. So no file of the user's is edited, and two people's never conflict.
"""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

import yaml

from outlast.errors import Invalid, unknown
from outlast.files import reader, suite
from outlast.model import sweeps
from outlast.player import selection
from outlast.player.scenario import Scenario, load_profile
from outlast.reports import atomic, latest
from outlast.run.settings import reports_folder
from outlast.sweep import known

SUITE = "nightly"
COMMENT = "# Once the bug is fixed, take out `known-failure`. The scenario then keeps it fixed.\n"


@dataclass(frozen=True, kw_only=True)
class AcceptSettings:
    finding: str
    reason: str
    tool: str | None = None
    reports: Path | None = None


@dataclass(frozen=True)
class Accepted:
    scenario: str
    manifest: Path
    catalogue: Path


def accept(settings: AcceptSettings) -> Accepted:
    if not settings.reason.strip():
        raise Invalid("--reason: say what the tool gets wrong, or where that is tracked")
    guard = _guard(settings)
    profile = load_profile(_profile_of(guard, settings.tool))
    scenario = Scenario.unlisted(guard, profile.path)
    scenario.check()
    finding = scenario.manifest.file.finding if scenario.manifest else None
    if not finding or not re.fullmatch(r"[\w-]+", finding):
        raise Invalid(f"{reader.shown(guard)} has no `finding` with an id; sweep again, and accept the new manifest")
    for listed in known.listed_for(profile):
        if any(each.finding == finding for each in listed.listing.known_failure):
            raise Invalid(f"{finding} is already known, at {listed.place}")

    home = suite.here()
    manifest = home.root / "manifests" / profile.name / f"{finding}.yaml"
    catalogue = home.root / "scenarios" / "known" / f"{profile.name}-{finding}.yaml"
    for path in (manifest, catalogue):
        if path.exists():
            raise Invalid(f"{reader.shown(path)} is already there, and nothing was written; remove it first")
    is_by_name = home.profiles().get(profile.name) == profile.path
    tool = profile.name if is_by_name else os.path.relpath(profile.path, catalogue.parent)
    entry = {
        "manifest": str(manifest.relative_to(home.root)),
        "suites": [SUITE],
        "known-failure": {"finding": finding, "reason": settings.reason},
    }
    listing = yaml.safe_dump({"version": 1, "tool": tool, "scenarios": [entry]}, sort_keys=False, allow_unicode=True)
    for path in (manifest, catalogue):
        path.parent.mkdir(parents=True, exist_ok=True)
    atomic.write({manifest: guard.read_text("utf-8"), catalogue: COMMENT + listing})
    return Accepted(f"{profile.name}/{finding}", manifest, catalogue)


def _guard(settings: AcceptSettings) -> Path:
    if os.path.isfile(settings.finding):
        return Path(settings.finding).resolve()
    if suite.is_yaml(Path(settings.finding)):
        raise Invalid(f"{settings.finding}: no such file")
    folder = reports_folder(settings.reports) / latest.NAME / sweeps.GUARDS_FOLDER
    guards = {path.stem: path for path in suite.yaml_files(folder)}
    if settings.finding not in guards:
        raise Invalid(f"in the latest run: {unknown('finding', settings.finding, guards)}")
    return guards[settings.finding].resolve()


def _profile_of(guard: Path, tool: str | None) -> Path:
    """The sweep may have run in another checkout, so this suite's tool of that name comes first."""
    if tool:
        return selection.find_profile(tool)
    report = guard.parents[1] / sweeps.FILE
    if not report.is_file():
        raise Invalid(f"{reader.shown(guard)} is not in a sweep's folder, so name its tool with --tool")
    swept = sweeps.load(report)
    if swept.tool in suite.here().profiles() or not os.path.isfile(swept.swept.profile):
        return selection.find_profile(swept.tool)
    return Path(swept.swept.profile)
