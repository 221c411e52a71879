"""The format of `results.json`, and the rule that turns the scenarios' verdicts into the verdict of the run."""

from __future__ import annotations

import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Literal, TypeVar, get_args

from pydantic import BaseModel, SerializerFunctionWrapHandler, model_serializer

from outlast.errors import Invalid
from outlast.model.verdicts import GREEN, WORST_FIRST, RunVerdict, Status, Verdict

ModelT = TypeVar("ModelT", bound=BaseModel)
VERSION = 1
FILE = "results.json"
MOST_FILES_NAMED = 5
NO_CAUSE = "No cause has been proved."
ID_DIGITS = 8  # An id that an earlier release gave has six.
MOST_POSSIBLE_IDS = 300
PREVIOUS_RELEASE = "(the previous release)"  # This follows the name of a tool that scenarios upgraded from.


# What a user suffers.
Harm = Literal["lost data", "does not work", "cannot be rerun", "undone", "leftovers"]
WORST_HARM_FIRST: tuple[Harm, ...] = get_args(Harm)


class BreachId(BaseModel):
    """The identity of a broken promise, or of a question about one. It is the same from run to run."""

    promise: str
    subject: str  # This names the thing, with NAME for any instance and `*` for an id.
    fault: str | None = None  # This is the name of the scenario's fault, if it has one.
    harm: Harm
    verb: str | None = None

    @property
    def as_seen(self) -> tuple[str, str]:
        """The promise and the subject. A container that dies soon after its start may be caught at either moment."""
        has_died = self.promise == "census" and self.subject.startswith("the state of the container")
        return ("works", "the instance") if has_died else (self.promise, self.subject)


def digest(kind: str, *identity: str) -> str:
    """The id of a finding."""
    return f"{kind}-{hashlib.sha256(json.dumps([kind, *identity]).encode()).hexdigest()[:ID_DIGITS]}"


def is_among(finding: str, possible_ids: Collection[str]) -> bool:
    """A bare kind stands for every id of that kind."""
    return finding in possible_ids or finding.rpartition("-")[0] in possible_ids


def is_of_an_earlier_release(finding: str) -> bool:
    """No failure has such an id now, so only its manifest says what it stands for."""
    return bool(re.fullmatch(r".+-[0-9a-f]{6}", finding))


class Cause(BaseModel):
    """What the tool did wrong, as a replay with its cure has shown. The kind and the subject say which cure."""

    kind: str
    subject: str  # This is written like that of a breach.
    sentence: str
    remedy: str

    @property
    def id(self) -> str:
        return digest(self.kind, self.subject)


class TraceRow(BaseModel):
    """One line of a scenario's trace, beside the line of the baseline's that is like it. Either may be empty."""

    by: str = ""  # This names the verb and the process.
    call: str = ""
    twin: str = ""  # This is the baseline's call. Stored results fix its name.
    mark: Literal["", "fault", "unsynced", "gap"] = ""
    is_blamed: bool = False


class Settlement(BaseModel):
    """A question or a finding, with the lines under the profile's `sweep.waive` that say it is by design."""

    id: str
    message: str
    waivers: list[str]
    is_a_question: bool = False


class Output(BaseModel):
    """A command that a step or probe ran."""

    line: str
    verb: str | None = None
    ending: str = "did not end"
    tail: str = ""
    files: list[str] = []  # These hold its stdout and stderr, and are in the scenario's folder.


class Failure(BaseModel):
    """Why a scenario did not pass, and where."""

    phase: str | None = None
    probe: str | None = None  # This is the name of the probe, or of the step.
    id: str | None = None
    message: str
    where: str | None = None  # This is a file and a line, such as "manifests/reboot.yaml:9".
    expected: str | None = None
    observed: str | None = None
    breach: BreachId | None = None
    cause: Cause | None = None
    # If the tool is to blame, this is the id of the bug: that of its cause or, if none is proved, of its symptom.
    finding: str | None = None
    symptom: str | None = None  # This id is made of what went wrong, the verb and the kind of fault.
    possible_ids: list[str] = []  # Its cause would have one of these. See `is_among`.
    verb: str | None = None
    fault: str | None = None
    commands: list[Output] = []  # The probe has run these. The last has failed, if any has.
    logs: dict[str, str] = {}  # These are the last lines of the tool's logs.
    holds_on: dict[
        str, bool
    ] = {}  # After a power cut, it has been replayed on these file systems, with their defaults.
    script: str | None = None  # This shows it with no Outlast.

    @property
    def at(self) -> str:
        """The place as a catalogue writes it, `phase/probe`. A part that is not known is left out."""
        parts = (self.phase, self.id or self.probe)
        return "/".join(part for part in parts if part)


class Item(BaseModel):
    """A step or probe that was started. It counts as cancelled until it has ended."""

    section: str
    name: str
    text: str
    where: str
    start: float
    duration_s: float = 0
    status: Status = "cancelled"
    message: str = ""
    expected: str | None = None
    observed: str | None = None
    diff: str = ""
    commands: list[Output] = []


class Phase(BaseModel):
    """A phase that was started. It counts as cancelled until it has ended."""

    name: str
    start: float
    duration_s: float = 0
    status: Status = "cancelled"
    items: list[Item] = []


class Enclosure(BaseModel):
    """A file that a bug report would need. It has a digest if it can be sent, and otherwise a reason."""

    name: str
    sha256: str | None = None
    why_not: str | None = None


class Tested(BaseModel):
    """The executable under test. It has no path if the scenario ended before it was found."""

    name: str
    path: str | None = None
    version: str | None = None
    files: list[Enclosure] = []  # These come with it. A finding keeps them for as long as sweeps are resumed.

    @model_serializer(mode="wrap")
    def _without_an_empty_list(self, serialize: SerializerFunctionWrapHandler) -> dict[str, object]:
        """Most scenarios have nothing to report, and so never look at the files."""
        return {key: value for key, value in serialize(self).items() if value != []}


class Fingerprint(BaseModel):
    """More about the executable, which is known if it is a file of the machine that Outlast runs on."""

    sha256: str
    from_suite: str  # This is the path to it from the suite's root.


# A host is "as new" if it has had no fault, and no look can tell it from one that has only had its set-up.
Wear = Literal["as new", "used", "with an instance"]


class Result(BaseModel):
    """The result of one job. It is identified by `id`, `host`, `build` and `attempt`."""

    id: str
    verdict: Verdict
    host: str
    kernel: str | None = None  # On the host `vm`, this names the guest's.
    duration_s: float = 0
    failure: Failure | None = None
    reason: str | None = None  # This says why it was skipped or cancelled, or what the known failure is.
    out_of_time: bool = False  # If true, it was skipped because the time budget of its run was spent.
    setup_failed: bool = False  # If true, it was skipped because the set-up had failed for an earlier scenario.
    recovery: str | None = None  # In a sweep, this outlines how the tool has recovered.
    host_used_by: str | None = None  # This scenario of the sweep had its host just before.
    has_cut_a_wait_short: bool = False  # So a failure may only mean that the tool is slow.
    has_left_its_instance: bool = False  # Its pass counts only if the scenario that has taken that over passes too.
    wear: Wear | None = None  # Its host was kept for another scenario, in this condition.
    # Only an earlier release's sweep has these: a digest of what the fault left, and the scenario that judged that.
    state: str | None = None
    judged_in: str | None = None
    build: str | None = None
    attempt: int = 1
    retried: bool = False  # If true, it has proved nothing, and a later attempt counts in its place.
    tool: Tested | None = None
    previous: Tested | None = None  # The scenario upgraded from this.
    fingerprint: Fingerprint | None = None
    title: str = ""
    suites: list[str] = []
    start: float = 0  # This is zero if it never started.
    rerun: str = ""
    folder: str = ""  # This holds its event log, and is relative to the run's folder.
    known: list[Failure] = []  # These are the known failures that it met.
    settlements: list[Settlement] = []
    diagnosis: list[str] = []
    trace: list[TraceRow] = []
    replays: list[str] = []  # These say what was tried to explain its failure, and how that went.
    diff: str = ""
    notes: list[str] = []
    attachments: list[str] = []
    phases: list[Phase] = []

    def name_its_finding(self, finding: str) -> None:
        """Its failure and the settlement of that had the id of the symptom until now, or of another finding."""
        assert self.failure
        for settlement in self.settlements:
            if settlement.id in (self.failure.symptom, self.failure.finding):
                settlement.id = finding
        self.failure.finding = finding

    @property
    def tools(self) -> list[Tested]:
        """The executables that it ran."""
        return [tool for tool in (self.tool, self.previous) if tool and tool.path]

    @property
    def id_with_build(self) -> str:
        return f"{self.id}@{self.build}" if self.build else self.id

    @property
    def name(self) -> str:
        """The name that reports show, such as `boxctl/survives-reboot@no-fsync#2`."""
        return f"{self.id_with_build}#{self.attempt}" if self.attempt > 1 else self.id_with_build

    @property
    def summary(self) -> str:
        """Why it has this verdict, in a line or so."""
        if not self.failure or self.verdict == "known-failure":
            return self.reason or ""
        if self.failure.at:
            return f"{self.failure.at}: {self.failure.message}"
        return self.failure.message


class Run(BaseModel):
    """What is known about a run before it starts."""

    run: str = ""
    host: str = ""
    start: float = 0
    commit: str | None = None
    modified: list[str] = []  # These tracked files differed from the commit.
    plan: str | None = None
    shard: int | None = None
    allow_skips: bool = False

    @property
    def modified_words(self) -> str:
        named, others = self.modified[:MOST_FILES_NAMED], self.modified[MOST_FILES_NAMED:]
        return ", ".join(named) + (f" and {len(others)} more" if others else "")


class Results(Run):
    """The whole of `results.json`."""

    version: int = VERSION
    verdict: RunVerdict
    duration_s: float = 0
    problems: list[str] = []  # These are problems with the run itself, and belong to no scenario.
    tools: list[Tested] = []
    scenarios: list[Result]

    @property
    def counted(self) -> list[Result]:
        """The results that no later attempt has replaced."""
        return [result for result in self.scenarios if not result.retried]

    @property
    def tally(self) -> str:
        """How many scenarios have each verdict, such as "1 failed, 2 passed"."""
        counts = Counter(result.verdict for result in self.counted)
        parts = [f"{counts[verdict]} {verdict}" for verdict in WORST_FIRST if counts[verdict]]
        tally = ", ".join(parts) or "nothing ran"
        retried = len(self.scenarios) - len(self.counted)
        if retried:
            tally += f" ({retried} inconclusive and retried)"
        return tally

    @property
    def advice(self) -> str:
        """What to add to the tally if skips alone keep the run from passing."""
        if self.verdict != "inconclusive":
            return ""
        with_skips_allowed = overall(self.scenarios, allow_skips=True, has_problems=bool(self.problems))
        return "; pass --allow-skips to accept skips" if with_skips_allowed == "passed" else ""

    def worst_first(self) -> list[Result]:
        """The results in the order in which reports list them. Those that were retried go last."""
        return sorted(self.scenarios, key=lambda result: (result.retried, WORST_FIRST.index(result.verdict)))


def overall(
    results: list[Result], allow_skips: bool = False, interrupted: bool = False, has_problems: bool = False
) -> RunVerdict:
    """The verdict of a run. It passes only if at least one scenario is green and nothing is in doubt."""
    verdicts = {result.verdict for result in results if not result.retried}
    if allow_skips:
        verdicts.discard("skipped")
    if interrupted:
        return "cancelled"
    if "failed" in verdicts:
        return "failed"
    if verdicts and verdicts.issubset(GREEN) and not has_problems:
        return "passed"
    return "inconclusive"


def load(path: Path) -> Results:
    return load_versioned(path, Results, "results file", VERSION)


def load_versioned(path: Path, model: type[ModelT], kind: str, newest: int) -> ModelT:
    """Read a JSON file that has a `version`. Raises Invalid if it is missing, cut short or from a newer Outlast."""
    try:
        data = json.loads(path.read_bytes())
        version = data["version"]
        if version > newest:
            raise Invalid(f"{path} has the format version {version}; upgrade Outlast to read it")
        return model.model_validate(data)
    except OSError as error:
        raise Invalid(f"{path}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise Invalid(f"{path} is truncated, or is not a {kind}") from None
