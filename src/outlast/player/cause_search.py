"""The search for a failure's cause: replays that prove it, and that show on which file systems it happens.

Only a replay that passes proves anything about a cause. So one that fails for another reason, or for lack of time,
can leave a failure unexplained, but cannot give it a wrong cause.
"""

from __future__ import annotations

import dataclasses
import shutil
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from outlast.causes import narrowing
from outlast.causes.evidence import Evidence
from outlast.causes.suspect import Suspect
from outlast.context.context import Context
from outlast.context.curing import StateCopy
from outlast.context.timeline import Call
from outlast.hosts.base_host import SYSTEM_PATH
from outlast.model import events
from outlast.model.cures import Cure, Experiment, FileSystem
from outlast.model.results import Cause
from outlast.player.problems import Problem

LEAST_PATIENCE_S = 6.0
MOST_FILES_PUT_BACK = 3
# A cure has to pass this many replays. A failure that comes half of the time stays away from six once in 64 tries.
PASSES_NEEDED, PASSES_NEEDED_IF_INTERMITTENT = 2, 6


class Replayed(NamedTuple):
    problems: list[Problem]
    state_copy: StateCopy | None = None


class Proof(NamedTuple):
    cause: Cause
    cure: Cure
    paths: list[str]  # The cure's globs have matched these on the host that failed.
    calls: Sequence[Call]


class OutOfTime(Exception):
    pass


@dataclass
class CauseSearch:
    context: Context  # This is of the scenario that has failed.
    problems: list[Problem]  # It is about the first of these.
    play: Callable[[Experiment, float | None], Replayed]  # This replays it on a new host, until a time of day.
    ends_at: float | None = None
    is_intermittent: bool = False  # Such a failure has been seen to stay away with no cure.
    _replays: dict[tuple[tuple[Cure, ...], FileSystem], Replayed] = field(default_factory=dict)

    def recognise(self, known: Collection[str], is_confirmed: bool) -> tuple[str | None, list[Problem]]:
        """Apply the cures of the known findings. Return the one that it is, if any, and the failures that remain."""
        suspects = self.problems[0].suspects
        cures = {finding: each.cure_for(globs) for each in suspects for finding, globs in each.among(known)}
        for suspect in suspects:
            is_of_a_known_kind = suspect.borrowing and any(each.startswith(suspect.kinds) for each in known)
            if is_of_a_known_kind and (proof := self._try(suspect)) and proof.cause.id in known:
                cures[proof.cause.id] = proof.cure
        if not cures or not self._is_cured_by(*cures.values()) or not (is_confirmed or self._shows_in(self._replay())):
            return None, []
        left = self._replay(*cures.values()).problems
        return next(iter(cures)), [each for each in self.problems if each.is_among(left) and each.verdict == "failed"]

    def prove(self, is_confirmed: bool) -> Proof | None:
        """Unless the failure `is_confirmed`, a replay with no cure must show it too."""
        for suspect in self.problems[0].suspects:
            if suspect.cure.action == "restart policy" and self._passes_after_a_clean_reboot():
                continue
            if (proof := self._try(suspect)) and self._keeps_curing_it(proof.cure):
                return proof if is_confirmed or self._shows_in(self._replay()) else None
        return None

    def holds_on(self, file_system: FileSystem) -> bool | None:
        """It is None if that cannot be told, and if no power cut has lost a write."""
        is_here = file_system != "XFS" or shutil.which("mkfs.xfs", path=SYSTEM_PATH)
        if not is_here or not Evidence(self.context).strike("cut", "deep cut"):
            return None
        replayed = self._replay(file_system=file_system)
        if any(each.verdict == "failed" and each.at == self.problems[0].at for each in replayed.problems):
            return True
        return False if self._is_gone_in(replayed) and not self.is_intermittent else None

    def _keeps_curing_it(self, cure: Cure) -> bool:
        """The cure has passed once, but a failure that depends on timing may have stayed away by chance."""
        needed = PASSES_NEEDED_IF_INTERMITTENT if self.is_intermittent else PASSES_NEEDED
        for _ in range(needed - 1):
            del self._replays[(cure,), "unguarded ext4"]
            if not self._is_cured_by(cure):
                return False
        return True

    def _passes_after_a_clean_reboot(self) -> bool:
        was_unclean = Evidence(self.context).strike("cut", "deep cut", "stop")
        return bool(was_unclean) and self._is_cured_by(Cure("clean shutdown"))

    def _try(self, suspect: Suspect) -> Proof | None:
        if borrowing := suspect.borrowing:
            copy = self._replay(borrowing.without_the_fault).state_copy
            if not copy or not self._is_cured_by(borrowing.without_the_fault):
                return None
            cure = dataclasses.replace(suspect.cure, copy=copy.archive)
            suspect = dataclasses.replace(suspect, cure=cure, files=borrowing.files_in(copy))
        if not suspect.files and not borrowing:
            return self._proof(suspect, []) if self._is_cured_by(suspect.cure) else None
        globs = narrowing.fewest(
            list(suspect.files), suspect.likely, lambda some: self._is_cured_by(suspect.cure_for(some))
        )
        is_telling = suspect.may_need_many_files or len(globs) <= MOST_FILES_PUT_BACK
        return self._proof(suspect, globs) if globs and is_telling else None

    def _proof(self, suspect: Suspect, globs: list[str]) -> Proof:
        cure, paths = suspect.cure_for(globs), [suspect.files[each] for each in globs]
        blame = suspect.blame(paths)
        outcome = "this failure is gone" if self._replay(cure).problems else "this passes"
        redact = self.context.redactor.text
        cause = suspect.cause(globs, blame, redact(self.context.general(f"{blame.deed} {blame.cure}, {outcome}.")))
        return Proof(cause.model_copy(update={"subject": redact(cause.subject)}), cure, paths, blame.calls)

    def _is_cured_by(self, *cures: Cure) -> bool:
        return self._is_gone_in(self._replay(*cures))

    def _shows_in(self, replayed: Replayed) -> bool:
        return self.problems[0].is_among(replayed.problems)

    def _is_gone_in(self, replayed: Replayed) -> bool:
        """The scenario's other failures may remain, and there may be questions.

        A new failure may have kept this one from being looked for. But a loss is looked for first, and may itself have
        hidden a lesser failure.
        """
        new = [each for each in replayed.problems if not each.is_among(self.problems) and not each.topic]
        are_lesser = self.problems[0].is_plain_harm and all(
            each.breach and each.verdict == "failed" and not each.is_plain_harm for each in new
        )
        return not self._shows_in(replayed) and (not new or are_lesser)

    def _replay(self, *cures: Cure, file_system: FileSystem = "unguarded ext4") -> Replayed:
        if (cures, file_system) not in self._replays:
            context = self.context
            slowest_s = max((each.exit_s or 0 for each in context.commands.of_steps if each.succeeded), default=0)
            patience_s = LEAST_PATIENCE_S + 2 * slowest_s / context.host.stretch + 2 * context.history.slowest_return_s
            experiment = Experiment(name=context.names[0], patience_s=patience_s, cures=cures, file_system=file_system)
            self._require_time()
            replayed = self.play(experiment, self.ends_at)
            self._require_time()  # The host was switched off then, so the replay says nothing.
            self._replays[cures, file_system] = replayed
            tried = "; ".join(" ".join([cure.action, *cure.paths[:3]]) for cure in cures) or "no cure"
            ending = replayed.problems[0].message if replayed.problems else "it passed"
            context.log.write(events.Replayed(message=f"{tried}, on {file_system}: {ending}"))
        return self._replays[cures, file_system]

    def _require_time(self) -> None:
        if self.ends_at and time.time() > self.ends_at:
            raise OutOfTime
