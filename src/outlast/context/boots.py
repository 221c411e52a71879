"""Booting a host again, and starting what its init system would start."""

from __future__ import annotations

import contextlib
import dataclasses
import signal
from collections.abc import Callable

from outlast.context.command import Command
from outlast.context.commands import Commands, time_to_report
from outlast.context.event_log import EventLog
from outlast.context.faults import Faults
from outlast.context.tool import Tool
from outlast.context.traps import ApiProxy
from outlast.context.waiting import Waiter
from outlast.errors import Failed, Inconclusive
from outlast.files.profile import Boot
from outlast.hosts.protocol import Host
from outlast.model import events
from outlast.model.commands import Invocation
from outlast.model.processes import Process

STOP_LIMIT_S = 30


@dataclasses.dataclass
class Boots:
    host: Host
    tool: Tool
    log: EventLog
    commands: Commands
    faults: Faults
    proxy: ApiProxy
    waiter: Waiter
    mounts: set[str] = dataclasses.field(default_factory=set)
    in_the_foreground: list[Command] = dataclasses.field(default_factory=list)  # These have been started in this boot.
    # This has the keys of the topmost processes that each of the profile's `boot` commands has left, by its place.
    _daemons: dict[int, set[str]] = dataclasses.field(default_factory=dict)

    def restart(self, take_down_and_up: Callable[[], object], is_held_up: Callable[[], object] = lambda: False) -> None:
        """Restart the host in the given way. Only a new boot id shows that it really went down."""
        before = self.host.agent.boot_id
        pid_namespace = self.host.agent.facts["pid_namespace"]
        take_down_and_up()
        after = self.host.agent.boot_id
        if after == before:
            raise Inconclusive("the host did not go down: its boot id is the same")
        self.log.write(events.Booted(message=f"the boot id changed from {before} to {after}", boot_id=after))
        if self.host.agent.facts["pid_namespace"] != pid_namespace:
            message = "unlike a real machine's, the id of the host's PID namespace changed at this boot"
            self.log.write(events.Note(message=message))
        effects = self.host.login_effects()
        if started := [*effects.new_services, *effects.old_services]:
            message = f"the account does not linger, so it was Outlast's own login that started {', '.join(started)}"
            self.log.write(events.Note(message=message))
        self.faults.note_reboot()
        self.start_services(is_held_up)

    def start_services(self, is_held_up: Callable[[], object] = lambda: False) -> None:
        """Run the profile's `boot` commands, or as many as come before a trap holds something.

        Raises Failed if one goes wrong.
        """
        self.proxy.bypass()
        self._daemons.clear()
        self.in_the_foreground.clear()
        for place in range(len(self.tool.profile.file.boot)):
            if is_held_up():
                return
            self._start(place, is_held_up)

    def restart_dead_daemons(self) -> bool:
        """Run each `boot` command again whose daemon has died, as an init system would. Return True if there was any.

        If one fails, that shows when the instances are asked to work.
        """
        living = {process.key for process in self._processes()} if any(self._daemons.values()) else set()
        dead = [place for place, keys in self._daemons.items() if keys and keys.isdisjoint(living)]
        for place in dead:
            with contextlib.suppress(Failed):
                self._start(place, lambda: False)
        return bool(dead)

    def restart_with_the_engine(self) -> None:
        """Stop the `boot` commands and run them again, as an init system does with units that require the engine."""
        keys = set[str]().union(*self._daemons.values())
        self.host.agent.kill([process.pid for process in self._processes() if process.key in keys], signal.SIGTERM)
        self.waiter.wait_for(lambda: keys.isdisjoint(process.key for process in self._processes()), STOP_LIMIT_S)
        for place in range(len(self.tool.profile.file.boot)):
            with contextlib.suppress(Failed):
                self._start(place, lambda: False)

    def _start(self, place: int, is_held_up: Callable[[], object]) -> None:
        service, earlier = self.tool.profile.file.boot[place], {process.key for process in self._processes()}
        if service.ready:
            self._start_in_foreground(service, is_held_up)
        else:
            self._run_to_its_end(service, is_held_up)
        new = {process.pid: process for process in self._processes() if process.key not in earlier}
        self._daemons[place] = {process.key for process in new.values() if process.parent not in new}

    def _processes(self) -> list[Process]:
        return self.host.agent.processes(everything=False)

    def _as_a_unit(self, service: Boot) -> Invocation:
        return self.tool.invocation(service).each(lambda part: dataclasses.replace(part, logs_in=False))

    def _start_in_foreground(self, service: Boot, is_held_up: Callable[[], object]) -> None:
        invocation = dataclasses.replace(self._as_a_unit(service), limit=None)
        command = self.commands.start(invocation, awaited=service.ready)
        self.in_the_foreground.append(command)
        self.waiter.wait_for(lambda: command.seen_line is not None or command.done or is_held_up(), service.timeout)
        if command.seen_line is None and not is_held_up():
            self.commands.report(command)
            command.require_glue_worked()
            raise Failed(f"the boot command `{invocation}` never printed /{service.ready}/", observed=command.tail())

    def _run_to_its_end(self, service: Boot, is_held_up: Callable[[], object]) -> None:
        command = self.commands.start(self._as_a_unit(service))
        self.waiter.wait_for(lambda: command.done or is_held_up(), time_to_report(command))
        if is_held_up():
            return
        self.commands.finish(command).require_glue_worked()
        if command.timed_out:
            problem = "did not exit; if it stays in the foreground, give it `ready`"
        elif command.code != 0:
            problem = command.ending
        else:
            return
        raise Failed(f"the boot command `{command.invocation}` {problem}", observed=command.tail())
