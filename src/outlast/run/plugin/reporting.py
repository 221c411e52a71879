"""The session around the jobs: the run's folder, its reports, and an exit code that is never green for nothing."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
from collections.abc import Generator
from typing import Any

import pytest

from outlast import interrupts
from outlast.errors import Inconclusive, Invalid
from outlast.files import reader
from outlast.hosts import ledger
from outlast.player import job
from outlast.redact import Redactor
from outlast.reports import allure, folder, latest, text
from outlast.run.plugin import allure_results, state
from outlast.run.plugin.state import SessionState

FIRST_WORKER = "gw0"


class _CollectionErrors:
    """Keeps a file that could not be collected from going unnoticed in the run's verdict."""

    def __init__(self, shared: SessionState) -> None:
        self._shared = shared

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            reason = Redactor().brief(report.longreprtext)
            self._shared.problems.append(f"{report.nodeid} could not be collected: {reason}")


class _RestoringLatest:
    """Puts `latest` back if the session turns out to have no scenario. If it has one, the link is already new."""

    def __init__(self, withdrawal: latest.Withdrawal) -> None:
        self._withdrawal = withdrawal

    def pytest_runtest_logstart(self) -> None:
        self._withdrawal.undo()

    def pytest_sessionfinish(self) -> None:
        if not interrupts.received():
            self._withdrawal.undo()


def pytest_configure(config: pytest.Config) -> None:
    shared = state.of(config)
    config.pluginmanager.register(_CollectionErrors(shared))
    if shared.worker_id and shared.started_by_outlast:
        gc.freeze()  # Otherwise pytest's collections at the end would walk through everything that was imported.
    if shared.worker_id and (controller := ledger.identity_of(os.getppid())):
        os.environ[ledger.CONTROLLER] = controller
    if shared.options.host != "auto" or shared.options.kernel:
        try:
            _ = shared.backend  # Choosing it now makes an unknown host a usage error.
        except Invalid as error:
            raise pytest.UsageError(str(error)) from None
    if allure_results.folder_of(config):
        allure_results.install(config)
    signal_handling = contextlib.ExitStack()
    signal_handling.enter_context(interrupts.handled())
    config.add_cleanup(signal_handling.close)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """xdist calls this in the controller for each worker that it starts."""
    shared = state.of(node.config)
    node.workerinput[state.WORKER_FOLDER_KEY] = str(shared.folder)
    node.workerinput[state.WORKER_STORE_KEY] = shared.store
    node.config.option.clean_alluredir = False  # The controller has cleaned it, and the workers would race.
    asking = node.gateway.remote_exec("import os; channel.send(os.getpid())")
    shared.worker_pids.append(asking.receive())
    asking.waitclose()


@pytest.hookimpl(tryfirst=True)
def pytest_sessionstart(session: pytest.Session) -> None:
    """Until collection ends, there is no telling whether this session is a run of scenarios."""
    shared = state.of(session.config)
    if not shared.started_by_outlast and not shared.worker_id and not session.config.option.collectonly:
        session.config.pluginmanager.register(_RestoringLatest(latest.Withdrawal(shared.folder.parent)))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    """Make the run's folder, unless `Sessions` has. Under xdist only the workers collect, so the first one makes it."""
    shared = state.of(session.config)
    if shared.started_by_outlast or shared.worker_id not in (None, FIRST_WORKER):
        return
    jobs = [item.stash[state.JOB] for item in session.items if state.JOB in item.stash]
    if not jobs or session.config.option.collectonly or session.testsfailed:
        return
    try:
        with interrupts.deferred():
            so_far = folder.collect(shared.folder, shared.run, jobs, interrupted=True)
            folder.begin(shared.folder, jobs, so_far, allure_results.folder_of(session.config))
            ledger.sweep()
    except (Invalid, Inconclusive, OSError) as error:
        raise pytest.UsageError(f"cannot start the run: {error}") from None


@pytest.hookimpl(wrapper=True)
def pytest_collection() -> Generator[None, object, object]:
    with interrupts.without_traceback():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop() -> Generator[None, object, object]:
    with interrupts.without_traceback():
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_sessionfinish(session: pytest.Session) -> Generator[None, None, None]:
    shared = state.of(session.config)
    if interrupts.received():
        _interrupt_workers(shared)
    with interrupts.held():
        yield
        if shared.started_by_outlast or shared.worker_id or not (shared.folder / job.FILE).exists():
            return
        _finish_run(session.config)
    passed = shared.results is not None and shared.results.verdict == "passed"
    if not passed and session.exitstatus == pytest.ExitCode.OK:
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def _interrupt_workers(shared: SessionState) -> None:
    """The signal may have been sent to this process alone, so pass it on."""
    for pid in shared.worker_pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, signal.SIGINT)


def _finish_run(config: pytest.Config) -> None:
    """Remove the hosts of any worker that died, and write the reports."""
    shared = state.of(config)
    try:
        _, problems = ledger.sweep()
        shared.warnings += [f"not cleaned up: {problem}" for problem in problems]
        jobs = job.load(shared.folder)
        results = folder.collect(shared.folder, shared.run, jobs, interrupts.received(), shared.problems)
        allure_folder = allure_results.folder_of(config)
        if allure_folder:
            allure.complete(results, shared.folder, allure_folder)
        folder.write_reports(shared.folder, results, allure_folder)
    except (OSError, Inconclusive) as error:
        shared.report_error = f"cannot write the reports: {error}"
    else:
        shared.results = results


def pytest_unconfigure(config: pytest.Config) -> None:
    """Print the verdict last, below pytest's own summary."""
    shared = state.of(config)
    if shared.started_by_outlast:
        return
    lines = list(shared.warnings)
    if shared.report_error:
        lines.append(shared.report_error)
    if results := shared.results:
        for result in results.counted:
            if result.verdict == "passed":
                lines += [f"{result.name}: {line}" for line in text.note_lines(result)]
        lines.append(f"{results.verdict} on {results.host}: {results.tally}{results.advice}")
        lines.append(f"report: {reader.shown(shared.folder / 'report.html')}")
    for line in lines:
        print(f"outlast: {line}")
