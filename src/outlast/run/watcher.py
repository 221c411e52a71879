"""Following the event logs of a running session, whose workers are other processes."""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator
from pathlib import Path

from outlast.context import event_log
from outlast.model.results import Result
from outlast.player.job import Job
from outlast.reports import reading
from outlast.run.listener import Listener, Progress

POLL_S = 0.25


class Watcher:
    """Tells a listener about the jobs of one session. It announces each job's result exactly once."""

    def __init__(self, run_folder: Path, host: str, jobs: list[Job], listener: Listener) -> None:
        self._run_folder = run_folder
        self._host = host
        self._listener = listener
        self._total = len(jobs)
        self._unannounced = {job.folder: job for job in jobs}

    @contextlib.contextmanager
    def session(self) -> Iterator[None]:
        self._listener.session_started()
        try:
            yield
        finally:
            self._listener.session_ended()

    @contextlib.contextmanager
    def polling_meanwhile(self) -> Iterator[None]:
        """This is for a block that cannot call `poll` itself."""
        stop = threading.Event()
        thread = threading.Thread(target=self._poll_until, args=(stop,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def poll(self) -> None:
        # A job's folder or log may not be there yet. The next poll will find it.
        with contextlib.suppress(OSError):
            self._poll()

    def announce_remaining(self, results: list[Result]) -> None:
        """Announce the jobs that ended after the last poll, and those that never ended."""
        for result in results:
            if self._unannounced.pop(result.folder, None):
                self._listener.scenario_ended(result)

    def _poll_until(self, stop: threading.Event) -> None:
        while not stop.wait(POLL_S):
            self.poll()

    def _poll(self) -> None:
        running: list[Job] = []
        for name in sorted(os.listdir(self._run_folder / "scenarios")):
            job = self._unannounced.get(f"scenarios/{name}")
            if job is None:
                continue
            if event_log.has_ended(self._run_folder / job.folder):
                self.announce_remaining([reading.result_of(job, self._run_folder, self._host)])
            else:
                running.append(job)

        def read_running() -> list[Result]:
            return [reading.result_of(job, self._run_folder, self._host, interrupted=True) for job in running]

        self._listener.progressed(Progress(self._total - len(self._unannounced), self._total, read_running))
