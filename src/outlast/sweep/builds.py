"""Telling whether two sweeps were of the same build, so that the results of one can count for the other.

Nothing is assumed about how a tool is installed. Each disposable host leaves a log of the machine's files that it has
used (see `outlast.agent.machine.reads`), and the build is those files. Taking too much only costs a resumed sweep its
earlier passes. Taking too little would count them for code that was never tried.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

from outlast.agent.files import is_within
from outlast.files import reader, suite
from outlast.files.profile import Profile, RootImage
from outlast.hosts import choice
from outlast.model.builds import Folder, Identity
from outlast.model.sweeps import SweepReport, Swept
from outlast.player.loading import modules_of
from outlast.player.scenario import suites_of
from outlast.run.run_folder import RunFolder
from outlast.sweep import machine_files
from outlast.sweep.machine_files import CLOSED, FOLDER, NO_PART_OF_A_BUILD, MachineFiles

# Outlast itself makes these folders in a suite, so a build is the same with or without them.
OF_THE_SUITE = ("manifests", "scenarios", "reports")
MOUNTED_ONE_BY_ONE = "/var/lib"  # Every host looks up each folder in this as it boots.
TEMPORARY = "/var/tmp"
SYSTEM_SETTINGS = ("/etc", "/var", "/usr/share/polkit-1")  # Some of these are for root alone.


class Build:
    """The build that a sweep is testing. It grows as the scenarios use more of the machine."""

    def __init__(self, run: RunFolder, profile: Profile, swept: Swept, with_manifest: Path | None) -> None:
        self.changed: str | None = None  # This file has changed during the sweep.
        self._start = run.run.start
        self._logs = run.folder / choice.READS_FOLDER
        root = _checkout_of(profile)
        homes = {suite.here(), *suites_of(profile.path)}
        own = [run.folder.parent, *(home.root / name for home in homes for name in OF_THE_SUITE)]
        self._runs_own = [os.path.realpath(run.folder), os.path.join(os.path.realpath(run.folder.parent), "latest")]
        self._own = [os.path.realpath(folder) for folder in own]
        self._machine = MachineFiles(root, self._own)
        self._given = self._as_given(profile, swept, with_manifest)
        if run.guests_kernel:
            self._given["the kernel"] = run.guests_kernel
        self._why_unknown = _why_unknown(run, profile)
        self._files: dict[str, str] = {}
        self._folders: dict[str, Folder] = {}
        self._opened: set[str] = set()
        self._looked_up: set[str] = set()
        for path in _read_by_outlast(profile, with_manifest):
            # The path may be a link, and then both it and what it leads to count.
            self._add(os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path)), was_opened=True)
            if os.path.isfile(path):
                self._add(os.path.realpath(path), was_opened=True)

    @contextlib.contextmanager
    def recording(self) -> Iterator[None]:
        """The run's disposable hosts log what they use for as long as the folder is there."""
        if not self._why_unknown:
            self._logs.mkdir()
        try:
            yield
        finally:
            self.keep_up()
            shutil.rmtree(self._logs, ignore_errors=True)

    def keep_up(self) -> None:
        """Take in the logs of the hosts that have ended."""
        for log in self._logs.glob("*.json"):
            boots = json.loads(log.read_text())
            log.unlink()
            for boot in boots:
                if boot is None:
                    self._why_unknown = self._why_unknown or "a host could not tell which files it had read"
                    continue
                self._take_in(boot["opened"], self._opened)
                self._take_in(boot["looked_up"], self._looked_up)

    def identity(self) -> Identity:
        self.keep_up()
        for path, described in self._files.items():
            if machine_files.has_changed_since(path, self._start) or self._machine.describe(path) != described:
                self.changed = self.changed or _shown(path)
                self._why_unknown = f"{self.changed} changed during the sweep"
        if self._why_unknown:
            return Identity(why_unknown=self._why_unknown)
        portable = self._machine.portable
        files = {portable(path): described for path, described in sorted(self._files.items())}
        folders = {portable(path): self._folders[path] for path in sorted(self._folders_that_matter())}
        return Identity(given=self._given, root=self._machine.root, files=files, folders=folders)

    def go_on_from(self, earlier: SweepReport) -> str | None:
        """If that sweep was of this build, all that it has used becomes part of this one. Otherwise say why not."""
        theirs = earlier.identity
        if theirs is None:
            return "the release that made it did not record which files the tool had read"
        if why_unknown := self._why_unknown or theirs.why_unknown:
            return f"there is no telling whether it was of this build, as {why_unknown}"
        for name, value in self._given.items():
            if theirs.given.get(name) != value:
                return f"it was of another build, as {name} is not the same"
        # An editable install may still lead to the other checkout, so while that is there it must be the same too.
        for root in dict.fromkeys([self._machine.root, *filter(os.path.isdir, [theirs.root])]):
            if difference := next(self._differences(theirs, root), None):
                return f"it was of another build, as {difference}"
        for path in theirs.files:
            self._add(_at(self._machine.root, path), was_opened=True)
        for path, folder in theirs.folders.items():
            self._add(_at(self._machine.root, path), folder.was_listed)
        return None

    def _differences(self, theirs: Identity, root: str) -> Iterator[str]:
        machine = self._machine
        if root != machine.root:
            machine = MachineFiles(root, [_at(root, machine.portable(folder)) for folder in self._own])
        for name, described in theirs.files.items():
            if machine.describe(path := _at(root, name)) != described:
                yield f"{_shown(path)} has changed"
        for name, folder in theirs.folders.items():
            if machine.describe(path := _at(root, name)) not in (FOLDER, CLOSED):
                yield f"{_shown(path)} is no longer a folder"
            now, then = set(machine.names_in(path)), set(folder.names)
            yield from (f"{_shown(_at(path, new))} is new, in a folder that was searched" for new in sorted(now - then))
            if folder.was_listed:
                yield from (f"{_shown(_at(path, old))} has gone" for old in sorted(then - now))

    def _take_in(self, paths: Iterable[str], seen: set[str]) -> None:
        for path in set(paths) - seen:
            seen.add(path)
            source = machine_files.source_of(path)
            if not any(is_within(source, top) for top in (*NO_PART_OF_A_BUILD, *self._runs_own)):
                self._add(source, was_opened=seen is self._opened and source == path)

    def _add(self, path: str, was_opened: bool) -> None:
        if path in self._files:
            return
        described = self._machine.describe(path)
        if described == FOLDER:
            folder = self._folders.get(path) or Folder(names=self._machine.names_in(path))
            folder.was_listed |= was_opened
            self._folders[path] = folder
        elif described != CLOSED:
            self._files[path] = described
        elif not any(is_within(path, top) for top in SYSTEM_SETTINGS):
            self._why_unknown = self._why_unknown or f"a host has used {path}, which this account cannot read"

    def _folders_that_matter(self) -> Iterator[str]:
        """A folder on the way to the checkout, or to an entry of PATH, is usually passed through and not searched."""
        ends = [self._machine.root, *map(os.path.realpath, os.get_exec_path())]
        on_the_way = {str(parent) for end in ends for parent in Path(end).parents}
        on_the_way = {path for path in on_the_way if not is_within(path, self._machine.root)} - set(ends)
        with_files = {os.path.dirname(path) for path in self._files}
        for path, folder in self._folders.items():
            is_passed = path in on_the_way or os.path.dirname(path) == MOUNTED_ONE_BY_ONE
            is_used = folder.was_listed or path in with_files or not is_passed
            if is_used and path not in (MOUNTED_ONE_BY_ONE, TEMPORARY):
                yield path

    def _as_given(self, profile: Profile, swept: Swept, with_manifest: Path | None) -> dict[str, str]:
        def portable(path: Path | str | None) -> str:
            return self._machine.portable(os.path.realpath(path)) if path and "/" in str(path) else str(path or "")

        return {
            "Outlast's version": version("outlast"),
            "the profile": portable(profile.path),
            "--exe": portable(swept.exe),
            "--build": swept.build or "",
            "--previous": " ".join(map(portable, swept.releases)),
            "--with": portable(with_manifest and with_manifest.absolute()),
            "PATH": os.pathsep.join(portable(os.path.abspath(entry)) for entry in os.get_exec_path()),
        }


def _why_unknown(run: RunFolder, profile: Profile) -> str | None:
    if not run.is_on_disposable_hosts:
        return "only a disposable host can tell which files the tool reads"
    if choice.NETWORK in run.execution.allow and (choice.NETWORK in profile.needs or profile.file.setup):
        return "the tool or its `setup` may download code"
    if named := [image for image in profile.images if isinstance(image, str)]:
        return f"the image {named[0]} is given by its name"
    return None


def _checkout_of(profile: Profile) -> str:
    folder = profile.folder.resolve()
    home = suite.around(folder)
    repositories = (each for each in (folder, *folder.parents) if (each / ".git").exists())
    return str(next(repositories, home.root if home else folder))


def _read_by_outlast(profile: Profile, with_manifest: Path | None) -> Iterator[Path | str]:
    """These shape the scenarios, though no host reads them."""
    yield from (profile.path, *filter(None, [with_manifest]))
    yield from (module.__file__ or "" for home in suites_of(profile.path) for module in modules_of(home))
    for image in profile.images:
        if isinstance(image, Path):
            yield image
        elif isinstance(image, RootImage):
            yield from (Path(image.rootfs), *Path(image.rootfs).rglob("*"))


def _at(root: str, path: str) -> str:
    return os.path.normpath(os.path.join(root, path))


def _shown(path: str) -> str:
    return reader.shown(Path(path))
