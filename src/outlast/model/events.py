"""The events in a scenario's log. Every report is made from them."""

from __future__ import annotations

import time
from typing import Any, Literal, NamedTuple, get_args

from pydantic import BaseModel, ConfigDict, Field

from outlast.model.facts import Thing
from outlast.model.results import Enclosure, Failure, Settlement, TraceRow, Wear
from outlast.model.traces import Traced
from outlast.model.verdicts import Status, Verdict

VERSION = 1
Level = Literal["debug", "info", "warn", "error"]
LEVELS: tuple[Level, ...] = get_args(Level)
Section = Literal["do", "require", "expect"]


class Event(BaseModel):
    """What every event has. An event of a kind that this release does not know is read as this class."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    version: int = VERSION
    time: float = Field(default_factory=lambda: round(time.time(), 3))
    level: Level = "info"
    event: str
    message: str


class ScenarioStart(Event):
    """The message is the job's name."""

    event: str = "scenario-start"
    title: str


class OutOfTime(Event):
    """The scenario is not played, because the time budget of its run is spent."""

    event: str = "out-of-time"
    level: Level = "debug"
    message: str = "the time budget was spent"


class SetupFailed(Event):
    """The scenario is not played, because the profile's set-up has failed for an earlier one."""

    event: str = "setup-failed"
    level: Level = "debug"


class HostOpened(Event):
    """The message is the host's name."""

    event: str = "host"
    boot_id: str
    used_by: str | None = None  # This scenario of a sweep has had the host before, and has made the neighbour.
    kernel: str | None = None  # If the host has a kernel of its own, this names that.
    kernel_option: str | None = None  # This is the `--kernel` that chose it.


class StartedAgain(Event):
    """The scenario starts again on another host, and nothing that it has shown so far counts."""

    event: str = "started-again"


class ToolFound(Event):
    """The message is the path of the executable under test."""

    event: str = "tool"
    level: Level = "debug"
    version_text: str
    sha256: str | None = None
    from_suite: str | None = None
    is_previous: bool = False  # If true, it is the release that the scenario upgrades from.


class PhaseStart(Event):
    """The message is the phase's name."""

    event: str = "phase-start"


class PhaseEnd(Event):
    event: str = "phase-end"


class ItemStart(Event):
    """A step or probe starts. The message is how it was written, with the placeholders filled in."""

    event: str = "item-start"
    section: Section
    name: str
    where: str


class ItemEnd(Event):
    """The message is what the step or probe saw, or why it did not pass."""

    event: str = "item-end"
    status: Status
    diff: str = ""
    expected: str | None = None
    observed: str | None = None


class CommandStart(Event):
    """The message is the command line. Its output goes to `<file>.out.txt` and `<file>.err.txt`."""

    event: str = "command-start"
    level: Level = "debug"
    file: str
    verb: str | None = None


class CommandEnd(Event):
    """The message says how the command ended."""

    event: str = "command-end"
    level: Level = "debug"
    file: str
    code: int | None
    tail: str


class Booted(Event):
    event: str = "boot"
    boot_id: str


class Difference(NamedTuple):
    """What one run of a verb did to one thing. Its words are given as the tokens of `judge.words`."""

    thing: Thing
    net: int  # This is 1 if the thing is new, -1 if it has gone, and otherwise 0.
    gained: list[str]
    lost: list[str]


class RecordedState(BaseModel):
    """An instance's registry entry, and the limits of each of its containers by the container's name."""

    entry: Any
    limits: dict[str, dict[str, int | float]]
    running: list[str] = []  # These are the names of its running containers, in the order in which they started.
    processes: int = 0  # The steps' commands have left this many.
    has_a_daemon: bool = False  # The tool has a process that is no instance's own.


class Recorded(Event):
    """What the `record` step saw a verb do."""

    event: str = "recording"
    verb: str = ""
    trace: list[Traced] = []
    before: RecordedState
    after: RecordedState
    instance: str
    home: str
    ignored: list[str]
    lookups: list[str] = []  # These are the API calls that change nothing, and the programs that it ran.
    out_of_reach: list[str] = []  # It ran these too, but from where no shim would come first.
    mapped: list[str] = []  # These state files may have been changed through a memory mapping.
    code: int = 0
    works: bool = False  # The instance was seen to work afterwards.
    keeps_data: bool = True  # What `data.put` had put in was not seen to be gone afterwards.
    effect: list[Difference] = []
    record: str = ""  # This file, beside the log, has its record.


RIVAL_KEPT_OUT = "a lock kept the rival out"


class Recovered(Event):
    """The message outlines the recovery of a sweep's trial: what was run, how that went, and its kinds of calls."""

    event: str = "recovery"
    level: Level = "debug"


class WaitCutShort(Event):
    event: str = "short-wait"
    level: Level = "debug"
    message: str = "the instance has not come to work, and was given less time for that than `start-limit`"


class InstanceLeft(Event):
    event: str = "left"
    level: Level = "debug"
    message: str = "the instance is left to the sweep's next scenario, which will check that it can be destroyed"


class HostKept(Event):
    """The next of a sweep's scenarios may use this one's host."""

    event: str = "kept"
    level: Level = "debug"
    wear: Wear


class Diagnosis(Event):
    event: str = "diagnosis"
    level: Level = "warn"


class Drawn(Event):
    """The trace of a scenario that has failed."""

    event: str = "trace"
    level: Level = "debug"
    rows: list[TraceRow]


class Replayed(Event):
    """The scenario has been played again on a new host, with a cure or on another file system."""

    event: str = "replay"


class FilesChecked(Event):
    """The files that a bug report would need have been searched for the secrets that the scenario knows."""

    event: str = "files-checked"
    level: Level = "debug"
    files: list[Enclosure]


class Excused(Event):
    """The scenario has met a known failure, and plays on."""

    event: str = "known-failure"
    level: Level = "debug"
    failure: Failure


class Settleable(Event):
    """The scenario has met a breach, which `outlast accept` can settle."""

    event: str = "breach"
    level: Level = "debug"
    settlement: Settlement


class Diff(Event):
    """The message shows what changed on the host."""

    event: str = "diff"
    level: Level = "warn"


class Note(Event):
    event: str = "note"
    level: Level = "warn"


class Attachment(Event):
    """A piece of evidence was saved as `file`, beside the log."""

    event: str = "attachment"
    level: Level = "debug"
    file: str


class Teardown(Event):
    event: str = "teardown"
    level: Level = "debug"


class Concluded(Event):
    """The verdict as it stands before the host is cleared."""

    event: str = "verdict"
    level: Level = "debug"
    verdict: Verdict
    failure: Failure | None


class ScenarioEnd(Event):
    """The final verdict. A log without this event was cut short."""

    event: str = "scenario-end"
    verdict: Verdict
    failure: Failure | None


_KINDS = {kind.model_fields["event"].default: kind for kind in Event.__subclasses__()}


def from_record(record: dict[str, Any]) -> Event:
    """The event that one line of a log holds."""
    return _KINDS.get(record["event"], Event).model_validate(record)
