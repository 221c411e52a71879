"""A run's folder: its jobs, their results, and the reports, whatever plays the jobs."""

from __future__ import annotations

import contextlib
import functools
import time
from collections.abc import Iterator

from outlast import interrupts
from outlast.errors import Inconclusive
from outlast.files import reader, suite
from outlast.hosts import choice, ledger
from outlast.hosts.disposable import host_limits
from outlast.hosts.protocol import Backend
from outlast.model.results import Result, Results, Run
from outlast.player import job as job_list
from outlast.player.job import Job
from outlast.reports import checkout, folder, reading
from outlast.run.listener import Listener
from outlast.run.settings import Execution, reports_folder


class RunFolder:
    """A command does all its work within `running`."""

    def __init__(
        self,
        execution: Execution,
        listener: Listener,
        *,
        plan: str | None = None,
        shard: int | None = None,
        allow_skips: bool = False,
    ) -> None:
        self.execution = execution
        self.listener = listener
        self.folder = reports_folder(execution.reports) / folder.new_id()
        self.allure_folder = self.folder / "allure-results"
        self._backend = self._choose_backend()
        self._closing = contextlib.ExitStack()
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
        self.jobs: list[Job] = []  # These are all the jobs so far, in the order of their results.
        self.ended: dict[str, Result] = {}  # These results, by their folders, are not read from the logs again.
        self.problems: list[str] = []  # Any one of these keeps the reports from saying that the run has passed.
        self._final: Results | None = None

    @property
    def results(self) -> Results:
        """The results so far. After `running`, they are those in the reports."""
        return self._final or self._gather(interrupts.received())

    @property
    def is_on_disposable_hosts(self) -> bool:
        return self._backend.name in choice.DISPOSABLE

    @property
    def guests_kernel(self) -> str | None:
        return self._backend.kernel

    @property
    def stretch(self) -> int:
        return self._backend.stretch

    @property
    def lack_of_room(self) -> str | None:
        """Says so if the machine's disk is too full for another host. No further job should then start."""
        return host_limits.lack_of_room() if self.is_on_disposable_hosts else None

    @functools.cached_property
    def store(self) -> str:
        return self._closing.enter_context(contextlib.closing(choice.open_store(self._backend))).path

    def backend_for_jobs(self) -> Backend:
        return self._choose_backend(self.store)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """The reports say "cancelled" until this block ends, whatever its jobs have shown.

        A signal stops the jobs that are running, and no later one starts. It raises nothing in the block, so the
        command can go on to say what it has found.
        """
        with interrupts.handled(), interrupts.held(), self._closing:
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

    def write_so_far(self) -> None:
        """Make the folder, or bring it up to date. Raises Inconclusive if the run cannot begin."""
        if not self.folder.exists() and self.lack_of_room:
            raise Inconclusive(self.lack_of_room)
        try:
            folder.begin(self.folder, self.jobs, self._gather(interrupted=True), self.allure_folder)
        except OSError as error:
            raise Inconclusive(f"cannot write to {reader.shown(self.folder.parent)}: {error.strerror}") from None

    def before_the_first_job(self) -> None:
        self.remove_what_the_dead_left("left by a killed run, and not cleaned up")
        self.listener.host_chosen(self._backend.describe(), by_auto=self.execution.host == "auto")

    def remove_what_the_dead_left(self, warning: str) -> None:
        for problem in ledger.sweep()[1]:
            self.listener.warning(f"{warning}: {problem}")

    def note_problems(self, problems: list[str]) -> None:
        """A lack of room is one too."""
        self.problems = list(dict.fromkeys([*self.problems, *problems, *filter(None, [self.lack_of_room])]))

    def _choose_backend(self, store: str | None = None) -> Backend:
        execution = self.execution
        host = self._backend.name if store and self.is_on_disposable_hosts else execution.host  # `auto` chooses once.
        return choice.choose(host, execution.inventory, execution.allow, self.folder, store, execution.kernel)

    def _gather(self, interrupted: bool) -> Results:
        scenarios = [
            self.ended.get(job.folder) or reading.result_of(job, self.folder, self.run.host, interrupted)
            for job in self.jobs
        ]
        return folder.gather(self.run, self.jobs, scenarios, interrupted, self.problems)

    def _finish(self) -> None:
        if not (self.folder / job_list.FILE).exists():
            return  # It was refused before it began.
        self._final = self.results
        with writing_reports():
            job_list.save(self.folder, self.jobs)
            folder.write_reports(self.folder, self._final, self.allure_folder)


@contextlib.contextmanager
def writing_reports() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Inconclusive(f"cannot write the reports: {error}") from None
