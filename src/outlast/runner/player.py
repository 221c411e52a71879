"""Playing a scenario: phases of steps and probes, in the design's order, down to one verdict.

A manifest is played through the same methods that a Python scenario calls on its `scenario` fixture.
"""

from __future__ import annotations

import contextlib
import dataclasses
import inspect
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from outlast.errors import Failed, Inconclusive, Invalid, NotApplicable, Skipped, Subject
from outlast.files.calls import Call, Kind
from outlast.files.document import Place
from outlast.hosts import engine
from outlast.hosts.protocol import Backend, Host
from outlast.redact import Redactor
from outlast.runner import diagnosis, stage
from outlast.runner.job import Job
from outlast.runtime import snapshot
from outlast.runtime.command import CANNOT_RUN
from outlast.runtime.context import Context
from outlast.runtime.event_log import EventLog
from outlast.runtime.snapshot import Snapshot
from outlast.runtime.tool import Tool
from outlast.vocabulary import probing

Written = Call | str | dict[str, Any]


@dataclass(frozen=True)
class Trouble:
    """Something that keeps a scenario from passing."""

    verdict: str
    message: str
    phase: str | None = None
    probe: str | None = None  # the name of the step or probe
    id: str | None = None
    where: str | None = None
    expected: str | None = None
    observed: str | None = None

    @property
    def at(self) -> tuple[str | None, str | None]:
        return self.phase, self.id or self.probe


class Player:
    def __init__(self, job: Job, folder: Path) -> None:
        self.job = job
        self.redactor = Redactor()
        for name in job.scenario.profile.file.secrets:
            self.redactor.add(name, os.environ.get(name, ""))
        self.log = EventLog(folder, self.redactor)
        self.troubles: list[Trouble] = []  # the first is the headline
        self.verdict: str | None = None
        self._host: Host | None = None
        self._context: Context | None = None
        self._phase: str | None = None
        self._set_up = False
        self.checks = 0  # how many `expect` probes had something to say; a Python scenario's asserts count too
        self._watched: list[Call] = []
        self._history: list[diagnosis.Moment] = []
        self._subjects: dict[Trouble, Subject] = {}
        self._ended = False
        self.log.emit("scenario-start", job.name, title=job.scenario.title)

    # What a Python scenario uses.

    @property
    def context(self) -> Context:
        if self._context is None:
            raise Inconclusive("the scenario has no host")
        return self._context

    @property
    def host(self) -> Host:
        return self.context.host

    @property
    def tool(self) -> Tool:
        return self.context.tool

    @property
    def name(self) -> str:
        """The value of `${{ name }}`."""
        return self.context.values["name"]

    @contextlib.contextmanager
    def phase(self, name: str, set_up: bool = False) -> Iterator[None]:
        """In a `set_up` phase, as in a manifest's phase with no `expect`, a step that goes wrong is inconclusive."""
        if self._phase is not None or name in self.context.baselines:
            raise Inconclusive(f"the phase '{name}' is inside another, or its name is already in use")
        self._phase, self._set_up = name, set_up
        self.log.emit("phase-start", name)
        self.host.sync()
        self.context.baselines[None] = self._remembered()
        self._history.append(diagnosis.Moment.of(self.context, name, None))
        yield
        self.context.baselines[name] = self._remembered()
        self.log.emit("phase-end", name)
        self._phase = None

    def do(self, *steps: Written) -> None:
        """Run steps, each written as in a manifest: `"reboot"` or `{"tool": "create"}`."""
        for call in self._calls("step", steps):
            trouble = self._attempt("do", call)
            self._stop_at([trouble] if trouble else [])

    def require(self, *probes: Written) -> None:
        self._check("require", self._calls("probe", probes))

    def expect(self, *probes: Written) -> None:
        self._check("expect", self._calls("probe", probes))

    def watch(self, *probes: Written) -> None:
        """Announce probes that compare something which snapshots do not hold, such as a volume's data."""
        self._watched += self._calls("probe", probes, in_phase=False)

    # What the plugin uses.

    def start(self, backend: Backend) -> None:
        self._host = stage.open_host(self.job, backend)
        self.log.emit("host", self._host.name, boot_id=self._host.agent.facts["boot_id"])
        self._context = stage.prepare(self.job, self._host, self.log)
        self.log.emit("tool", self.tool.executable, "debug", version_text="unknown")
        stage.first_boot(self._context)

    def play(self) -> None:
        manifest = self.job.scenario.manifest
        assert manifest
        self._watched = [call for phase in manifest.phases for call in phase.require + phase.expect]
        for phase in manifest.phases:
            with self.phase(phase.name, set_up=not phase.expect):
                self.do(*phase.do)
                self.require(*phase.require)
                self.expect(*phase.expect)

    def conclude(self, error: BaseException | None, where: str | None = None) -> str:
        """Settle the verdict, given how the story ended, and gather evidence while the host is still there."""
        if error and not self.troubles:
            self.troubles.append(dataclasses.replace(self._trouble(error, None), where=where))
        if self._context and all(trouble.verdict == "failed" for trouble in self.troubles):
            self._doubt()
        self.verdict = self.troubles[0].verdict if self.troubles else "passed"
        if self._context and self.verdict in ("failed", "inconclusive"):
            diagnosis.gather(self._context, self._history, self._subjects.get(self.troubles[0]))
        self._apply_known_failure()
        self._emit_verdict("verdict")
        return self.verdict

    def mark_inconclusive(self, message: str) -> None:
        """Something went wrong around the story. That cannot leave the scenario green, nor replace its failure."""
        self.log.emit("note", message, "error")
        if self.verdict in (None, "passed", "known-failure"):
            self.verdict = "inconclusive"
            self.troubles.insert(0, Trouble("inconclusive", message))

    def close(self) -> None:
        """Clear the host and give it up. After an interrupt, a disposable host is simply dropped."""
        context, host, self._context, self._host = self._context, self._host, None, None
        try:
            if context and host:
                self.log.emit("teardown", "lifting faults and destroying instances", "debug")
                stage.clear(context, tidy=self.verdict is not None or host.shared)
        finally:
            if host:
                host.close()

    def end(self) -> None:
        if not self._ended:
            self._ended = True
            self._emit_verdict("scenario-end")
            self.log.close()

    def _calls(self, kind: Kind, written: tuple[Written, ...], in_phase: bool = True) -> list[Call]:
        if all(isinstance(one, Call) for one in written):
            return [one for one in written if isinstance(one, Call)]
        if in_phase and self._phase is None:
            raise Inconclusive('steps and probes go inside `with scenario.phase("name"):`')
        self.context.look_again()  # Python code may have changed the host since the last call
        caller = inspect.stack(0)[2]
        vocabulary = self.context.vocabulary
        calls = [vocabulary.call(kind, Place(Path(caller.filename), caller.lineno, one)) for one in written]
        for call in calls:
            if lacking := sorted({*call.definition.needs} - self.host.offers):
                raise Skipped(f"needs {', '.join(lacking)}, which the host '{self.host.name}' does not offer")
        return calls

    def _remembered(self) -> Snapshot:
        if self.job.scenario.test:
            self.context.look_again()
        known = len(self.context.names)
        for call in self._watched:
            with contextlib.suppress(Invalid):  # it uses a value that has not been captured yet
                for one in probing.with_nested(self.context, call):
                    probing.options_of(self.context, one).remember(self.context)
        # A probe that names a new instance widens the snapshot, and what was put in the old one is gone.
        return self.context.now if len(self.context.names) == known else self._remembered()

    def _check(self, section: str, calls: list[Call]) -> None:
        """All the host-side probes are asked. Runtime probes can repair damage, so each waits for all before it."""
        troubles: list[Trouble] = []
        for call in sorted(calls, key=lambda call: probing.is_runtime(self.context, call)):
            if troubles and probing.is_runtime(self.context, call):
                self._announce(section, call)
                self.log.emit("item-end", "an earlier probe did not pass", status="not-run")
            elif trouble := self._attempt(section, call):
                troubles.append(trouble)
        self._stop_at(sorted(troubles, key=lambda trouble: trouble.verdict != "failed"))

    def _announce(self, section: str, call: Call) -> str:
        text = self.redactor.brief(call.text(self.tool.values()), 300)
        self.log.emit("item-start", text, section=section, name=call.definition.name, where=str(call.place))
        return text

    def _attempt(self, section: str, call: Call) -> Trouble | None:
        context, text = self.context, self._announce(section, call)
        trouble, status, seen, diff = None, "passed", "", ""
        try:
            if section == "do":
                context.call = call
                seen = str(probing.invoke(context, call, call.options(self.tool.values())) or "")
            else:
                seen = probing.ask(context, call)
            self.checks += section == "expect"
        except NotApplicable as reason:
            status, seen = "not-applicable", str(reason)
            if section == "do":
                trouble = self._trouble(Inconclusive(seen), call)
        except Exception as error:
            trouble = self._trouble(error, call)
            if trouble.verdict == "failed" and (section == "require" or self._set_up):
                trouble = dataclasses.replace(trouble, verdict="inconclusive")
            if isinstance(error, Failed) and error.subject:
                self._subjects[trouble] = error.subject
        if section == "do":
            context.look_again()
            diff = context.show(snapshot.readable_changes(self._history[-1].snapshot, context.now))
            self._history.append(diagnosis.Moment.of(context, self._phase or "", text))
        if trouble:
            sides = {"expected": trouble.expected, "observed": trouble.observed}
            self.log.emit("item-end", trouble.message, "error", status=trouble.verdict, diff=diff, **sides)
        else:
            self.log.emit("item-end", seen if isinstance(seen, str) else "", status=status, diff=diff)
        return trouble

    def _trouble(self, error: BaseException, call: Call | None) -> Trouble:
        if isinstance(error, AssertionError | Skipped):
            verdict = "skipped" if isinstance(error, Skipped) else "failed"
            message = str(error) or "an assertion failed"
        else:
            verdict, message = "inconclusive", str(error) if isinstance(error, Invalid) else engine.explain(error)
        sides = [getattr(error, side, None) for side in ("expected", "observed")]
        expected, observed = (self.redactor.brief(str(side)) if side else None for side in sides)
        name, label, where = (call.definition.name, call.id, str(call.place)) if call else (None, None, None)
        return Trouble(verdict, self.redactor.brief(message), self._phase, name, label, where, expected, observed)

    def _stop_at(self, troubles: list[Trouble]) -> None:
        """They stay on record, so a Python scenario that catches the exception is still not green."""
        if troubles:
            self.troubles += troubles
            raise (Failed if troubles[0].verdict == "failed" else Inconclusive)(troubles[0].message)

    def _emit_verdict(self, event: str) -> None:
        verdict = self.verdict or "cancelled"
        headline = self.troubles[0] if self.troubles and self.verdict else None
        failure = headline and {key: value for key, value in dataclasses.asdict(headline).items() if key != "verdict"}
        level = "debug" if event == "verdict" else {"passed": "info", "failed": "error"}.get(verdict, "warn")
        self.log.emit(event, verdict, level, verdict=verdict, failure=failure)  # type: ignore[arg-type]

    def _doubt(self) -> None:
        """A story whose trap or background command never acted, or that checked nothing, proves nothing."""
        try:
            self.context.faults.check_traps()
            for command in self.context.pending:
                if command.done and command.code in CANNOT_RUN:
                    raise Inconclusive(f"the background command `{command.invocation}` {command.ending}")
        except Inconclusive as error:
            headline = self.troubles[0] if self.troubles else Trouble("inconclusive", "")
            message = f"{error}, so this may mean nothing: {headline.message}" if self.troubles else str(error)
            self.troubles.insert(0, dataclasses.replace(headline, verdict="inconclusive", message=message))
        if not self.troubles and not self.checks:
            self.troubles.append(Trouble("inconclusive", "nothing was checked: no `expect` probe applied to this tool"))

    def _apply_known_failure(self) -> None:
        known = self.job.scenario.listing.known_failure
        if not known or self.job.build or self.verdict not in ("passed", "failed"):
            return
        place = self.job.scenario.locate(known.at)
        if elsewhere := [trouble for trouble in self.troubles if trouble.at != place]:
            message = f"{elsewhere[0].message} (the known failure is at {known.at}, not here)"
            self.troubles.insert(0, dataclasses.replace(elsewhere[0], message=message))
        elif self.troubles:
            self.verdict = "known-failure"
        else:
            where = str(self.job.scenario.place) if self.job.scenario.place else None
            message = f"the known failure at {known.at} did not happen; if it is fixed, remove it from the catalogue"
            self.verdict = "failed"
            self.troubles.append(Trouble("failed", message, *place, where=where))
