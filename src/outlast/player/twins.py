"""A story's twin: the same set-up and verb with no fault, played twice before the story itself.

What was learnt is kept in the run's folder, so one twin serves every story and worker of a run that needs it.
"""

from __future__ import annotations

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from outlast.context import effects, event_log
from outlast.errors import Inconclusive
from outlast.files.calls import Call
from outlast.files.document import Place
from outlast.files.manifest import Manifest, Phase
from outlast.model.events import Recorded
from outlast.model.instructions import VERB_ID, Instruction
from outlast.model.twins import Twin
from outlast.player.job import Job
from outlast.promises.plot import Plot
from outlast.promises.probes import PromisesOptions

FOLDER = "twins"
PHASE = "twin"


@dataclass(frozen=True)
class TwinStory:
    """The twin that one phase of a manifest needs."""

    job: Job
    manifest: Manifest
    plot: Plot
    order: tuple[str, str] | None = None  # For a race on one instance, these verbs are run one after the other.

    def phases(self) -> list[Phase]:
        """The set-up as it is written, and then a phase that records the verb and a second run of it."""
        phases = []
        steps_left = self.plot.start
        for phase in self.manifest.phases:
            if len(phase.do) > steps_left:
                break
            phases.append(phase)
            steps_left -= len(phase.do)
        records = [self._record(each, phase.place) for each in self._records()]
        return [*phases, Phase(PHASE, phase.place, [*phase.do[:steps_left], *records], [], [])]

    def _records(self) -> list[Instruction]:
        if self.order is None:
            return records_of(self.plot.verb_call, trace=False)
        options = {**self.plot.verb_call, "exit": "any", "ask-works": True, "trace": False}
        return [Instruction("record", {**options, "verb": verb}) for verb in self.order]

    def _record(self, step: Instruction, place: Place) -> Call:
        return self.manifest.vocabulary.unshadowed.call("step", Place(place.path, place.line, step.written))

    def file(self, run_folder: Path) -> Path:
        scenario = self.job.scenario
        set_up = [step.written for step in self.plot.steps[: self.plot.start]]
        verb = {key: value for key, value in self.plot.verb_call.items() if key != "timeout"}
        if self.order:
            verb["verb"] = self.order
        identity = [str(scenario.profile_path), str(self.job.program), scenario.variables, set_up, verb]
        key = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:12]
        (run_folder / FOLDER).mkdir(parents=True, exist_ok=True)
        return run_folder / FOLDER / f"{scenario.tool}-{key}.json"


def records_of(verb_call: dict[str, object], trace: bool, in_daemons: bool = False) -> list[Instruction]:
    """The steps of a twin. The second run shows what a verb does when a person runs it again."""
    tracing = {"trace": trace, "in-daemons": in_daemons}
    first = Instruction("record", {"id": VERB_ID, **verb_call, "ask-works": True, **tracing})
    if verb_call["verb"] in ("destroy", "status"):
        return [first]
    return [first, Instruction("record", {**verb_call, "exit": "any", "trace": False})]


def needed_by(job: Job) -> Iterator[tuple[str, TwinStory]]:
    """Each twin that the promises of some phase need, by its key in `History.twins`."""
    manifest = job.scenario.manifest
    for number, phase in enumerate(manifest.phases if manifest else [], 1):
        assert manifest
        for call in (*phase.require, *phase.expect):
            if issubclass(call.definition.options, PromisesOptions):
                options = call.options_as_written()
                assert isinstance(options, PromisesOptions)
                plot = _plot(manifest.phases[:number], options.since)
                if options.needs_twin(plot):
                    yield phase.name, TwinStory(job, manifest, plot)
                for first, second in options.orders(plot):
                    yield f"{phase.name}/{first}", TwinStory(job, manifest, plot, (first, second))


def _plot(phases: list[Phase], since: str | None) -> Plot:
    return Plot.of({phase.name: [call.instruction({}) for call in phase.do] for phase in phases}, since)


def get(story: TwinStory, run_folder: Path, play: Callable[[list[Phase], Path], str | None]) -> Twin | str:
    """Return the twin, or why there is none. `play` plays phases with a log in a folder, and says what went wrong."""
    file = story.file(run_folder)
    with FileLock(file.with_suffix(".lock")):
        if not file.exists():
            runs = []
            for number in (1, 2):
                # A twin that failed is played again for the next story, and that try has a folder of its own.
                tries = len(list(file.parent.glob(f"{file.stem}-{number}.*")))
                folder = file.with_name(f"{file.stem}-{number}.{tries + 1}")
                problem = play(story.phases(), folder)
                runs.append(recordings_in(folder, PHASE))
                if not runs[-1]:
                    return problem or "nothing was recorded"
            file.write_text(effects.twin_of(*runs).model_dump_json())
        return Twin.model_validate_json(file.read_text())


def share(job: Job, run_folder: Path, twin: Twin) -> None:
    """Keep a twin for later stories. It was learnt from two runs of this job, whose last phase has `records_of`."""
    manifest = job.scenario.manifest
    if manifest is None:
        raise Inconclusive("only a manifest has a twin")
    story = TwinStory(job, manifest, _plot(manifest.phases, None))
    story.file(run_folder).write_text(twin.model_dump_json())


def recordings_in(folder: Path, phase_name: str) -> list[Recorded]:
    """The set-up may have a `record` step of its own, which is left out."""
    phase = None
    found = []
    for event in event_log.read(folder):
        phase = event.message if event.event == "phase-start" else phase
        if isinstance(event, Recorded) and phase == phase_name:
            found.append(event)
    return found
