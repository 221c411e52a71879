"""Faults of the host's processes and ports."""

from __future__ import annotations

import signal

from pydantic import Field

from outlast.context.context import Context
from outlast.context.faults import Fault
from outlast.context.vocabulary.options import FaultOptions
from outlast.context.vocabulary.processes import find_processes
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive, NotApplicable
from outlast.files.scope import Scope
from outlast.files.types import Pattern, Signal
from outlast.hosts.errors import Refused
from outlast.model.processes import Process, daemons_among, still_running
from outlast.wording import counted

CONFIRM_S = 10.0


class KillProcessOptions(FaultOptions):
    main = "matches"
    matches: Pattern = Field(description="A regular expression to find in the command line.")
    signal: Signal = Field("KILL", description="The processes must die of it. `STOP` freezes them until lifted.")

    def check(self, scope: Scope) -> None:
        if self.signal == "STOP":
            super().check(scope)


@step("kill-process")
def kill_process(context: Context, options: KillProcessOptions) -> str:
    """Signal the processes that match. On a shared host it reaches only what this run started."""
    everything = not context.host.shared
    targets = find_processes(context, options.matches, everything)
    if not targets:
        where = "" if everything else " among this run's own"
        raise Inconclusive(f"no process matches /{options.matches}/{where}")
    return _signal(context, targets, signal.Signals[f"SIG{options.signal}"], f"/{options.matches}/", options.id)


class StopDaemonOptions(FaultOptions):
    freeze: bool = Field(False, description="Freeze them until that is lifted, and do not kill them.")

    def check(self, scope: Scope) -> None:
        if self.freeze:
            super().check(scope)


@step("stop-daemon")
def stop_daemon(context: Context, options: StopDaemonOptions) -> str:
    """Kill the tool's own daemon: each of its processes that is no instance's."""
    targets = daemons_among(context.now.processes.values(), context.names)
    if not targets:
        raise NotApplicable("the tool has no daemon")
    return _signal(context, targets, signal.SIGSTOP if options.freeze else signal.SIGKILL, "the daemon", options.id)


def _signal(context: Context, targets: list[Process], number: signal.Signals, what: str, fault_id: str | None) -> str:
    agent, everything = context.host.agent, not context.host.shared
    target_keys = {process.key for process in targets}

    def living() -> list[Process]:
        return [process for process in agent.processes(everything) if process.key in target_keys]

    def send(signal_number: int) -> None:
        agent.kill([process.pid for process in living()], signal_number)

    def unaffected() -> list[Process]:
        return still_running(living()) if number == signal.SIGSTOP else living()

    # A background command that dies of this signal has not crashed.
    for command in context.commands.in_background:
        if any(command.pid == process.pid for process in targets):
            command.signalled.add(number)
    send(number)
    if number == signal.SIGSTOP:
        context.faults.add(Fault(f"the freeze of {what}", fault_id, lambda: send(signal.SIGCONT)))
    # One look is enough. A watched process stops to be given its signal, and then runs for a moment as it takes it.
    has_worked = context.wait_for(lambda: not unaffected(), CONFIRM_S, poll=0.02)
    if not has_worked and (survivors := unaffected()):
        raise Inconclusive(f"process {survivors[0].pid} was still running {CONFIRM_S:g}s after {number.name}")
    return counted(len(targets), "process", "processes")


class HoldPortOptions(FaultOptions):
    main = "port"
    port: int = Field(ge=1, le=65535, description="The TCP port.")


@step("hold-port")
def hold_port(context: Context, options: HoldPortOptions) -> None:
    """Take a port, as another program would, and answer nothing on it."""
    agent = context.host.agent
    try:
        agent.hold_port(options.port)
    except Refused as error:
        raise Inconclusive(f"cannot take port {options.port}: {error}") from None
    context.faults.add(Fault(f"the hold on port {options.port}", options.id, lambda: agent.free_port(options.port)))
