"""Faults of the host itself: its power, its processes, its ports and its disk."""

from __future__ import annotations

import re
import signal
from typing import Any, Literal

from pydantic import Field

from outlast.errors import Inconclusive, Skipped
from outlast.files.calls import Options
from outlast.files.scope import Scope
from outlast.files.types import Pattern, Signal
from outlast.hosts.errors import Refused
from outlast.runtime.context import Context
from outlast.runtime.faults import Fault
from outlast.vocabulary.options import FaultOptions
from outlast.vocabulary.registration import step

Loss = Literal["data", "everything"]
CONFIRM_S = 10.0


@step("reboot", needs={"reboot"})
def reboot(context: Context) -> None:
    """Shut the host down cleanly and boot it again. Restart policies and boot commands apply."""
    context.restart(context.host.reboot)


class PowerCutOptions(Options):
    main = "lose"
    lose: Loss = Field(
        "data", description="`data` leaves unsynced files empty. `everything` also undoes creations and renames."
    )


@step("power-cut", needs={"power-cut"})
def power_cut(context: Context, options: PowerCutOptions) -> None:
    """Cut the power and boot again. Nothing stops cleanly, and this phase's unsynced writes are lost."""
    context.restart(lambda: context.host.power_cut(options.lose))


class KillProcessOptions(FaultOptions):
    main = "matches"
    matches: Pattern = Field(description="A regular expression to find in the command line.")
    signal: Signal = Field("KILL", description="The processes must die of it. `STOP` freezes them until lifted.")

    def check(self, scope: Scope) -> None:
        if self.signal == "STOP":
            super().check(scope)


def find_processes(context: Context, pattern: str, everything: bool) -> list[dict[str, Any]]:
    listed = context.host.agent.call("processes", everything=everything)
    return [process for process in listed if re.search(pattern, process["command"])]


@step("kill-process")
def kill_process(context: Context, options: KillProcessOptions) -> str:
    """Signal the processes that match. On a shared host it reaches only what this run started."""
    agent, everything = context.host.agent, not context.host.shared
    targets = {(one["pid"], one["started"]) for one in find_processes(context, options.matches, everything)}
    if not targets:
        raise Inconclusive(f"no process matches /{options.matches}/" + ("" if everything else " among this run's own"))
    number = signal.Signals[f"SIG{options.signal}"]

    def living() -> list[dict[str, Any]]:
        return [
            one for one in agent.call("processes", everything=everything) if (one["pid"], one["started"]) in targets
        ]

    def send(chosen: int) -> None:
        agent.call("kill", pids=[one["pid"] for one in living()], number=chosen)

    for command in context.pending:
        if any(command.pid == pid for pid, _ in targets):
            command.signalled.add(number)
    send(number)
    frozen = "T" if number == signal.SIGSTOP else None
    if frozen:
        context.faults.add(Fault(f"the freeze of /{options.matches}/", options.id, lambda: send(signal.SIGCONT)))
    if not context.wait_for(lambda: all(one["state"] == frozen for one in living()), CONFIRM_S, poll=0.02):
        raise Inconclusive(f"process {living()[0]['pid']} was still running {CONFIRM_S:g}s after {number.name}")
    return f"{len(targets)} process{'es' * (len(targets) > 1)}"


class HoldPortOptions(FaultOptions):
    main = "port"
    port: int = Field(ge=1, le=65535, description="The TCP port.")


@step("hold-port")
def hold_port(context: Context, options: HoldPortOptions) -> None:
    """Take a port, as a stranger would, and answer nothing on it."""
    agent = context.host.agent
    try:
        agent.call("hold_port", port=options.port)
    except Refused as error:
        raise Inconclusive(f"cannot take port {options.port}: {error}") from None
    context.faults.add(
        Fault(f"the hold on port {options.port}", options.id, lambda: agent.call("free_port", port=options.port))
    )


class FillDiskOptions(FaultOptions):
    main = "path"
    path: str = Field(
        "~", description="A folder on the disk to fill. HOME and `/var/lib/docker` are on different disks."
    )


def fill(context: Context, written: str, name: str | None) -> None:
    folder = context.path(written)
    if "fill-disk" not in context.host.offers:
        raise Skipped(f"needs fill-disk, which the host '{context.host.name}' does not offer")

    def empty() -> None:
        context.host.agent.call("unfill", folder=folder)

    context.faults.add(Fault(f"the full disk at {written}", name, empty, on_disk=True))
    if not context.host.fill(folder):
        raise Inconclusive(f"the disk at {written} still takes writes")


@step("fill-disk", needs={"fill-disk"})
def fill_disk(context: Context, options: FillDiskOptions) -> None:
    """Fill a disk, so that writes fail with ENOSPC until the fault is lifted."""
    fill(context, options.path, options.id)
