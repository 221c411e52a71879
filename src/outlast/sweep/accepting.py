"""`outlast accept`: making a finding a known failure of the suite, or saying that it or a question is by design.

A known failure gets a catalogue of its own, so two people's never conflict. What is by design gets a waiver in the
profile.
"""

from __future__ import annotations

import filecmp
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from outlast.errors import Invalid, unknown
from outlast.files import reader, suite, waivers
from outlast.files.profile import PREVIOUS_BUILD, Profile, tool_name
from outlast.model import sweeps
from outlast.player import selection
from outlast.player.scenario import Scenario, load_profile
from outlast.reports import atomic, latest
from outlast.run.settings import reports_folder
from outlast.sweep import known, settling

SUITE = "nightly"
COMMENT = "# Once the bug is fixed, take out `known-failure`. The scenario then keeps it fixed.\n"


@dataclass(frozen=True, kw_only=True)
class AcceptSettings:
    findings: Sequence[str]  # Each is the id of a finding or a question, or the path of a finding's manifest.
    reason: str
    by_design: bool = False
    tool: str | None = None
    reports: Path | None = None


@dataclass
class Accepted:
    files: dict[Path, str] = field(default_factory=dict)  # This has the text of each file that was written.
    scenarios: list[str] = field(default_factory=list)  # These are now known failures.
    waivers: list[str] = field(default_factory=list)


def accept(settings: AcceptSettings) -> Accepted:
    """If one of them cannot be accepted, nothing is written. A question has no manifest, so it always gets a waiver."""
    if not settings.reason.strip():
        raise Invalid("--reason: say what the tool gets wrong, or why that is by design")
    accepted = Accepted()
    by_profile: dict[Path, dict[str, str]] = {}
    for written in dict.fromkeys(settings.findings):
        if settings.by_design or written.startswith(settling.QUESTION):
            for profile, found in _waivers_for(written, settings).items():
                by_profile.setdefault(profile, {}).update(dict.fromkeys(found, settings.reason))
        else:
            _add_known_failure(written, settings, accepted)
    for profile, found_here in by_profile.items():
        accepted.files[profile] = waivers.added_to(profile, found_here)
        accepted.waivers += found_here
    for path in accepted.files:
        path.parent.mkdir(parents=True, exist_ok=True)
    atomic.write(accepted.files)
    return accepted


def _waivers_for(written: str, settings: AcceptSettings) -> dict[Path, list[str]]:
    settled, run_folder = written, reports_folder(settings.reports) / latest.NAME
    if suite.is_yaml(Path(written)):
        reproducer = _reproducer(written, settings)
        settled, run_folder = reproducer.stem, reproducer.parents[1]
    found = settling.waivers_for(settled, run_folder)
    return {_profile_to_edit(path, settings.tool): waivers for path, waivers in found.items()}


def _profile_to_edit(path: Path, tool: str | None) -> Path:
    """The run may have been in another checkout, so this suite's tool of that name comes first."""
    current = suite.around(Path.cwd())
    if tool or not path.is_file() or (current and tool_name(path) in current.profiles()):
        path = selection.find_profile(tool or tool_name(path))
    if path.is_relative_to(suite.bundled()) and not Path.cwd().is_relative_to(suite.bundled()):
        raise Invalid(
            f"{path} is a part of Outlast; copy the profile into your suite with `outlast init`, and run again"
        )
    return path.resolve()


def _add_known_failure(written: str, settings: AcceptSettings, accepted: Accepted) -> None:
    reproducer = _reproducer(written, settings)
    profile = load_profile(_profile_of(reproducer, settings.tool))
    scenario = Scenario.unlisted(reproducer, profile.path)
    scenario.check()
    finding = scenario.manifest.file.finding if scenario.manifest else None
    if not finding or not re.fullmatch(r"[\w-]+", finding):
        raise Invalid(
            f"{reader.shown(reproducer)} has no `finding` with an id; sweep again, and accept the new manifest"
        )
    _require_the_previous_releases(scenario, reproducer)
    for listed in known.listed_for(profile):
        if any(each.finding == finding for each in listed.listing.known_failure):
            raise Invalid(f"{finding} is already known, at {listed.place}")

    home = _suite_of(profile, is_named=bool(settings.tool))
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
    accepted.files |= {manifest: reproducer.read_text("utf-8"), catalogue: COMMENT + listing}
    accepted.scenarios.append(f"{profile.name}/{finding}")


def _suite_of(profile: Profile, is_named: bool) -> suite.Suite:
    """The suite in which the tool's scenarios run, which need not be around the current folder.

    A suite may borrow a profile from another. But the top of a project may only look like a suite, as it does with a
    manifests/ of its own, so one that lies below it and holds the profile comes first.
    """
    current, own = suite.around(Path.cwd()), suite.around(profile.folder)
    if current:
        return own if own and own.root.is_relative_to(current.root) else current
    if not own or own.root == suite.bundled():
        return suite.here()
    project = next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), Path.cwd())
    if not is_named and not own.root.is_relative_to(project):
        raise Invalid(
            f"the sweep used the suite {own.root}, outside this project; run `accept` in the suite, or add --tool"
        )
    return own


def _require_the_previous_releases(scenario: Scenario, reproducer: Path) -> None:
    """The suite is run with no `--previous`, so only the profile can say which releases a scenario upgrades from."""
    profile, report = scenario.profile, reproducer.parents[1] / sweeps.FILE
    swept = sweeps.load(report).swept.releases if report.is_file() else []
    for scope in (part.check().scope for part in (scenario, *scenario.later_parts) if part.upgrades):
        if scope.upgrades_from:
            lacking = [] if scope.upgrades_from in profile.file.builds else [scope.upgrades_from]
        elif profile.previous_releases:
            lacking = [release for release in swept if not _is_among_the_previous(profile, release)]
        else:
            lacking = swept or ["another release"]
        if lacking:
            release = profile.file.builds.get(lacking[0], lacking[0])
            raise Invalid(
                f"this finding upgrades from {release}, and the suite `{SUITE}` "
                f"would not, so nothing was written; name that release in {reader.shown(profile.path)} with "
                f"`builds: {{{PREVIOUS_BUILD}: PATH}}`, or list its build under `upgrade-from` and sweep again"
            )


def _is_among_the_previous(profile: Profile, release: str) -> bool:
    """A copy is as good as the release. The sweep may have run elsewhere, so a path that is not here says nothing."""
    wanted = profile.local_path(profile.file.builds.get(release, release))
    own = [profile.local_path(profile.file.builds[build]) for build in profile.previous_releases]
    return not wanted.exists() or any(path.is_file() and filecmp.cmp(path, wanted, shallow=False) for path in own)


def _reproducer(written: str, settings: AcceptSettings) -> Path:
    if os.path.isfile(written):
        return Path(written).resolve()
    if suite.is_yaml(Path(written)):
        raise Invalid(f"{written}: no such file")
    folder = reports_folder(settings.reports) / latest.NAME / sweeps.FOUND_FOLDER
    reproducers = {path.stem: path for path in suite.yaml_files(folder)}
    if written not in reproducers:
        raise Invalid(f"in the latest run: {unknown('finding', written, reproducers)}")
    return reproducers[written].resolve()


def _profile_of(reproducer: Path, tool: str | None) -> Path:
    """The sweep may have run in another checkout, so this suite's tool of that name comes first."""
    if tool:
        return selection.find_profile(tool)
    report = reproducer.parents[1] / sweeps.FILE
    if not report.is_file():
        raise Invalid(f"{reader.shown(reproducer)} is not in a sweep's folder, so name its tool with --tool")
    swept = sweeps.load(report)
    if swept.tool in suite.here().profiles() or not os.path.isfile(swept.swept.profile):
        return selection.find_profile(swept.tool)
    return Path(swept.swept.profile)
