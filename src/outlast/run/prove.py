"""Proving guards. A guard counts once it has failed at the named probe on a broken build, and passed on a good one."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from outlast.errors import Invalid
from outlast.files import suite
from outlast.files.catalogue import Listing
from outlast.model.results import Failure, Result, Results
from outlast.model.verdicts import RunVerdict, Verdict
from outlast.player import selection
from outlast.player.job import Job, executable, for_scenarios
from outlast.player.scenario import Scenario
from outlast.reports import atomic, latest
from outlast.run.listener import Listener
from outlast.run.sessions import Sessions
from outlast.run.settings import Execution, Selection, reports_folder

VERSION = 1
FILE = "proof.json"
Judgement = Literal["proved", "not proved", "could not tell"]


@dataclass(frozen=True, kw_only=True)
class ProveSettings:
    selection: Selection = Selection()
    execution: Execution = Execution()
    bad: str | None = None  # By default, each broken build that the catalogue's `catches` names is tried.
    good: str | None = None
    at: str | None = None


@dataclass(frozen=True, kw_only=True)
class Proof:
    """How one scenario did on one broken build and on the good one. It is an entry of proof.json."""

    id: str
    build: str | None
    broken: Verdict
    good: Verdict
    at: str
    outcome: Judgement
    why: str


@dataclass(frozen=True)
class ProveOutcome:
    verdict: RunVerdict
    folder: Path
    results: Results
    proofs: list[Proof]
    never_red: list[str]


@dataclass(frozen=True)
class Claim:
    """A claim that a scenario tells a broken build from a good one."""

    bad: Job
    good: Job
    places: list[str]  # The broken build must fail at one of these. If there are none, it may fail anywhere.

    def proof(self, bad: Result, good: Result) -> Proof:
        outcome, why = self._judge(bad, good)
        return Proof(
            id=bad.id,
            build=self.bad.exe or bad.build,
            broken=bad.verdict,
            good=good.verdict,
            at=bad.failure.at if bad.failure else "",
            outcome=outcome,
            why=why,
        )

    def _judge(self, bad: Result, good: Result) -> tuple[Judgement, str]:
        if good.verdict in ("failed", "known-failure"):
            return "not proved", f"the good build fails too: {good.summary}"
        if bad.verdict == "passed":
            return "not proved", "the broken build passes"
        if bad.verdict == "failed" and bad.failure and not self._allows(bad.failure):
            return "not proved", f"it fails elsewhere, not at {' or '.join(self.places)}: {bad.summary}"
        if bad.verdict != "failed":
            return "could not tell", f"the broken build is {bad.verdict}: {bad.summary}"
        if good.verdict != "passed":
            return "could not tell", f"the good build is {good.verdict}: {good.summary}"
        return "proved", ""

    def _allows(self, failure: Failure) -> bool:
        if not self.places:
            return True
        failed_at = (failure.phase, failure.id or failure.probe)
        return any(failed_at == self.bad.scenario.locate(place) for place in self.places)


def prove(settings: ProveSettings, listener: Listener | None = None) -> ProveOutcome:
    """Run each selected scenario on its broken builds and on a good one, and write proof.json."""
    with latest.withdrawn(reports_folder(settings.execution.reports)):
        return _prove(settings, listener or Listener())


def _prove(settings: ProveSettings, listener: Listener) -> ProveOutcome:
    if bool(settings.bad) != bool(settings.good):
        raise Invalid("give --bad and --good together")
    if settings.at and not settings.bad:
        raise Invalid("--at goes with --bad and --good")
    selected = settings.selection
    scenarios = selection.select(selected.targets, selected.tool, selected.suites)
    claims = _claims(scenarios, settings)

    # Several claims can share one run on the good build.
    jobs = list(dict.fromkeys(job for claim in claims for job in (claim.bad, claim.good)))
    sessions = Sessions(settings.execution, listener)
    with sessions.running():
        results = sessions.execute(jobs)
        by_folder = {result.folder: result for result in results.scenarios}
        proofs = [claim.proof(by_folder[claim.bad.folder], by_folder[claim.good.folder]) for claim in claims]
        proved_ids = {proof.id for proof in proofs if proof.outcome == "proved"}
        never_red = [scenario.id for scenario in scenarios if scenario.id not in proved_ids]
        entries = [dataclasses.asdict(proof) for proof in proofs]
        document = {"version": VERSION, "proofs": entries, "never_red": never_red}
        atomic.write({sessions.folder / FILE: json.dumps(document, indent=1)})
        if results.verdict == "passed":
            sessions.problems.append("nothing was proved, because no broken build failed")

    # A whole suite may hold scenarios with no broken build, but one that was asked for by name must be proved.
    named_but_unproved = bool(selected.targets and never_red)
    verdict = _verdict(sessions.results, proofs, named_but_unproved)
    return ProveOutcome(verdict, sessions.folder, sessions.results, proofs, never_red)


def _verdict(results: Results, proofs: list[Proof], named_but_unproved: bool) -> RunVerdict:
    outcomes = {proof.outcome for proof in proofs}
    if results.verdict == "cancelled":
        return "cancelled"
    if "not proved" in outcomes:
        return "failed"
    if outcomes != {"proved"} or named_but_unproved or results.problems:
        return "inconclusive"
    return "passed"


def _claims(scenarios: list[Scenario], settings: ProveSettings) -> list[Claim]:
    if not settings.bad or not settings.good:
        return [
            Claim(Job(scenario, build), Job(scenario), [place])
            for scenario in scenarios
            for build, place in scenario.listing.catches.items()
        ]
    if not settings.selection.targets:
        raise Invalid("with --bad and --good, name the scenarios to prove")
    bad, good = executable(settings.bad), executable(settings.good)
    claims = [_claim_for_executables(scenario, bad, good, settings.at) for scenario in scenarios]
    for_scenarios(scenarios, bad, None)  # This refuses scenarios of more than one tool.
    return claims


def _claim_for_executables(scenario: Scenario, bad: str, good: str, at: str | None) -> Claim:
    places = [at] if at else _places_in_catalogue(scenario, bad)
    for place in places:
        try:
            scenario.locate(place)
        except ValueError as error:
            raise Invalid(f"--at: {error}") from None
    return Claim(Job(scenario, "bad", bad), Job(scenario, "good", good), places)


def _places_in_catalogue(scenario: Scenario, bad: str) -> list[str]:
    """Return where the catalogue says that the scenario fails on this build or, if it is not listed, on any build."""
    listing, profile = _listing_of(scenario), scenario.profile
    for_this_build = [
        place
        for build, place in listing.catches.items()
        if build in profile.file.builds and profile.build(build) == Path(bad)
    ]
    return for_this_build or list(dict.fromkeys([*listing.fails_at, *listing.catches.values()]))


def _listing_of(scenario: Scenario) -> Listing:
    """A manifest that was named by its path takes the entry that lists it for the same tool, if there is one."""
    if not scenario.place:
        for listed in selection.listed(suite.here()):
            if (listed.source, listed.tool) == (scenario.source, scenario.tool):
                return listed.listing
    return scenario.listing
