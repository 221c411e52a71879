"""Long-lived processes that play manifests one after another, with no pytest.

They are forked, so they start with everything imported. Each holds the far end of a lifeline. When that closes, because
the run is over or its process was killed, a worker gives up its job, removes its host and exits. A job's result is in
its event log, so nothing is lost with a worker. Between a sweep's jobs, a worker may keep its host.
"""

from __future__ import annotations

import contextlib
import gc
import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
from collections import Counter, deque
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NamedTuple

from outlast import interrupts
from outlast.errors import Inconclusive
from outlast.hosts import ledger
from outlast.hosts.protocol import Backend
from outlast.model.results import Failure, Result
from outlast.player import selection, shell
from outlast.player.job import Job
from outlast.player.player import Player
from outlast.player.used_hosts import UsedHost
from outlast.reports import allure, reading
from outlast.run.run_folder import RunFolder, writing_reports

Passwords = set[tuple[str, str]]  # This is as in `Redactor.hidden`.


SPARE_WORKERS = 4  # Beyond those that may play at once, this many may wait with a host.


class _Answer(NamedTuple):
    passwords: Passwords  # The tool's entries had these.
    has_kept_its_host: bool


@dataclass
class _Worker:
    process: BaseProcess
    pipe: Connection
    job: Job | None = None
    kept_from: str | None = None  # It still has the host of the job with this folder.


class Workers:
    """Use it within `RunFolder.running`, and stop it before that ends. A worker is forked when a job first needs it."""

    def __init__(self, run: RunFolder, most: int, *, is_brief: bool = False, shell_on_failure: bool = False) -> None:
        """With `is_brief`, the result of a job that has passed leaves what its commands printed to its log."""
        self._run = run
        self._most = most
        self._is_brief = is_brief
        self._far_end, self._lifeline = os.pipe()
        self._playing = _Playing(run.backend_for_jobs(), run.folder, shell_on_failure)
        self._workers: list[_Worker] = []
        self._waiting: deque[Job] = deque()
        self.orphaned: set[str] = set()  # These are the folders of the jobs whose workers have died.
        self._passwords: Counter[tuple[str, str]] = Counter()  # This counts the jobs that have met each.

    @property
    def running(self) -> list[Job]:
        return [worker.job for worker in self._workers if worker.job]

    @property
    def kept_hosts(self) -> set[str]:
        """A job that starts now can take the host of any job with one of these folders."""
        return {worker.kept_from for worker in self._workers if worker.kept_from}

    def start(self, job: Job) -> None:
        """The job waits its turn if every worker is busy."""
        self._waiting.append(job)
        self._hand_out()

    def wait(self, seconds: float) -> list[Result]:
        """Return the results of the jobs that have ended, as soon as there is one. A bad manifest raises."""
        busy = [(worker, worker.job) for worker in self._workers if worker.job]
        ready = multiprocessing.connection.wait([worker.pipe for worker, _ in busy], seconds)
        ended = []
        for worker, job in busy:
            if worker.pipe in ready:
                self._hear(worker, job)
                ended.append(job)
        self._hand_out()
        return [self._result_of(job, interrupts.received()) for job in ended]

    def stop(self) -> list[Result]:
        """End the workers, and return how far their jobs had come."""
        os.close(self._lifeline)
        os.close(self._far_end)
        for worker in self._workers:
            worker.process.join()
            worker.pipe.close()
            if worker.process.exitcode and worker.kept_from:
                self.orphaned.add(worker.kept_from)
        self._run.remove_what_the_dead_left("not cleaned up")
        return [self._result_of(job, interrupted=True) for job in self.running]

    def _hand_out(self) -> None:
        while self._waiting and len(self.running) < self._most and not interrupts.received():
            worker = self._worker_for(self._waiting[0])
            worker.job, worker.kept_from = self._waiting.popleft(), None
            # A tool may print a password and be struck before it saves it, which is how a job would learn of it.
            lasting = {password for password, jobs in self._passwords.items() if jobs > 1}
            with contextlib.suppress(BrokenPipeError):  # `wait` will find that it has died.
                worker.pipe.send((worker.job, lasting))

    def _worker_for(self, job: Job) -> _Worker:
        """A worker that is given any other job gives up the host that it has kept."""
        idle = [worker for worker in self._workers if not worker.job]
        fitting = [worker for worker in idle if worker.kept_from == job.takes_the_host_of]
        if fitting or len(self._workers) >= self._most + SPARE_WORKERS:
            return (fitting or idle)[0]
        return self._fork()

    def _fork(self) -> _Worker:
        ours, theirs = multiprocessing.Pipe()
        arguments = (theirs, self._far_end, self._lifeline)
        process = multiprocessing.get_context("fork").Process(target=self._playing.serve, args=arguments)
        try:
            process.start()
        except OSError as error:
            raise Inconclusive(f"cannot start a worker: {error.strerror}") from None
        theirs.close()
        self._workers.append(_Worker(process, ours))
        return self._workers[-1]

    def _hear(self, worker: _Worker, job: Job) -> None:
        worker.job = None
        try:
            answer: _Answer | Exception = worker.pipe.recv()
        except (EOFError, ConnectionError):
            worker.process.join()
            worker.pipe.close()
            self._workers.remove(worker)
            self.orphaned.add(job.folder)
            self._run.remove_what_the_dead_left("not cleaned up")
            return
        if isinstance(answer, Exception):
            raise answer
        self._passwords.update(answer.passwords)
        worker.kept_from = job.folder if answer.has_kept_its_host else None

    def _result_of(self, job: Job, interrupted: bool) -> Result:
        run = self._run
        result = run.ended[job.folder] = reading.result_of(job, run.folder, run.run.host, interrupted)
        if result.verdict == "cancelled" and not interrupted:
            result.verdict, result.failure = "inconclusive", Failure(message="its worker died before it had started")
        if result.verdict == "passed" and self._is_brief:
            for item in (item for phase in result.phases for item in phase.items):
                item.commands, item.diff = [], ""
        with writing_reports(), allure.writing_to(run.allure_folder):
            allure.add_entry(result, run.folder)
        return result


class _Playing:
    """What a worker does. It inherits `interrupts.held`, so a signal raises only where that is lifted."""

    def __init__(self, backend: Backend, run_folder: Path, shell_on_failure: bool) -> None:
        self._backend = backend
        self._run_folder = run_folder
        self._shell_on_failure = shell_on_failure
        self._has_a_job = threading.Lock()
        self._kept: UsedHost | None = None

    def serve(self, pipe: Connection, lifeline: int, other_end: int) -> None:
        os.close(other_end)
        os.environ[ledger.CONTROLLER] = ledger.identity_of(os.getppid()) or ""
        # What a suite's own step prints has not been redacted.
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), 1)
            os.dup2(nowhere.fileno(), 2)
        gc.freeze()
        threading.Thread(target=self._end_with, args=(lifeline,), daemon=True).start()
        while not interrupts.received():
            job, passwords = pipe.recv()
            try:
                selection.check([job.scenario])
                pipe.send(self._play(job, passwords))
            except Exception as error:
                pipe.send(error)
        with self._has_a_job:  # The other thread may be closing the host, and would end with this one.
            self._give_up_the_kept_host()

    def _end_with(self, lifeline: int) -> None:
        os.read(lifeline, 1)
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
        with self._has_a_job:
            try:
                self._give_up_the_kept_host()
            finally:
                os._exit(0)

    def _give_up_the_kept_host(self) -> None:
        kept, self._kept = self._kept, None
        if kept:
            kept.context.host.close()

    def _play(self, job: Job, passwords: Passwords) -> _Answer:
        with self._has_a_job:
            if not job.takes_the_host_of:
                self._give_up_the_kept_host()
            player, self._kept = Player(job, self._run_folder / job.folder, self._kept), None
            of_earlier_jobs = set(player.redactor.hidden)
            for name, value in passwords:
                player.redactor.hide(name, value)
            try:
                with contextlib.suppress(KeyboardInterrupt), interrupts.allowed():
                    player.conclude(self._error_in(player))
                    if self._shell_on_failure:
                        shell.open_after_trouble(player)
                    self._kept = player.hand_over_host()
            finally:
                player.close_or_say_why_not()
                player.end()
        return _Answer(player.redactor.hidden - of_earlier_jobs, self._kept is not None)

    def _error_in(self, player: Player) -> BaseException | None:
        try:
            player.start(self._backend)
            player.play()
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # A suite's own probe may call `sys.exit`.
            return error
        return None
