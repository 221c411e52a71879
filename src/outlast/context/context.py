"""What a step or probe is given: the host, the tool, and the scenario so far."""

from __future__ import annotations

import dataclasses
import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from outlast.context import diffs, patterns
from outlast.context.boots import Boots
from outlast.context.checks import Checks
from outlast.context.command import Command
from outlast.context.commands import Commands
from outlast.context.contents import Contents
from outlast.context.curing import Curing
from outlast.context.event_log import EventLog
from outlast.context.faults import Faults
from outlast.context.history import History
from outlast.context.instances import Instances
from outlast.context.secrets import Secrets
from outlast.context.shims import Shims
from outlast.context.snapshots import Snapshots
from outlast.context.timeline import Run
from outlast.context.tolerated import ToleratedFailures
from outlast.context.tool import Tool
from outlast.context.tracing import Tracer
from outlast.context.traps import ApiProxy, Trap
from outlast.context.waiting import DEFAULT_POLL_S, Waiter
from outlast.errors import Inconclusive
from outlast.files.calls import Call, Vocabulary
from outlast.hosts.protocol import Host
from outlast.model import events
from outlast.model.commands import Invocation, SystemCall
from outlast.model.containers import Container
from outlast.model.facts import NAME
from outlast.model.snapshots import Snapshot

if TYPE_CHECKING:
    from docker import APIClient

MOMENT_S = 0.25


class Context:
    """The scenario's state lives in the objects made here. The methods are short ways to their commonest uses."""

    def __init__(self, host: Host, tool: Tool, values: dict[str, str], log: EventLog, vocabulary: Vocabulary) -> None:
        self.host = host
        self.tool = tool
        self.values = values
        self.log = log
        self.redactor = log.redactor
        self.vocabulary = vocabulary
        self.call: Call | None = None
        self.may_log_in = True  # This is false while a probe checks what happens with nobody logged in.
        self._notes: set[str] = set()

        self.waiter = Waiter(host.stretch)
        self.faults = Faults()
        self.secrets = Secrets(log.redactor)
        self.instances = Instances(host, tool, values)
        self.snapshots = Snapshots(host, tool, self.instances, log)
        self.commands = Commands(host, log, self.secrets, self.waiter)
        self.proxy = ApiProxy(host, tool, self.waiter)
        self.tracer = Tracer(host, tool, self.instances, self.snapshots, self.proxy)
        self.shims = Shims(host, tool)
        self.boots = Boots(host, tool, log, self.commands, self.faults, self.proxy, self.waiter)
        self.tolerated = ToleratedFailures()
        self.history = History()
        self.checks = Checks(self.snapshots)
        self.contents = Contents(host, self.general)
        self.curing = Curing(host, tool, self.instances, self.snapshots, self.commands.full_disks)
        self.tracer.on_each_run = self.curing.before_a_run

    def keep_history(self, of_every_file: bool = False) -> None:
        """From now on, take the looks that a record is made of. `of_every_file` goes beyond `state`."""
        if of_every_file and not self.host.shared and self.history.footprint_at_start is None:
            self.history.footprint_at_start = self.host.agent.footprint()
        if not self.history.is_kept:
            self.history.is_kept = True
            self.trace_checks()

    def trace_checks(self) -> None:
        """From now on, note the files that the profile's `works` and `data` change."""
        self.checks.is_traced = self.checks.is_traced or (not self.host.shared and self.host.agent.can_watch())

    def note(self, message: str) -> None:
        """Say what a pass will not have checked. Every report shows this."""
        if message not in self._notes:
            self._notes.add(message)
            self.log.write(events.Note(message=message))

    def forget_notes_and_faults(self) -> None:
        """Another scenario is to use the host."""
        self._notes.clear()
        self.faults.forget()

    # Paths.

    def path(self, written: str) -> str:
        """An absolute path on the host, to read."""
        return self.tool.path(written)

    def own_path(self, written: str) -> str:
        """An absolute path on the host, to change. On a shared host it must be inside a HOME that the run made."""
        path = self.path(written)
        if self.host.shared:
            home = self.host.agent.resolve(self.host.home)
            if not self.host.own_home or not self.host.agent.resolve(path).startswith(f"{home}/"):
                raise Inconclusive(f"refusing to change {written} on a shared host: it is outside the run's own HOME")
        return path

    def file_pattern(self, kinds: Sequence[SystemCall], globs: Sequence[str]) -> str:
        """A trap's pattern for these changes to the paths that match."""
        return patterns.file_pattern(self.host, self.tool, kinds, globs)

    def short(self, path: str) -> str:
        """The path as messages show it."""
        return diffs.short_path(path, self.host.home)

    def general(self, text: str) -> str:
        """Take out what depends on this run: the instance's name, HOME, and whether a command went past our traps."""
        text = text.replace(f"{self.tool.shim_folder}:", "")
        text = text.replace(f"unix://{self.tool.socket}", self.host.engine_env.get("DOCKER_HOST", ""))
        return text.replace(f"{self.host.home}/", "~/").replace(self.names[0], NAME)

    # Instances and their containers.

    @property
    def docker(self) -> APIClient:
        """The Docker SDK's `APIClient`, for a suite's own code. Outlast's steps and probes use `host.engine`."""
        return self.host.docker

    @property
    def names(self) -> list[str]:
        """The instances that have been named so far."""
        return self.instances.names

    def instance(self, name: str | None, used: bool = False) -> str:
        """The instance that `name` means. From now on snapshots cover it and, if `used`, it is destroyed at the end."""
        return self.instances.use(name) if used else self.instances.watch(name)

    def find_containers(
        self, name: str | None = None, role: str | None = None, pattern: str | None = None, at: Snapshot | None = None
    ) -> list[Container]:
        """An instance's containers in any state, narrowed by role and by a pattern for their names."""
        name = self.instance(name)
        self.tool.criteria(name, role)  # This raises NotApplicable if the tool has no containers.
        found = [
            container
            for container in (at or self.now).containers.values()
            if self.instances.owns(name, container, role) and self.redactor.matches(container.name, pattern or "*")
        ]
        return sorted(found, key=lambda container: container.name)

    def containers(
        self, name: str | None = None, role: str | None = None, pattern: str | None = None, at: Snapshot | None = None
    ) -> list[dict[str, Any]]:
        """What `find_containers` gives, as plain data."""
        return [container.as_dict() for container in self.find_containers(name, role, pattern, at)]

    # Snapshots.

    @property
    def now(self) -> Snapshot:
        """The host as it is. The host-side probes of one list all see the same snapshot."""
        return self.snapshots.now

    def look_again(self) -> None:
        """Have the next use of `now` take a new snapshot."""
        self.snapshots.look_again()

    def catch_up(self) -> None:
        """Like `look_again`, unless the latest snapshot is only a moment old and no command has run since."""
        self.snapshots.forget_if_before(max(self.commands.last_seen_running_at, time.monotonic() - MOMENT_S))

    def baseline(self, since: str | None) -> Snapshot:
        """The host at the start of this phase, or at the end of the phase named."""
        return self.snapshots.baseline(since)

    def show(self, changes: list[diffs.Change]) -> str:
        return diffs.show(changes, self.redactor, self.host.home)

    # Commands.

    def run(self, argv: list[str], limit: float = 60) -> Command:
        """Run a command line in the tool's environment. The caller judges `code`, `timed_out` and the output."""
        return self.finish(self.start(Invocation(argv, self.tool.environment(), self.host.home, limit=limit)))

    def start(self, invocation: Invocation, traps: Sequence[Trap] = (), awaited: str | None = None) -> Command:
        """Start a command. A probe's command goes past the proxy and the shims."""
        if self.call and self.call.definition.kind == "probe":
            invocation = invocation.each(lambda part: dataclasses.replace(part, env=self.tool.past_traps(part.env)))
        if not self.may_log_in:
            invocation = invocation.each(lambda part: dataclasses.replace(part, logs_in=False))
        invocation, of_a_check = self.checks.prepare(invocation)
        traps = [*traps, *of_a_check]
        self.tracer.make_way()
        if not self.tracer.is_on or invocation.verb is None or invocation.is_all_glue:
            run, noting = Run(invocation.verb or "", invocation.instance, 0, Snapshot.empty("")), list[Trap]()
            self.curing.before_a_run(run, -1)
        else:
            run, noting = self.tracer.begin(invocation.verb, invocation.instance)
        command = run.command = self.commands.start(invocation, [*noting, *traps], awaited)
        command.has_met_a_fault = invocation.verb is not None and bool(self.faults.in_force())
        if invocation.value:
            self.history.values.append(invocation.value)
            self.instances.puts[invocation.instance].add(invocation.value, command)
        return command

    def finish(self, command: Command) -> Command:
        self.commands.finish(command)
        self.checks.note_end(command)
        self.curing.after_a_command(command)
        return command

    def command(self, name: str | None) -> Command:
        """The command of the step with this id, or of the last step that ran one."""
        return self.commands.find(name)

    def wait_for(self, condition: Callable[[], object], seconds: float, poll: float = DEFAULT_POLL_S) -> bool:
        """Whether `condition` came to hold in time. It is checked when the host reports, and every `poll` seconds."""
        return self.waiter.wait_for(condition, seconds, poll)
