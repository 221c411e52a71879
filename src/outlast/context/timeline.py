"""What a scenario's tracer has seen: the tool's commands, their calls, and the faults between those."""

from __future__ import annotations

import time
from dataclasses import dataclass, field
from typing import Literal

from outlast.context.command import Command
from outlast.model.snapshots import Snapshot
from outlast.model.traces import Traced

BOOT = "boot"  # This stands in the place of a verb for all that a boot runs by itself.
# A "cut" loses the data that is not synced, and a "deep cut" the names too. In a "stop" of the host, no write is lost.
# In a "deceit", a helper says that all went well.
StrikeKind = Literal[
    "cut", "deep cut", "stop", "kill", "full disk", "refusal", "deceit", "overtaking", "upgrade", "other"
]


@dataclass(eq=False)
class Run:
    """One command of the tool, or one boot."""

    verb: str
    instance: str
    phase: int  # This many phases had begun when it started.
    before: Snapshot
    command: Command | None = None  # A boot has none.
    after: Snapshot | None = None  # This is the first look at the host once it was over.
    began: float = field(default_factory=time.time)

    @property
    def is_over(self) -> bool:
        return self.command is not None and self.command.done

    @property
    def succeeded(self) -> bool:
        return self.command is not None and self.command.succeeded and not self.command.signalled


@dataclass(frozen=True, eq=False)
class Call:
    place: int  # This many calls come before it.
    traced: Traced
    run: Run


@dataclass(eq=False)
class Strike:
    kind: StrikeKind
    words: str  # Such as "KILL" or "the power is cut".
    place: int  # This many calls come before it.
    runs_before: int
    phase: int
    run: Run | None = None  # This was still going.
    held: Traced | None = None  # It came just before this call.
    refused: str | None = None  # This call got an error or no answer, whether or not Docker acted on it.
    before: Snapshot | None = None
    after: Snapshot | None = None
    phase_began: float = 0  # This is a time of day, to compare with those of files.
    has_let_the_rival_finish: bool = False  # In a race, the second run ended while the first was held.


@dataclass
class Timeline:
    runs: list[Run] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    strikes: list[Strike] = field(default_factory=list)
    phase: int = 0  # The host is synced as each phase begins, so only one phase's writes are ever at stake.
    phase_began: float = field(default_factory=time.time)
    last_call_at: float = field(default_factory=time.monotonic)

    def begin_a_phase(self) -> None:
        self.phase += 1
        self.phase_began = time.time()

    def calls_of(self, run: Run) -> list[Call]:
        return [call for call in self.calls if call.run is run]

    def add_call(self, traced: Traced, run: Run) -> None:
        self.calls.append(Call(len(self.calls), traced, run))
        self.last_call_at = time.monotonic()

    def add_look(self, snapshot: Snapshot) -> None:
        for run in self.runs:
            run.after = run.after or (snapshot if run.is_over else None)
        for strike in self.strikes:
            strike.after = strike.after or snapshot
