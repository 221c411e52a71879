"""A disposable host on which a draft is tried."""

from __future__ import annotations

import contextlib
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from outlast import interrupts
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.event_log import EventLog
from outlast.context.traps import Trap
from outlast.context.vocabulary import health, probing
from outlast.errors import Inconclusive, Invalid, Skipped
from outlast.files.document import Place
from outlast.files.profile import Verb
from outlast.hosts.protocol import Backend
from outlast.init.draft.guess import Guess, profile_text
from outlast.model.commands import Invocation
from outlast.player import stage
from outlast.player.job import Job
from outlast.player.scenario import Scenario
from outlast.player.setup import Setup
from outlast.redact import Redactor


class CommandFailed(Inconclusive):
    def __init__(self, verb: str, command: Command) -> None:
        ending = f"did not return within {command.limit:g}s" if command.timed_out else command.ending
        output = f"{command.stdout.redacted()}\n{command.stderr.redacted()}".strip()
        self.output = Redactor().brief(output)
        self.verb = verb
        self.command = command
        quoted = "".join(f"\n  | {line}" for line in self.output.splitlines())
        super().__init__(f"the {verb} command `{command.parts_started[-1]}` {ending}{quoted}")


@dataclass
class Trial:
    context: Context

    def run(self, verb: str | Verb, name: str, traps: Sequence[Trap] = ()) -> Command:
        commands = self.context.commands
        command = commands.finish(commands.start(self._invocation(verb, name), traps))
        self.context.look_again()
        return command

    def must_run(self, verb: str, name: str, traps: Sequence[Trap] = ()) -> Command:
        return _require_success(verb, self.run(verb, name, traps))

    def must_come_to_succeed(self, verb: str, name: str) -> Command:
        """A service may take a moment to start."""
        invocation = self._invocation(verb, name)
        command = health.run_until_success(self.context, invocation)
        if not command.succeeded and (more_s := self._more_time_to_start()):
            command = health.run_until_success(self.context, invocation, more_s)
        return _require_success(verb, command)

    def why_it_does_not_come_to_work(self, name: str, patient: bool = True) -> str | None:
        objection = self.objection({"works": {"name": name, "eventually": health.START_LIMIT_S}})
        if objection and patient and (more_s := self._more_time_to_start()):
            return self.objection({"works": {"name": name, "eventually": more_s}})
        return objection

    def what_runs(self) -> set[object]:
        """The tool's processes, and the containers that are running."""
        now = self.context.snapshots.refresh()
        return {*now.processes, *(key for key, container in now.containers.items() if container.state == "running")}

    def _more_time_to_start(self) -> float:
        """Only what is alive may still be starting."""
        return self.context.tool.profile.file.start_limit - health.START_LIMIT_S if self.what_runs() else 0

    def objection(self, probe: Mapping[str, object]) -> str | None:
        """Why this probe does not hold, or None if it does."""
        context = self.context
        context.look_again()
        try:
            probing.run_probe(context, context.vocabulary.call("probe", Place(context.tool.profile.path, 1, probe)))
        except AssertionError as failure:
            return str(failure)
        return None

    def _invocation(self, verb: str | Verb, name: str) -> Invocation:
        tool = self.context.tool
        return tool.invocation(tool.verb(verb) if isinstance(verb, str) else verb, self.context.instance(name))


def _require_success(verb: str, command: Command) -> Command:
    if not command.succeeded:
        raise CommandFailed(verb, command)
    return command


@contextlib.contextmanager
def undo_stack() -> Iterator[contextlib.ExitStack[bool | None]]:
    """An ExitStack whose unwinding no signal cuts short."""
    undo = contextlib.ExitStack()
    try:
        yield undo
    finally:
        with interrupts.deferred():
            undo.close()


class Trials:
    """Starts the hosts of one `init`. They share what the profile's `setup` has installed."""

    def __init__(self, tool: str, backend: Backend, folder: Path, redactor: Redactor) -> None:
        self._tool = tool
        self._backend = backend
        self._folder = folder
        self.redactor = redactor
        self.use_the_kernel = False  # If true, each host has a guest to itself.

    @contextlib.contextmanager
    def of(self, guesses: Iterable[Guess], boots: bool = True) -> Iterator[Trial]:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        profile = folder / self._tool / "tool.yaml"
        profile.parent.mkdir()
        profile.write_text(profile_text([Guess("registry", "none"), *guesses]), encoding="utf-8")
        job = Job(Scenario.unlisted(profile, profile, test="draft"), uses_the_kernel=self.use_the_kernel)
        try:
            job.scenario.check()
        except Invalid as error:
            raise Invalid(str(error).partition(": ")[2]) from None  # The file that it names is about to go.
        with undo_stack() as undo:
            log = undo.enter_context(contextlib.closing(EventLog(folder / "scenarios" / "draft", self.redactor)))
            setup = Setup(job, self._backend, log)
            try:
                host = undo.enter_context(contextlib.closing(setup.open_host()))
                context = setup.prepare(host, log)
            except Skipped as skip:
                raise Invalid(str(skip).replace("name it with --exe", "give its path")) from None
            if boots:
                stage.first_boot(context)
            yield Trial(context)
