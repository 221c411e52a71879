"""Long-lived processes that play manifests one after another, with no pytest.

They are forked, so they start with everything imported. Each holds the far end of a lifeline. When that closes, because
the run is over or its process was killed, a worker gives up its job, removes its host and exits. A job's result is in
its event log, so nothing is lost with a worker.
"""

from __future__ import annotations

import concurrent.futures
import contextlib
import gc
import multiprocessing
import os
import signal
import threading
from collections import Counter
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

from outlast import interrupts
from outlast.hosts import ledger
from outlast.hosts.protocol import Backend
from outlast.model.results import Failure, Result
from outlast.player import selection
from outlast.player.job import Job
from outlast.player.player import Player
from outlast.reports import allure, reading
from outlast.run.run_folder import RunFolder

Passwords = set[tuple[str, str]]  # This is as in `Redactor.hidden`.

# These two are used only in a worker.
_backend: Backend
_playing = threading.Lock()


class Workers:
    """Use it within `RunFolder.running`, and close it before that ends."""

    def __init__(self, run: RunFolder, count: int) -> None:
        self._run = run
        self._count = count
        self._pool: ProcessPoolExecutor | None = None
        self._lifeline = -1
        self._running: dict[Future[Passwords], Job] = {}
        self._passwords: Counter[tuple[str, str]] = Counter()  # This counts the jobs that have met each.

    @property
    def running(self) -> list[Job]:
        return list(self._running.values())

    def start(self, job: Job) -> None:
        if not self._run.jobs:
            selection.check([job.scenario])  # What this loads, the workers inherit.
            self._run.before_the_first_job()
        self._run.jobs.append(job)
        # A tool may print a password and be struck before it saves it, which is how a job would learn of it.
        lasting = {password for password, jobs in self._passwords.items() if jobs > 1}
        try:
            future = self._open_pool().submit(_play, job, self._run.folder, lasting)
        except BrokenProcessPool as error:
            future = Future()
            future.set_exception(error)
        self._running[future] = job

    def wait(self, seconds: float) -> list[Result]:
        """Return the results of the jobs that have ended, as soon as there is one. A bad manifest raises."""
        done, _ = concurrent.futures.wait(self._running, seconds, concurrent.futures.FIRST_COMPLETED)
        if any(isinstance(future.exception(), BrokenProcessPool) for future in done):
            return self.stop()  # A worker has died, and the pool cannot go on. The next job gets a new one.
        for future in done:
            self._passwords.update(future.result())
        return [self._result_of(self._running.pop(future), interrupts.received()) for future in done]

    def stop(self, is_wanted: bool = False) -> list[Result]:
        """End the workers, and return how far their jobs had come."""
        if self._pool:
            os.close(self._lifeline)
            self._pool.shutdown()
            self._pool = None
            self._run.remove_what_the_dead_left("not cleaned up")
        jobs, self._running = self.running, {}
        return [self._result_of(job, is_wanted or interrupts.received()) for job in jobs]

    def close(self) -> None:
        self.stop(is_wanted=True)
        self._run.note_problems([])
        if self._run.jobs:
            allure.describe_run(self._run.results, self._run.allure_folder)

    def _open_pool(self) -> ProcessPoolExecutor:
        if self._pool is None:
            far_end, self._lifeline = os.pipe()
            arguments = (self._run.backend_for_jobs(), far_end, self._lifeline)
            self._pool = ProcessPoolExecutor(self._count, multiprocessing.get_context("fork"), _begin, arguments)
            self._pool.submit(int)  # The first task forks all the workers.
            os.close(far_end)
        return self._pool

    def _result_of(self, job: Job, interrupted: bool) -> Result:
        """There may be thousands, so one that has passed leaves what its commands printed to its log."""
        run = self._run
        result = run.ended[job.folder] = reading.result_of(job, run.folder, run.run.host, interrupted)
        if result.verdict == "cancelled" and not interrupted:
            result.verdict, result.failure = "inconclusive", Failure(message="it was given up when a worker died")
        if result.verdict == "passed":
            for item in (item for phase in result.phases for item in phase.items):
                item.commands, item.diff = [], ""
        allure.add_entry(result, run.folder, run.allure_folder)
        return result


def _begin(backend: Backend, lifeline: int, other_end: int) -> None:
    global _backend
    _backend = backend
    os.close(other_end)
    os.environ[ledger.CONTROLLER] = ledger.identity_of(os.getppid()) or ""
    gc.freeze()
    threading.Thread(target=_end_with, args=(lifeline,), daemon=True).start()


def _end_with(lifeline: int) -> None:
    os.read(lifeline, 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    with _playing:
        os._exit(0)


def _play(job: Job, run_folder: Path, passwords: Passwords) -> Passwords:
    """Return the passwords that the tool's entries had.

    A worker inherits `interrupts.held`, so a signal raises only where that is lifted.
    """
    selection.check([job.scenario])
    with _playing:
        player = Player(job, run_folder / job.folder)
        for name, value in passwords:
            player.redactor.hide(name, value)
        try:
            with contextlib.suppress(KeyboardInterrupt), interrupts.allowed():
                player.conclude(_error_in(player))
        finally:
            player.close_or_say_why_not()
            player.end()
        if interrupts.received():
            os._exit(0)  # It could play no other job.
    return player.redactor.hidden


def _error_in(player: Player) -> Exception | None:
    try:
        player.start(_backend)
        player.play()
    except Exception as error:
        return error
    return None
