"""Which files may go with a bug report: those that the profile or the manifest names, git tracks, and have no secret.

Only a scenario knows every secret, because it learns passwords from the tool's entries and writes none down. So the
scenario looks at the files and records a digest of each that is fit to send. An export packs a file only if it still
has that digest. It never masks one, and what no scenario has looked at stays out.
"""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from outlast.files import named_paths, placeholders, reader, suite
from outlast.files.profile import Profile, RootImage
from outlast.model.results import Enclosure
from outlast.player import secret_search
from outlast.player.job import Job
from outlast.redact import Redactor

MANIFEST = "the manifest"  # Every other file goes by its path from the profile's folder.
LARGEST_FILE = 20 << 20
MOST_BYTES = 50 << 20
MOST_FILES_IN_A_FOLDER = 200
GIT_LIMIT_S = 120


def of(job: Job, redactor: Redactor) -> list[Enclosure]:
    """What can go with a report of this job, and why the rest cannot."""
    profile = job.scenario.profile
    files = {MANIFEST: job.scenario.source, profile.path.name: profile.path}
    left_out = {}
    for place in _named_by(job):
        name = os.path.relpath(place, profile.folder)
        if os.path.isdir(place):
            inside, remark = _files_in(place, profile)
            files |= {os.path.relpath(path, profile.folder): path for path in inside}
            left_out[f"{name}/"] = remark
        elif os.path.isfile(place) and name not in files:
            left_out[name] = why_private(place, profile)
            if not left_out[name]:
                files[name] = place

    enclosures = [Enclosure(name=name, why_not=why) for name, why in left_out.items() if why]
    room = MOST_BYTES
    for name, path in files.items():
        content = read(name, path, redactor, room)
        if isinstance(content, str):
            enclosures.append(Enclosure(name=name, why_not=content))
        else:
            enclosures.append(Enclosure(name=name, sha256=digest(content)))
            room -= len(content)
    return enclosures


def read(name: str, path: Path, redactor: Redactor, room: int = MOST_BYTES) -> bytes | str:
    """The file's content or, as text, why it cannot be sent."""
    try:
        if path.stat().st_size > min(room, LARGEST_FILE):
            return "it is too large"
        content = path.read_bytes()
    except OSError as error:
        return f"it cannot be read: {error.strerror}"
    return secret_search.objection(name, content, redactor) or content


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def why_private(path: Path, profile: Profile) -> str | None:
    """Why a file is to be taken for the user's own, whatever it holds. A link counts as the file that it leads to."""
    real = path.resolve()
    repository = _repository_around(profile.folder)
    top = repository or _suite_folder(profile)
    if not real.is_relative_to(top):
        if path.is_symlink():
            return "it is a link that leads out of the project"
        is_the_tool = path in profile.own_programs and not repository
        return None if is_the_tool else "it is outside the project"
    return "git does not track it" if repository and real not in _tracked_in(repository) else None


def _named_by(job: Job) -> list[Path]:
    first = dataclasses.replace(job.scenario, part=0) if job.scenario.part else job.scenario
    profile, file = first.profile, first.profile.file
    builds = [
        None,
        *(
            name
            for name in (job.build, *(job.previous or profile.previous_releases), *job.releases)
            if name in file.builds
        ),
    ]
    named = [program for program in map(profile.build, builds) if isinstance(program, Path)]
    named += [profile.local_path(each) for each in (*file.helpers.values(), *file.files) if each[0] not in "/~"]
    named += [image for image in profile.images if isinstance(image, Path)]
    named += [Path(image.rootfs) for image in profile.images if isinstance(image, RootImage)]
    named += _named_in_commands(profile)
    without_builds = {key: value for key, value in profile.place.data.items() if key != "builds"}
    named += named_paths.from_fixture([without_builds, reader.read(first.source), first.listing.vars], profile)
    used = [definition for part in (first, *first.later_parts) for definition in part.check().used]
    named += [definition.source for definition in used if definition.suite]
    return list(dict.fromkeys(Path(os.path.abspath(path)) for path in named))


def _named_in_commands(profile: Profile) -> Iterator[Path]:
    """A relative argument is a file of this machine only if the command runs in a folder of this machine."""
    file = profile.file
    for verb in (*file.verbs.values(), *file.setup, *file.boot, *([file.data.put, file.data.get] if file.data else [])):
        for program in (verb, *verb.commands):
            if program.run and program.run[0].startswith(("./", "../")):
                yield profile.local_path(program.run[0])
            cwd = program.cwd if program.given("cwd") else verb.cwd
            if "fixture" in placeholders.names_in(cwd):
                paths = [profile.local_path(cwd) / word for word in (*program.run, *program.args) if word[:1] != "/"]
                yield from filter(os.path.isfile, paths)


def _files_in(folder: Path, profile: Profile) -> tuple[list[Path], str | None]:
    """The files of a named folder that can be sent, and what to say of the others. Even their names are private."""
    real = folder.resolve()
    fixtures = profile.folder.resolve().parent
    is_in_the_fixture = fixtures.name == "fixtures" and fixtures in real.parents
    if not is_in_the_fixture and profile.folder.resolve().is_relative_to(real):
        return [], "it is the whole project"
    if repository := _repository_around(profile.folder):
        files = sorted(folder / path.relative_to(real) for path in _tracked_in(repository) if path.is_relative_to(real))
    elif is_in_the_fixture:
        files = list(suite.files_below(folder))
    else:
        return [], "the suite is in no git repository, so there is no telling which of its files are private"
    if len(files) > MOST_FILES_IN_A_FOLDER:
        return [], f"it has more than {MOST_FILES_IN_A_FOLDER} files"
    fit = [path for path in files if os.path.isfile(path) and not why_private(path, profile)]
    if set(suite.files_below(folder)) <= set(fit):
        return fit, None
    return fit, "what git does not track in it, and links that lead out of the project"


def _suite_folder(profile: Profile) -> Path:
    home = suite.around(profile.folder)
    return (home.root if home else profile.folder).resolve()


def _repository_around(folder: Path) -> Path | None:
    """Git is not asked, because a repository that it refuses to read would then pass for none."""
    real = folder.resolve()
    return next((parent for parent in (real, *real.parents) if os.path.lexists(parent / ".git")), None)


@functools.cache
def _tracked_in(repository: Path) -> frozenset[Path]:
    """If git cannot tell, nothing counts as tracked. Variables such as GIT_DIR would have it speak of another one."""
    argv = ["git", "ls-files", "-z", "--recurse-submodules"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    try:
        done = subprocess.run(argv, cwd=repository, env=env, capture_output=True, timeout=GIT_LIMIT_S, check=True)
    except (OSError, subprocess.SubprocessError):
        return frozenset()
    return frozenset(repository / os.fsdecode(name) for name in done.stdout.split(b"\0") if name)
