"""A finding as something to send: a short bug report, and the files with which one command reproduces it."""

from __future__ import annotations

import os
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from outlast.errors import Invalid
from outlast.files import suite
from outlast.files.profile import Profile
from outlast.inspect import report_text
from outlast.model import sweeps
from outlast.model.results import Enclosure, Result
from outlast.model.sweeps import ReportedFinding, Swept
from outlast.player import enclosures, secret_search
from outlast.player import job as job_list
from outlast.player.scenario import load_profile
from outlast.redact import Redactor
from outlast.reports import findings

REPORT = "REPORT.md"
MANIFEST = "manifest.yaml"
NOT_CHECKED = "every file, because the run has not searched them for secrets; run the scenario again"


@dataclass(frozen=True)
class Bug:
    finding: ReportedFinding
    manifest: Path
    swept: Swept
    is_a_reproducer: bool = (
        False  # A sweep writes a reproducer from redacted logs, after the scenario has looked at its files.
    )


class Packed(NamedTuple):
    content: bytes
    is_executable: bool = False


@dataclass(frozen=True)
class BugReport:
    files: dict[str, Packed]  # These are by their paths. They keep their places towards the profile.
    left_out: list[str]  # Each line names a file and says why.


def of_a_run(run_folder: Path, scenarios: list[Result]) -> list[Bug]:
    """A sweep's findings that have a reproducer; or else those of these scenarios that a manifest has failed for."""
    if (run_folder / sweeps.FILE).is_file():
        report = sweeps.load(run_folder / sweeps.FILE)
        reproducers = [(each, run_folder / sweeps.FOUND_FOLDER / f"{each.id}.yaml") for each in report.causes]
        return [
            Bug(finding, reproducer, report.swept, is_a_reproducer=True)
            for finding, reproducer in reproducers
            if reproducer.is_file()
        ]
    saved = job_list.load_as_saved(run_folder)
    bugs = {}
    for result in scenarios:
        job = next((each for each in saved if (each["id"], each["build"]) == (result.id, result.build)), None)
        if job and result.failure and result.failure.finding and suite.is_yaml(Path(job["story"])):
            swept = Swept(profile=job["profile"], exe=job["exe"], build=job["build"])
            swept.previous, swept.more_previous = job.get("previous"), job.get("more_previous", [])
            finding = findings.reported(result, result.failure, f"In {result.id},", [result.id])
            bugs[finding.id] = Bug(finding, Path(job["story"]), swept)
    return list(bugs.values())


def pack(bug: Bug, whole_run: list[Result]) -> BugReport:
    profile = _profile_of(bug)
    redactor = Redactor.of(profile.file.secrets)
    checked = _as_checked(bug, whole_run)
    paths = {each.name: Path(os.path.abspath(profile.folder / each.name)) for each in checked}
    paths.pop(enclosures.MANIFEST, None)
    home = suite.around(profile.folder)
    folders = [paths[each.name].parent for each in checked if each.sha256 and each.name in paths]
    top = Path(os.path.commonpath([home.root if home else profile.folder, *folders]))

    files, left_out = {}, [] if checked else [NOT_CHECKED]
    for each in checked:
        path = paths.get(each.name, bug.manifest)
        name = os.path.relpath(path, top) if each.name in paths else MANIFEST
        content = each.why_not or _read_again(each, path, bug, profile, redactor)
        if isinstance(content, str):
            left_out.append(redactor.text(f"{name}{'/' if each.name.endswith('/') else ''}: {content}"))
        else:
            files[name] = Packed(content, os.access(path, os.X_OK))
    command = _command(str(profile.path.relative_to(top)), profile, bug)
    page = report_text.of(bug.finding, command, list(files), left_out)
    if bug.finding.script:
        files[report_text.SCRIPT] = Packed(redactor.text(bug.finding.script).encode(), is_executable=True)
    return BugReport({**files, REPORT: Packed(redactor.text(page).encode())}, left_out)


def _as_checked(bug: Bug, whole_run: list[Result]) -> list[Enclosure]:
    """Another scenario may have known a password that this one never met."""
    tools = bug.finding.tools[:1]
    same_tool = [result.tool for result in whole_run if result.tool and tools and result.tool.name == tools[0].name]
    with_secrets = {
        each.name: each
        for tool in same_tool
        for each in tool.files
        if each.why_not == secret_search.SECRET and each.name != enclosures.MANIFEST
    }
    return [with_secrets.get(each.name, each) for tool in tools for each in tool.files]


def _read_again(checked: Enclosure, path: Path, bug: Bug, profile: Profile, redactor: Redactor) -> bytes | str:
    """The file's content or, as text, why it can no longer be sent."""
    content = enclosures.read(checked.name, path, redactor)
    if isinstance(content, str) or (bug.is_a_reproducer and path == bug.manifest):
        return content
    if enclosures.digest(content) != checked.sha256:
        return "it has changed since the run"
    return content if path in (bug.manifest, profile.path) else enclosures.why_private(path, profile) or content


def _profile_of(bug: Bug) -> Profile:
    """The run may come from another checkout of this suite."""
    path = Path(bug.swept.profile)
    if not path.is_file():
        path = suite.here().profiles().get(path.parent.name, path)
    if not path.is_file() or not bug.manifest.is_file():
        raise Invalid(f"a bug report needs {path} and {bug.manifest}; export it from the suite that was run")
    return load_profile(path)


def _command(profile_path: str, profile: Profile, bug: Bug) -> str:
    words, swept = ["outlast", "run", MANIFEST, "--tool", profile_path], bug.swept
    if bug.finding.kernel:
        words += ["--host", "vm"]
    if swept.exe:
        words += ["--exe", swept.exe]
    elif swept.build:
        words += ["--build", swept.build]
    for release in swept.releases:
        words += ["--previous", release]
    return shlex.join([*words, *(["--allow", "network"] if "network" in profile.file.needs else [])])
