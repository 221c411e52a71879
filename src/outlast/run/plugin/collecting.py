"""Turning catalogues, manifests and Python scenarios into pytest functions, one for each job."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path

import pytest

from outlast.errors import Invalid
from outlast.files import suite
from outlast.player import selection
from outlast.player.job import Job, for_scenarios
from outlast.player.loading import modules_of
from outlast.player.player import Player
from outlast.player.scenario import Scenario
from outlast.run.plugin import state
from outlast.run.plugin.state import SessionState


def pytest_configure(config: pytest.Config) -> None:
    """Register the suite's own modules as pytest plugins, so that they can define fixtures."""
    try:
        for module in modules_of(state.of(config).suite):
            if not config.pluginmanager.is_registered(module):
                config.pluginmanager.register(module)
    except Invalid as error:
        raise pytest.UsageError(str(error)) from None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if _holds_scenarios(file_path, parent.session):
        return ScenarioFile.from_parent(parent, path=file_path)
    return None


def _holds_scenarios(path: Path, session: pytest.Session) -> bool:
    """A catalogue is collected wherever pytest looks. A manifest is collected only if it or its folder was named."""
    if state.of(session.config).started_by_outlast:
        return False  # Its own workers play the manifests.
    if not suite.is_yaml(path):
        return False
    if session.isinitpath(path):
        return True
    home = suite.around(path.parent)
    if home is None:
        return False
    if path.is_relative_to(home.root / "manifests"):
        return session.isinitpath(path.parent)
    return path.is_relative_to(home.root / "scenarios")


class ScenarioFile(pytest.File):
    """A catalogue or a manifest."""

    def collect(self) -> Iterator[pytest.Item]:
        with _invalid_as_collection_error():
            jobs = self._jobs(state.of(self.config))
        for job in jobs:
            if job.scenario.test:
                continue  # A Python scenario is collected from its own file.
            item = pytest.Function.from_parent(self, name=job.name, callobj=_play)
            item.stash[state.JOB] = job
            item.extra_keyword_matches.update(job.scenario.listing.suites)
            yield item

    def _jobs(self, shared: SessionState) -> list[Job]:
        options = shared.options
        scenarios = selection.select([str(self.path)], options.tool, options.suite)
        return for_scenarios(scenarios, options.exe, options.build)


def _play(scenario: Player) -> None:
    scenario.play()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A Python scenario runs once for each catalogue entry that names it, or else on the tool that marks it."""
    if "scenario" not in metafunc.fixturenames:
        return
    with _invalid_as_collection_error():
        jobs = _jobs_of_test(state.of(metafunc.config), metafunc.definition)
    if jobs:
        metafunc.parametrize("scenario", jobs, indirect=True, ids=[job.name for job in jobs])
    else:
        # pytest would report a test with no parameters as skipped. This stand-in is deselected instead.
        metafunc.parametrize("scenario", [None], indirect=True, ids=["unselected"])


def _jobs_of_test(shared: SessionState, test: pytest.Item) -> list[Job]:
    name = test.nodeid.partition("::")[2]

    def is_this_test(scenario: Scenario) -> bool:
        return scenario.source == test.path and scenario.test == name

    if shared.started_by_outlast:
        return [job for job in shared.saved_jobs if is_this_test(job.scenario)]
    options = shared.options
    home = suite.around(test.path.parent) or shared.suite
    tool = options.tool
    is_listed = any(is_this_test(scenario) for scenario in selection.listed(home))
    if not is_listed and not tool:
        tool = _marked_tool(test)
    return for_scenarios(selection.select([f"{test.path}::{name}"], tool, options.suite), options.exe, options.build)


def _marked_tool(test: pytest.Item) -> str:
    marker = test.get_closest_marker("tool")
    if marker is None or not marker.args[0]:
        raise Invalid(f"{test.nodeid} has no tool: list it in a catalogue, mark it with `tool`, or pass --tool")
    return str(marker.args[0])


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """Attach its job to each scenario, and deselect whatever should not run."""
    started_by_outlast = state.of(config).started_by_outlast
    kept: list[pytest.Item] = []
    deselected: list[pytest.Item] = []
    seen_names: set[str] = set()
    for item in items:
        if job := _job_of(item):
            item.stash[state.JOB] = job
            # A manifest can be reached both through its catalogue and by its path.
            wanted = job.name not in seen_names
            seen_names.add(job.name)
        else:
            # This is an unselected scenario or an ordinary test. Only plain pytest runs ordinary tests.
            wanted = "scenario" not in _parameters_of(item) and not started_by_outlast
        if wanted:
            kept.append(item)
        else:
            deselected.append(item)
    if deselected:
        config.hook.pytest_deselected(items=deselected)
        items[:] = kept


def _parameters_of(item: pytest.Item) -> dict[str, object]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def _job_of(item: pytest.Item) -> Job | None:
    parameters = _parameters_of(item)
    job = item.stash.get(state.JOB, None) or parameters.get("scenario")
    if not isinstance(job, Job):
        return None
    return _job_of_case(job, item) if len(parameters) > 1 else job


def _job_of_case(job: Job, item: pytest.Item) -> Job:
    """Each case of a parametrized test is a scenario of its own, which a plan could not know of beforehand."""
    if job.scenario.place or state.of(item.config).started_by_outlast:
        raise pytest.UsageError(f"{item.nodeid}: a parametrized test cannot be planned; run it with pytest, unlisted")
    # pytest names the item `test_name[JOB-CASE]`.
    case = item.name.partition("[")[2].removesuffix("]").replace(job.name, "").strip("-")
    return dataclasses.replace(job, scenario=dataclasses.replace(job.scenario, id=f"{job.scenario.id}[{case}]"))


@contextlib.contextmanager
def _invalid_as_collection_error() -> Iterator[None]:
    """pytest shows a CollectError as its message alone, with no traceback."""
    try:
        yield
    except Invalid as error:
        raise pytest.Collector.CollectError(str(error)) from None
