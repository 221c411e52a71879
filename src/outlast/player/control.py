"""The control: seeing `status` work on a healthy instance, so that a tolerated failure means something.

It has a host of its own, because `status` is not always read-only. Its outcome is kept in the run's folder, so one
control serves every scenario and worker of a run that has the same profile and build.
"""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock

from outlast.context import diffs
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.event_log import EventLog
from outlast.context.vocabulary import health, probing
from outlast.context.vocabulary.health import START_LIMIT_S
from outlast.errors import Inconclusive, Invalid
from outlast.files.calls import Call
from outlast.files.document import Place
from outlast.hosts.protocol import Backend
from outlast.player import stage
from outlast.player.diagnosis import Checkpoint
from outlast.player.job import Job
from outlast.player.setup import Setup
from outlast.steps.commands import StepRunning

FOLDER = "controls"


@dataclass(frozen=True)
class Finding:
    """Why the control did not show that `status` works."""

    message: str
    output: str = ""
    made_instance: bool = True


@dataclass(frozen=True)
class Control:
    job: Job
    backend: Backend
    log: EventLog  # This is the scenario's own log.
    build: str | None

    def run(self, set_up_steps: list[Call]) -> Finding | None:
        """Return None if `status` works.

        The instance is made by `create` alone. If that is not enough, it is made by the scenario's own first steps.
        """
        ways = []
        profile = self.job.scenario.profile
        if "create" in profile.file.verbs:
            create = Place(profile.path, profile.place.at("verbs", "create").line, {"tool": "create"})
            ways.append([self.job.scenario.vocabulary.call("step", create)])
        if set_up_steps and [_written(steps) for steps in ways] != [_written(set_up_steps)]:
            ways.append(set_up_steps)
        for steps in ways or [[]]:
            finding = self._run_once_for_the_run(steps)
            if finding is None or finding.made_instance:
                break
        return finding

    def _run_once_for_the_run(self, steps: list[Call]) -> Finding | None:
        scenario = self.job.scenario
        identity = [str(scenario.profile_path), str(self.job.program), self.build, scenario.variables, _written(steps)]
        key = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]
        folder = self.log.folder.parents[1] / FOLDER / f"{scenario.tool}-{key}"
        folder.mkdir(parents=True, exist_ok=True)
        saved = folder / "outcome.json"
        with FileLock(folder / "lock"):
            if saved.exists():
                outcome = json.loads(saved.read_text())
                # A retry is meant to find out afresh.
                if outcome is None or not self.job.retry_of:
                    return Finding(**outcome) if outcome else None
            finding = self._run_on_a_new_host(steps, folder)
            saved.write_text(json.dumps(asdict(finding) if finding else None))
            return finding

    def _run_on_a_new_host(self, steps: list[Call], folder: Path) -> Finding | None:
        setup = Setup(self.job, self.backend, self.log)
        with (
            contextlib.closing(EventLog(folder, self.log.redactor)) as log,
            contextlib.closing(setup.open_host()) as host,
        ):
            context = setup.prepare(host, log)
            try:
                return _make_instance(context, steps) or _ask_status(context, self.build)
            finally:
                stage.clear(context, tidy=host.shared)


def set_up_steps(context: Context, steps: list[Call]) -> list[Call]:
    """The steps with which a scenario made its first instance, if nothing before them did any harm."""
    harmless = list(itertools.takewhile(lambda call: _is_harmless(context, call), steps))
    runs_of_tool = [index for index, call in enumerate(harmless) if call.definition.name == "tool"]
    creations = [index for index in runs_of_tool if getattr(_options(context, harmless[index]), "verb", "") == "create"]
    last = next(iter(creations or runs_of_tool), -1)
    return harmless[: last + 1]


def _is_harmless(context: Context, call: Call) -> bool:
    if call.definition.name in ("write-file", "put-data"):
        return True
    try:
        options = _options(context, call)
    except Invalid:
        return False
    return isinstance(options, StepRunning) and not options.given("exit", "interrupt", "background")


def _options(context: Context, call: Call) -> object:
    return call.options(context.tool.values())


def _written(steps: list[Call]) -> list[str]:
    return [call.text({}) for call in steps]


def _output(context: Context, command: Command) -> str:
    """This has both ends, because a crash names its cause first in some languages and last in others."""
    return context.redactor.brief(f"{command.stdout.redacted()}\n{command.stderr.redacted()}".strip())


def _make_instance(context: Context, steps: list[Call]) -> Finding | None:
    try:
        stage.first_boot(context)
        for call in steps:
            probing.invoke(context, call, call.options(context.tool.values()))
    except (AssertionError, Inconclusive, Invalid) as error:
        output = _output(context, context.commands.last) if context.commands.last else ""
        message = context.redactor.brief(f"no healthy instance could be made to try it on: {error}")
        return Finding(message, output, made_instance=False)
    return None


def _ask_status(context: Context, build: str | None) -> Finding | None:
    name = context.instances.used[-1] if context.instances.used else None
    status = context.tool.invocation(context.tool.verb("status"), name, build)
    command = health.run_until_success(context, status, START_LIMIT_S)
    if command.succeeded:
        return None
    ending = "did not return" if command.timed_out else command.ending
    return Finding(f"it {ending} on a healthy instance too", _output(context, command))


def require_a_sign_of_life(context: Context, history: list[Checkpoint]) -> None:
    """A program that does nothing harms nothing either, and so would pass for the fix of any bug."""
    commands = [command for command in context.commands.all if command.invocation.verb is not None]
    is_all_its_own = [command for command in commands if all(part.owner == "tool" for part in command.parts_started)]
    if any(command.tail() for command in is_all_its_own) or context.tracer.timeline.calls:
        return
    for before, after in itertools.pairwise(history):
        changes = diffs.readable_changes(before.snapshot, after.snapshot) if after.doer == "the tool" else []
        if any(change.key not in context.commands.glue.paths for change in changes):
            return
    raise Inconclusive(f"{context.tool.executable} printed nothing and changed nothing, so it has shown no fix")
