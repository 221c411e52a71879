"""The files that go with a bug report, and their redaction.

Only the scenario that has failed knows every secret, because it learns passwords from the tool's entries and writes
none down. So it leaves a masked copy of each such file that holds one, and an export takes that in the file's place.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from outlast.files import suite
from outlast.files.profile import PREVIOUS_BUILD, Profile, RootImage
from outlast.player.job import Job
from outlast.redact import Redactor, plain

FOLDER = "masked"
LARGEST_FILE = 20 << 20
LARGEST_TEXT = 1 << 20  # A larger file is searched only for the secrets that the profile declares.


def of(profile: Profile, build: str | None, previous: str | None) -> list[Path]:
    """A profile that is not in a folder of its own brings only what it names, and nothing else that lies beside it."""
    file = profile.file
    builds = [None, *(name for name in (build, previous or PREVIOUS_BUILD) if name in file.builds)]
    verbs = [*file.verbs.values(), *file.setup, *file.boot, *([file.data.put, file.data.get] if file.data else [])]
    words = [word for verb in verbs for part in (verb, *verb.commands) for word in (*part.run, *part.args)]
    named = [profile.local_path(word) for word in words if word.startswith(("./", "../", "${{ fixture }}/"))]
    named += [program for program in map(profile.build, builds) if isinstance(program, Path)]
    named += [profile.local_path(each) for each in (*file.helpers.values(), *file.files) if each[0] not in "/~"]
    named += [image for image in profile.images if isinstance(image, Path)]
    named += [Path(image.rootfs) for image in profile.images if isinstance(image, RootImage)]
    places = [profile.path, *named, *filter(None, map(suite.fixture_around, [profile.path, *named]))]
    if home := suite.around(profile.folder):
        places.append(home.root / "probes")
    return list(dict.fromkeys(path for place in places for path in _at_or_below(place)))


def _at_or_below(place: Path) -> Iterator[Path]:
    return (path for path in (place, *suite.files_below(place)) if path.is_file())


def keep_masked_copies(job: Job, redactor: Redactor, run_folder: Path) -> None:
    if not redactor.hidden and not redactor.needles:
        return
    profile = job.scenario.profile
    (run_folder / FOLDER).mkdir(exist_ok=True)
    with FileLock(run_folder / FOLDER / "lock"):
        for path in (job.scenario.story, *of(profile, job.build, job.previous)):
            if path.stat().st_size <= LARGEST_TEXT:
                content = read(path, profile, run_folder)
                if (masked := redacted(content, redactor)) not in (content, None):
                    _copy_of(path, profile, run_folder).write_bytes(masked or b"")


def read(path: Path, profile: Profile, run_folder: Path) -> bytes:
    copy = _copy_of(path, profile, run_folder)
    return (copy if copy.exists() else path).read_bytes()


def redacted(content: bytes, redactor: Redactor) -> bytes | None:
    """Return None for a file that holds a secret and cannot be masked. One that holds none stays byte for byte."""
    if len(content) > LARGEST_TEXT or b"\0" in content:
        return None if redactor.leaks(content) else content
    text = content.decode(errors="replace")
    masked = redactor.text(text)
    return content if masked == plain(text) else masked.encode()


def _copy_of(path: Path, profile: Profile, run_folder: Path) -> Path:
    return run_folder / FOLDER / hashlib.sha256(os.fsencode(os.path.relpath(path, profile.folder))).hexdigest()[:16]
