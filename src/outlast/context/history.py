"""What has been played so far, as the record of a trial needs to know it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from outlast.agent.messages import FootprintRecord
from outlast.context.command import Command
from outlast.model.breaches import BaselinePart
from outlast.model.facts import Fact, Look, Thing
from outlast.model.files import FileInfo
from outlast.model.instructions import Instruction
from outlast.model.records import Action, Baseline, Record
from outlast.model.snapshots import Snapshot
from outlast.model.trials import Trial


@dataclass(frozen=True)
class PlayedStep:
    instruction: Instruction  # Its placeholders have been filled in.
    before: Look
    after: Look
    snapshot_before: Snapshot
    commands: list[Command]
    commands_before: int  # This many commands of any kind had been started before it.


@dataclass
class FileFacts:
    """The files of the last look, each with its fact. A socket, say, has none."""

    by_path: dict[str, tuple[FileInfo, tuple[Thing, Fact] | None]] = field(default_factory=dict)
    _markers: set[str] = field(default_factory=set)

    def forget_those_with(self, markers: set[str]) -> None:
        """Forget each file whose path has a marker that has come or gone since the last call."""
        if changed := markers ^ self._markers:
            for path in [path for path in self.by_path if any(marker in path for marker in changed)]:
                del self.by_path[path]
        self._markers = markers


@dataclass
class History:
    is_kept: bool = False  # Looks take time, so only a scenario that asks about promises has them.
    phases: dict[str, list[PlayedStep]] = field(default_factory=dict)
    trial: Trial | None = None  # A sweep says what it has planned, so that need not be read from the steps.
    may_leave_the_instance: bool = False  # If the trial makes one as usual, a sweep's next scenario takes it over.
    has_left_the_instance: bool = False
    outlines_its_calls: bool = False  # A sweep is to compare the kinds of the recovery's calls with another's.
    onlookers: list[Action] = field(default_factory=list)  # A race has run these, and no record has them yet.
    records: list[Record] = field(default_factory=list)
    stores_every_record: bool = True  # A sweep has thousands, and stores only those that have a breach.
    # The key is the phase that asks about promises. Text says why its baseline could not be played.
    baselines: dict[str, Baseline | str] = field(default_factory=dict)
    # This plays a further part of a phase's baseline, and says whether it could.
    extend_baseline: Callable[[str, BaselinePart], bool] = lambda phase, part: False
    broken: set[str] = field(default_factory=set)  # These instances were left down, and are not blamed again.
    ids: dict[str, set[str]] = field(default_factory=dict)  # Each instance has had these, in its entry or in Docker.
    values: list[str] = field(default_factory=list)  # `data.put` has been given these.
    variables: set[str] = field(default_factory=set)  # Steps have given the tool these.
    slowest_return_s: float = 0  # An instance has taken this long to come to work.
    file_facts: FileFacts = field(default_factory=FileFacts)
    footprint_at_start: FootprintRecord | None = None  # A disposable host had written this before any step.

    @property
    def steps(self) -> list[PlayedStep]:
        return [step for steps in self.phases.values() for step in steps]

    def keep_only(self, phases: list[str]) -> None:
        self.phases = {name: self.phases[name] for name in phases}
        self.records.clear()
        self.has_left_the_instance = False
