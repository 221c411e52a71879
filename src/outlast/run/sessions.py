"""The sessions that fill a run's folder. Forked workers play its manifests, and pytest its Python scenarios."""

from __future__ import annotations

from collections.abc import Callable

from outlast import interrupts
from outlast.model.results import Results
from outlast.player.job import Job
from outlast.reports import allure
from outlast.run.run_folder import RunFolder, writing_reports
from outlast.run.watcher import POLL_S, Watcher
from outlast.run.workers import Workers


class Sessions(RunFolder):
    """Runs lists of jobs one after another, and gathers all their results in one folder."""

    def execute(self, jobs: list[Job], shell_on_failure: bool = False) -> Results:
        """Run these jobs. The results also cover the jobs of earlier sessions."""
        earlier_jobs = len(self.jobs)
        self.jobs = self.jobs + jobs
        self.write_so_far()
        if not jobs:
            return self.results
        if earlier_jobs == 0:
            self.before_the_first_job()
        watcher = Watcher(self.folder, self.run.host, jobs, self.listener)
        with watcher.session():
            self._play_manifests([job for job in jobs if not job.scenario.test], watcher.poll, shell_on_failure)
            in_python = [job for job in jobs if job.scenario.test]
            if in_python and not interrupts.received():
                with watcher.polling_meanwhile():
                    self._play_in_pytest(in_python, earlier_jobs, shell_on_failure)
        self.note_problems([])
        results = self.results
        if not interrupts.received():
            self.ended |= {result.folder: result for result in results.scenarios}
        with writing_reports(), allure.writing_to(self.allure_folder):
            allure.complete(results, self.folder, self.allure_folder)
        watcher.announce_remaining(results.scenarios)
        return results

    def _play_manifests(self, jobs: list[Job], poll: Callable[[], None], shell_on_failure: bool) -> None:
        workers = Workers(self, self.execution.worker_count, shell_on_failure=shell_on_failure)
        try:
            for job in jobs:
                workers.start(job)
            while workers.running and not interrupts.received():
                workers.wait(POLL_S)
                poll()
        finally:
            workers.stop()

    def _play_in_pytest(self, jobs: list[Job], earlier_jobs: int, shell_on_failure: bool) -> None:
        from outlast.run.pytest_session import PytestSession  # pytest is slow to import, and few runs need it.

        session = PytestSession(
            run_folder=self.folder,
            allure_folder=self.allure_folder,
            jobs=jobs,
            earlier_jobs=earlier_jobs,
            host=self.run.host,
            execution=self.execution,
            shell_on_failure=shell_on_failure,
            store=self.store,
        )
        self.note_problems(session.run())
        self.remove_what_the_dead_left("not cleaned up")
