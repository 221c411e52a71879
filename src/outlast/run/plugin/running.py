"""Running one job as a pytest function: its fixtures, and its verdict as pytest's outcome."""

from __future__ import annotations

from collections.abc import Generator, Iterator

import pytest

from outlast.context.tool import Tool
from outlast.errors import Skipped
from outlast.files import reader
from outlast.hosts.docker import engine
from outlast.hosts.protocol import Host
from outlast.player import shell
from outlast.player.player import Player
from outlast.reports import reading, text
from outlast.run.plugin import assertions, state

_REPORTED_VERDICT = pytest.StashKey[str | None]()
_IS_RUNNING = pytest.StashKey[bool]()


@pytest.fixture
def scenario(request: pytest.FixtureRequest) -> Iterator[Player]:
    """A clean host with the tool on it, and the steps and probes of a manifest."""
    shared = state.of(request.config)
    player = request.node.stash[state.PLAYER]
    try:
        player.start(shared.backend)
    except Exception as error:
        player.conclude(error)
        player.close_or_say_why_not()
        raise
    yield player
    player.close_or_say_why_not()


@pytest.fixture
def host(scenario: Player) -> Host:
    """The scenario's host."""
    return scenario.host


@pytest.fixture
def tool(scenario: Player) -> Tool:
    """The tool under test, on the scenario's host."""
    return scenario.tool


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    """Give each scenario its player before any fixture runs, and end its log whatever happens."""
    if state.JOB not in item.stash:
        return (yield)
    shared = state.of(item.config)
    job = item.stash[state.JOB]
    player = Player(job, shared.folder / job.folder)
    item.stash[state.PLAYER] = player
    try:
        return (yield)
    finally:
        try:
            player.close_or_say_why_not()  # After an interrupt, pytest has not torn the fixtures down yet.
        finally:
            player.end()
            del item.stash[state.PLAYER]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """A scenario that checks nothing is inconclusive, and a plain `assert` is a check if it is reached."""
    player = item.stash.get(state.PLAYER, None)
    if player is None or not player.job.scenario.test:
        return (yield)

    def count_check() -> None:
        player.count_an_assertion()

    item.stash[_IS_RUNNING] = True
    try:
        with assertions.watching(item.path, count_check):
            return (yield)
    finally:
        item.stash[_IS_RUNNING] = False


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    """Let the verdict decide pytest's outcome, and put a redacted explanation in place of the traceback."""
    report = yield
    player = item.stash.get(state.PLAYER, None)
    if player is None:
        return report
    report.sections = [(title, player.redactor.text(content)) for title, content in report.sections]
    error = _error_of(call)
    if call.when == "setup" and error is None:
        return report
    if item.stash.get(_IS_RUNNING, False):
        # This is the report of a subtest. pytest has caught its error, so the test function will not raise it.
        if error and not isinstance(error, Skipped):
            player.record_error(error, _failing_line(item, call))
            report.longrepr = text.safe(player.problems[-1].message)
        return report

    if call.when == "teardown":
        if error:
            player.mark_inconclusive(f"a fixture's teardown failed: {engine.explain(error)}")
        player.end()
        if error is None and player.verdict == item.stash.get(_REPORTED_VERDICT, None):
            return report  # Cleanup did not change the verdict, so pytest must not count it a second time.
    elif player.verdict is None:
        player.conclude(error, _failing_line(item, call))
        if state.of(item.config).options.shell_on_failure and call.when == "call":
            shell.open_after_trouble(player)
    item.stash[_REPORTED_VERDICT] = player.verdict
    _set_outcome(report, item, player)
    return report


def _error_of(call: pytest.CallInfo[None]) -> BaseException | None:
    """Return what the call raised, with `pytest.skip` and `pytest.fail` turned into errors that the player knows."""
    error = call.excinfo.value if call.excinfo else None
    if isinstance(error, pytest.skip.Exception):
        return Skipped(error.msg)
    if isinstance(error, pytest.fail.Exception):
        return AssertionError(error.msg)
    return error


def _failing_line(item: pytest.Item, call: pytest.CallInfo[None]) -> str | None:
    """Return the innermost line of the test's own file in the traceback, as `file:line`."""
    if call.excinfo is None:
        return None
    entries = [entry for entry in call.excinfo.traceback if entry.path == item.path]
    return f"{reader.shown(item.path)}:{entries[-1].lineno + 1}" if entries else None


def _set_outcome(report: pytest.TestReport, item: pytest.Item, player: Player) -> None:
    vars(report).pop("wasxfail", None)  # An `xfail` marker must not hide the verdict.
    if player.verdict == "passed":
        report.outcome = "passed"
        report.longrepr = None
        return
    shared = state.of(item.config)
    result = reading.result_of(player.job, shared.folder, shared.run.host, concluded=True)
    if player.verdict in ("skipped", "known-failure"):
        reason = text.safe(result.summary)
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, reason)
        if player.verdict == "known-failure":
            report.wasxfail = reason
    else:
        headline = text.safe(f"{player.verdict}: {result.summary}".partition("\n")[0])
        report.outcome = "failed"
        report.longrepr = f"{headline}\n\n{text.explain(result)}"
