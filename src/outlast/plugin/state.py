"""What the parts of the plugin share during one pytest session."""

from __future__ import annotations

import functools
import os
import time
from pathlib import Path

import pytest

from outlast.files import suite
from outlast.hosts import choice
from outlast.hosts.protocol import Backend
from outlast.model import results
from outlast.model.results import Run
from outlast.plugin.interrupts import Interrupts
from outlast.reports import folder
from outlast.runner import job
from outlast.runner.job import Job
from outlast.runner.player import Player

JOB = pytest.StashKey[Job]()
PLAYER = pytest.StashKey[Player]()


class State:
    def __init__(self, config: pytest.Config) -> None:
        self.config, self.option = config, config.option
        self.is_worker = hasattr(config, "workerinput")
        self.suite = suite.around(config.rootpath) or suite.here()
        self.started = time.time()
        self.problems: list[str] = []  # these keep the run from passing
        self.notes: list[str] = []
        self.interrupts = Interrupts()
        given = config.workerinput["outlast_folder"] if self.is_worker else self.option.outlast_run  # type: ignore[attr-defined]
        reports = Path(os.path.abspath(self.option.reports or self.suite.root / "reports"))
        self.folder = Path(given) if given else reports / folder.new_id()

    @functools.cached_property
    def backend(self) -> Backend:
        return choice.choose(self.option.host, self.option.inventory, self.option.allow, self.folder)

    @functools.cached_property
    def run(self) -> Run:
        if self.option.outlast_run:
            return Run.model_validate(results.load(self.folder / results.FILE).model_dump())
        commit, host = folder.head_commit(self.suite.root), self.backend.name
        return Run(
            run=self.folder.name, host=host, start=self.started, commit=commit, allow_skips=self.option.allow_skips
        )

    @functools.cached_property
    def planned(self) -> list[Job]:
        """Under `outlast run`: this session's jobs. Those before them belong to an earlier one."""
        return job.load(self.folder)[self.option.outlast_from :]


_STATE = pytest.StashKey[State]()


def of(config: pytest.Config) -> State:
    if _STATE not in config.stash:
        config.stash[_STATE] = State(config)
    return config.stash[_STATE]
