"""Running one pytest session, in this process, on Python scenarios that are already saved in a run's folder."""

from __future__ import annotations

import contextlib
import io
import os
from dataclasses import dataclass
from pathlib import Path

import pytest

from outlast import interrupts
from outlast.errors import Inconclusive
from outlast.files import suite
from outlast.player.job import Job
from outlast.run.plugin import state
from outlast.run.settings import Execution

# After any other exit code, pytest itself went wrong and the results cannot be trusted.
ORDERLY_EXITS = (
    pytest.ExitCode.OK,
    pytest.ExitCode.TESTS_FAILED,
    pytest.ExitCode.INTERRUPTED,
    pytest.ExitCode.NO_TESTS_COLLECTED,
)


@dataclass(frozen=True, kw_only=True)
class PytestSession:
    run_folder: Path
    allure_folder: Path
    jobs: list[Job]
    earlier_jobs: int  # This many of the saved jobs belong to earlier sessions.
    host: str
    execution: Execution
    store: str
    shell_on_failure: bool = False

    def run(self) -> list[str]:
        """Return what keeps the run from passing. Raise Inconclusive if it broke off, unless a signal did that."""
        ending = Ending()
        output = io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
            try:
                with interrupts.allowed():
                    exit_code = pytest.main(self.arguments(), plugins=[ending])
            except KeyboardInterrupt:
                if not interrupts.received():
                    raise
        if interrupts.received():
            return ending.problems
        if exit_code not in ORDERLY_EXITS:
            lines = output.getvalue().strip().splitlines()
            raise Inconclusive(f"the run broke off: {lines[-1] if lines else 'no reason was given'}")
        return ending.problems

    def arguments(self) -> list[str]:
        """Return pytest's command line."""
        return [
            *self._collection_arguments(),
            *("-q", "--tb=short", "-o", "addopts="),
            *self._outlast_arguments(),
            *self._plugin_arguments(),
        ]

    def _collection_arguments(self) -> list[str]:
        """Name the files to collect, and keep pytest from reading any configuration from outside their suite."""
        sources = list(dict.fromkeys(job.scenario.source for job in self.jobs))
        arguments = [str(source) for source in sources]
        root = _suite_root(sources)
        if root is None:
            root = sources[0].parent
            arguments += ["-c", os.devnull]
        return [*arguments, f"--rootdir={root}", f"--confcutdir={root}"]

    def _outlast_arguments(self) -> list[str]:
        arguments = [f"--outlast-run={self.run_folder}", f"--outlast-from={self.earlier_jobs}", f"--host={self.host}"]
        arguments.append(f"--outlast-store={self.store}")
        arguments += [f"--allow={permission}" for permission in self.execution.allow]
        if self.execution.kernel:
            arguments.append(f"--kernel={os.path.abspath(self.execution.kernel)}")
        if self.execution.inventory:
            arguments.append(f"--inventory={os.path.abspath(self.execution.inventory)}")
        if self.shell_on_failure:
            arguments.append("--shell-on-failure")
        return arguments

    def _plugin_arguments(self) -> list[str]:
        arguments = ["-p", "no:cacheprovider", "-p", "outlast.plugin", f"--alluredir={self.allure_folder}"]
        if self.execution.parallel and len(self.jobs) > 1:
            arguments += ["-n", str(self.execution.workers), f"--maxprocesses={len(self.jobs)}", "--maxschedchunk=1"]
        return arguments


def _suite_root(sources: list[Path]) -> Path | None:
    """Return the root of the first suite that holds one of these files."""
    for source in sources:
        if home := suite.around(source.parent):
            return home.root
    return None


class Ending:
    """A pytest plugin that keeps what Outlast's plugin had to say at the end of the session."""

    def __init__(self) -> None:
        self.problems: list[str] = []

    def pytest_unconfigure(self, config: pytest.Config) -> None:
        self.problems = state.of(config).problems
