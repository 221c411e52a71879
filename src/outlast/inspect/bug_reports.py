"""A finding as something to send: a short bug report, and the files with which one command reproduces it."""

from __future__ import annotations

import os
import platform
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from outlast.errors import Invalid
from outlast.files import suite
from outlast.files.profile import Profile, RootImage
from outlast.model import sweeps
from outlast.model.results import Result
from outlast.model.sweeps import ReportedFinding, Swept
from outlast.player import job as job_list
from outlast.player.scenario import load_profile
from outlast.redact import Redactor, plain
from outlast.reports import findings, markdown, text

REPORT = "REPORT.md"
MANIFEST = "manifest.yaml"
LARGEST_FILE = 20 << 20
MOST_BYTES = 50 << 20
LONGEST_EVIDENCE = 1000


@dataclass(frozen=True)
class Bug:
    finding: ReportedFinding
    manifest: Path
    swept: Swept


class Packed(NamedTuple):
    content: bytes
    is_executable: bool = False


def of_a_run(run_folder: Path, scenarios: list[Result]) -> list[Bug]:
    """A sweep's findings that have a guard; or else those of these scenarios that a manifest has failed for."""
    if (run_folder / sweeps.FILE).is_file():
        report = sweeps.load(run_folder / sweeps.FILE)
        guards = [(each, run_folder / sweeps.GUARDS_FOLDER / f"{each.id}.yaml") for each in report.causes]
        return [Bug(finding, guard, report.swept) for finding, guard in guards if guard.is_file()]
    saved = job_list.load_as_saved(run_folder)
    bugs = {}
    for result in scenarios:
        job = next((each for each in saved if (each["id"], each["build"]) == (result.id, result.build)), None)
        if job and result.failure and result.failure.finding and suite.is_yaml(Path(job["story"])):
            swept = Swept(profile=job["profile"], exe=job["exe"], build=job["build"], previous=job.get("previous"))
            finding = findings.reported(result, result.failure, f"In {result.id},", [result.id])
            bugs[finding.id] = Bug(finding, Path(job["story"]), swept)
    return list(bugs.values())


def pack(bug: Bug) -> dict[str, Packed]:
    """The files by their paths. The fixture's keep their places towards each other, as the profile expects."""
    profile = _profile_of(bug)
    redactor = Redactor.of(profile.file.secrets)
    sources = list(dict.fromkeys(_fixture_files(profile, bug.swept)))
    home = suite.around(profile.folder)
    top = Path(os.path.commonpath([home.root if home else profile.folder, *(path.parent for path in sources)]))
    packed = {MANIFEST: Packed(_redacted(bug.manifest.read_bytes(), redactor) or b"")}
    remarks = []
    for path in sources:
        name = str(path.relative_to(top))
        has_room = (
            path.stat().st_size <= LARGEST_FILE and sum(len(each.content) for each in packed.values()) < MOST_BYTES
        )
        content = _redacted(path.read_bytes(), redactor) if has_room else None
        if content is None:
            remarks.append(
                f"{markdown.code(name)} is left out, because it {'holds a secret' if has_room else 'is too large'}."
            )
            continue
        packed[name] = Packed(content, os.access(path, os.X_OK))
        if content != path.read_bytes():
            remarks.append(f"In {markdown.code(name)}, what looked like a secret is masked.")
    command = _command(str(profile.path.relative_to(top)), profile, bug.swept)
    return {**packed, REPORT: Packed(redactor.text(_report(bug.finding, profile, command, remarks)).encode())}


def _profile_of(bug: Bug) -> Profile:
    """The run may come from another checkout of this suite."""
    path = Path(bug.swept.profile)
    if not path.is_file():
        path = suite.here().profiles().get(path.parent.name, path)
    if not path.is_file() or not bug.manifest.is_file():
        raise Invalid(f"a bug report needs {path} and {bug.manifest}; export it from the suite that was run")
    return load_profile(path)


def _fixture_files(profile: Profile, swept: Swept) -> Iterator[Path]:
    """A profile that is not in a folder of its own brings only what it names, and nothing else that lies beside it."""
    file = profile.file
    programs = [profile.build(swept.build if swept.build in file.builds else None), profile.build(None)]
    programs += [profile.build(name) for name in (swept.previous or "previous",) if name in file.builds]
    verbs = [*file.verbs.values(), *file.setup, *file.boot, *([file.data.put, file.data.get] if file.data else [])]
    words = [word for verb in verbs for part in (verb, *verb.commands) for word in (*part.run, *part.args)]
    named = [profile.local_path(word) for word in words if word.startswith(("./", "../", "${{ fixture }}/"))]
    named += [program for program in programs if isinstance(program, Path)]
    named += [
        profile.local_path(written) for written in (*file.helpers.values(), *file.files) if written[0] not in "/~"
    ]
    named += [image for image in profile.images if isinstance(image, Path)]
    named += [Path(image.rootfs) for image in profile.images if isinstance(image, RootImage)]
    places = [profile.path, *named, *filter(None, map(suite.fixture_around, [profile.path, *named]))]
    if home := suite.around(profile.folder):
        places.append(home.root / "probes")
    for place in places:
        yield from [place] if place.is_file() else (path for path in suite.files_below(place) if path.is_file())


def _redacted(content: bytes, redactor: Redactor) -> bytes | None:
    """Return None for a file that is not text and holds a secret."""
    try:
        decoded = content.decode()
    except UnicodeDecodeError:
        return None if redactor.leaks(content) else content
    masked = redactor.text(decoded)
    return content if masked == plain(decoded) else masked.encode()


def _command(profile_path: str, profile: Profile, swept: Swept) -> str:
    words = ["outlast", "run", MANIFEST, "--tool", profile_path]
    if swept.exe:
        words += ["--exe", swept.exe]
    elif swept.build:
        words += ["--build", swept.build]
    if swept.previous:
        words += ["--previous", swept.previous]
    return shlex.join([*words, *(["--allow", "network"] if "network" in profile.file.needs else [])])


def _report(finding: ReportedFinding, profile: Profile, command: str, remarks: list[str]) -> str:
    """All that came from the tool is in code blocks, so that it stays text."""

    def block(*lines: str | None) -> str:
        return markdown.fenced("\n".join(text.shortened(line, LONGEST_EVIDENCE) for line in lines if line))

    steps = [f"{number}. {step}" for number, step in enumerate(finding.steps, 1)]
    versions = [f"{tool.name}: {tool.version or 'unknown'}" for tool in finding.tools]
    versions += [f"outlast: {version('outlast')}", f"{platform.system()} {platform.release()} on {platform.machine()}"]
    sections = {
        "Cause": block(finding.opening),
        "Steps": block(*steps),
        "Expected": block(finding.expected or "Nothing is lost, and the instance goes on working."),
        "Seen": block(finding.sentence, finding.observed),
        "Usual remedy": finding.cause.remedy if finding.cause else "",
        "Versions": block(*versions),
        "To reproduce it": "\n\n".join(
            [
                "Run this in the folder of this file. It takes Outlast, and works on a disposable host.",
                block(command),
                *remarks,
            ]
        ),
    }
    title = f"# {markdown.code(profile.name)}: {finding.harm} ({markdown.code(finding.id)})"
    return "\n\n".join([title, *(f"## {head}\n\n{body}" for head, body in sections.items() if body)]) + "\n"
