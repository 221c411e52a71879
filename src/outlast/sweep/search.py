"""Trying cells in short sessions, and confirming each cause in the session after the one that showed it."""

from __future__ import annotations

import dataclasses
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.model.results import Result
from outlast.run.listener import Listener
from outlast.sweep import findings, phases
from outlast.sweep.cells import BETWEEN, CONTRACTS, NO_FAULT, Cell
from outlast.sweep.census import DOCKER_COUNTS
from outlast.sweep.findings import Cause
from outlast.sweep.phases import FAULT_PHASE, FINISHED_PHASE, Phase
from outlast.sweep.running import Runs, slug

REPLAYS = 2  # A manifest confirms a cause only if it fails this many times out of as many.
CELLS_TO_REPLAY = 2  # If a cause's first cell does not confirm it, the next is tried, up to this many.
ATTEMPTS = 2  # A cell that is inconclusive, as when its point is not reached, is tried this many times.
ENOUGH_CELLS = 2  # Once a fault has shown one confirmed cause this often in a verb, it is not tried there again.
LEAST_PATIENCE_S = 4
PLAIN_BOOTS = ("reboot", "unclean-stop")  # What fails after one of these would fail after any other boot too.
NO_BOOT = ("logout", "engine-restart", "kill-container", "kill-daemon", "other-order", "full-disk-engine")


@dataclass
class _Replay:
    """Manifests that may confirm a cause, the smallest first."""

    cause: Cause
    cell: Cell
    candidates: list[list[Phase]]


@dataclass
class Search:
    runs: Runs
    listener: Listener
    causes: list[Cause] = field(default_factory=list)
    _replays: list[_Replay] = field(default_factory=list)
    _broken_checks: set[str] = field(default_factory=set)  # These ids fail even with no fault.
    _waiting: deque[Cell] = field(default_factory=deque)
    # A first try gives the tool this long to come to work, so that a failure costs less. A replay is never hurried.
    _patience_s: int | None = None

    def allow_for(self, slowest_start_s: float) -> None:
        patience_s = round(LEAST_PATIENCE_S + 2 * slowest_start_s)
        self._patience_s = patience_s if patience_s < START_LIMIT_S else None

    def take_in_reference(self, cell: Cell) -> None:
        """A check that has failed with no fault is reported once, and is left out of every other story."""
        self._note_failure(cell)
        self._leave_out_check_of(cell)

    def try_all(self, cells: list[Cell]) -> None:
        self._waiting += cells
        while self.runs.has_time and (self._waiting or self._replays):
            replays, self._replays = self._replays, []
            groups = [self._manifests_of(replay) for replay in replays]
            slow_groups = [group for replay, group in zip(replays, groups, strict=True) if _waits_long(replay.cell)]
            slow = [path for group in slow_groups for path in group[:REPLAYS]]
            batch = self._next_cells(self.runs.session_size + len(slow) - sum(map(len, groups)))
            paths = [path for group in groups for path in group] + [self._manifest_of(cell) for cell in batch]
            results = iter(self.runs.run(paths, slow) if paths else [])
            replayed = [[next(results) for _ in group] for group in groups]
            again = [cell for cell in batch if self._take_in(cell, next(results), replays)]
            self._waiting.extendleft(reversed(again))
            for replay, outcomes in zip(replays, replayed, strict=True):
                self._judge(replay, outcomes)

    def _next_cells(self, most: int) -> list[Cell]:
        batch: list[Cell] = []
        while self._waiting and len(batch) < most:
            cell = self._waiting.popleft()
            cell.is_alike = self._is_like_a_known_cause(cell)
            if not cell.is_alike:
                batch.append(cell)
        return batch

    def _manifest_of(self, cell: Cell) -> Path:
        story = cell.phases if cell.row == CONTRACTS else phases.without_checks(cell.phases, self._broken_checks)
        cell.was_hurried = self._patience_s is not None and cell.attempts == 0
        return self._write(cell, phases.hurried(story, self._patience_s or 0) if cell.was_hurried else story)

    def _write(self, cell: Cell, story: list[Phase], name: str = "") -> Path:
        return self.runs.write(f"{name} {cell.row} {cell.fault}".strip(), _title(cell), story, cell.manifest_keys)

    def _take_in(self, cell: Cell, result: Result, running: list[_Replay]) -> bool:
        """Return True if the cell is to be tried again."""
        cell.result = result
        cell.attempts += 1
        if cell.status == "failed":
            self._note_failure(cell, running)
        return cell.status == "inconclusive" and cell.attempts < ATTEMPTS

    def _note_failure(self, cell: Cell, running: Sequence[_Replay] = ()) -> None:
        key = findings.key_of(cell)
        cause = next((cause for cause in self.causes if cause.key == key), None)
        if cause is None:
            cause = Cause(key)
            self.causes.append(cause)
        cause.cells.append(cell)
        if not any(replay.cause is cause for replay in running):
            self._plan_replay(cause)

    def _try_again(self, cells: list[Cell]) -> None:
        for cell in cells:
            cell.result = None
        self._waiting.extendleft(reversed(cells))

    def _plan_replay(self, cause: Cause) -> None:
        if cause.manifest or len(cause.replayed) >= CELLS_TO_REPLAY:
            return
        planned = next((replay for replay in self._replays if replay.cause is cause), None)
        if planned and planned.cell in cause.replayed:
            return
        if planned:
            self._replays.remove(planned)  # The cell that has just failed may make a better guard.
        if cell := cause.next_to_replay():
            self._replays.append(_Replay(cause, cell, self._candidates(cell)))

    def _candidates(self, cell: Cell) -> list[list[Phase]]:
        failure = findings.failure_of(cell)
        if cell.row == CONTRACTS:
            return [phases.up_to(cell.phases, failure.phase)]
        check = failure.id or failure.probe
        candidates = []
        for story in filter(None, (cell.guard_phases, cell.phases)):
            smaller = phases.shrink(phases.without_checks(story, self._broken_checks - {check}), failure.phase, check)
            # The recordings counted the neighbour's parts too. Without it, such a check would fail with no fault.
            candidates += smaller[-1:] if failure.phase in findings.PHASES_FROM_RECORDINGS else smaller
        return candidates

    def _manifests_of(self, replay: _Replay) -> list[Path]:
        """The same story with no fault goes last. If that fails too, the fault is not to blame."""
        cell, story = replay.cell, replay.candidates[0]
        if cell not in replay.cause.replayed:
            replay.cause.replayed.append(cell)
        paths = [self._write(cell, story, "replay") for _ in range(REPLAYS)]
        if (harmless := _with_no_fault(cell, story)) is not None:
            paths.append(self._write(cell, harmless, "without fault"))
        return paths

    def _judge(self, replay: _Replay, results: list[Result]) -> None:
        cause, cell, story = replay.cause, replay.cell, replay.candidates[0]
        repeated = [findings.fails_alike(result, findings.failure_of(cell)) for result in results]
        if any(result.out_of_time for result in results):
            return
        if not all(repeated[:REPLAYS]):
            self._after_a_miss(replay)
        elif not any(repeated[REPLAYS:]):
            self._confirm(cause, cell, story)
        else:
            self._leave_out_check_of(cell)
            cause.needs_no_fault = True
            if findings.is_our_guess(cause.failure):
                self._forget(cause)
                return
            self._confirm(cause, cell, _with_no_fault(cell, story) or story)
            self._try_again([other for other in cause.cells if other is not cell and other.harmless_steps is not None])
            cause.cells = [other for other in cause.cells if other.result]

    def _after_a_miss(self, replay: _Replay) -> None:
        cause = replay.cause
        if replay.candidates[1:]:
            self._replays.append(_Replay(cause, replay.cell, replay.candidates[1:]))
        elif all(cell.was_hurried for cell in cause.cells):
            self._forget(cause)  # The tool may only have needed more time, which each cell now gets.
        else:
            self._plan_replay(cause)

    def _forget(self, cause: Cause) -> None:
        self.causes.remove(cause)
        self._try_again(cause.cells)

    def _confirm(self, cause: Cause, cell: Cell, story: list[Phase]) -> None:
        cause.shown_by = cell
        number = sum(cause.manifest is not None for cause in self.causes) + 1
        check = cause.failure.id or cause.failure.probe
        name = slug(f"{number} {cell.row} {NO_FAULT if cause.needs_no_fault else cell.fault} {check}")
        comment = f"Found by `outlast sweep`. It failed at {cause.at}.\n{cause.sentence}"
        cause.manifest = self.runs.write_to(f"found/{name}.yaml", _title(cell), story, cell.manifest_keys, comment)
        self.listener.found(cause.sentence)

    def _leave_out_check_of(self, cell: Cell) -> None:
        failure = findings.failure_of(cell)
        if check := failure.id or (failure.probe if failure.probe in ("leftovers", "nothing-lost") else None):
            self._broken_checks.add(check)
        if check == "leftovers":
            self._broken_checks |= set(DOCKER_COUNTS)

    def _is_like_a_known_cause(self, cell: Cell) -> bool:
        for cause in self.causes:
            if cause.manifest and not cause.needs_no_fault:
                same_fault = [other for other in cause.cells if other.fault == cell.fault]
                if any(_would_repeat(cell, other) for other in cause.cells):
                    return True
                if sum(other.row == cell.row for other in same_fault) >= ENOUGH_CELLS:
                    return True
        return False


def _waits_long(cell: Cell) -> bool:
    """A failure that is a wait in vain takes as long again in a replay."""
    assert cell.result
    return findings.failure_of(cell).probe in ("recovers", "works", "one-of") or cell.result.duration_s > START_LIMIT_S


def _would_repeat(cell: Cell, failed: Cell) -> bool:
    if cell.row == failed.row == BETWEEN:
        return failed.fault in PLAIN_BOOTS and cell.fault not in NO_BOOT
    if cell.point is None or failed.point is None or not cell.point.is_in_a_file:
        return False
    return (cell.fault, cell.point.kind, cell.point.pattern) == (failed.fault, failed.point.kind, failed.point.pattern)


def _with_no_fault(cell: Cell, story: list[Phase]) -> list[Phase] | None:
    """Return None if the story makes no sense without its fault, or if what failed was a step of the fault."""
    failure = findings.failure_of(cell)
    if cell.harmless_steps is None or (failure.phase == FAULT_PHASE and story[-1].expect == [phases.HARMLESS_PROBE]):
        return None
    # Some work is not meant to outlast even a clean reboot, as when a verb stops a service that starts at boot.
    steps = [*cell.harmless_steps, "reboot"] if failure.phase == FINISHED_PHASE else cell.harmless_steps
    harmless = [dataclasses.replace(phase, do=steps) if phase.name == FAULT_PHASE else phase for phase in story]
    return [phase for phase in harmless if not phase.is_empty]


def _title(cell: Cell) -> str:
    return f"{cell.row}: {cell}"
