"""The reference runs: each verb with no fault. They show which verbs change something, and what each needs."""

from __future__ import annotations

import dataclasses
import os
from dataclasses import dataclass, field

from outlast.context import event_log
from outlast.errors import Inconclusive
from outlast.model.events import Recorded
from outlast.model.results import Result
from outlast.player.contracts import CONTRACT_VERBS
from outlast.sweep import census, points, stories
from outlast.sweep.cells import NO_FAULT, Cell
from outlast.sweep.phases import NEIGHBOUR_PHASE
from outlast.sweep.recording import Recording, changes_something
from outlast.sweep.running import Runs
from outlast.sweep.stories import RECORD_PHASE, Reference
from outlast.sweep.target import Target

RECORDINGS = 2  # With two, what differs from run to run can be told from what does not.
CHANGES_NOTHING = "it changed nothing under `state` or in Docker, so there is no point to try"


class NotRecorded(Inconclusive):
    """The verb did not work even with no fault. `result` shows how it went."""

    def __init__(self, verb: str, result: Result) -> None:
        super().__init__(f"`{verb}` could not be recorded: {result.summary}")
        self.result = result


@dataclass(eq=False)
class _Inquiry:
    target: Target
    runs: list[list[Recorded]] = field(default_factory=list)  # Each has the verb's first run, and perhaps a second.
    has_been_retried: bool = False
    first_reason: str | None = None  # This is why it was of no use beside an instance.


@dataclass(eq=False)
class Survey:
    runs: Runs
    is_named: bool  # A person asked for this verb, so it is an error if it cannot be swept.
    left_out: dict[str, str] = field(default_factory=dict)  # This has the reason, by the verb.
    unrecorded: list[str] = field(default_factory=list)  # The budget ended before these verbs were recorded.
    failures: list[Cell] = field(default_factory=list)  # These reference runs failed a check.
    slowest_start_s: float = 0  # An instance has taken this long to be made and to come to work.
    why_alone: str | None = None  # If a second instance cannot be made, this says how that failed.

    def record(self, targets: list[Target], at_once: bool) -> list[Reference]:
        """With `at_once`, both recordings of a verb run together. Otherwise the first shows if it needs a second."""
        inquiries = [_Inquiry(target) for target in targets]
        if self.why_alone:
            inquiries = _without_neighbours(inquiries)
        open_ones = list(inquiries)
        while open_ones and self.runs.has_time:
            asked = [inquiry for inquiry in open_ones for _ in range(_runs_wanted(inquiry, at_once))]
            cells = [self._cell(inquiry.target) for inquiry in asked]
            paths = [self.runs.write(f"record {c.row}", f"Record {c.row}", c.phases, c.manifest_keys) for c in cells]
            results = self.runs.run(paths)
            if why_alone := next(filter(None, map(_why_no_second_instance, cells, results)), None):
                self.why_alone = why_alone
                return self.record(targets, at_once)
            for inquiry, cell, result in zip(asked, cells, results, strict=True):
                cell.result = result
                if inquiry in open_ones and not result.out_of_time and not self._take_in(inquiry, cell, result):
                    open_ones.remove(inquiry)
            open_ones = [inquiry for inquiry in open_ones if len(inquiry.runs) < RECORDINGS]
        self.unrecorded += [inquiry.target.name for inquiry in open_ones]
        return [_reference(inquiry) for inquiry in inquiries if len(inquiry.runs) >= RECORDINGS]

    def _cell(self, target: Target) -> Cell:
        phases = stories.reference_phases(target, self.is_named)
        return Cell(row=target.name, fault=NO_FAULT, done="", phases=phases, manifest_keys=target.manifest_keys)

    def _take_in(self, inquiry: _Inquiry, cell: Cell, result: Result) -> bool:
        """Return False if the verb is left out."""
        target = inquiry.target
        if cell.phases != self._cell(target).phases:
            return True  # The target has changed since this run began.
        recorded = self._recorded_in(result)
        if result.verdict in ("inconclusive", "skipped") and not recorded:
            if result.verdict == "inconclusive" and not inquiry.has_been_retried:
                inquiry.has_been_retried = True
                return True
            if self.is_named or result.verdict == "skipped" or (result.failure and _is_set_up(result.failure.phase)):
                raise NotRecorded(target.verb, result)
        if not recorded:
            if target.verb in CONTRACT_VERBS or self.is_named:
                raise NotRecorded(target.verb, result)
            return self._try_otherwise(inquiry, f"it does not work even with no fault: {result.summary}")
        if not changes_something(recorded[0]) and target.verb not in ("create", "status"):
            return self._try_otherwise(inquiry, CHANGES_NOTHING)
        if result.failure and result.failure.phase == "kept" and not target.names_an_instance:
            inquiry.target = dataclasses.replace(target, waived=target.waived | {"neighbour": "it acts on all"})
        elif result.failure and result.verdict == "failed" and result.failure.phase != "again":
            self.failures.append(cell)
        inquiry.runs.append(recorded)
        self.slowest_start_s = max(self.slowest_start_s, result.phases[0].duration_s)
        return True

    def _try_otherwise(self, inquiry: _Inquiry, reason: str) -> bool:
        """A verb that is of no use beside an instance may be one that makes its own."""
        target = inquiry.target
        is_settled = target.verb in (*CONTRACT_VERBS, "start", *target.profile.file.sweep.after) or target.set_up
        if target.creating_verb and target.names_an_instance and not is_settled:
            inquiry.target = dataclasses.replace(target, creating_verb=None)
            inquiry.first_reason = reason
            inquiry.runs.clear()
            return True
        self.left_out[target.name] = inquiry.first_reason or reason
        inquiry.runs.clear()
        return False

    def _recorded_in(self, result: Result) -> list[Recorded]:
        """The set-up phases may have a `record` step of their own, which is left out."""
        phase = None
        found = []
        for event in event_log.read(self.runs.folder / result.folder):
            phase = event.message if event.event == "phase-start" else phase
            if isinstance(event, Recorded) and phase in (RECORD_PHASE, "again"):
                found.append(event)
        return found


def _runs_wanted(inquiry: _Inquiry, at_once: bool) -> int:
    return RECORDINGS - len(inquiry.runs) if inquiry.runs or (at_once and not inquiry.first_reason) else 1


def _why_no_second_instance(cell: Cell, result: Result) -> str | None:
    """A tool that takes a fixed port, say, makes the neighbour and then fails to make the instance."""
    failure = result.failure
    if not failure or not result.phases or result.phases[0].name != NEIGHBOUR_PHASE:
        return None
    is_a_plain_create = any(phase.name == failure.phase and phase.do == [{"tool": "create"}] for phase in cell.phases)
    is_the_recorded_create = (cell.row, failure.phase) == ("create", RECORD_PHASE)
    return result.summary if is_a_plain_create or is_the_recorded_create else None


def _without_neighbours(inquiries: list[_Inquiry]) -> list[_Inquiry]:
    """Every story is then a first use, so that needs none of its own."""
    targets = [inquiry.target for inquiry in inquiries if not inquiry.target.is_first_use]
    return [_Inquiry(dataclasses.replace(target, is_alone=True)) for target in targets]


def _is_set_up(phase: str | None) -> bool:
    return phase in (None, NEIGHBOUR_PHASE)


def _reference(inquiry: _Inquiry) -> Reference:
    target = inquiry.target
    profile = target.profile.file
    first, second = (run[0] for run in inquiry.runs[:RECORDINGS])
    own = {os.path.basename(program) for program in (profile.command, *profile.builds.values())}
    successes = [recorded for run in inquiry.runs for recorded in run if recorded.code == 0]
    return Reference(
        target=target,
        recording=Recording.of(first, second, profile.registry.ignore if profile.registry else []),
        questions=points.find_questions(first, second, own, profile.helpers),
        census=census.probes(successes),
        lasting_files=census.lasting_files(successes),
    )
