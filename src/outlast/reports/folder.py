"""A run's folder: making it, writing the reports into it, and pruning old ones."""

from __future__ import annotations

import contextlib
import os
import re
import secrets
import shutil
import subprocess
import time
from pathlib import Path

from outlast.errors import Invalid
from outlast.model import results
from outlast.model.results import Results, Run
from outlast.reports import html, junit, markdown, reading
from outlast.runner import job
from outlast.runner.job import Job

RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")
KEEP_RUNS = 30
KEEP_RECENT_S = 3600  # it may be running, or be a shard that a gate has yet to read


def new_id() -> str:
    now = time.time()
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime(now)) + f"-{int(now % 1 * 256):02x}{secrets.token_hex(2)}"


def head_commit(folder: Path) -> str | None:
    with contextlib.suppress(OSError, subprocess.SubprocessError):
        asked = subprocess.run(["git", "rev-parse", "HEAD"], cwd=folder, capture_output=True, text=True, timeout=30)
        return asked.stdout.strip() if asked.returncode == 0 else None
    return None


def runs(reports: Path) -> list[Path]:
    """Oldest first."""
    return sorted(path for path in reports.glob("*") if RUN_ID.fullmatch(path.name) and not path.is_symlink())


def runs_to_keep() -> int:
    written = os.environ.get("OUTLAST_KEEP_RUNS") or str(KEEP_RUNS)
    if not written.isdecimal():
        raise Invalid(f"OUTLAST_KEEP_RUNS is '{written}'; it must be a number of runs, or 0 to keep all")
    return int(written)


def begin(folder: Path, run: Run, jobs: list[Job]) -> None:
    """`latest` moves first, and the results start as cancelled, so a killed run never shows an older green."""
    keep = runs_to_keep()
    job.save(folder, jobs)
    _write(folder / results.FILE, collect(folder, run, jobs, interrupted=True).model_dump_json(indent=1))
    link = folder / "latest"
    link.symlink_to(folder.name)
    link.replace(folder.parent / "latest")
    for old in runs(folder.parent)[:-keep] if keep else ():
        with contextlib.suppress(OSError):
            newest = max(path.stat().st_mtime for path in (old, *old.glob("scenarios/*")))
            if old != folder and time.time() - newest > KEEP_RECENT_S:
                shutil.rmtree(old)


def collect(folder: Path, run: Run, jobs: list[Job], interrupted: bool, problems: list[str] | None = None) -> Results:
    found = [reading.result_of(one, folder, run.host, interrupted) for one in jobs]
    replaced = {(one.scenario.id, one.build, one.retry_of) for one in jobs}
    for result in found:
        result.retried = (result.id, result.build, result.attempt) in replaced
    tested = sorted((one.tool for one in found if one.tool and one.tool.path), key=lambda one: one.version != "unknown")
    tools = {(tool.name, tool.path): tool for tool in tested}
    verdict = results.overall(found, run.allow_skips, interrupted, bool(problems))
    ended = {"duration_s": round(time.time() - run.start, 3), "problems": problems or [], "tools": list(tools.values())}
    return Results.model_validate({**run.model_dump(), **ended, "verdict": verdict, "scenarios": found})


def finish(folder: Path, run: Run, interrupted: bool, problems: list[str]) -> Results:
    """Write every report. `results.json` goes last, so it is never green beside reports that could not be written."""
    collected = collect(folder, run, job.load(folder), interrupted, problems)
    _write(folder / "junit.xml", junit.render(collected))
    _write(folder / "summary.md", markdown.summary(collected))
    _write(folder / "report.html", html.render(collected, folder))
    _write(folder / results.FILE, collected.model_dump_json(indent=1))
    return collected


def _write(path: Path, text: str) -> None:
    draft = path.with_name(f".{path.name}")
    draft.write_text(text.rstrip("\n") + "\n", encoding="utf-8")
    draft.replace(path)
