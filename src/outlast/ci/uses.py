"""The files that a scenario is made of, and those elsewhere that its profile or manifest names."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from outlast.files import named_paths, suite
from outlast.files.profile import Profile, RootImage
from outlast.player.loading import modules_of
from outlast.player.scenario import Scenario

TOOL = "tool's file"  # This is the role of the tool's own executable and source.


@dataclass(frozen=True)
class Use:
    path: Path
    role: str
    # A file that is only named may matter to other scenarios too, in ways that nothing declares.
    is_only_named: bool = False


def of_scenario(scenario: Scenario) -> list[Use]:
    """Return the uses that do not come from the profile."""
    uses = [Use(definition.source, definition.kind) for definition in scenario.check().used if definition.suite]
    if scenario.test:
        # What a Python scenario uses cannot be told without running it, so every module of its suites counts.
        uses += [Use(Path(module.__file__ or ""), "probe") for home in scenario.suites for module in modules_of(home)]
    uses.append(Use(scenario.source, "test" if scenario.test else "manifest"))
    if scenario.place:
        uses.append(Use(scenario.place.path, "catalogue"))
    written = [scenario.listing.vars, scenario.manifest.place.data if scenario.manifest else None]
    uses += [_named(path, "file") for path in named_paths.from_fixture(written, scenario.profile)]
    return _not_too_broad(uses, scenario.profile)


def of_profile(profile: Profile) -> list[Use]:
    uses = [_named(path, "file") for path in _files_named_by(profile)]
    programs = map(profile.program, (profile.file.command, *profile.file.builds.values()))
    uses += [_named(program, TOOL) for program in programs if isinstance(program, Path)]
    uses += [_named(profile.local_path(written), TOOL) for written in profile.file.files]
    if profile.folder.parent.name == "fixtures":
        uses += [_named(link.resolve(), "file") for link in _links_below(profile.folder)]
        uses.append(Use(profile.folder, "fixture"))
    return [*_not_too_broad(uses, profile), Use(profile.path, "profile")]


def _not_too_broad(uses: list[Use], profile: Profile) -> list[Use]:
    """A folder that holds the profile itself, such as the repository's root, says nothing about what matters in it."""
    return [use for use in uses if not (use.is_only_named and use.path in profile.path.parents)]


def _named(path: Path, role: str) -> Use:
    if fixture := suite.fixture_around(path):
        return Use(fixture, "fixture", is_only_named=True)
    return Use(path, role, is_only_named=True)


def _files_named_by(profile: Profile) -> Iterator[Path]:
    file = profile.file
    yield from map(profile.local_path, file.helpers.values())
    for image in profile.images:
        if not isinstance(image, str):
            yield Path(os.path.abspath(image.rootfs if isinstance(image, RootImage) else image))
    for verb in (*file.verbs.values(), *file.boot, *file.setup):
        for program in (verb, *verb.commands):
            if program.run and program.run[0].startswith("."):
                yield profile.local_path(program.run[0])
    yield from named_paths.from_fixture(profile.place.data, profile)


def _links_below(folder: Path) -> Iterator[Path]:
    for parent, subfolders, names in os.walk(folder):
        yield from (path for name in (*subfolders, *names) if (path := Path(parent, name)).is_symlink())
        subfolders[:] = [name for name in subfolders if name not in suite.SKIPPED_FOLDERS]
