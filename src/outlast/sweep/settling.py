"""Finding, in a run's results, the waivers that say a question or a finding is by design."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path

from outlast.errors import Invalid, unknown
from outlast.judge import questions
from outlast.model import results, sweeps
from outlast.player import job

QUESTION = "question-"  # A question's id starts with this.


def waivers_for(settled: str, run_folder: Path) -> dict[Path, list[str]]:
    """The waivers for this id, by the profile of the tool that the run has met it in."""
    profiles = {saved["id"]: Path(saved["profile"]) for saved in job.load_as_saved(run_folder)}
    scenarios = results.load(run_folder / results.FILE).scenarios
    found: defaultdict[Path, list[str]] = defaultdict(list)
    for result in scenarios:
        for settlement in result.settlements:
            if settlement.id == settled:
                found[profiles[result.id]] += settlement.waivers
    ids = {settlement.id for result in scenarios for settlement in result.settlements}
    ids |= {result.failure.finding for result in scenarios if result.failure and result.failure.finding}
    # A resumed sweep has findings that it has not played again, and an earlier release's results have no waivers.
    if not found and (run_folder / sweeps.FILE).is_file():
        report = sweeps.load(run_folder / sweeps.FILE)
        ids |= {finding.id for finding in report.causes}
        for finding in report.causes:
            if finding.id == settled and finding.promise:
                found[Path(report.swept.profile)].append(f"{finding.promise}/{finding.subject}")
    if settled not in ids:
        raise Invalid(f"in the latest run: {unknown('finding or question', settled, ids)}")
    if not found:
        raise Invalid(f"{settled} is the failure of a probe and not of a promise, so no waiver can settle it")
    return {profile: questions.together(waivers) for profile, waivers in found.items()}
