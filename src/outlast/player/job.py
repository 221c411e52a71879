"""A job: one scenario, on one build, for one attempt. The jobs of a run are written down before any starts."""

from __future__ import annotations

import dataclasses
import hashlib
import json
import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NotRequired, TypedDict

from outlast.errors import Invalid, unknown
from outlast.files.catalogue import Listing
from outlast.files.profile import Profile
from outlast.model.cures import Experiment
from outlast.model.trials import Trial
from outlast.player.scenario import Scenario, load_catalogue

FILE = "jobs.json"


class SavedJob(TypedDict):
    """A job as it is written in the file."""

    id: str
    profile: str
    story: str
    catalogue: str | None
    listing: dict[str, Any]  # This is a `Listing`, with the keys that a catalogue uses.
    build: str | None
    exe: str | None
    previous: NotRequired[str | None]
    more_previous: NotRequired[list[str]]
    attempt: int
    retry_of: int | None


@dataclass(frozen=True)
class Job:
    scenario: Scenario
    build: str | None = None  # This names a build of the profile, or is a label for `exe`.
    exe: str | None = None
    attempt: int = 1
    retry_of: int | None = None  # This is the inconclusive attempt that the job repeats.
    previous: tuple[str, ...] = ()  # This is what `--previous` gave: the names of builds, or executables.
    release: int = 0  # The scenario is being played with this one of its `releases`. This is not saved.
    is_fresh: bool = False  # If true, it never runs the previous release, as in a baseline. This is not saved.
    starts_at: float = 0  # It waits for this time of day. This is not saved.
    deadline: float | None = None  # At this time of day its sweep's budget is spent. It is not saved.
    trial: Trial | None = None  # A sweep has planned this, and has written it as the manifest. It is not saved.
    known_findings: frozenset[str] = frozenset()  # Its sweep knows these, so another is the one to report.
    # Its sweep's other jobs begin with this many of the same phases, and may use its host. It is not saved either.
    common_phases: int | None = None
    takes_the_host_of: str | None = None  # This is the folder of such a job.
    may_leave_its_instance: bool = False  # Another job is waiting to take it as its set-up.
    outlines_its_calls: bool = False  # Its sweep is to compare the kinds of its recovery's calls with another job's.
    cause_search_s: float = 0  # If it fails, replays may take this long to explain that. This is not saved.
    experiment: Experiment | None = None  # It is such a replay.
    is_intermittent: bool = False  # Its sweep has seen such a failure come and go by chance. This is not saved.
    uses_the_kernel: bool = False  # It has turned out to need `kernel`, and does not say so. This is not saved.

    @property
    def is_out_of_time(self) -> bool:
        return self.deadline is not None and time.time() > self.deadline

    @property
    def program(self) -> Path | str:
        """The executable under test: a file on this machine, or, as text, something to look for on the host."""
        if not self.exe:
            return self.scenario.profile.build(self.build)
        return Path(self.exe) if "/" in self.exe else self.exe

    @property
    def releases(self) -> list[str]:
        """If the scenario upgrades, it is played once from each of these builds or executables."""
        scope = self.scenario.check().scope
        if self.is_fresh or not scope.upgrades:
            return []
        return (
            [scope.upgrades_from]
            if scope.upgrades_from
            else [*(self.previous or self.scenario.profile.previous_releases)]
        )

    @property
    def previous_program(self) -> Path | str | None:
        """The release with which the scenario starts, if it upgrades from one."""
        profile, release = self.scenario.profile, next(iter(self.releases[self.release :]), None)
        if release in profile.file.builds:
            return profile.build(release)
        return Path(release) if release else None

    @property
    def later_parts(self) -> list[Job]:
        """This job for each further release, and for each scenario under its manifest's `also`."""
        parts = [dataclasses.replace(self, scenario=part) for part in (self.scenario, *self.scenario.later_parts)]
        return [dataclasses.replace(job, release=each) for job in parts for each in range(len(job.releases) or 1)][1:]

    @property
    def name(self) -> str:
        name = self.scenario.id
        if self.build:
            name += f"@{self.build}"
        if self.attempt > 1:
            name += f"#{self.attempt}"
        return name

    @property
    def folder(self) -> str:
        """Its folder below the run's. The digest keeps apart names that differ only in what was replaced or cut."""
        dotted = self.name.replace("/", ".").replace("#", ".")
        readable = re.sub(r"[^A-Za-z0-9_@.-]", "-", dotted)[:100]
        digest = hashlib.sha256(self.name.encode()).hexdigest()[:6]
        return f"scenarios/{readable}-{digest}"

    def to_json(self) -> SavedJob:
        scenario = self.scenario
        return SavedJob(
            id=scenario.id,
            profile=str(scenario.profile_path),
            story=str(scenario.source),
            catalogue=str(scenario.place.path) if scenario.place else None,
            listing=scenario.listing.model_dump(by_alias=True, exclude_unset=True),
            build=self.build,
            exe=self.exe,
            previous=next(iter(self.previous), None),
            more_previous=list(self.previous[1:]),
            attempt=self.attempt,
            retry_of=self.retry_of,
        )

    @classmethod
    def from_json(cls, saved: SavedJob) -> Job:
        profile_path = Path(saved["profile"])
        if saved["catalogue"]:
            listed = load_catalogue(Path(saved["catalogue"])).by_id[saved["id"]]
            # `--tool` may have put another profile in place of the catalogue's.
            scenario = dataclasses.replace(listed, profile_path=profile_path)
        else:
            listing = Listing.model_validate(saved["listing"])
            scenario = Scenario(saved["id"], profile_path, Path(saved["story"]), listing)
        return cls(scenario, saved["build"], saved["exe"], saved["attempt"], saved["retry_of"], previous_in(saved))


def previous_in(saved: SavedJob) -> tuple[str, ...]:
    return tuple(filter(None, [saved.get("previous"), *saved.get("more_previous", [])]))


def for_scenarios(
    scenarios: list[Scenario], exe: str | None, build: str | None, repeat: int = 1, previous: Sequence[str] = ()
) -> list[Job]:
    """The jobs that `--exe`, `--build`, `--repeat` and `--previous` ask for."""
    if exe and build:
        raise Invalid("give --exe or --build, not both")
    if exe:
        _check_one_tool(scenarios)
    if build:
        _check_build_exists(scenarios, build)
    program = executable(exe) if exe else None
    if previous and scenarios:
        _check_one_tool(scenarios, "--previous")
        previous = [previous_release(scenarios[0].profile, each) for each in previous]
    return [
        Job(scenario, build, program, attempt, previous=tuple(previous))
        for attempt in range(1, repeat + 1)
        for scenario in scenarios
    ]


def previous_release(profile: Profile, written: str) -> str:
    """What `--previous` means: a build of the profile, or else a file."""
    if written in profile.file.builds:
        return written
    if not os.path.isfile(written):
        raise Invalid(f"--previous is neither a file nor a build: {unknown('build', written, profile.file.builds)}")
    return executable(written)


def _check_one_tool(scenarios: list[Scenario], flag: str = "--exe") -> None:
    tools = sorted({scenario.tool for scenario in scenarios})
    if len(tools) > 1:
        raise Invalid(f"{flag} is one tool's executable, but {' and '.join(tools)} are selected; add --tool")


def _check_build_exists(scenarios: list[Scenario], build: str) -> None:
    for scenario in scenarios:
        try:
            scenario.profile.build(build)
        except ValueError as error:
            raise Invalid(f"{scenario.tool}: {error}") from None


def executable(written: str) -> str:
    """A path from the command line, made absolute; or a bare name, to look for on the host's PATH."""
    is_file = os.path.isfile(written)
    if "/" not in written and not is_file:
        return written
    if not is_file or not os.access(written, os.X_OK):
        raise Invalid(f"{written} is not an executable file")
    return os.path.abspath(written)


def save(folder: Path, jobs: list[Job]) -> None:
    """Write the list atomically, because every xdist worker writes the same one."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{FILE}.{os.getpid()}"
    draft.write_text(json.dumps([job.to_json() for job in jobs]))
    draft.replace(folder / FILE)


def load(folder: Path) -> list[Job]:
    """The jobs of the run in this folder, or none if no list has been saved."""
    return [Job.from_json(saved) for saved in load_as_saved(folder)]


def load_as_saved(folder: Path) -> list[SavedJob]:
    """Unlike `load`, this needs none of the files that the jobs name."""
    path = folder / FILE
    return json.loads(path.read_text()) if path.exists() else []
