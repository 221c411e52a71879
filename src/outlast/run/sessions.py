"""A run's folder, and the pytest sessions that fill it."""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Iterator

from outlast import interrupts
from outlast.errors import Inconclusive
from outlast.files import reader, suite
from outlast.hosts import choice, ledger
from outlast.hosts.disposable import host_limits
from outlast.hosts.disposable.base_store import BaseStore
from outlast.model.results import Results, Run
from outlast.player import job
from outlast.player.job import Job
from outlast.reports import checkout, folder
from outlast.run.listener import Listener
from outlast.run.pytest_session import PytestSession
from outlast.run.settings import Execution, reports_folder
from outlast.run.watcher import Watcher


class Sessions:
    """Runs lists of jobs one after another, and gathers all their results in one folder.

    A command does all its work within `running`.
    """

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
        self._allure_folder = self.folder / "allure-results"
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
        self.problems: list[str] = []  # Any one of these keeps the reports from saying that the run has passed.
        self.reporting_s = 0.0  # Writing the reports took this long the last time.
        self._results: Results | None = None

    @property
    def results(self) -> Results:
        """The results so far. After `running`, they are those in the reports."""
        return self._results or self._collect()

    @property
    def lack_of_room(self) -> str | None:
        """Says so if the machine's disk is too full for another host. No further session should then start."""
        return host_limits.lack_of_room() if self._backend.name in choice.DISPOSABLE else None

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """The reports say "cancelled" until this block ends, whatever its sessions have shown.

        A signal stops the session that is running, and no later one starts. It raises nothing in the block, so the
        command can go on to say what it has found.
        """
        with interrupts.handled(), interrupts.held():
            try:
                yield
            except Exception:
                # The error's own words may hold a secret, so only the terminal gets them.
                self.problems.append("the run ended with an error before its work was done")
                with contextlib.suppress(Inconclusive):
                    self._finish()
                raise
            else:
                self._finish()
            finally:
                if self._bases:
                    self._bases.close()

    def execute(self, jobs: list[Job], deadline: float | None = None, workers: int | None = None) -> Results:
        """Run these jobs in one pytest session. The results also cover the jobs of earlier sessions."""
        earlier_jobs = len(self.jobs)
        if earlier_jobs == 0 and self.lack_of_room:
            raise Inconclusive(self.lack_of_room)
        self.jobs = self.jobs + jobs
        self._results = None
        started = time.monotonic()
        try:
            folder.begin(self.folder, self.run, self.jobs, self._allure_folder)
        except OSError as error:
            raise Inconclusive(f"cannot write to {reader.shown(self.folder.parent)}: {error.strerror}") from None
        self.reporting_s = time.monotonic() - started
        if not jobs:
            return self.results
        if earlier_jobs == 0:
            self._before_first_session()
        self._bases = self._bases or BaseStore()

        session = PytestSession(
            run_folder=self.folder,
            allure_folder=self._allure_folder,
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
        self._results = ending.results or self._collect()
        self.problems += [problem for problem in self._results.problems if problem not in self.problems]
        if self.lack_of_room and self.lack_of_room not in self.problems:
            self.problems.append(self.lack_of_room)
        watcher.announce_remaining(self._results.scenarios)
        return self._results

    def _collect(self) -> Results:
        return folder.collect(self.folder, self.run, self.jobs, interrupts.received(), self.problems)

    def _finish(self) -> None:
        if not (self.folder / job.FILE).exists():
            return  # It was refused before it began.
        try:
            self._results = self._collect()
            folder.write_reports(self.folder, self._results, self._allure_folder)
        except OSError as error:
            raise Inconclusive(f"cannot write the reports: {error}") from None

    def _before_first_session(self) -> None:
        _, problems = ledger.sweep()
        for problem in problems:
            self._listener.warning(f"left by a killed run, and not cleaned up: {problem}")
        self._listener.host_chosen(self._backend.describe(), by_auto=self._execution.host == "auto")
