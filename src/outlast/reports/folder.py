"""Makes a run's folder, and writes the reports into it."""

from __future__ import annotations

import re
import secrets
import time
from pathlib import Path

from outlast.model import results
from outlast.model.results import Result, Results, Run, Tested
from outlast.reports import html, junit, markdown, pruning, reading
from outlast.runner import job as job_list
from outlast.runner.job import Job

RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


def new_id() -> str:
    """A name for a run's folder. It has the fraction of the second too, so that names sort by their time."""
    now = time.time()
    second = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now))
    fraction = int(now % 1 * 256)
    return f"{second}-{fraction:02x}{secrets.token_hex(2)}"


def runs(reports: Path) -> list[Path]:
    """The folders of the runs, oldest first."""
    return sorted(path for path in reports.glob("*") if RUN_ID.fullmatch(path.name) and not path.is_symlink())


def begin(folder: Path, run: Run, jobs: list[Job]) -> None:
    """Make the folder of a run that is about to start.

    Its results say "cancelled" and `latest` points at them from now on, so a killed run never shows an older pass.
    """
    keep = pruning.runs_to_keep()  # A bad setting is refused before anything is written.
    job_list.save(folder, jobs)
    _write_results(folder, collect(folder, run, jobs, interrupted=True))
    _point_latest_at(folder)
    pruning.prune(runs(folder.parent), keep, current=folder)


def finish(folder: Path, run: Run, interrupted: bool, problems: list[str]) -> Results:
    """Write every report. `results.json` goes last, so it is never green beside reports that could not be written."""
    collected = collect(folder, run, job_list.load(folder), interrupted, problems)
    _write_atomically(folder / "junit.xml", junit.render(collected))
    _write_atomically(folder / "summary.md", markdown.summary(collected))
    _write_atomically(folder / "report.html", html.render(collected, folder))
    _write_results(folder, collected)
    return collected


def collect(folder: Path, run: Run, jobs: list[Job], interrupted: bool, problems: list[str] | None = None) -> Results:
    """Read the results of the run from its jobs' event logs."""
    scenarios = [reading.result_of(job, folder, run.host, interrupted) for job in jobs]
    retried = {(job.scenario.id, job.build, job.retry_of) for job in jobs}
    for result in scenarios:
        result.retried = (result.id, result.build, result.attempt) in retried
    return Results(
        **run.model_dump(include=set(Run.model_fields)),
        verdict=results.overall(scenarios, run.allow_skips, interrupted, has_problems=bool(problems)),
        duration_s=round(time.time() - run.start, 3),
        problems=problems or [],
        tools=_tools_tested(scenarios),
        scenarios=scenarios,
    )


def _tools_tested(scenarios: list[Result]) -> list[Tested]:
    """Each executable once, with its version if any scenario has learnt it."""
    tools = [result.tool for result in scenarios if result.tool and result.tool.path]
    without_version = [tool for tool in tools if tool.version == "unknown"]
    with_version = [tool for tool in tools if tool.version != "unknown"]
    # Of several entries for one executable, the last is kept.
    by_executable = {(tool.name, tool.path): tool for tool in without_version + with_version}
    return list(by_executable.values())


def _point_latest_at(folder: Path) -> None:
    """The link is made aside and then renamed, so that there is never a moment without one."""
    link = folder / "latest"
    link.symlink_to(folder.name)
    link.replace(folder.parent / "latest")


def _write_results(folder: Path, collected: Results) -> None:
    _write_atomically(folder / results.FILE, collected.model_dump_json(indent=1))


def _write_atomically(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}")
    draft.write_text(text.rstrip("\n") + "\n", encoding="utf-8")
    draft.replace(path)
