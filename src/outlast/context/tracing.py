"""Tracing the tool's commands while a scenario is played, so that a failure can be given its cause.

A trace has each change under `state` and in volumes, each sync and lock, and each Docker call that changes something.
None is listed that the user's glue or a profile's helper made. On a host that watches daemons, it also has what they
and the containers did from the start of one command until the start of the next.

Nothing here is redacted, so redact it before it is logged.
"""

from __future__ import annotations

import contextlib
import dataclasses
import time
from collections.abc import Callable, Iterator
from typing import Literal

from outlast.context import patterns
from outlast.context.instances import Instances
from outlast.context.snapshots import Snapshots
from outlast.context.timeline import BOOT, Run, Strike, StrikeKind, Timeline
from outlast.context.tool import Tool
from outlast.context.traps import ApiProxy, Trap
from outlast.hosts.protocol import Host
from outlast.model.commands import FILE_CHANGES, SYNCS, Sprung, SystemCall, TrapRule
from outlast.model.snapshots import Snapshot
from outlast.model.traces import VOLUMES, Traced

CHANGING_CALLS = r"(POST|PUT|DELETE) (?!.*/(wait|attach|resize|session|grpc|auth)$).*"

FileCalls = Literal["all", "first of each kind", "none"]


class Tracer:
    def __init__(self, host: Host, tool: Tool, instances: Instances, snapshots: Snapshots, proxy: ApiProxy) -> None:
        self._host = host
        self._tool = tool
        self._instances = instances
        self._snapshots = snapshots
        self._proxy = proxy
        self.timeline = Timeline()
        self.is_on = False
        # This is called before a run begins, with the number of earlier runs of its verb.
        self.on_each_run: Callable[[Run, int], None] = lambda run, runs_before: None
        self.traces_docker = False  # That puts the proxy between the tool and the engine.
        self._traps: dict[Run, list[Trap]] = {}
        self._notes_circumstances = False
        self._file_calls: FileCalls = "all"
        rule = TrapRule(CHANGING_CALLS, action="note", onward=True, notes_circumstances=True)
        self._docker_trap = Trap(rule, self._hear_from_docker)
        self._docker_trap_boot: str | None = None
        self._latest_look = Snapshot.empty("")
        snapshots.on_each = self._note_look

    @contextlib.contextmanager
    def switched_on(self) -> Iterator[None]:
        """Trace everything within the block. The host must offer `tracing` and `api-proxy`."""
        was = self.is_on, self.traces_docker
        self.is_on = self.traces_docker = self._notes_circumstances = True
        try:
            yield
        finally:
            self.is_on, self.traces_docker = was
            self._notes_circumstances = False
            self.make_way()

    @contextlib.contextmanager
    def limited_to(self, file_calls: FileCalls) -> Iterator[None]:
        """Within the block, a command's trace has only these of its file calls. That costs far less."""
        self._file_calls = file_calls
        try:
            yield
        finally:
            self._file_calls = "all"

    @contextlib.contextmanager
    def following_a_boot(self) -> Iterator[tuple[Run, list[Trap]]]:
        """The traps are to be set as the boot begins."""
        run = self._add_run(BOOT, self._instances.names[0])
        traps = [self._trap_for_daemons(run)]
        self.timeline.last_call_at = time.monotonic()
        try:
            yield run, traps
        finally:
            traps[0].lift()

    def begin_anew(self) -> None:
        """Forget all that has been seen, and take the proxy out of the tool's way."""
        self.make_way()
        self.timeline = Timeline()
        self._docker_trap.lift()
        self._docker_trap_boot = None
        self._proxy.bypass()

    def make_way(self) -> None:
        """Call this before any command starts, so that its calls are not taken for those of a daemon."""
        for run, traps in list(self._traps.items()):
            for trap in [trap for trap in traps if run.is_over or trap.rule.in_daemons]:
                trap.lift()
                traps.remove(trap)
            if not traps:
                del self._traps[run]

    def begin(self, verb: str, instance: str) -> tuple[Run, list[Trap]]:
        """Return the traps for a command that is about to start."""
        is_alone = all(run.is_over or run.command is None for run in self.timeline.runs)
        run = self._add_run(verb, instance)
        traps = [] if self._file_calls == "none" else self._traps_for_files(run, with_daemons=is_alone)
        if self.traces_docker and self._docker_trap_boot != self._host.agent.boot_id:
            self._docker_trap_boot = self._host.agent.boot_id
            self._proxy.set_trap(self._docker_trap)
        self._traps[run] = list(traps)
        return run, traps

    def note_strike(self, kind: StrikeKind, words: str, held: str | None = None) -> Strike:
        """`held` is a call that the fault came just before. It may be in the trace already, as if it had been made."""
        timeline = self.timeline
        going = [run for run in timeline.runs if run.command and not run.is_over]
        strike = Strike(kind, words, len(timeline.calls), len(timeline.runs), timeline.phase, next(iter(going), None))
        strike.phase_began, strike.before = timeline.phase_began, self._latest_look
        if held:
            noted = next((call for call in reversed(timeline.calls) if call.traced.call == held), None)
            strike.held = noted.traced if noted else Traced(held)
            if noted and (noted.run is strike.run or noted.traced.in_daemon):
                strike.place, strike.run = noted.place, noted.run
        timeline.strikes.append(strike)
        return strike

    def _add_run(self, verb: str, instance: str) -> Run:
        run = Run(verb, instance, self.timeline.phase, self._latest_look)
        self.on_each_run(run, sum(each.verb == verb for each in self.timeline.runs))
        self.timeline.runs.append(run)
        return run

    def _note_look(self, snapshot: Snapshot) -> None:
        self._latest_look = snapshot
        self.timeline.add_look(snapshot)

    def _globs(self) -> list[str]:
        in_volumes = [f"{VOLUMES}/*/_data/*"] if "daemon-tracing" in self._host.offers else []
        return [*patterns.state_globs(self._tool, self._latest_look, self._instances.names), *in_volumes]

    def _pattern(self, kinds: tuple[SystemCall, ...]) -> str:
        return patterns.file_pattern(self._host, self._tool, kinds, self._globs())

    def _traps_for_files(self, run: Run, with_daemons: bool) -> list[Trap]:
        traps = [self._noting(run, r"\w+ /.*", (*SYNCS, "flock"))]
        if self._globs():
            traps.append(self._noting(run, self._pattern(FILE_CHANGES), FILE_CHANGES))
        if "daemon-tracing" in self._host.offers and with_daemons:
            traps.append(self._trap_for_daemons(run))
        return traps

    def _trap_for_daemons(self, run: Run) -> Trap:
        kinds = (*FILE_CHANGES, *SYNCS)
        return self._noting(run, f"{self._pattern(kinds)}|sync /", kinds, in_daemons=True)

    def _noting(self, run: Run, pattern: str, kinds: tuple[SystemCall, ...], in_daemons: bool = False) -> Trap:
        def hear(seen: Sprung) -> None:
            in_daemon = in_daemons or run.is_over
            traced = Traced(seen.call, seen.program, in_daemon, seen.source, seen.is_synced, seen.is_exchange)
            traced = traced._replace(
                dies_of_ctrl_c=seen.dies_of_ctrl_c, follows_a_pid=seen.follows_a_pid, size=seen.size
            )
            self.timeline.add_call(traced, run)

        rule = TrapRule(pattern, action="note", onward=True, kinds=kinds, in_daemons=in_daemons)
        notes_circumstances = self._notes_circumstances and kinds == FILE_CHANGES
        once_per_kind = self._file_calls == "first of each kind"
        rule = dataclasses.replace(rule, notes_circumstances=notes_circumstances, once_per_kind=once_per_kind)
        return Trap(rule, hear)

    def _hear_from_docker(self, seen: Sprung) -> None:
        """The proxy does not know whose call it is. In a race, the earlier command is the one that is held."""
        going = [run for run in self.timeline.runs if run.verb != BOOT and not run.is_over]
        if going:
            self.timeline.add_call(Traced(seen.call, seen.program, dies_of_ctrl_c=seen.dies_of_ctrl_c), going[-1])
