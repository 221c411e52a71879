"""A job: one scenario, on one build, for one attempt. The jobs of a run are written down before any starts."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outlast.errors import Invalid
from outlast.files.catalogue import Listing
from outlast.runner.scenario import Scenario, load_catalogue

FILE = "jobs.json"


@dataclass(frozen=True)
class Job:
    scenario: Scenario
    build: str | None = None  # a build of the profile, or a label for `exe`
    exe: str | None = None
    attempt: int = 1
    retry_of: int | None = None  # the inconclusive attempt that this one repeats

    @property
    def program(self) -> Path | str:
        if self.exe:
            return Path(self.exe) if "/" in self.exe else self.exe
        return self.scenario.profile.build(self.build)

    @property
    def name(self) -> str:
        return self.scenario.id + (f"@{self.build}" if self.build else "") + (f"#{self.attempt}" * (self.attempt > 1))

    @property
    def folder(self) -> str:
        """Its folder below the run's. The digest keeps apart names that differ only in what was replaced."""
        readable = re.sub(r"[^A-Za-z0-9_@.-]", "-", self.name.replace("/", ".").replace("#", "."))[:100]
        return f"scenarios/{readable}-{hashlib.sha256(self.name.encode()).hexdigest()[:6]}"

    def to_json(self) -> dict[str, Any]:
        scenario = self.scenario
        return {
            "id": scenario.id,
            "profile": str(scenario.profile_path),
            "story": str(scenario.story),
            "catalogue": str(scenario.place.path) if scenario.place else None,
            "listing": scenario.listing.model_dump(by_alias=True, exclude_unset=True),
            **{name: getattr(self, name) for name in ("build", "exe", "attempt", "retry_of")},
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Job:
        if data["catalogue"]:
            listed = load_catalogue(Path(data["catalogue"])).by_id[data["id"]]
            scenario = dataclasses.replace(listed, profile_path=Path(data["profile"]))
        else:
            listing = Listing.model_validate(data["listing"])
            scenario = Scenario(data["id"], Path(data["profile"]), Path(data["story"]), listing)
        return cls(scenario, data["build"], data["exe"], data["attempt"], data["retry_of"])


def for_scenarios(scenarios: list[Scenario], exe: str | None, build: str | None, repeat: int = 1) -> list[Job]:
    """The jobs that `--exe`, `--build` and `--repeat` ask for."""
    tools = sorted({scenario.tool for scenario in scenarios})
    if exe and build:
        raise Invalid("give --exe or --build, not both")
    if exe and len(tools) > 1:
        raise Invalid(f"--exe is one tool's executable, but {' and '.join(tools)} are selected; add --tool")
    for scenario in scenarios if build else ():
        try:
            scenario.profile.build(build)
        except ValueError as error:
            raise Invalid(f"{scenario.tool}: {error}") from None
    exe = executable(exe) if exe else None
    return [Job(scenario, build, exe, attempt) for attempt in range(1, repeat + 1) for scenario in scenarios]


def executable(written: str) -> str:
    """A path from the command line, made absolute; or a bare name, to look for on the host's PATH."""
    if "/" not in written and not os.path.isfile(written):
        return written
    if not os.path.isfile(written) or not os.access(written, os.X_OK):
        raise Invalid(f"{written} is not an executable file")
    return os.path.abspath(written)


def source(job: Job, run_folder: Path) -> Path:
    """The file that `outlast run` hands to pytest for this job."""
    scenario = job.scenario
    return scenario.story if scenario.test else scenario.place.path if scenario.place else run_folder / FILE


def save(folder: Path, jobs: list[Job]) -> None:
    """In one step, because every xdist worker writes the same list."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{FILE}.{os.getpid()}"
    draft.write_text(json.dumps([job.to_json() for job in jobs]))
    draft.replace(folder / FILE)


def load(folder: Path) -> list[Job]:
    return [Job.from_json(data) for data in json.loads((folder / FILE).read_text())] if (folder / FILE).exists() else []
