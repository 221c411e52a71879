"""A campaign's run folder, and the pytest sessions that fill it."""

from __future__ import annotations

import dataclasses
import time

from outlast.campaigns.listener import Listener
from outlast.campaigns.pytest_session import PytestSession
from outlast.campaigns.settings import Execution, reports_folder
from outlast.campaigns.watcher import Watcher
from outlast.errors import Inconclusive
from outlast.files import reader, suite
from outlast.hosts import choice, ledger
from outlast.hosts.bases import BaseStore
from outlast.model import results
from outlast.model.results import Results, Run
from outlast.reports import checkout, folder
from outlast.runner.job import Job


class SessionRunner:
    """Runs lists of jobs one after another, and gathers all their results in one folder."""

    def __init__(
        self,
        execution: Execution,
        listener: Listener,
        *,
        plan: str | None = None,
        shard: int | None = None,
        allow_skips: bool = False,
        shell_on_failure: bool = False,
    ) -> None:
        self._execution = execution
        self._listener = listener
        self._shell_on_failure = shell_on_failure
        self.folder = reports_folder(execution.reports) / folder.new_id()
        self._backend = choice.choose(execution.host, execution.inventory, execution.allow, self.folder)
        self._bases: BaseStore | None = None
        self._was_interrupted_late = False  # A signal came while the last session was writing its reports.
        self.run = Run(
            run=self.folder.name,
            host=self._backend.name,
            start=time.time(),
            commit=checkout.head_commit(suite.here().root),
            modified=checkout.modified_files(suite.here().root),
            plan=plan,
            shard=shard,
            allow_skips=allow_skips,
        )
        self.jobs: list[Job] = []  # These are the jobs of all sessions so far, in the order of their results.

    def close(self) -> None:
        """Remove the bases, which have served all the sessions."""
        if self._bases:
            self._bases.close()

    def execute(self, jobs: list[Job], deadline: float | None = None, workers: int | None = None) -> Results:
        """Run these jobs in one pytest session. The results also cover the jobs of earlier sessions."""
        if self._was_interrupted_late:
            raise KeyboardInterrupt
        earlier_jobs = len(self.jobs)
        self.jobs = self.jobs + jobs
        try:
            folder.begin(self.folder, self.run, self.jobs)
        except OSError as error:
            raise Inconclusive(f"cannot write to {reader.shown(self.folder.parent)}: {error.strerror}") from None
        if not jobs:
            return folder.finish(self.folder, self.run, interrupted=False, problems=[])
        if earlier_jobs == 0:
            self._before_first_session()
        self._bases = self._bases or BaseStore()

        session = PytestSession(
            run_folder=self.folder,
            jobs=jobs,
            earlier_jobs=earlier_jobs,
            host=self._backend.name,
            execution=dataclasses.replace(self._execution, workers=workers or self._execution.workers),
            shell_on_failure=self._shell_on_failure,
            deadline=deadline,
            base_store=self._bases.path,
        )
        watcher = Watcher(self.folder, self.run.host, jobs, self._listener)
        with watcher.watching():
            ending = session.run()
        for warning in ending.warnings:
            self._listener.warning(warning)
        finished = results.load(self.folder / results.FILE)
        watcher.announce_remaining(finished.scenarios)
        self._was_interrupted_late = ending.was_interrupted and finished.verdict != "cancelled"
        return finished

    def _before_first_session(self) -> None:
        _, problems = ledger.sweep()
        for problem in problems:
            self._listener.warning(f"left by a killed run, and not cleaned up: {problem}")
        self._listener.host_chosen(self._backend.describe(), by_auto=self._execution.host == "auto")
