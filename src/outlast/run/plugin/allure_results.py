"""Hooking into allure-pytest, so that its results hold the scenario's scenario and no secret."""

from __future__ import annotations

from pathlib import Path

import allure_commons
import pytest
from allure_commons.model2 import ExecutableItem, TestResult, TestResultContainer

from outlast.player.player import Player
from outlast.redact import Redactor
from outlast.reports import allure, reading
from outlast.run.plugin import state
from outlast.run.plugin.state import SessionState


def folder_of(config: pytest.Config) -> Path | None:
    """Return the folder that `--alluredir` names. The option does not exist unless allure-pytest is loaded."""
    given = getattr(config.option, "allure_report_dir", None)
    return Path(given) if given else None


def install(config: pytest.Config) -> None:
    filler = _Filler(state.of(config))
    config.pluginmanager.register(filler)
    allure_commons.plugin_manager.register(filler)
    config.add_cleanup(lambda: allure_commons.plugin_manager.unregister(filler))
    config.option.attach_capture = False  # Allure would attach what a test printed, unredacted.


class _Filler:
    """Changes each Allure result just before allure-pytest writes it. It is a plugin of both pytest and Allure."""

    def __init__(self, shared: SessionState) -> None:
        self._shared = shared
        self._player: Player | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._player = item.stash.get(state.PLAYER, None)

    @allure_commons.hookimpl(tryfirst=True)
    def report_result(self, result: TestResult) -> None:
        if self._player is None:
            return
        self._player.end()
        _redact(result, self._player.redactor)
        run_folder = self._shared.folder
        allure.fill(result, reading.result_of(self._player.job, run_folder, self._shared.run.host), run_folder)

    @allure_commons.hookimpl(tryfirst=True)
    def report_container(self, container: TestResultContainer) -> None:
        if self._player is None:
            return
        for fixture in [*container.befores, *container.afters]:
            _redact(fixture, self._player.redactor)


def _redact(entry: ExecutableItem, redactor: Redactor) -> None:
    entry.name = redactor.data(entry.name)
    if details := entry.statusDetails:
        details.message = redactor.data(details.message)
        details.trace = None
    for parameter in entry.parameters:
        parameter.value = redactor.data(parameter.value)
    for step in entry.steps:
        _redact(step, redactor)
