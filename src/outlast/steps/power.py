"""The step `power-cut`, and the options of any step after which the host boots."""

from __future__ import annotations

import dataclasses
import posixpath
import re
import time
from collections.abc import Set
from typing import Literal

from pydantic import Field

from outlast.context import diffs, event_log
from outlast.context.context import Context
from outlast.context.timeline import StrikeKind
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive, Skipped, unknown
from outlast.files.calls import Options
from outlast.files.scope import Scope
from outlast.files.types import Many, Word
from outlast.model import events
from outlast.model.boots import NORMAL_BOOT, BootFaults
from outlast.steps.systemd import LATE_PARTS

Loss = Literal["data", "everything", "nothing"]
STRIKES: dict[Loss, tuple[StrikeKind, str]] = {
    "data": ("cut", "the power is cut"),
    "everything": ("deep cut", "the power is cut, and the renames that are not synced are undone"),
    "nothing": ("stop", "the host stops uncleanly"),
}
NUMBER = re.compile(r"(?<![A-Za-z0-9])[0-9]{1,7}(?![A-Za-z0-9])")
MAX_STRANGERS = 200
WRITEBACK_S = 30  # After about this long, Linux writes a change to the disk without being asked.


class BootOptions(Options):
    """Options for a step after which the host boots."""

    late: Many[Word] = Field(
        [], description="`network`, `engine` or the id of a `mount`: held back until all else has had its turn."
    )
    keep: Many[Literal["/tmp"]] = Field([], description="Folders that this boot does not clear.")
    reuse_pids: bool = Field(
        False, description="Give the pids that the tool had or has recorded to unrelated processes."
    )

    def needs(self) -> Set[str]:
        needs = {"disposable"} if self.late or self.keep or self.reuse_pids else set()
        return needs | {"systemd"} if self.late else needs

    def check(self, scope: Scope) -> None:
        known = {*LATE_PARTS, *scope.mounts}
        for part in self.late:
            if part not in known:
                raise ValueError(unknown("part of a boot", part, known), "late")

    def faults(self, context: Context) -> BootFaults:
        """A Python scenario's steps are not checked beforehand, so that is done again here."""
        if lacking := sorted(self.needs() - context.host.offers):
            raise Skipped(f"needs {', '.join(lacking)}, which the host '{context.host.name}' does not offer")
        if unknown_parts := set(self.late) - {*LATE_PARTS, *context.boots.mounts}:
            raise Inconclusive(f"there is no mount with the id '{min(unknown_parts)}'")
        return BootFaults(tuple(self.late), tuple(self.keep), _pids_to_reuse(context) if self.reuse_pids else ())


def _pids_to_reuse(context: Context) -> tuple[int, ...]:
    """Any number in a state file could be a pid, if the host has handed it out."""
    now = context.now
    pids = {process.pid for snapshot in (now, *context.snapshots.earlier) for process in snapshot.processes.values()}
    pids |= context.commands.pids_of_this_boot()
    last_pid = context.host.agent.last_pid()
    # A profile often has its pid files in `ignore`, so this looks at those too.
    roots = context.tool.paths(context.tool.profile.file.state, context.names)
    files = now.files | context.host.agent.scan(roots)
    # The smallest files come first, because they are the likeliest to be pid files.
    for path, file in sorted(files.items(), key=lambda item: item[1].size or 0):
        text = f"{posixpath.basename(path)} {file.target or ''} {file.text or ''}"
        for number in map(int, NUMBER.findall(text)):
            if 1 < number <= last_pid and len(pids) < MAX_STRANGERS:
                pids.add(number)
    if not pids:
        raise Inconclusive("there is no pid to reuse: no command has run, and the state names none")
    return tuple(sorted(pids))


class PowerCutOptions(BootOptions):
    main = "lose"
    lose: Loss = Field(
        "data",
        description="`data` leaves unsynced files empty. `everything` also undoes creations and renames. "
        "`nothing` loses no write.",
    )


@step("power-cut", needs={"power-cut"})
def power_cut(context: Context, options: PowerCutOptions) -> None:
    """Cut the power and boot again. Nothing stops cleanly, and this phase's unsynced writes are lost.

    Outlast syncs the host as each phase starts, so put the verb and the cut in one phase.
    """
    context.snapshots.before_boot = context.now
    if options.lose != "nothing":
        _require_something_at_stake(context)
    cut(context, options.lose, options.faults(context))


def cut(context: Context, lose: Loss, faults: BootFaults = NORMAL_BOOT, held: str | None = None) -> None:
    """`held` is the call that the cut comes just before."""
    context.tracer.note_strike(*STRIKES[lose], held)
    writeback_s = WRITEBACK_S * context.host.stretch
    if lose != "nothing" and time.monotonic() - context.baseline(None).taken > writeback_s:
        context.note(f"the power cut came over {writeback_s}s into its phase, so Linux may have saved the older writes")
    context.curing.before_a_cut()
    faults = dataclasses.replace(faults, before_anything_starts=context.curing.after_a_cut)
    if context.curing.has("clean shutdown"):
        context.boots.restart(lambda: context.host.reboot(faults))
    else:
        context.boots.restart(lambda: context.host.power_cut(lose, faults))


def _require_something_at_stake(context: Context) -> None:
    """A verb or a boot in this phase has its writes at stake, wherever they went and even if it made none."""
    if _has_run_something_in_this_phase(context) or any(not run.done for run in context.commands.in_background):
        return
    start, now = context.baseline(None), context.now
    if start.has("files") and now.has("files") and diffs.changes(start, now, ["files"]):
        return
    raise Inconclusive(
        "the power cut has no write at stake: Outlast synced the host as this phase began, and no command has run "
        "since; put the verb in this phase, as in `do: [tool: create, power-cut]`, "
        "or write `power-cut: nothing` for an unclean stop that loses no write"
    )


def _has_run_something_in_this_phase(context: Context) -> bool:
    for event in reversed(list(event_log.read(context.log.folder))):
        if isinstance(event, events.CommandStart | events.Booted | events.PhaseStart):
            return not isinstance(event, events.PhaseStart)
    return False
