"""`results.json`: its format, and the rules that turn verdicts into one verdict and an exit code."""

from __future__ import annotations

import json
from collections import Counter
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from outlast.errors import Invalid
from outlast.model.verdicts import GREEN, WORST_FIRST, RunVerdict, Verdict

M = TypeVar("M", bound=BaseModel)
VERSION = 1
FILE = "results.json"


class Failure(BaseModel):
    phase: str | None = None
    probe: str | None = None  # the name of the probe, or of the step
    id: str | None = None
    message: str
    where: str | None = None
    expected: str | None = None
    observed: str | None = None

    @property
    def at(self) -> str:
        return "/".join(filter(None, (self.phase, self.id or self.probe)))


class Output(BaseModel):
    """A command that a step or probe ran."""

    line: str
    ending: str = "did not end"
    tail: str = ""
    files: list[str] = []


class Item(BaseModel):
    """A step or probe."""

    section: str
    name: str
    text: str
    where: str
    start: float
    duration_s: float = 0
    status: str = "cancelled"  # or passed, failed, inconclusive, not-applicable, not-run
    message: str = ""
    expected: str | None = None
    observed: str | None = None
    diff: str = ""
    commands: list[Output] = []


class Phase(BaseModel):
    name: str
    start: float
    duration_s: float = 0
    status: str = "cancelled"
    items: list[Item] = []


class Tested(BaseModel):
    name: str
    path: str | None = None
    version: str | None = None


class Result(BaseModel):
    """One job. Its key is `id`, `host`, `build` and `attempt`."""

    id: str
    verdict: Verdict
    host: str
    duration_s: float = 0
    failure: Failure | None = None
    reason: str | None = None  # why it was skipped or cancelled, or what the known failure is
    out_of_time: bool = False  # it was skipped because its campaign had spent its time budget
    build: str | None = None
    attempt: int = 1
    retried: bool = False  # it was inconclusive, and a later attempt counts in its place
    tool: Tested | None = None
    title: str = ""
    suites: list[str] = []
    start: float = 0
    rerun: str = ""
    folder: str = ""
    diagnosis: list[str] = []
    diff: str = ""
    notes: list[str] = []
    attachments: list[str] = []
    phases: list[Phase] = []

    @property
    def name(self) -> str:
        return self.id + (f"@{self.build}" if self.build else "") + f"#{self.attempt}" * (self.attempt > 1)

    @property
    def summary(self) -> str:
        """Why it has this verdict, in a line or so."""
        if self.failure and self.verdict != "known-failure":
            return (f"{self.failure.at}: " if self.failure.at else "") + self.failure.message
        return self.reason or ""


class Run(BaseModel):
    """What is known about a run before it starts."""

    run: str = ""
    host: str = ""
    start: float = 0
    commit: str | None = None
    plan: str | None = None
    shard: int | None = None
    allow_skips: bool = False


class Results(Run):
    version: int = VERSION
    verdict: RunVerdict
    duration_s: float = 0
    problems: list[str] = []  # trouble with the run itself
    tools: list[Tested] = []
    scenarios: list[Result]

    @property
    def counted(self) -> list[Result]:
        return [result for result in self.scenarios if not result.retried]

    @property
    def tally(self) -> str:
        counts = Counter(result.verdict for result in self.counted)
        parts = [f"{counts[verdict]} {verdict}" for verdict in WORST_FIRST if counts[verdict]]
        retried = len(self.scenarios) - len(self.counted)
        return (", ".join(parts) or "nothing ran") + f" ({retried} inconclusive and retried)" * bool(retried)

    @property
    def advice(self) -> str:
        """What to add to the tally where skips alone keep the run from passing."""
        would_pass = overall(self.scenarios, True, False, bool(self.problems)) == "passed"
        return "; pass --allow-skips to accept skips" * (self.verdict == "inconclusive" and would_pass)

    def worst_first(self) -> list[Result]:
        return sorted(self.scenarios, key=lambda result: (result.retried, WORST_FIRST.index(result.verdict)))


def overall(results: list[Result], allow_skips: bool, interrupted: bool, troubled: bool) -> str:
    verdicts = {result.verdict for result in results if not result.retried}
    if interrupted:
        return "cancelled"
    if "failed" in verdicts:
        return "failed"
    unsure = verdicts - {*GREEN, *["skipped"] * allow_skips}
    return "inconclusive" if unsure or troubled or not verdicts & set(GREEN) else "passed"


def load(path: Path) -> Results:
    return load_versioned(path, Results, "results file", VERSION)


def load_versioned(path: Path, model: type[M], kind: str, newest: int) -> M:
    """Raises Invalid if the file is missing, cut short or from a newer Outlast."""
    try:
        data = json.loads(path.read_bytes())
        if (version := data["version"]) > newest:
            raise Invalid(f"{path} has the format version {version}; upgrade Outlast to read it")
        return model.model_validate(data)
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Invalid(f"{path} is truncated, or is not a {kind}") from None
