"""The baseline: the tool with no fault, played on hosts of its own.

Each part is kept in the run's folder, so it is played once for all the scenarios and workers of a run that need it.
"""

from __future__ import annotations

import functools
import hashlib
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from outlast.context import contents, event_log
from outlast.context.context import Context
from outlast.faults import reading
from outlast.files.calls import Call
from outlast.files.document import Place
from outlast.files.manifest import Phase
from outlast.model import record_files
from outlast.model.events import Recorded
from outlast.model.instructions import UPGRADE_STEP, VERB_ID, Instruction, instruction
from outlast.model.records import Baseline, Run
from outlast.model.trials import Trial
from outlast.player import recording
from outlast.player.job import Job
from outlast.player.promise_probes import PromisesOptions
from outlast.player.recorder import Recorder
from outlast.player.recovery import Recovery

FOLDER = "baselines"
PHASE = "baseline"
RUNS_OF_A_VERB = 2  # With two, what differs from run to run can be told from what does not.
# The runs start at least this far apart. Within one second, a digest of the time would look steady, as a git commit's.
RUNS_APART_S = 1.5


@dataclass(frozen=True, kw_only=True)
class Part:
    """Some phases with no fault, and how to get their records once they have been played."""

    phases: list[Phase]
    identity: object  # Parts of one job that have the same are the same.
    runs: int = 1
    finish: Callable[[Context], Run] | None = None  # By default, they are the records of its last `record` steps.

    @property
    def upgrades(self) -> bool:
        return any(call.definition.name == UPGRADE_STEP for phase in self.phases for call in phase.do)


# This plays a part once, with a log in a folder. Text says what went wrong.
Play = Callable[[Part, Path], Run | str]


def get(part: Part, job: Job, run_folder: Path, play: Play) -> list[Run] | str:
    """Return the part's runs, or why there are none."""
    file = _file_of(part, job, run_folder)
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            runs, next_start = [], 0.0
            for number in range(1, part.runs + 1):
                time.sleep(max(0, next_start - time.time()))
                next_start = time.time() + RUNS_APART_S
                # A part that failed is played again for the next scenario, and that try has a folder of its own.
                tries = len(list(file.parent.glob(f"{file.stem}-{number}.*")))
                run = play(part, file.with_name(f"{file.stem}-{number}.{tries + 1}"))
                if isinstance(run, str):
                    return run
                runs.append(run)
            _save(file, runs)
    return _load(file)


def _file_of(part: Part, job: Job, run_folder: Path) -> Path:
    """Records can be compared only if their tokens have one salt, which pytest-xdist's workers do not share."""
    scenario = job.scenario
    identity = [
        str(scenario.profile_path),
        str(job.program),
        str(job.previous_program) if part.upgrades else None,
        scenario.variables,
        contents.token_of("salt"),
        part.identity,
    ]
    key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]
    (run_folder / FOLDER).mkdir(parents=True, exist_ok=True)
    return run_folder / FOLDER / f"{scenario.tool}-{key}.jsonl"


def _save(file: Path, runs: Sequence[Run]) -> None:
    file.write_text("\n".join(map(record_files.dumps, runs)))


@functools.lru_cache(maxsize=32)
def _load(file: Path) -> list[Run]:
    return [record_files.loads(line) for line in file.read_text().splitlines()]


@dataclass(frozen=True)
class Plan:
    """The parts that the baseline of one phase of a manifest may have."""

    job: Job
    phases: list[Phase]  # The last is the one that asks about promises.
    trial: Trial

    @property
    def _steps(self) -> list[Instruction]:
        return [call.instruction({}) for phase in self.phases for call in phase.do]

    @property
    def verb_call(self) -> dict[str, object]:
        return reading.verb_call(self.trial, self._steps) if self.trial.verb else {}

    def verb(self) -> Part:
        return self._part(steps_of_a_verb(self.verb_call, trace=False), "verb", RUNS_OF_A_VERB)

    def order(self, verbs: tuple[str, str]) -> Part:
        return self._part(steps_of_an_order(self.verb_call, verbs), verbs, RUNS_OF_A_VERB)

    def restart(self, baseline: Baseline) -> Part:
        """The verb, if there is one, and then a clean reboot and the usual recovery."""
        verb = [Instruction("tool", {"id": VERB_ID, **self.verb_call})] if self.trial.verb else []
        steps = [*verb, instruction("reboot")]

        def recover(context: Context) -> Run:
            played = [step.instruction for step in context.history.steps]
            trial = reading.trial_in({"set-up": played[: -len(steps)], PHASE: played[-len(steps) :]}, since="set-up")
            record = recording.begin(context, trial)
            with context.checks.in_a_recovery():
                Recovery(Recorder(context, record, baseline, None), {}).play()
            return [record]

        return self._part(steps, "restart", finish=recover)

    def _part(
        self, steps: list[Instruction], kind: object, runs: int = 1, finish: Callable[[Context], Run] | None = None
    ) -> Part:
        """The set-up as it is written, and then a phase with these steps."""
        phases = []
        steps_left = self.trial.set_up_steps
        for phase in self.phases:
            if len(phase.do) > steps_left or phase is self.phases[-1]:
                break
            phases.append(phase)
            steps_left -= len(phase.do)
        own = [self._call(step, phase.place) for step in steps]
        phases.append(Phase(PHASE, phase.place, [*phase.do[:steps_left], *own], [], []))
        set_up = [step.written for step in self._steps[: self.trial.set_up_steps]]
        # An order of two verbs is the same whichever of them a race holds.
        left_out = ("timeout", "verb") if isinstance(kind, tuple) else ("timeout",)
        verb = {key: value for key, value in self.verb_call.items() if key not in left_out}
        return Part(phases=phases, identity=[kind, set_up, verb], runs=runs, finish=finish)

    def _call(self, step: Instruction, place: Place) -> Call:
        return self.job.scenario.vocabulary.unshadowed.call("step", Place(place.path, place.line, step.written))


def steps_of_a_verb(verb_call: dict[str, object], trace: bool, in_daemons: bool = False) -> list[Instruction]:
    """The second run shows what a verb does when a person runs it again."""
    tracing = {"trace": trace, "in-daemons": in_daemons}
    first = Instruction("record", {"id": VERB_ID, **verb_call, "ask-works": True, **tracing})
    if verb_call["verb"] in ("destroy", "status"):
        return [first]
    return [first, Instruction("record", {**verb_call, "exit": "any", "trace": False})]


def steps_of_an_order(verb_call: dict[str, object], verbs: tuple[str, str]) -> list[Instruction]:
    options = {**verb_call, "exit": "any", "ask-works": True, "trace": False}
    first, second = verbs
    return [
        Instruction("record", {"id": VERB_ID, **options, "verb": first}),
        Instruction("record", {**options, "verb": second}),
    ]


def plans_of(job: Job) -> Iterator[tuple[Plan, PromisesOptions]]:
    """There is one for each probe of the job's manifest that asks about promises."""
    phases = job.scenario.manifest.phases if job.scenario.manifest else []
    for number, phase in enumerate(phases, 1):
        for call in (*phase.require, *phase.expect):
            if issubclass(call.definition.options, PromisesOptions):
                options = call.options_as_written()
                assert isinstance(options, PromisesOptions)
                yield _plan(job, phases[:number], options.since), options


def _plan(job: Job, phases: list[Phase], since: str | None) -> Plan:
    if job.trial and sum(len(phase.do) for phase in phases) > job.trial.set_up_steps:
        return Plan(job, phases, job.trial)
    steps = {phase.name: [call.instruction({}) for call in phase.do] for phase in phases}
    return Plan(job, phases, reading.trial_in(steps, since))


def share(job: Job, run_folder: Path, runs: Sequence[Run], order: tuple[str, str] | None = None) -> None:
    """Keep these for later scenarios. They are runs of this job, which ends with the steps of a verb or an order."""
    assert job.scenario.manifest
    plan = _plan(job, job.scenario.manifest.phases, None)
    _save(_file_of(plan.order(order) if order else plan.verb(), job, run_folder), runs)


def recorded_in(folder: Path, phase: str) -> Run:
    """The records of the `record` steps of one phase. The set-up may have such a step of its own."""
    names = [event.record for event in recordings_in(folder, phase) if event.record]
    return [record_files.loads_with_baseline((folder / name).read_text())[0] for name in names]


def recordings_in(folder: Path, phase_name: str) -> list[Recorded]:
    phase = None
    found = []
    for event in event_log.read_what_counts(folder):
        phase = event.message if event.event == "phase-start" else phase
        if isinstance(event, Recorded) and phase == phase_name:
            found.append(event)
    return found
