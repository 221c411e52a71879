"""Telling whether two sweeps were of the same build, so that the results of one can count for the other.

An executable is often only a launcher, so the digest covers the whole project or package that it is in. Taking too
much only costs a resumed sweep its earlier passes. Taking too little would count them for code that was never tried.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

from outlast.context.tool import find_here
from outlast.files import suite
from outlast.files.profile import PREVIOUS_BUILD, Profile, RootImage
from outlast.model import results
from outlast.model.sweeps import Swept

PROJECT_FILES = (".git", "package.json", "pyproject.toml", "pyvenv.cfg", "go.mod", "Cargo.toml")
SYSTEM_FOLDERS = tuple(map(Path, ("/usr/bin", "/usr/sbin", "/usr/lib", "/usr/libexec", "/usr/share")))
PACKAGE_LIST = Path("/var/lib/dpkg/status")
# `accept` writes to these folders of a suite, and a sweep's stories use neither.
OF_THE_SUITE = ("manifests", "scenarios")
MOST_BYTES = 1 << 30
MOST_FILES = 100_000


class _CannotTell(Exception):
    pass


def digest_of(profile: Profile, swept: Swept, with_manifest: Path | None) -> str | None:
    """Return None if the build cannot be told from another, as when its set-up downloads it."""
    digest = hashlib.sha256(f"{version('outlast')} {swept.build}".encode())
    size = 0
    try:
        for number, (name, path) in enumerate(_files(profile, swept, with_manifest)):
            size += path.stat().st_size
            if size > MOST_BYTES or number > MOST_FILES:
                return None
            with path.open("rb") as file:
                digest.update(os.fsencode(name) + hashlib.file_digest(file, "sha256").digest())
    except (OSError, _CannotTell):
        return None
    return digest.hexdigest()[:16]


def _files(profile: Profile, swept: Swept, with_manifest: Path | None) -> Iterator[tuple[str, Path]]:
    """Each file has a name that does not depend on where its checkout is."""
    file = profile.file
    if (file.setup and "network" in file.needs) or any(isinstance(image, str) for image in profile.images):
        raise _CannotTell
    previous = swept.previous or (PREVIOUS_BUILD if PREVIOUS_BUILD in file.builds else None)
    programs = [swept.exe or profile.build(swept.build)]
    if previous:
        programs.append(profile.build(previous) if previous in file.builds else previous)
    places = [profile.path, profile.folder, *filter(None, [with_manifest])]
    places += [place for program in programs for place in _places_of(program, bool(file.setup))]
    places += [profile.folder / helper for helper in file.helpers.values()]
    places += [profile.local_path(written) for written in file.files]
    places += [Path(image.rootfs) if isinstance(image, RootImage) else Path(image) for image in profile.images]
    for place in dict.fromkeys(places):
        yield from ((os.path.relpath(path, place), path) for path in _below(place))


def _places_of(program: Path | str, may_be_installed: bool) -> list[Path]:
    found = find_here(program)
    if not found:
        if may_be_installed:
            return [PACKAGE_LIST]  # The set-up makes it, from the profile's files and the machine's packages.
        raise _CannotTell
    path = Path(found).resolve()
    if any(path.is_relative_to(folder) for folder in SYSTEM_FOLDERS):
        return [path, PACKAGE_LIST]
    projects = [folder for folder in path.parents if any((folder / name).exists() for name in PROJECT_FILES)]
    if not projects:
        return [path, path.parents[1] if path.parent.name == "bin" else path.parent]
    # The nearest may be in a hidden folder of the repository, which a walk of that leaves out.
    repository = next((folder for folder in projects if (folder / ".git").exists()), projects[0])
    return [path, path.parent, projects[0], repository]


def _below(place: Path) -> Iterator[Path]:
    if not place.is_dir():
        yield place
    of_the_suite = [suite.here().root / name for name in OF_THE_SUITE]
    for parent, folders, names in os.walk(place):
        if results.FILE in names and "jobs.json" in names:
            folders.clear()  # It is the folder of a run.
            continue
        wanted = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        folders[:] = sorted(name for name in wanted if Path(parent, name) not in of_the_suite)
        yield from (path for name in sorted(names) if (path := Path(parent, name)).is_file())
