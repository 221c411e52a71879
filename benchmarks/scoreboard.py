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
from pathlib import Path

import yaml
from measuring import BIN, HERE, Argv, measure, outlast, print_heading, print_row
from pydantic import BaseModel, ConfigDict

from outlast.model import sweeps
from outlast.model.coverage import Coverage

TOOLS = HERE / "tools"
RESULTS = HERE.parent / "reports" / "scoreboard"
PASSED, FAILED, INCONCLUSIVE = 0, 1, 3


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", alias_generator=lambda name: name.replace("_", "-"))


class Bug(Strict):
    """One bug is one cure. Several findings may show it."""

    findings: list[str]
    harm: str
    confirmed: str  # This says how it was confirmed apart from Outlast's verdict.


class Score(Strict):
    """How a tool's profile was drafted, and what its findings are. Each key of a dictionary is a finding's id."""

    title: str
    init: dict[str, str | list[str]] = {}  # These are the flags of `outlast init`. A bundled tool has none.
    bugs: list[Bug] = []
    by_design: dict[str, str] = {}
    mistaken: dict[str, str] = {}  # These are false findings.

    def sort(self, findings: set[str]) -> tuple[set[str], set[str], set[str], set[str]]:
        """The findings that are true, by design, false and not yet read."""
        true = findings & {finding for bug in self.bugs for finding in bug.findings}
        by_design, false = findings & self.by_design.keys(), findings & self.mistaken.keys()
        return true, by_design, false, findings - true - by_design - false


class Run(BaseModel):
    edits: list[str] | None  # The profile differs from a new draft in these keys. A bundled one is not drafted.
    seconds: float


def load_score(name: str) -> Score:
    return Score.model_validate(yaml.safe_load((TOOLS / name / "score.yaml").read_text()))


def profile_of(name: str) -> Path:
    return TOOLS / name / "tool.yaml" if load_score(name).init else HERE.parent / "fixtures" / name / "tool.yaml"


def sweep(name: str, budget: str) -> None:
    folder = RESULTS / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    edits = count_edits(name) if load_score(name).init else None
    argv = outlast("sweep", "--tool", profile_of(name), "--budget", budget)
    seconds = measure(argv, folder, [PASSED, FAILED, INCONCLUSIVE]).seconds
    (folder / "run.json").write_text(Run(edits=edits, seconds=seconds).model_dump_json())


def count_edits(name: str) -> list[str]:
    """Draft the profile anew. A tool that has no profile yet gets that draft."""
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch:
        fixture = Path(scratch, "fixtures", name)
        shutil.copytree(TOOLS / name, fixture, ignore=shutil.ignore_patterns("*.yaml"))
        argv: Argv = [BIN / "outlast", "init", scratch, "--tool", name]
        for flag, values in load_score(name).init.items():
            argv += [f"--{flag}={value}" for value in ([values] if isinstance(values, str) else values)]
        measure(argv, fixture)
        draft = (fixture / "tool.yaml").read_text()
    if not profile_of(name).exists():
        profile_of(name).write_text(draft)
    drafted, kept = yaml.safe_load(draft), yaml.safe_load(profile_of(name).read_text())
    return sorted(key for key in {*drafted, *kept} if drafted.get(key) != kept.get(key))


def print_tables(names: list[str]) -> list[str]:
    """Return what still has to be read."""
    reports = {name: sweeps.load(RESULTS / name / "reports/latest" / sweeps.FILE) for name in names}
    unread = []
    print_heading("Tool", "Edits to the profile", "Minutes", "Scenarios", "True", "By design", "False", "Questions")
    for name, report in reports.items():
        score, run = load_score(name), Run.model_validate_json((RESULTS / name / "run.json").read_text())
        true, by_design, false, others = score.sort({finding.id for finding in report.causes})
        unread += [f"{name}: {finding}" for finding in sorted(others)]
        edits = "Bundled" if run.edits is None else ", ".join(f"`{key}`" for key in run.edits) or "None"
        counts = (len(true), len(by_design), len(false), len(report.questions))
        print_row(score.title, edits, f"{run.seconds / 60:.1f}", _scenarios(report), *counts)

    print_heading("Tool", "What happens", "File systems", "Confirmed")
    for name, report in reports.items():
        score = load_score(name)
        for bug in score.bugs:
            if findings := [finding for finding in report.causes if finding.id in bug.findings]:
                print_row(re.sub(r" [\d.]+$", "", score.title), bug.harm, _file_systems(findings), bug.confirmed)
    return unread


def _scenarios(report: sweeps.SweepReport) -> str:
    left = sum(report.untried.values())
    total = Coverage.of([report]).total
    return f"{total - left} of {total}" if left or report.unrecorded else str(total)


def _file_systems(findings: list[sweeps.ReportedFinding]) -> str:
    """Only a finding from a power cut is replayed on other file systems."""
    tried = [finding.holds_on for finding in findings if finding.holds_on]
    if not tried:
        return "Not tried" if all("cut" in (finding.fault or "") for finding in findings) else "Any"
    holding = dict.fromkeys(name for holds_on in tried for name, holds in holds_on.items() if holds)
    return ", ".join(holding if "ext4" in holding else [*holding, "ext4 with `noauto_da_alloc`"])


def main() -> None:
    every_tool = sorted(path.parent.name for path in TOOLS.glob("*/score.yaml"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", default=every_tool, help=", ".join(every_tool))
    parser.add_argument("--budget", default="15m", help="for each sweep")
    parser.add_argument("--no-sweep", action="store_true", help="only print the tables, from the sweeps that are kept")
    arguments = parser.parse_args()
    for name in [] if arguments.no_sweep else arguments.tools:
        print(f"sweeping {name}", file=sys.stderr, flush=True)
        sweep(name, arguments.budget)
    if unread := print_tables([name for name in every_tool if (RESULTS / name / "run.json").exists()]):
        sys.exit("\n".join(["These findings have no label in their score.yaml:", *unread]))


if __name__ == "__main__":
    main()
