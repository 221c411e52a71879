"""Running one job as a pytest function: its fixtures, and its verdict as pytest's outcome."""

from __future__ import annotations

import ast
import inspect
import textwrap
import time
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from outlast.errors import Skipped
from outlast.files import reader
from outlast.hosts import engine
from outlast.hosts.protocol import Host
from outlast.model.events import OutOfTime
from outlast.plugin import state
from outlast.reports import reading, text
from outlast.runner import shell
from outlast.runner.player import Player
from outlast.runtime.tool import Tool

_REPORTED = pytest.StashKey[str | None]()


@pytest.fixture
def scenario(request: pytest.FixtureRequest) -> Iterator[Player]:
    """A clean host with the tool on it, and the steps and probes of a manifest."""
    known, player = state.of(request.config), request.node.stash[state.PLAYER]
    try:
        if known.option.outlast_deadline and time.time() > known.option.outlast_deadline:
            spent = OutOfTime()
            player.log.write(spent)
            raise Skipped(spent.message)
        player.start(known.backend)
    except Exception as error:
        player.conclude(error)
        _close(known, player)
        raise
    yield player
    _close(known, player)


@pytest.fixture
def host(scenario: Player) -> Host:
    return scenario.host


@pytest.fixture
def tool(scenario: Player) -> Tool:
    return scenario.tool


def _close(known: state.State, player: Player) -> None:
    with known.interrupts.put_off():
        try:
            player.close()
        except Exception as error:
            player.mark_inconclusive(f"the host could not be cleared: {engine.explain(error)}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    if state.JOB not in item.stash:
        return (yield)
    known, job = state.of(item.config), item.stash[state.JOB]
    player = item.stash[state.PLAYER] = Player(job, known.folder / job.folder)
    player.checks += bool(job.scenario.test) and _asserts(item)
    try:
        return (yield)
    finally:
        try:
            _close(known, player)
        finally:
            player.end()
            del item.stash[state.PLAYER]


def _asserts(item: Any) -> bool:
    tree = ast.parse(textwrap.dedent(inspect.getsource(item.function)))
    return any(isinstance(node, ast.Assert) for node in ast.walk(tree))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """The verdict decides the outcome, and the report carries redacted words in place of a traceback."""
    report = yield
    if (player := item.stash.get(state.PLAYER, None)) is None:
        return report
    known, error = state.of(item.config), _error(call)
    report.sections = [(title, player.redactor.text(content)) for title, content in report.sections]
    if call.when == "teardown":
        if error:
            player.mark_inconclusive(f"a fixture's teardown failed: {engine.explain(error)}")
        player.end()
        if not error and player.verdict == item.stash.get(_REPORTED, None):
            return report
    elif call.when == "setup" and not error:
        return report
    elif player.verdict is None:
        player.conclude(error, _where(item, call))
        if known.option.shell_on_failure and player.verdict in ("failed", "inconclusive") and call.when == "call":
            shell.open_on_terminal(player.context, player.troubles[0].message)
    item.stash[_REPORTED] = player.verdict
    _set_outcome(report, item, player, known)
    return report


def _error(call: pytest.CallInfo[None]) -> BaseException | None:
    error = call.excinfo.value if call.excinfo else None
    if isinstance(error, pytest.skip.Exception):
        return Skipped(error.msg)
    return AssertionError(error.msg) if isinstance(error, pytest.fail.Exception) else error


def _where(item: pytest.Item, call: pytest.CallInfo[None]) -> str | None:
    entries = [entry for entry in call.excinfo.traceback if entry.path == item.path] if call.excinfo else []
    return f"{reader.shown(item.path)}:{entries[-1].lineno + 1}" if entries else None


def _set_outcome(report: pytest.TestReport, item: pytest.Item, player: Player, known: state.State) -> None:
    vars(report).pop("wasxfail", None)
    if player.verdict == "passed":
        report.outcome, report.longrepr = "passed", None
        return
    result = reading.result_of(player.job, known.folder, known.run.host, concluded=True)
    if player.verdict in ("skipped", "known-failure"):
        reason = text.safe(result.summary)
        report.outcome, report.longrepr = "skipped", (str(item.path), 0, reason)
        if player.verdict == "known-failure":
            report.wasxfail = reason
    else:
        headline = text.safe(f"{player.verdict}: {result.summary}".partition("\n")[0])
        report.outcome, report.longrepr = "failed", f"{headline}\n\n{text.explain(result)}"
