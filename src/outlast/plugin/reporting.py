"""The session around the jobs: the run's folder, Allure, and an exit code that is never green for nothing."""

from __future__ import annotations

import contextlib
import os
import signal
from collections.abc import Generator
from pathlib import Path
from typing import Any

import allure_commons
import pytest

from outlast.errors import Inconclusive, Invalid
from outlast.files import reader
from outlast.hosts import ledger
from outlast.model import results
from outlast.plugin import state
from outlast.redact import Redactor
from outlast.reports import allure, folder, reading
from outlast.runner import job
from outlast.runner.player import Player

_RESULTS = pytest.StashKey[results.Results]()
_WORKERS = pytest.StashKey[list[int]]()


class CollectionWatch:
    def __init__(self, known: state.State) -> None:
        self._known = known

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            self._known.problems.append(
                f"{report.nodeid} could not be collected: {Redactor().brief(report.longreprtext)}"
            )


class AllureFiller:
    """Changes each Allure result just before allure-pytest writes it."""

    def __init__(self, known: state.State) -> None:
        self._known = known
        self.player: Player | None = None

    @allure_commons.hookimpl(tryfirst=True)
    def report_result(self, result: Any) -> None:
        if self.player:
            self.player.end()
            self._redact(result)
            ours = reading.result_of(self.player.job, self._known.folder, self._known.run.host)
            allure.fill(result, ours, self._known.folder)

    @allure_commons.hookimpl(tryfirst=True)
    def report_container(self, container: Any) -> None:
        for fixture in [*container.befores, *container.afters]:
            self._redact(fixture)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self.player = item.stash.get(state.PLAYER, None)

    def _redact(self, entry: Any) -> None:
        if self.player:
            entry.name = self.player.redactor.data(entry.name)
            if details := entry.statusDetails:
                details.message, details.trace = self.player.redactor.data(details.message), None
            for parameter in entry.parameters:
                parameter.value = self.player.redactor.data(parameter.value)
            for step in entry.steps:
                self._redact(step)


def pytest_configure(config: pytest.Config) -> None:
    known = state.of(config)
    config.pluginmanager.register(CollectionWatch(known))
    if known.option.host != "auto":
        try:
            known.backend  # noqa: B018  (an unknown host is a usage error)
        except Invalid as error:
            raise pytest.UsageError(str(error)) from None
    if getattr(known.option, "allure_report_dir", None):
        filler = AllureFiller(known)
        config.pluginmanager.register(filler)
        allure_commons.plugin_manager.register(filler)
        config.add_cleanup(lambda: allure_commons.plugin_manager.unregister(filler))
        known.option.attach_capture = False  # it would attach what a test printed, unredacted
    handling = contextlib.ExitStack()
    handling.enter_context(known.interrupts.handled())
    config.add_cleanup(handling.close)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["outlast_folder"] = str(state.of(node.config).folder)
    node.config.option.clean_alluredir = False  # the controller has cleaned it; workers would race
    node.config.stash.setdefault(_WORKERS, []).append(node.gateway._rinfo().pid)


def pytest_collection_finish(session: pytest.Session) -> None:
    known = state.of(session.config)
    jobs = [item.stash[state.JOB] for item in session.items if state.JOB in item.stash]
    first = getattr(session.config, "workerinput", {}).get("workerid", "gw0") == "gw0"
    if jobs and first and not (known.option.outlast_run or known.option.collectonly or session.testsfailed):
        try:
            folder.begin(known.folder, known.run, jobs)
            ledger.sweep()
        except (Invalid, Inconclusive, OSError) as error:
            raise pytest.UsageError(f"cannot start the run: {error}") from None


@pytest.hookimpl(wrapper=True)
def pytest_sessionfinish(session: pytest.Session) -> Generator[None, None, None]:
    known = state.of(session.config)
    for pid in session.config.stash.get(_WORKERS, []) if known.interrupts.heard else ():
        with contextlib.suppress(ProcessLookupError):  # the signal may have come to this process alone
            os.kill(pid, signal.SIGINT)
    yield
    if known.is_worker or not (known.folder / job.FILE).exists():
        return
    with contextlib.suppress(KeyboardInterrupt), known.interrupts.put_off():
        try:
            for trouble in ledger.sweep()[1]:  # a worker may have died
                known.notes.append(f"not cleaned up: {trouble}")
            finished = folder.finish(known.folder, known.run, known.interrupts.heard, known.problems)
            if directory := getattr(known.option, "allure_report_dir", None):
                allure.complete(finished, known.folder, Path(directory))
            session.config.stash[_RESULTS] = finished
        except (OSError, Inconclusive) as error:
            known.notes.append(f"cannot write the reports: {error}")
    verdict = session.config.stash[_RESULTS].verdict if _RESULTS in session.config.stash else None
    if verdict != "passed" and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_unconfigure(config: pytest.Config) -> None:
    known = state.of(config)
    lines = [f"outlast: {note}" for note in known.notes]
    if (finished := config.stash.get(_RESULTS, None)) and not known.option.outlast_run:
        lines.append(f"outlast: {finished.verdict} on {finished.host}: {finished.tally}{finished.advice}")
        lines.append(f"outlast: report: {reader.shown(known.folder / 'report.html')}")
    for line in lines:
        print(line)
