"""The pytest sessions that fill a run's folder."""

from __future__ import annotations

from outlast import interrupts
from outlast.model.results import Results
from outlast.player.job import Job
from outlast.run.pytest_session import PytestSession
from outlast.run.run_folder import RunFolder
from outlast.run.watcher import Watcher


class Sessions(RunFolder):
    """Runs lists of jobs one after another, and gathers all their results in one folder."""

    def execute(self, jobs: list[Job], shell_on_failure: bool = False) -> Results:
        """Run these jobs in one pytest session. The results also cover the jobs of earlier sessions."""
        earlier_jobs = len(self.jobs)
        self.jobs = self.jobs + jobs
        self.write_so_far()
        if not jobs:
            return self.results
        if earlier_jobs == 0:
            self.before_the_first_job()

        session = PytestSession(
            run_folder=self.folder,
            allure_folder=self.allure_folder,
            jobs=jobs,
            earlier_jobs=earlier_jobs,
            host=self.run.host,
            execution=self.execution,
            shell_on_failure=shell_on_failure,
            base_store=self.base_store,
        )
        watcher = Watcher(self.folder, self.run.host, jobs, self.listener)
        with watcher.watching():
            ending = session.run()
        for warning in ending.warnings:
            self.listener.warning(warning)
        results = ending.results or self.results
        if not interrupts.received():
            self.ended |= {result.folder: result for result in results.scenarios}
        self.note_problems(results.problems)
        watcher.announce_remaining(results.scenarios)
        return results
