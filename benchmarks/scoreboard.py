"""`make scoreboard`: sweep real tools, one at a time, and print the tables of docs/findings.md.

Each folder under tools/ has a `score.yaml`, and a `tool.yaml` unless the tool is bundled. A tool's latest sweep is kept
under reports/scoreboard/, so the tools can be swept in several goes, and new labels need no new sweep.
"""

from __future__ import annotations

import argparse
import re
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import scores
import yaml
from measuring import BIN, HERE, Argv, measure, outlast, print_heading, print_row
from pydantic import BaseModel
from scores import TOOLS, profile_of

from outlast.model import results, sweeps
from outlast.model.coverage import Coverage

RESULTS = HERE.parent / "reports" / "scoreboard"
VERDICTS = (0, 1, 3)  # These exit codes mean passed, failed and inconclusive.
FILE_SYSTEMS = ("ext4", "XFS")


class Run(BaseModel):
    edits: list[str] | None  # The profile differs from a new draft in these keys. A bundled one is not drafted.
    seconds: float


def sweep(name: str, budget: str) -> None:
    score, folder = scores.load(name), RESULTS / name
    if score.built_by_hand and not shutil.which(score.built_by_hand):
        print(f"{name} is left out, because `{score.built_by_hand}` is not on the PATH", file=sys.stderr)
        return
    print(f"sweeping {name}", file=sys.stderr, flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    edits = count_edits(name) if score.init else None
    seconds = measure(outlast("sweep", "--tool", profile_of(name), "--budget", budget), folder, VERDICTS).seconds
    (folder / "run.json").write_text(Run(edits=edits, seconds=seconds).model_dump_json())


def count_edits(name: str) -> list[str]:
    """Draft the profile anew. A tool that has no profile yet gets that draft."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        fixture = Path(scratch, "fixtures", name)
        shutil.copytree(TOOLS / name, fixture, ignore=shutil.ignore_patterns("*.yaml"))
        argv: Argv = [BIN / "outlast", "init", scratch, "--tool", name]
        for flag, values in scores.load(name).init.items():
            argv += [f"--{flag}={value}" for value in ([values] if isinstance(values, str) else values)]
        measure(argv, fixture)
        draft = (fixture / "tool.yaml").read_text()
    if not profile_of(name).exists():
        profile_of(name).write_text(draft)
    drafted, kept = yaml.safe_load(draft), yaml.safe_load(profile_of(name).read_text())
    return sorted(key for key in {*drafted, *kept} if drafted.get(key) != kept.get(key))


def print_scores(reports: dict[str, sweeps.SweepReport]) -> None:
    print_heading("Tool", "Edits to the profile", "Minutes", "Scenarios", "True", "By design", "False", "Questions")
    for name, report in reports.items():
        score, run = scores.load(name), Run.model_validate_json((RESULTS / name / "run.json").read_text())
        labels = Counter(map(score.label_of, _confirmed(report)))
        edits = "Bundled" if run.edits is None else ", ".join(f"`{key}`" for key in run.edits) or "None"
        counts = (labels["true"], labels["by design"], labels["false"], len(report.questions))
        print_row(score.title, edits, *_minutes_and_scenarios(run, report), *counts)


def _confirmed(report: sweeps.SweepReport) -> list[sweeps.ReportedFinding]:
    """A failure that no replay has repeated blames nobody yet."""
    return [finding for finding in report.causes if finding.status != "unconfirmed"]


def _minutes_and_scenarios(run: Run, report: sweeps.SweepReport) -> tuple[str, str]:
    left, total = sum(report.untried.values()), Coverage.of([report]).total
    if not left and not report.unrecorded:
        return f"{run.seconds / 60:.1f}", f"{total:,}"
    return f"About {(run.seconds + report.seconds_needed) / 60:.0f}", f"{total - left:,} of {total:,}"


def print_bugs(reports: dict[str, sweeps.SweepReport]) -> None:
    print_heading("Tool", "What happens", "File systems", "Confirmed")
    for name, report in reports.items():
        score = scores.load(name)
        for bug in score.bugs:
            if findings := bug.among(_confirmed(report)):
                tool = re.sub(r" ([\d.]+|`\w+`)$", "", score.title)
                print_row(tool, bug.harm, _file_systems(name, findings), bug.confirmed)


def _file_systems(name: str, findings: list[sweeps.ReportedFinding]) -> str:
    """Only a finding from a power cut depends on the file system. A sweep may have had no time to try each."""
    if not all("cut" in (finding.fault or "") for finding in findings):
        return "Any"
    tried = [finding.holds_on for finding in findings]
    if _not_known(tried):
        tried.append(_replayed_alone(name, findings[0]))
    holding = [each for each in FILE_SYSTEMS if any(holds_on.get(each) for holds_on in tried)]
    untold = [f"{each} is not known" for each in _not_known(tried)]
    unguarded = [] if "ext4" in holding else ["ext4 with `noauto_da_alloc`"]  # The sweep itself runs on this.
    return "; ".join([", ".join([*holding, *unguarded]), *untold])


def _not_known(tried: list[dict[str, bool]]) -> list[str]:
    return [each for each in FILE_SYSTEMS if all(each not in holds_on for holds_on in tried)]


def _replayed_alone(name: str, finding: sweeps.ReportedFinding) -> dict[str, bool]:
    assert finding.manifest
    folder = RESULTS / name / finding.id
    saved = folder / "reports/latest" / results.FILE
    if not saved.exists():
        folder.mkdir(exist_ok=True)
        measure(outlast("run", RESULTS / name / finding.manifest, "--tool", profile_of(name)), folder, VERDICTS)
    return next((each.failure.holds_on for each in results.load(saved).scenarios if each.failure), {})


def main() -> None:
    every_tool = scores.every_tool()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", default=every_tool, help=", ".join(every_tool))
    parser.add_argument("--budget", default="15m", help="for each sweep")
    parser.add_argument("--no-sweep", action="store_true", help="print the tables from the sweeps that are kept")
    arguments = parser.parse_args()
    for name in [] if arguments.no_sweep else arguments.tools:
        sweep(name, arguments.budget)
    swept = [name for name in arguments.tools if (RESULTS / name / "run.json").exists()]
    reports = {name: sweeps.load(RESULTS / name / "reports/latest" / sweeps.FILE) for name in swept}
    print_scores(reports)
    print_bugs(reports)
    unread = []
    for name, report in reports.items():
        score = scores.load(name)
        unread += [f"{name}: {finding.id}" for finding in _confirmed(report) if not score.label_of(finding)]
    if unread:
        sys.exit("\n".join(["These findings have no label in their score.yaml:", *unread]))


if __name__ == "__main__":
    main()
