"""What the parts of the plugin share during one pytest session."""

from __future__ import annotations

import functools
import os
import time
from dataclasses import dataclass, fields
from pathlib import Path

import pytest

from outlast.files import suite
from outlast.hosts import choice
from outlast.hosts.protocol import Backend
from outlast.model import results
from outlast.model.results import Results, Run
from outlast.player import job
from outlast.player.job import Job
from outlast.player.player import Player
from outlast.reports import checkout, folder

JOB = pytest.StashKey[Job]()
PLAYER = pytest.StashKey[Player]()
# Under these keys, the xdist controller tells its workers where the run's folder and its store are.
WORKER_FOLDER_KEY = "outlast_folder"
WORKER_STORE_KEY = "outlast_store"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The plugin's command-line options. `pytest_addoption` describes each."""

    host: str
    kernel: str | None
    tool: str | None
    exe: str | None
    build: str | None
    suite: list[str]
    reports: str | None
    allow_skips: bool
    inventory: str | None
    allow: list[str]
    shell_on_failure: bool
    outlast_run: str | None  # Only a session that Outlast has started is given one.
    outlast_store: str | None
    outlast_from: int


class SessionState:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._started = time.time()
        self.suite = suite.around(config.rootpath) or suite.here()
        self.worker_pids: list[int] = []
        self.problems: list[str] = []  # Any one of these keeps the run from passing.
        self.warnings: list[str] = []
        # When the session ends, it has either its results or the reason why they could not be written.
        self.results: Results | None = None
        self.report_error: str | None = None

    @functools.cached_property
    def options(self) -> Options:
        return Options(**{field.name: getattr(self._config.option, field.name) for field in fields(Options)})

    @property
    def started_by_outlast(self) -> bool:
        """If so, `Sessions` has chosen the jobs and made the run's folder, and the command prints the verdict."""
        return bool(self.options.outlast_run)

    @property
    def worker_id(self) -> str | None:
        """The name of this xdist worker, or None in the main process."""
        return self._worker_input.get("workerid")

    @functools.cached_property
    def folder(self) -> Path:
        if given := self._worker_input.get(WORKER_FOLDER_KEY) or self.options.outlast_run:
            return Path(given)
        return Path(os.path.abspath(self.options.reports or self.suite.root / "reports")) / folder.new_id()

    @functools.cached_property
    def store(self) -> str:
        if given := self._worker_input.get(WORKER_STORE_KEY) or self.options.outlast_store:
            return given
        store = choice.open_store(self._choose_backend(None))
        self._config.add_cleanup(store.close)
        return store.path

    @functools.cached_property
    def backend(self) -> Backend:
        return self._choose_backend(self.store)

    @functools.cached_property
    def run(self) -> Run:
        if self.started_by_outlast:
            return Run.model_validate(results.load(self.folder / results.FILE).model_dump())
        return Run(
            run=self.folder.name,
            host=self.backend.name,
            start=self._started,
            commit=checkout.head_commit(self.suite.root),
            modified=checkout.modified_files(self.suite.root),
            allow_skips=self.options.allow_skips,
        )

    @functools.cached_property
    def saved_jobs(self) -> list[Job]:
        """The jobs that have been saved for this session, without those of earlier sessions."""
        return job.load(self.folder)[self.options.outlast_from :]

    def _choose_backend(self, store: str | None) -> Backend:
        options = self.options
        return choice.choose(options.host, options.inventory, options.allow, self.folder, store, options.kernel)

    @property
    def _worker_input(self) -> dict[str, str]:
        return getattr(self._config, "workerinput", {})


_STATE = pytest.StashKey[SessionState]()


def of(config: pytest.Config) -> SessionState:
    if _STATE not in config.stash:
        config.stash[_STATE] = SessionState(config)
    return config.stash[_STATE]
