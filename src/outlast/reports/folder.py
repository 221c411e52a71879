"""Makes a run's folder, and writes the reports into it."""

from __future__ import annotations

import secrets
import time
from pathlib import Path

from outlast.model import results
from outlast.model.results import Result, Results, Run, Tested
from outlast.player import job as job_list
from outlast.player.job import Job
from outlast.redact import Redactor
from outlast.reports import allure_run, atomic, html, junit, latest, markdown, pruning, reading


def new_id() -> str:
    """A name for a run's folder. It has the fraction of the second too, so that names sort by their time."""
    now = time.time()
    second = time.strftime("%Y%m%d-%H%M%S", time.gmtime(now))
    fraction = int(now % 1 * 256)
    return f"{second}-{fraction:02x}{secrets.token_hex(2)}"


def runs(reports: Path) -> list[Path]:
    """The folders of the runs, oldest first."""
    return sorted(path for path in reports.glob("*") if latest.RUN_ID.fullmatch(path.name) and not path.is_symlink())


def begin(folder: Path, jobs: list[Job], so_far: Results, allure_folder: Path | None) -> None:
    """Make the folder of a run that is about to start, or bring it up to date before more jobs start.

    `so_far` counts as interrupted. So every report says "cancelled" until `write_reports` gets the last results, and a
    killed run never reads as a pass. Only whoever knows that no more jobs will follow may make that call.
    """
    keep = pruning.runs_to_keep()  # A bad setting is refused before anything is written.
    latest.require_name_is_free(folder.parent)
    job_list.save(folder, jobs)
    write_reports(folder, so_far, allure_folder)
    latest.point_at(folder)
    pruning.prune(runs(folder.parent), keep, current=folder)


def write_reports(folder: Path, collected: Results, allure_folder: Path | None) -> None:
    """Write every report. `results.json` goes last, so it is never green beside reports that could not be written."""
    if allure_folder and collected.verdict != "passed":
        allure_run.update(collected, allure_folder)
    atomic.write(
        {
            folder / "junit.xml": junit.render(collected),
            folder / "summary.md": markdown.summary(collected),
            folder / "report.html": html.render(collected, folder),
            folder / results.FILE: collected.model_dump_json(indent=1),
        }
    )
    if allure_folder and collected.verdict == "passed":
        allure_run.update(collected, allure_folder)


def collect(folder: Path, run: Run, jobs: list[Job], interrupted: bool, problems: list[str] | None = None) -> Results:
    """Read the results of the run from its jobs' event logs."""
    scenarios = [reading.result_of(job, folder, run.host, interrupted) for job in jobs]
    return gather(run, jobs, scenarios, interrupted, problems)


def gather(
    run: Run, jobs: list[Job], scenarios: list[Result], interrupted: bool, problems: list[str] | None = None
) -> Results:
    """`scenarios` has the result of each job."""
    retried = {(job.scenario.id, job.build, job.retry_of) for job in jobs}
    for result in scenarios:
        result.retried |= (result.id, result.build, result.attempt) in retried
    if run.modified:  # A file's name may have a secret in it.
        profiles = {job.scenario.profile_path: job.scenario.profile for job in jobs}
        redactor = Redactor.of(name for profile in profiles.values() for name in profile.file.secrets)
        run = run.model_copy(update={"modified": redactor.data(run.modified)})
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
    tools = [tool for result in scenarios for tool in result.tools]
    without_version = [tool for tool in tools if tool.version == "unknown"]
    with_version = [tool for tool in tools if tool.version != "unknown"]
    # Of several entries for one executable, the last is kept.
    by_executable = {(tool.name, tool.path): tool for tool in without_version + with_version}
    return [tool.model_copy(update={"files": []}) for tool in by_executable.values()]
