"""Turning catalogues, manifests and Python scenarios into pytest functions, one for each job."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from outlast.errors import Invalid
from outlast.files import suite
from outlast.plugin import state
from outlast.runner import job, selection
from outlast.runner.job import Job
from outlast.runner.loading import modules_of
from outlast.runner.player import Player
from outlast.runner.scenario import Scenario


@contextlib.contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except Invalid as error:
        raise pytest.Collector.CollectError(str(error)) from None


def pytest_configure(config: pytest.Config) -> None:
    """The suite's own modules are pytest plugins too, so they can define fixtures."""
    try:
        for module in modules_of(state.of(config).suite):
            if not config.pluginmanager.is_registered(module):
                config.pluginmanager.register(module)
    except Invalid as error:
        raise pytest.UsageError(str(error)) from None


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    """A catalogue is collected wherever pytest looks; a manifest, only if it or its folder was named."""
    known = state.of(parent.config)
    if known.option.outlast_run:
        wanted = parent.session.isinitpath(file_path) and file_path.suffix != ".py"
    else:
        home = suite.around(file_path.parent) if suite.is_yaml(file_path) else None
        listed = home is not None and file_path.is_relative_to(home.root / "scenarios")
        in_manifests = home is not None and file_path.is_relative_to(home.root / "manifests")
        named = parent.session.isinitpath(file_path) or (in_manifests and parent.session.isinitpath(file_path.parent))
        wanted = listed or (suite.is_yaml(file_path) and named)
    return ScenarioFile.from_parent(parent, path=file_path) if wanted else None


class ScenarioFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        known = state.of(self.config)
        with _plain_errors():
            if known.option.outlast_run:
                jobs = [one for one in known.planned if job.source(one, known.folder) == self.path]
            else:
                jobs = _jobs(known, selection.select([str(self.path)], known.option.tool, known.option.suite))
        for one in jobs:
            if not one.scenario.test:
                item = pytest.Function.from_parent(self, name=one.name, callobj=_play)
                item.stash[state.JOB] = one
                item.extra_keyword_matches.update(one.scenario.listing.suites)
                yield item


def _play(scenario: Player) -> None:
    scenario.play()


def _jobs(known: state.State, scenarios: list[Scenario]) -> list[Job]:
    return job.for_scenarios(scenarios, known.option.exe, known.option.build)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A Python scenario runs once for each catalogue entry that names it, or else on the tool that marks it."""
    if "scenario" not in metafunc.fixturenames:
        return
    known, test = state.of(metafunc.config), metafunc.definition
    name = test.nodeid.partition("::")[2]
    if known.option.outlast_run:
        jobs = [one for one in known.planned if (one.scenario.story, one.scenario.test) == (test.path, name)]
    else:
        with _plain_errors():
            jobs = _jobs(known, _python_scenarios(known, test, name))
    unselected: list[Any] = [None] * (not jobs)
    metafunc.parametrize("scenario", jobs + unselected, indirect=True, ids=[one.name for one in jobs] or ["unselected"])


def _python_scenarios(known: state.State, test: pytest.Item, name: str) -> list[Scenario]:
    home, option = suite.around(test.path.parent) or known.suite, known.option
    target = f"{test.path}::{name}"
    if any((one.story, one.test) == (test.path, name) for one in selection.listed(home)):
        return selection.select([target], option.tool, option.suite)
    marker = test.get_closest_marker("tool")
    if not (tool := option.tool or (marker and marker.args[0])):
        raise Invalid(f"{test.nodeid} has no tool: list it in a catalogue, mark it with `tool`, or pass --tool")
    return selection.select([target], tool, option.suite)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    kept, dropped, seen = list[pytest.Item](), list[pytest.Item](), set[str]()
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        one = item.stash.get(state.JOB, None) or parameters.get("scenario")
        if isinstance(one, Job):
            if len(parameters) > 1:
                one = _variant(one, item)
            item.stash[state.JOB] = one
            wanted = one.name not in seen  # a manifest can be reached through its catalogue and by its path
            seen.add(one.name)
        else:
            wanted = "scenario" not in parameters and not config.option.outlast_run
        (kept if wanted else dropped).append(item)
    if dropped:
        config.hook.pytest_deselected(items=dropped)
        items[:] = kept


def _variant(one: Job, item: pytest.Item) -> Job:
    """Each case of a parametrized test is a scenario of its own, which a plan could not know of beforehand."""
    if one.scenario.place or item.config.option.outlast_run:
        raise pytest.UsageError(f"{item.nodeid}: a parametrized test cannot be planned; run it with pytest, unlisted")
    case = item.name.partition("[")[2].removesuffix("]").replace(one.name, "").strip("-")
    return dataclasses.replace(one, scenario=dataclasses.replace(one.scenario, id=f"{one.scenario.id}[{case}]"))
