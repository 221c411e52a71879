"""Faults of the host itself: its power, its processes, its ports and its disk."""

from __future__ import annotations

import signal
from typing import Literal

from pydantic import Field

from outlast.errors import Inconclusive, Skipped
from outlast.files.calls import Options
from outlast.files.scope import Scope
from outlast.files.types import Pattern, Signal
from outlast.hosts.errors import Refused
from outlast.model.processes import Process
from outlast.runtime.context import Context
from outlast.runtime.faults import Fault
from outlast.vocabulary.options import FaultOptions
from outlast.vocabulary.processes import find_processes
from outlast.vocabulary.registration import step
from outlast.wording import counted

Loss = Literal["data", "everything"]
CONFIRM_S = 10.0


@step("reboot", needs={"reboot"})
def reboot(context: Context) -> None:
    """Shut the host down cleanly and boot it again. Restart policies and boot commands apply."""
    context.boots.restart(context.host.reboot)


class PowerCutOptions(Options):
    main = "lose"
    lose: Loss = Field(
        "data", description="`data` leaves unsynced files empty. `everything` also undoes creations and renames."
    )


@step("power-cut", needs={"power-cut"})
def power_cut(context: Context, options: PowerCutOptions) -> None:
    """Cut the power and boot again. Nothing stops cleanly, and this phase's unsynced writes are lost."""
    context.boots.restart(lambda: context.host.power_cut(options.lose))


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
    agent = context.host.agent
    everything = not context.host.shared
    targets = find_processes(context, options.matches, everything)
    if not targets:
        where = "" if everything else " among this run's own"
        raise Inconclusive(f"no process matches /{options.matches}/{where}")
    target_keys = {process.key for process in targets}
    number = signal.Signals[f"SIG{options.signal}"]

    def living() -> list[Process]:
        return [process for process in agent.processes(everything) if process.key in target_keys]

    def send(signal_number: int) -> None:
        agent.kill([process.pid for process in living()], signal_number)

    def unaffected() -> list[Process]:
        return [process for process in living() if not (number == signal.SIGSTOP and process.frozen)]

    # A background command that dies of this signal has not crashed.
    for command in context.commands.in_background:
        if any(command.pid == process.pid for process in targets):
            command.signalled.add(number)
    send(number)
    if number == signal.SIGSTOP:
        context.faults.add(Fault(f"the freeze of /{options.matches}/", options.id, lambda: send(signal.SIGCONT)))
    context.wait_for(lambda: not unaffected(), CONFIRM_S, poll=0.02)
    if survivors := unaffected():
        raise Inconclusive(f"process {survivors[0].pid} was still running {CONFIRM_S:g}s after {number.name}")
    return counted(len(targets), "process", "processes")


class HoldPortOptions(FaultOptions):
    main = "port"
    port: int = Field(ge=1, le=65535, description="The TCP port.")


@step("hold-port")
def hold_port(context: Context, options: HoldPortOptions) -> None:
    """Take a port, as a stranger would, and answer nothing on it."""
    agent = context.host.agent
    try:
        agent.hold_port(options.port)
    except Refused as error:
        raise Inconclusive(f"cannot take port {options.port}: {error}") from None
    context.faults.add(Fault(f"the hold on port {options.port}", options.id, lambda: agent.free_port(options.port)))


class FillDiskOptions(FaultOptions):
    main = "path"
    path: str = Field(
        "~", description="A folder on the disk to fill. HOME and `/var/lib/docker` are on different disks."
    )


def fill(context: Context, written: str, fault_id: str | None) -> None:
    """Fill the disk that holds this folder, as a fault that can be lifted."""
    folder = context.path(written)
    if "fill-disk" not in context.host.offers:
        raise Skipped(f"needs fill-disk, which the host '{context.host.name}' does not offer")

    def make_room() -> None:
        context.host.agent.unfill(folder)

    context.faults.add(Fault(f"the full disk at {written}", fault_id, make_room, on_disk=True))
    if not context.host.fill(folder):
        raise Inconclusive(f"the disk at {written} still takes writes")


@step("fill-disk", needs={"fill-disk"})
def fill_disk(context: Context, options: FillDiskOptions) -> None:
    """Fill a disk, so that writes fail with ENOSPC until the fault is lifted."""
    fill(context, options.path, options.id)
