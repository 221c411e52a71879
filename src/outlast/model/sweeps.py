"""The format of `sweep.json`. A field that a file of an earlier release may lack has a default."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from outlast.model.builds import Identity
from outlast.model.results import NO_CAUSE, Cause, Harm, Output, Tested, TraceRow, load_versioned
from outlast.model.verdicts import RunVerdict, Verdict

VERSION = 1
FILE = "sweep.json"
FOUND_FOLDER = "found"

# A scenario is "sampled" if it was not played, because two of its class on either side of it have ended alike.
# It is "alike" if it was not played, because one like it has shown a new finding that is confirmed.
# Only an earlier release has "shared", for a fault that left a state which had passed.
ScenarioStatus = Verdict | Literal["sampled", "untried", "alike", "shared"]
FindingStatus = Literal["new", "unconfirmed", "known", "fixed"]


class ReproducerPart(BaseModel):
    """One of the scenarios of a finding's reproducer."""

    row: str
    fault: str
    title: str
    keys: dict[str, Any]  # These are the manifest's keys other than `title` and `phases`, such as `needs`.
    phases: list[dict[str, Any]]


class ReportedFinding(BaseModel):
    id: str = ""
    status: FindingStatus = "new"
    reason: str | None = None  # This is what the catalogue says of one that is known.
    first_seen: float = 0
    cause: Cause | None = None
    at: str
    words: str
    cells: list[str]  # These are the scenarios that showed it.
    manifest: str | None
    kernel: str | None = None  # If it was found on the host `vm`, this names the guest's.
    harm: Harm = "does not work"
    sentence: str = ""
    expected: str | None = None
    observed: str | None = None
    link: str | None = None
    promise: str | None = None
    subject: str | None = None
    steps: list[str] = []  # These say in plain words what was done.
    tools: list[Tested] = []
    trace: list[TraceRow] = []
    parts: list[ReproducerPart] = []
    fault: str | None = None
    holds_on: dict[str, bool] = {}
    logs: dict[str, str] = {}
    script: str | None = None
    # These have the tool's own commands in the place of verbs.
    title: str = ""
    summary: str = ""
    plain_cause: str | None = None
    failing: Output | None = None

    @property
    def opening(self) -> str:
        return self.cause.sentence if self.cause else NO_CAUSE


class LedgerEntry(BaseModel):
    """What is known of one scenario, from this sweep or from those that it has resumed."""

    story: str
    planned_at: float  # It was first planned then.
    status: ScenarioStatus = "untried"  # The rest is from when it was last played.
    finding: str | None = None
    build: str | None = None
    played_at: float | None = None
    recovery: str | None = None  # Two scenarios of a class that have the same stand for those between them.

    @property
    def waiting_since(self) -> float:
        return self.played_at or self.planned_at

    def is_judged_on(self, *builds: str | None) -> bool:
        return self.build in builds and self.status in ("passed", "shared", "failed", "known-failure")


class ReportedScenario(BaseModel):
    status: ScenarioStatus
    why: str


class GridRow(BaseModel):
    point: str
    faults: dict[str, ReportedScenario]  # A fault that does not fit the point is left out.
    verb: str = ""
    links: dict[str, str] = {}  # This has the place in report.html of each fault's scenario.


class Summary(BaseModel):
    """The scenarios of one verb and one fault. It is "passed" only if every one of them was judged."""

    status: (
        ScenarioStatus | Literal["partial"]
    )  # In a partial one, nothing is wrong with the scenarios that were judged.
    tried: int
    sampled: int = 0
    shared: int = 0  # Only an earlier release has this.
    total: int
    link: str | None = None  # This leads to the worst scenario.


class Swept(BaseModel):
    """What a sweep was given."""

    profile: str = ""
    exe: str | None = None
    build: str | None = None
    previous: str | None = None
    more_previous: list[str] = []  # `--previous` was given more than once.

    @property
    def releases(self) -> list[str]:
        return [self.previous, *self.more_previous] if self.previous else []


class SweepReport(BaseModel):
    version: int = VERSION
    verdict: RunVerdict
    tool: str
    verb: str | None
    tally: str
    run: str = ""
    start: float = 0
    kernel: str | None = None  # On the host `vm`, this names the guest's.
    swept: Swept = Swept()
    build: str | None = None  # The ledger calls this sweep's build by this name.
    shard: str | None = None
    resumed: list[str] = []  # These are the runs that it went on from.
    not_counted: dict[str, str] = {}  # The results of these runs do not count, each for the reason given.
    seed: int | None = None  # This chose the short histories.
    histories: int = 0
    waived: dict[str, str] = {}
    left_out: dict[str, str] = {}  # This has the reason, by the verb, the contract or the helper.
    unjudged: list[str] = []  # These verbs were left out because they never worked, so the sweep cannot pass.
    dropped: list[str] = []  # These checks were left out of some scenarios, each for the reason that it gives.
    questions: list[str] = []  # Only the tool's author can settle these.
    doubts: list[str] = []  # These known or earlier findings could be neither shown again nor called fixed.
    only_faults: list[str] = []  # If there are any, no other fault was planned.
    why_alone: str | None = (
        None  # A second instance could not be made, for this reason, so no scenario had a neighbour.
    )
    unrecorded: list[str] = []  # The sweep ended before these verbs were recorded.
    untried: dict[str, int] = {}  # This says how many scenarios of each fault were left.
    seconds_needed: int = 0  # Those would take about this long.
    # Only an earlier release has these: the points beyond its limit, and how it has checked its shared states.
    unplanned: dict[str, int] = {}
    audits: int = 0
    why_not_shared: str | None = None
    causes: list[ReportedFinding]  # These are the findings that are not fixed, the worst of the new ones first.
    fixed: list[ReportedFinding] = []
    verbs: dict[str, dict[str, Summary]] = {}  # The keys are a verb and a fault.
    stories: dict[str, dict[str, Summary]] = {}  # These are the faults between verbs, and the contracts.
    grid: list[GridRow]
    ledger: list[LedgerEntry] = []  # This has the scenarios of every shard.
    identity: Identity | None = None  # This tells whether another sweep is of the same build.

    def with_build_named(self, name: str) -> SweepReport:
        """Sweeps of one build are given one name for it before their ledgers are added up."""
        renamed = {"build": name}
        ledger = [entry.model_copy(update=renamed) if entry.build == self.build else entry for entry in self.ledger]
        return self.model_copy(update={**renamed, "ledger": ledger})


def load(path: Path) -> SweepReport:
    return load_versioned(path, SweepReport, "sweep's report", VERSION)
