"""One run of some jobs: its folder, the pytest sessions that execute it, and its progress on the terminal."""

from __future__ import annotations

import argparse
import contextlib
import io
import os
import sys
import time
from pathlib import Path

from outlast.errors import Inconclusive
from outlast.files import reader, suite
from outlast.hosts import choice, ledger
from outlast.model import results
from outlast.model.results import Results, Run
from outlast.reports import folder, terminal, text
from outlast.runner import job
from outlast.runner.job import Job

PYTEST_RAN = (0, 1, 2, 5)


def reports_folder(arguments: argparse.Namespace) -> Path:
    return Path(os.path.abspath(arguments.reports or suite.here().root / "reports"))


class Session:
    def __init__(self, arguments: argparse.Namespace, plan: str | None = None, shard: int | None = None) -> None:
        self._arguments = arguments
        self.folder = reports_folder(arguments) / folder.new_id()
        self.backend = choice.choose(arguments.host, arguments.inventory, arguments.allow, self.folder)
        self.run = Run(
            run=self.folder.name,
            host=self.backend.name,
            start=time.time(),
            commit=folder.head_commit(suite.here().root),
            plan=plan,
            shard=shard,
            allow_skips=getattr(arguments, "allow_skips", False),
        )
        self.jobs: list[Job] = []

    def execute(self, jobs: list[Job], detail: str = "explain", deadline: float | None = None) -> Results:
        """Run these jobs in one pytest session. The results cover those of earlier calls too."""
        earlier, self.jobs = len(self.jobs), self.jobs + jobs
        try:
            folder.begin(self.folder, self.run, self.jobs)
        except OSError as error:
            raise Inconclusive(f"cannot write to {reader.shown(self.folder.parent)}: {error.strerror}") from None
        if not jobs:
            return folder.finish(self.folder, self.run, interrupted=False, problems=[])
        if not earlier:
            for trouble in ledger.sweep()[1]:
                print(f"outlast: left by a killed run, and not cleaned up: {trouble}", file=sys.stderr)
            chosen = " (chosen by auto)" * (self._arguments.host == "auto")
            print(f"host: {self.backend.describe()}{chosen}", flush=True)
        shell = getattr(self._arguments, "shell_on_failure", False)
        progress = terminal.Progress(self.folder, jobs, self.run.host, detail, live=not shell)
        with progress.showing():
            code, said = self._pytest(jobs, earlier, deadline)
        found = results.load(self.folder / results.FILE)
        notes = [line.removeprefix("outlast: ") for line in said.splitlines() if line.startswith("outlast: ")]
        if unwritten := [note for note in notes if note.startswith("cannot write")]:
            raise Inconclusive(unwritten[0])
        if code not in PYTEST_RAN:
            raise Inconclusive(f"the run broke off: {(said.strip().splitlines() or ['no reason was given'])[-1]}")
        for note in notes:
            print(f"outlast: {note}", file=sys.stderr)
        progress.finish(found.scenarios)
        return found

    def conclude(self, found: Results) -> None:
        for problem in found.problems:
            print(text.safe(problem), file=sys.stderr)
        verdict = terminal.coloured(found.verdict, sys.stdout)
        print(f"\n{verdict}: {found.tally}, in {found.duration_s:.1f}s{found.advice}")
        print(f"report: {reader.shown(self.folder / 'report.html')}")

    def _pytest(self, jobs: list[Job], earlier: int, deadline: float | None) -> tuple[int, str]:
        import pytest

        arguments = self._arguments
        sources = list(dict.fromkeys(job.source(one, self.folder) for one in jobs))
        inside = [home.root for source in sources if source.name != job.FILE and (home := suite.around(source.parent))]
        root = inside[0] if inside else sources[0].parent
        words = [
            *map(str, sources),
            "-q",
            "--tb=short",
            "-o",
            "addopts=",
            "-p",
            "no:cacheprovider",
            "-p",
            "outlast.plugin",
        ]
        words += [f"--rootdir={root}", f"--confcutdir={root}", *["-c", os.devnull] * (not inside)]
        words += [
            f"--outlast-run={self.folder}",
            f"--outlast-from={earlier}",
            f"--alluredir={self.folder}/allure-results",
        ]
        words += [f"--host={self.backend.name}", *(f"--allow={fault}" for fault in arguments.allow)]
        words += [f"--inventory={os.path.abspath(arguments.inventory)}"] if arguments.inventory else []
        words += [f"--outlast-deadline={deadline}"] if deadline else []
        words += ["--shell-on-failure"] * getattr(arguments, "shell_on_failure", False)
        parallel = arguments.workers not in (None, "0", "1") and len(jobs) > 1
        words += ["-n", arguments.workers, f"--maxprocesses={len(jobs)}", "--maxschedchunk=1"] if parallel else []
        if not any(one.scenario.test for one in jobs):  # only Python scenarios can have a use for other plugins
            words += ["--disable-plugin-autoload", "--assert=plain", "-p", "allure_pytest.plugin"]
            words += ["-p", "xdist.plugin"] * parallel
        said = io.StringIO()
        with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
            code = pytest.main(words)
        return code, said.getvalue()
