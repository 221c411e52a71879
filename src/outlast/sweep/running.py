"""Running a sweep's generated manifests, within its budget."""

from __future__ import annotations

import itertools
import os
import re
import statistics
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from outlast import interrupts
from outlast.context.noise import NAME
from outlast.files.profile import Profile
from outlast.model.results import Result
from outlast.player import selection
from outlast.player.job import Job, for_scenarios
from outlast.player.scenario import Scenario
from outlast.reports import atomic
from outlast.run.sessions import Sessions
from outlast.sweep.scripts import AnyScript, to_yaml

# Much of a scenario is waiting, so by default there are more workers than cores.
SPARE_WORKERS = 2
# Removing the last hosts and writing the reports takes about this much of the budget.
WRAP_UP_S = 3.0
WRAP_UP_SHARE = 0.02
# Large logs make it take longer: as long as writing the reports this many times.
WRAP_UP_REPORTS = 3
# A session takes this long to start its workers, so none starts with less time left.
SESSION_START_S = 2.0
# Results are looked at between sessions, so one is meant to take this much of the budget, within these bounds.
SESSION_SHARE = 1 / 8
SESSION_S = (15.0, 60.0)


@dataclass(frozen=True)
class Draft:
    """A manifest that is yet to be written."""

    name: str
    title: str
    script: AnyScript
    mostly_waits: bool = False


class Runs:
    def __init__(
        self,
        sessions: Sessions,
        profile: Profile,
        exe: str | None,
        build: str | None,
        budget_s: float,
        workers: int | Literal["auto"],
        looks_often: bool,
    ) -> None:
        self.folder = sessions.folder
        self._sessions = sessions
        self._profile = profile
        self._exe = exe
        self._build = build
        self._may_add_workers = workers == "auto"
        self._workers = len(os.sched_getaffinity(0)) + SPARE_WORKERS if workers == "auto" else workers
        self._ends_at = time.time() + budget_s - min(WRAP_UP_S + WRAP_UP_SHARE * budget_s, budget_s / 4)
        shortest, longest = SESSION_S
        self._session_s = shortest if looks_often else min(max(budget_s * SESSION_SHARE, shortest), longest)
        self._written = 0

    @property
    def has_time(self) -> bool:
        """Whether another session may start. A signal or a full disk takes away what is left of the budget."""
        is_stopped = interrupts.received() or self._sessions.lack_of_room
        return time.time() + SESSION_START_S < self._deadline and not is_stopped

    @property
    def _deadline(self) -> float:
        return self._ends_at - WRAP_UP_REPORTS * self._sessions.reporting_s

    @property
    def session_size(self) -> int:
        """How many scenarios to run next. Sessions get shorter towards the end, to leave time for replays."""
        durations = [result.duration_s for result in self._sessions.results.scenarios if result.phases]
        usual_s = statistics.median(durations[-20:]) if durations else self._session_s
        seconds = min(self._session_s, (self._deadline - time.time()) / 3)
        return self._workers * max(round(seconds / usual_s), 1)

    def play(self, drafts: list[Draft]) -> list[Result]:
        """Play these in one session. Each that will mostly wait gets a worker more, up to twice the usual number.

        What a signal has kept from a verdict counts as out of time.
        """
        manifests = [self._write_for_this_sweep(draft) for draft in drafts]
        slow = [path for path, draft in zip(manifests, drafts, strict=True) if draft.mostly_waits]
        workers = self._workers + (min(len(slow), self._workers) if self._may_add_workers else 0)
        # Each worker starts with two neighbours in this list, so no two that are slow may stand together.
        quick = [manifest for manifest in manifests if manifest not in slow]
        dealt = [manifest for pair in itertools.zip_longest(slow, quick) for manifest in pair if manifest]
        scenarios = [Scenario.unlisted(manifest, self._profile.path) for manifest in dealt]
        selection.check(scenarios)
        jobs = for_scenarios(scenarios, self._exe, self._build)
        results = self._sessions.execute(jobs, self._deadline, workers).scenarios[-len(dealt) :]
        if interrupts.received():
            results = [result if result.verdict in ("passed", "failed") else _given_up(result) for result in results]
        by_manifest = dict(zip(dealt, results, strict=True))
        return [by_manifest[manifest] for manifest in manifests]

    def job_of(self, result: Result) -> Job:
        return next(job for job in self._sessions.jobs if job.folder == result.folder)

    def keep(self, draft: Draft, comment: str) -> Path:
        """Write a guard."""
        return self._write(f"found/{_slug(draft.name)}.yaml", draft, comment)

    def _write_for_this_sweep(self, draft: Draft) -> Path:
        self._written += 1
        return self._write(f"sweep/{self._written:03d}-{_slug(draft.name)}.yaml", draft)

    def _write(self, name: str, draft: Draft, comment: str = "") -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        head = {"title": draft.title.replace(NAME, "NAME"), **draft.script.keys}
        atomic.write({path: to_yaml(head, draft.script.phases(), comment)})
        return path


def _given_up(result: Result) -> Result:
    return result.model_copy(update={"out_of_time": True, "failure": None})


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.replace("'s", ""))
