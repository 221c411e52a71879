"""`outlast prove`: a guard counts once it has failed at the named probe on a broken build, and passed on a good one."""

from __future__ import annotations

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

from outlast.cli.session import Session
from outlast.cli.tables import print_table
from outlast.errors import Invalid
from outlast.files import reader, suite
from outlast.model.results import Result
from outlast.model.verdicts import EXIT_CODES
from outlast.runner import job, selection
from outlast.runner.job import Job
from outlast.runner.scenario import Scenario

PROVED, NOT_PROVED, UNKNOWN = "proved", "not proved", "could not tell"


@dataclass(frozen=True)
class Claim:
    bad: Job
    good: Job
    places: list[str]  # it must fail at one of these; with none named, anywhere

    def judge(self, bad: Result, good: Result) -> tuple[str, str]:
        if good.verdict in ("failed", "known-failure"):
            return NOT_PROVED, f"the good build fails too: {good.summary}"
        if bad.verdict == "passed":
            return NOT_PROVED, "the broken build passes"
        if bad.verdict == "failed" and bad.failure and self.places:
            at = (bad.failure.phase, bad.failure.id or bad.failure.probe)
            if not any(at == self.bad.scenario.locate(place) for place in self.places):
                return NOT_PROVED, f"it fails elsewhere, not at {' or '.join(self.places)}: {bad.summary}"
        for side, result in (("broken", bad), ("good", good)):
            if result.verdict not in ("passed", "failed"):
                return UNKNOWN, f"the {side} build is {result.verdict}: {result.summary}"
        return PROVED, ""


def main(arguments: argparse.Namespace) -> int:
    if bool(arguments.bad) != bool(arguments.good):
        raise Invalid("give --bad and --good together")
    if arguments.at and not arguments.bad:
        raise Invalid("--at goes with --bad and --good")
    scenarios = selection.select(arguments.targets, arguments.tool, arguments.suite)
    if arguments.bad and not arguments.targets:
        raise Invalid("with --bad and --good, name the scenarios to prove")
    claims = [claim for scenario in scenarios for claim in _claims(scenario, arguments)]
    if arguments.bad:
        job.for_scenarios(scenarios, arguments.bad, None)  # one tool only
    session = Session(arguments)
    found = session.execute(list(dict.fromkeys(one for claim in claims for one in (claim.bad, claim.good))), "bar")
    results = {result.folder: result for result in found.scenarios}
    rows = []
    for claim in claims:
        bad, good = results[claim.bad.folder], results[claim.good.folder]
        outcome, why = claim.judge(bad, good)
        rows.append(
            {"id": bad.id, "build": claim.bad.exe or bad.build, "broken": bad.verdict, "good": good.verdict}
            | {"at": bad.failure.at if bad.failure else "", "outcome": outcome, "why": why}
        )
    red = {row["id"] for row in rows if row["outcome"] == PROVED}
    never = [scenario.id for scenario in scenarios if scenario.id not in red]
    (session.folder / "proof.json").write_text(json.dumps({"version": 1, "proofs": rows, "never_red": never}, indent=1))
    _print(rows, never)
    print(f"report: {reader.shown(session.folder / 'report.html')}")
    outcomes = {row["outcome"] for row in rows}
    if found.verdict == "cancelled":
        return EXIT_CODES["cancelled"]
    unclaimed = arguments.targets and never
    return 1 if NOT_PROVED in outcomes else 0 if outcomes == {PROVED} and not unclaimed and not found.problems else 3


def _claims(scenario: Scenario, arguments: argparse.Namespace) -> list[Claim]:
    if not arguments.bad:
        return [Claim(Job(scenario, build), Job(scenario), [at]) for build, at in scenario.listing.catches.items()]
    bad, good = job.executable(arguments.bad), job.executable(arguments.good)
    places = [arguments.at] if arguments.at else _named_places(scenario, bad)
    try:
        for place in places:
            scenario.locate(place)
    except ValueError as error:
        raise Invalid(f"--at: {error}") from None
    return [Claim(Job(scenario, "bad", bad), Job(scenario, "good", good), places)]


def _named_places(scenario: Scenario, bad: str) -> list[str]:
    """Where the catalogue says that it fails: for that very build if it is listed, or else for any."""
    twins = [one for one in selection.listed(suite.here()) if (one.story, one.tool) == (scenario.story, scenario.tool)]
    listing = (scenario if scenario.place or not twins else twins[0]).listing
    builds = scenario.profile.file.builds
    exact = [at for name, at in listing.catches.items() if name in builds and scenario.profile.build(name) == Path(bad)]
    return exact or list(dict.fromkeys([*listing.fails_at, *listing.catches.values()]))


def _print(rows: list[dict[str, str | None]], never: list[str]) -> None:
    if rows:
        keys = ("id", "build", "broken", "at", "good", "outcome")
        heads = ("SCENARIO", "BROKEN BUILD", "ITS VERDICT", "AT", "GOOD BUILD", "PROOF")
        print_table(heads, [[row[key] or "" for key in keys] for row in rows])
    if unproved := [row for row in rows if row["why"]]:
        print()
        print_table(
            ("SCENARIO", "BROKEN BUILD", "WHY NOT"),
            [[f"{row[key]}" for key in ("id", "build", "why")] for row in unproved],
        )
    if never:
        print("\nnever seen red:", *never, sep="\n  ")
    print(f"\n{len(rows) - len(unproved)} of {len(rows)} proved")
