"""What a step or probe is given: the host, the tool, and the scenario so far."""

from __future__ import annotations

import dataclasses
import fnmatch
import re
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

from docker import APIClient

from outlast.errors import Failed, Inconclusive, unknown
from outlast.files.calls import Call, Vocabulary
from outlast.files.profile import Boot
from outlast.hosts.protocol import Host
from outlast.runtime import output, snapshot
from outlast.runtime.command import Command, Invocation, Trap, name_holders
from outlast.runtime.event_log import EventLog
from outlast.runtime.faults import Faults
from outlast.runtime.snapshot import Snapshot
from outlast.runtime.tool import Tool

FLUSH_EVERY_S = 1.0
REPORT_LIMIT_S = 30.0  # how long after a command's own limit the agent may take to report on it


class Context:
    def __init__(self, host: Host, tool: Tool, values: dict[str, str], log: EventLog, vocabulary: Vocabulary) -> None:
        self.host, self.tool, self.values, self.log, self.vocabulary = host, tool, values, log, vocabulary
        self.redactor = log.redactor
        self.faults = Faults()
        self.changed = threading.Event()  # set whenever the host reports something
        self.call: Call | None = None  # the step or probe that is running
        self.names: list[str] = []  # the instances that have been named
        self.used: list[str] = []  # those that a command was run for
        self.started: list[Command] = []  # every command, for whatever reason
        self.commands: dict[str | None, Command] = {}  # those of steps, by id; None is the last
        self.pending: dict[Command, Callable[[], str]] = {}  # background commands, with what a `wait` must check
        self.steps_commands: list[Command] = []
        self.kept: dict[Any, Any] = {}  # whatever a step wants to find again
        self.seeded: set[str] = set()  # the files in which a step itself put a secret
        self.watch_arguments = False
        self.argument_leaks: dict[str, str] = {}  # a secret's name, and the program that was given it
        self.planted: set[str] = set()  # the secrets that a command was given
        self.baselines: dict[str | None, Snapshot] = {}  # by the phase that they end; None is this phase's start
        self.first_look: Snapshot | None = None  # while a probe `stays`
        self._now: Snapshot | None = None
        self._proxying = False
        self.instance(None)

    @property
    def docker(self) -> APIClient:
        return self.host.docker

    def path(self, written: str) -> str:
        """An absolute path on the host, to read."""
        return self.tool.path(written)

    def own_path(self, written: str) -> str:
        """An absolute path on the host, to change. On a shared host it must be inside a HOME that the run made."""
        path = self.path(written)
        if self.host.shared:
            real, home = (self.host.agent.call("resolve", path=one) for one in (path, self.host.home))
            if not self.host.own_home or not real.startswith(f"{home}/"):
                raise Inconclusive(f"refusing to change {written} on a shared host: it is outside the run's own HOME")
        return path

    def instance(self, name: str | None, used: bool = False) -> str:
        """The instance that `name` means, which from now on is watched and, if `used`, destroyed at the end."""
        name = name or self.values["name"]
        if name not in self.names:
            labels = self.tool.labels(name) if self.tool.profile.file.containers else None
            selector = name if labels is None else " ".join([*labels, *labels.values()])
            if self.host.shared and self.values["name"] not in selector:
                what = f"the instance '{name}'" if labels is None else f"the selector {labels}"
                raise Inconclusive(f"refusing {what} on a shared host: it must contain ${{{{ name }}}}")
            if labels:
                self.host.own(labels)
            self.names.append(name)
            self.look_again()
        if used and name not in self.used:
            self.used.append(name)
            if not self.host.own_home and "destroy" in self.tool.profile.file.verbs:
                destroy = self.tool.invocation(self.tool.verb("destroy"), name)
                self.host.defer_cleanup(
                    destroy.argv, {key: destroy.env[key] for key in destroy.env.keys() - self.tool.secrets}
                )
        return name

    @property
    def now(self) -> Snapshot:
        """The host as it is. The host-side probes of one list all see the same snapshot."""
        if self._now is None:
            self._now = snapshot.take(self.host, self.tool, self.names)
        return self._now

    def look_again(self) -> None:
        self._now = None

    def baseline(self, since: str | None) -> Snapshot:
        """The host at the start of this phase, or at the end of the phase named."""
        if since not in self.baselines:
            raise Inconclusive(unknown("earlier phase", since, filter(None, self.baselines)))
        return self.baselines[since]

    def containers(
        self, name: str | None = None, role: str | None = None, pattern: str | None = None, at: Snapshot | None = None
    ) -> list[dict[str, Any]]:
        """An instance's containers in any state, narrowed by role and by a pattern for their names."""
        labels = self.tool.labels(self.instance(name), role)
        found = [one for one in (at or self.now)["containers"].values() if labels.items() <= one["labels"].items()]
        return sorted((one for one in found if fnmatch.fnmatchcase(one["name"], pattern or "*")), key=_name)

    def command(self, name: str | None) -> Command:
        """The command of the step with this id, or of the last such step."""
        if name not in self.commands:
            raise Inconclusive(
                unknown("command id", name, filter(None, self.commands)) if name else "no command has run"
            )
        return self.commands[name]

    def short(self, path: str) -> str:
        return snapshot.short(path, self.host.home)

    def show(self, changes: list[snapshot.Change]) -> str:
        return snapshot.show(changes, self.redactor, self.host.home)

    def start(self, invocation: Invocation, traps: Sequence[Trap] = (), awaited: str | None = None) -> Command:
        """Start a command, with its output going through the sink."""
        if self.call and self.call.definition.kind == "probe":
            invocation = dataclasses.replace(invocation, env=self.tool.past_traps(invocation.env))
        spent = sum(command.stdout.kept + command.stderr.kept for command in self.started)
        keep = output.KEEP if spent < output.BUDGET else output.KEEP_WHEN_SPENT
        stem = self.log.folder / f"{len(self.started) + 1:03d}"
        stdout, stderr = (output.Capture(stem.with_suffix(f".{s}.txt"), self.redactor, keep) for s in ("out", "err"))
        command = Command(invocation, stdout, stderr, self.changed)
        command.awaited = re.compile(awaited) if awaited else None
        self.started.append(command)
        given = " ".join([*invocation.argv, *invocation.env.values(), invocation.stdin])
        self.plant(given)
        self.log.emit("command-start", str(invocation), "debug", file=stem.name)
        if self.watch_arguments:
            traps = [*traps, Trap("exec .*", "note", onward=True, kinds=("exec",), heard=self._scan_arguments)]
        command.start(self.host.agent, list(traps))
        return command

    def plant(self, text: str) -> bool:
        """Note which secrets the tool is being given in `text`, and say whether there are any."""
        found = self.redactor.leaks(text.encode(errors="replace"))
        self.planted |= found
        return bool(found)

    def finish(self, command: Command) -> Command:
        """Wait for a command, whose limit the agent enforces."""
        if not self.wait_for(lambda: command.done, (command.invocation.limit or 0) + REPORT_LIMIT_S):
            raise Inconclusive(f"the host did not report on `{command.invocation}`")
        self.report(command)
        if command.lost:
            raise Inconclusive(f"`{command.invocation}` could not be followed: {command.lost}")
        return command

    def run(self, argv: list[str], limit: float = 60) -> Command:
        """Run a command line in the tool's environment. The caller judges `code`, `timed_out` and the output."""
        return self.finish(self.start(Invocation(argv, self.tool.environment(), self.host.home, limit=limit)))

    def report(self, command: Command) -> None:
        command.flush()
        if not command.reported:
            command.reported = True
            held = f"; its output pipes are held by {name_holders(command.holders)}" if command.holders else ""
            ending = ("was ended at its limit" if command.timed_out else command.ending) + held
            file = command.stdout.path.name.partition(".")[0]
            self.log.emit("command-end", ending, "debug", file=file, code=command.code, tail=command.tail())

    def wait_for(self, condition: Callable[[], object], seconds: float, poll: float = FLUSH_EVERY_S) -> bool:
        """Wait until `condition` holds. It is asked whenever the host reports something, and every `poll` seconds."""
        deadline = time.monotonic() + seconds
        flush_at = time.monotonic() + FLUSH_EVERY_S
        while True:
            self.changed.clear()
            if condition():
                return True
            if time.monotonic() >= deadline:
                return False
            if time.monotonic() >= flush_at:
                for command in self.started:
                    command.flush()
                flush_at = time.monotonic() + FLUSH_EVERY_S
            self.changed.wait(min(poll, max(deadline - time.monotonic(), 0)))

    def trap_api(self, trap: Trap) -> None:
        """Set a trap in the proxy, and send the tool's connections there from now on."""
        agent, proxy = self.host.agent, f"{self.host.work}/proxy.sock"
        rule = trap.arm(agent, self.changed)
        agent.call("trap_api", topic=trap.topic, rule=rule, path=proxy, engine=self._engine_socket())
        if not self._proxying:
            agent.call("link", path=self.tool.socket, target=proxy)
            self._proxying = True

    def restart(self, how: Callable[[], None]) -> None:
        """Take the host down and up by `how`, confirm it by a new boot id, and start what its init system would."""
        before = self.host.agent.facts["boot_id"]
        how()
        after = self.host.agent.facts["boot_id"]
        if after == before:
            raise Inconclusive("the host did not go down: its boot id is the same")
        self.log.emit("boot", f"the boot id changed from {before} to {after}", boot_id=after)
        self.faults.rebooted()
        self.boot()

    def boot(self) -> None:
        self._proxying = False
        if "api-proxy" in self.host.offers:
            self.host.agent.call("link", path=self.tool.socket, target=self._engine_socket())
        for service in self.tool.profile.file.boot:
            self._start_service(service)

    def _start_service(self, service: Boot) -> None:
        invocation = self.tool.invocation(service)
        if service.ready:
            staying = Invocation(invocation.argv, invocation.env, invocation.cwd, invocation.stdin, limit=None)
            command = self.start(staying, awaited=service.ready)
            self.wait_for(lambda: command.seen_line is not None or command.done, service.timeout)
            if command.seen_line is None:
                self.report(command)
                raise Failed(
                    f"the boot command `{invocation}` never printed /{service.ready}/", observed=command.tail()
                )
            return
        command = self.finish(self.start(invocation))
        if command.timed_out or command.code != 0:
            ending = (
                "did not exit; if it stays in the foreground, give it `ready`" if command.timed_out else command.ending
            )
            raise Failed(f"the boot command `{invocation}` {ending}", observed=command.tail())

    def _engine_socket(self) -> str:
        return self.host.engine_env["DOCKER_HOST"].removeprefix("unix://")

    def _scan_arguments(self, call: str) -> None:
        for name in self.redactor.leaks(call.encode(errors="replace")):
            self.argument_leaks.setdefault(name, self.redactor.brief(call.removeprefix("exec "), 300))


def _name(container: dict[str, Any]) -> str:
    return str(container["name"])
