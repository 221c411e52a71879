"""A finding as something to send: a short bug report, and the files with which one command reproduces it."""

from __future__ import annotations

import os
import platform
import shlex
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from outlast.errors import Invalid
from outlast.files import suite
from outlast.files.profile import Profile
from outlast.model import sweeps
from outlast.model.results import Result
from outlast.model.sweeps import ReportedFinding, Swept
from outlast.player import fixture_files
from outlast.player import job as job_list
from outlast.player.scenario import load_profile
from outlast.redact import Redactor
from outlast.reports import findings, markdown, text

REPORT = "REPORT.md"
MANIFEST = "manifest.yaml"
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


def pack(bug: Bug, run_folder: Path) -> dict[str, Packed]:
    """The files by their paths. The fixture's keep their places towards each other, as the profile expects."""
    profile = _profile_of(bug)
    redactor = Redactor.of(profile.file.secrets)
    sources = fixture_files.of(profile, bug.swept.build, bug.swept.previous)
    home = suite.around(profile.folder)
    top = Path(os.path.commonpath([home.root if home else profile.folder, *(path.parent for path in sources)]))
    packed: dict[str, Packed] = {}
    remarks = []
    room = MOST_BYTES
    for name, path in {MANIFEST: bug.manifest, **{str(path.relative_to(top)): path for path in sources}}.items():
        if path.stat().st_size > min(room, fixture_files.LARGEST_FILE):
            remarks.append(f"{markdown.code(name)} is left out, because it is too large.")
        elif (as_noted := fixture_files.read(path, profile, run_folder)) is None:
            remarks.append(f"{markdown.code(name)} is left out, because it held a secret and has changed since.")
        elif (content := fixture_files.redacted(as_noted, redactor)) is None:
            remarks.append(f"{markdown.code(name)} is left out, because it holds a secret.")
        else:
            packed[name] = Packed(content, os.access(path, os.X_OK))
            room -= len(content)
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
