"""The files that go with a bug report, and their redaction.

Only the scenario that has failed knows every secret, because it learns passwords from the tool's entries and writes
none down. So it notes which stretches of each such file are free of them, and an export takes only those. It makes no
masked copy: a file with one secret may have others that nobody knows of, and a run's folder is often uploaded.
"""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock

from outlast.files import suite
from outlast.files.profile import PREVIOUS_BUILD, Profile, RootImage
from outlast.player.job import Job
from outlast.redact import MASK, Redactor, plain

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


def note_secrets(job: Job, redactor: Redactor, run_folder: Path) -> None:
    if not redactor.hidden and not redactor.needles:
        return
    profile = job.scenario.profile
    (run_folder / FOLDER).mkdir(exist_ok=True)
    with FileLock(run_folder / FOLDER / "lock"):
        for path in (job.scenario.story, *of(profile, job.build, job.previous)):
            if path.stat().st_size <= LARGEST_TEXT and (content := read(path, profile, run_folder)):
                masked = redacted(content, redactor)
                if masked and masked != content:
                    stretches = list(_stretches(masked.decode(), _text_of(path)))
                    note = {"stretches": stretches, "sha256": hashlib.sha256(masked).hexdigest()}
                    _note_on(path, profile, run_folder).write_text(json.dumps(note))


def read(path: Path, profile: Profile, run_folder: Path) -> bytes | None:
    """The file, masked as the run has noted. Return None if it has changed since, so that the note does not fit."""
    if not _note_on(path, profile, run_folder).exists():
        return path.read_bytes()
    note, text = json.loads(_note_on(path, profile, run_folder).read_text()), _text_of(path)
    masked = MASK.join(text[start:end] for start, end in note["stretches"]).encode()
    return masked if hashlib.sha256(masked).hexdigest() == note["sha256"] else None


def _stretches(masked: str, text: str) -> Iterator[tuple[int, int]]:
    """Where `text` has each of the parts between the masks."""
    end = 0
    for part in masked.split(MASK):
        start = text.find(part, end)
        end = start + len(part)
        yield start, end


def _text_of(path: Path) -> str:
    return plain(path.read_bytes().decode(errors="replace"))


def redacted(content: bytes, redactor: Redactor) -> bytes | None:
    """Return None for a file that holds a secret and cannot be masked. One that holds none stays byte for byte."""
    if len(content) > LARGEST_TEXT or b"\0" in content:
        return None if redactor.leaks(content) else content
    text = content.decode(errors="replace")
    masked = redactor.text(text)
    return content if masked == plain(text) else masked.encode()


def _note_on(path: Path, profile: Profile, run_folder: Path) -> Path:
    return run_folder / FOLDER / hashlib.sha256(os.fsencode(os.path.relpath(path, profile.folder))).hexdigest()[:16]
