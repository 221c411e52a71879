"""Writing a sweep's manifests, and having the workers play them within its budget."""

from __future__ import annotations

import dataclasses
import re
import time
from collections.abc import Hashable

from outlast import interrupts
from outlast.files.profile import Profile
from outlast.judge.noise import NAME
from outlast.model.results import Result
from outlast.model.sweeps import Swept
from outlast.player import selection
from outlast.player.baselines import RUNS_APART_S
from outlast.player.job import Job, for_scenarios
from outlast.player.scenario import Scenario
from outlast.reports import allure, atomic, reading
from outlast.run.run_folder import RunFolder
from outlast.run.workers import Workers
from outlast.sweep.budget import Budget, TimeForCauses
from outlast.sweep.pace import Pace
from outlast.sweep.queue import Request
from outlast.sweep.scripts import Script, to_yaml
from outlast.sweep.used_hosts import UsedHosts

POLL_S = 0.25
ATTEMPTS = 3  # A job is given up when this many workers have died of it.


class Runs:
    """The `Players` of a real sweep. Close it before its run ends."""

    def __init__(self, run: RunFolder, profile: Profile, builds: Swept, budget: Budget, reuses_hosts: bool) -> None:
        self.folder = run.folder
        self.budget = budget
        self.is_on_disposable_hosts = run.is_on_disposable_hosts
        self.used_hosts = UsedHosts(is_on=reuses_hosts and run.is_on_disposable_hosts)
        self._began = time.monotonic()
        self._run = run
        self.stretch = run.stretch
        self.has_a_clock = run.guests_kernel is not None
        self._profile = profile
        self._builds = builds
        self.releases = builds.releases or profile.previous_releases  # Users upgrade from these.
        self._pace = Pace(run.execution.workers)
        self._workers = Workers(run, self._pace.workers, is_brief=True)  # There may be thousands of scenarios.
        self._started: dict[str, tuple[str, Request]] = {}  # The key is a job's folder; the text, what `start` gave.
        self._inconclusive: dict[tuple[str, str], list[Result]] = {}  # The key is a request's name and title.
        self._next_recording: dict[str, float] = {}  # A request with this name may start at this time of day.
        # A skip that matters keeps the sweep from passing, and that is reported as a problem of the run.
        run.run.allow_skips = True

    @property
    def is_busy(self) -> bool:
        return bool(self._workers.running)

    @property
    def seconds_for_a_scenario(self) -> float:
        """So far, a scenario has ended this often."""
        return (time.monotonic() - self._began) / max(len(self._run.ended), 1)

    def has_room(self, is_urgent: bool) -> bool:
        """A signal or a full disk takes away what is left of the budget."""
        if not self._pace.has_room(len(self._workers.running), is_urgent):
            return False
        has_time = self.budget.has_time_for_a_replay if is_urgent else self.budget.has_time_for_a_scenario
        return has_time and not interrupts.received() and not self._run.lack_of_room

    def start(self, request: Request) -> Hashable:
        builds = self._builds
        (job,) = for_scenarios([self._scenario_of(request)], builds.exe, builds.build, previous=builds.releases)
        job = dataclasses.replace(
            job, deadline=self.budget.deadline(request.is_a_replay), trial=request.trial, known_findings=request.known
        )
        if request.tour_host is not None:
            job = dataclasses.replace(job, starts_at=max(time.time(), self._next_recording.get(request.name, 0)))
            self._next_recording[request.name] = job.starts_at + RUNS_APART_S
        if request.finds_the_cause:
            seconds = self._time_for_the_cause_of(request).begin_a_search()
            job = dataclasses.replace(job, cause_search_s=seconds, is_intermittent=request.is_intermittent)
        if not self._run.jobs:
            selection.check([job.scenario])  # What this loads, the workers inherit.
            self._run.before_the_first_job()
        for earlier in self._inconclusive.pop((request.name, request.title), []):
            earlier.retried = True
        self._play(job, job.folder, request)
        return job.folder

    def wait(self) -> dict[Hashable, Result]:
        """What a signal has kept from a verdict counts as out of time. A job whose worker has died is played again."""
        ended: dict[Hashable, Result] = {}
        for result in self._workers.wait(POLL_S):
            handle, request = self._started.pop(result.folder)
            self.used_hosts.note_end(result, is_orphaned=result.folder in self._workers.orphaned)
            if not result.out_of_time and not request.finds_the_cause:
                self.budget.note(result.duration_s)
            if interrupts.received():
                ended[handle] = result if result.verdict in ("passed", "failed") else _given_up(result)
            elif result.verdict != "inconclusive":
                ended[handle] = result
            elif result.folder in self._workers.orphaned and result.attempt < ATTEMPTS:
                job = self.job_of(result)
                self._play(dataclasses.replace(job, attempt=job.attempt + 1, retry_of=job.attempt), handle, request)
            else:
                self._inconclusive.setdefault((request.name, request.title), []).append(result)
                ended[handle] = result
            if request.finds_the_cause and handle in ended:
                self._time_for_the_cause_of(request).end_a_search()
        return ended

    def _time_for_the_cause_of(self, request: Request) -> TimeForCauses:
        return self.budget.for_known_causes if isinstance(request.script, Scenario) else self.budget.for_new_causes

    def _play(self, job: Job, handle: str, request: Request) -> None:
        common_phases, earlier = self.used_hosts.assign(request, job.folder, self._workers.kept_hosts)
        job = dataclasses.replace(
            job,
            common_phases=common_phases,
            takes_the_host_of=earlier,
            may_leave_its_instance=request.may_leave_its_instance,
            outlines_its_calls=request.outlines_its_calls,
        )
        self._started[job.folder] = handle, request
        self._run.jobs.append(job)
        self._workers.start(job)

    def close(self) -> None:
        self._workers.stop()
        self.used_hosts.note_all_gone(self._workers.orphaned)
        self._run.note_problems([])
        if self._run.jobs:
            allure.describe_run(self._run.results, self._run.allure_folder)

    def read_running(self) -> list[Result]:
        host = self._run.run.host
        return [reading.result_of(job, self.folder, host, interrupted=True) for job in self._workers.running]

    def job_of(self, result: Result) -> Job:
        return next(job for job in reversed(self._run.jobs) if job.folder == result.folder)

    def _scenario_of(self, request: Request) -> Scenario:
        if isinstance(request.script, Scenario):
            return request.script
        path = self.folder / f"sweep/{len(self._run.jobs) + 1:03d}-{_slug(request.name)}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        head = {"title": request.title.replace(NAME, "NAME"), **request.script.keys}
        atomic.write({path: to_yaml(head, request.script.phases())})
        return Scenario.unlisted(path, self._profile.path)


def watching_daemons(script: Script, runs: Runs) -> Script:
    """Have its traces show what the tool's daemons do, if the hosts can see that."""
    return script.needing("daemon-tracing") if runs.is_on_disposable_hosts else script


def _given_up(result: Result) -> Result:
    return result.model_copy(update={"out_of_time": True, "failure": None})


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text.replace("'s", ""))
