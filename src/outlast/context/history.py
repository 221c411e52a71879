"""What has been played so far, as the promises need to know it."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from outlast.context.command import Command
from outlast.model.facts import View
from outlast.model.instructions import Instruction
from outlast.model.twins import Twin


@dataclass(frozen=True)
class PlayedStep:
    instruction: Instruction  # Its placeholders have been filled in.
    before: View
    after: View
    commands: list[Command]
    commands_before: int  # This many commands of any kind had been started before it.


@dataclass
class History:
    is_kept: bool = False  # Views take time, so only a scenario that asks about promises has them.
    phases: dict[str, list[PlayedStep]] = field(default_factory=dict)
    # The key is the phase that asks about promises, and for each order of a race also the verb that goes first.
    # Text says why a twin could not be played.
    twins: dict[str, Twin | str] = field(default_factory=dict)
    broken: set[str] = field(default_factory=set)  # These instances were left down, and are not blamed again.
    files_at_start: dict[str, str] | None = None  # A disposable host had these files, by version, before any step.
    # A sweep keeps a file in this folder for each state that has passed, with the name of the scenario that judged it.
    judged_states: Path | None = None
    versions_at_phase: dict[str, str] = field(default_factory=dict)  # With that, this has all files as the phase began.
