"""The pytest plugin. A suite's conftest.py names it in `pytest_plugins`; `outlast run` passes it with `-p`.

`outlast run` imports this module before it starts pytest. pytest would then warn that it is too late to rewrite the
module's asserts, unless it finds this mark: PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import pytest

from outlast import importing

importing.without_collector("outlast.run.plugin.state")

pytest_plugins = [
    "outlast.run.plugin.collecting",
    "outlast.run.plugin.running",
    "outlast.run.plugin.reporting",
    "outlast.run.plugin.starting",
]


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("outlast")
    group.addoption("--host", default="auto", help="auto, isolated, container, vm, local, ssh://... or a runner")
    group.addoption("--kernel", help="the kernel for the host vm")
    group.addoption("--tool", help="a tool's name, or the path of its profile")
    group.addoption("--exe", help="test this executable instead of the profile's command")
    group.addoption("--build", help="test this build of the profile")
    group.addoption("--suite", action="append", default=[], help="only the scenarios of this suite")
    group.addoption("--reports", help="where run folders go (default: reports/ in the suite)")
    group.addoption("--allow-skips", action="store_true", help="a skipped scenario does not make the run red")
    group.addoption("--inventory", help="the file that lists runners (default: inventory.yaml in the suite)")
    group.addoption("--allow", action="append", default=[], help="network, or a fault for an ssh:// host")
    group.addoption("--shell-on-failure", action="store_true", help="open a shell on the host before cleanup")
    group.addoption("--outlast-run", help="run the jobs that `outlast run` has put in this folder")
    group.addoption("--outlast-store", help="what the hosts of the run have in common is at this path")
    group.addoption("--outlast-from", type=int, default=0, help="leave out this many of those jobs")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "tool(name): the tool for a Python scenario that no catalogue lists")
