"""Steps that restart the host: `reboot` and `power-cut`."""

from __future__ import annotations

import time
from typing import Literal

from pydantic import Field

from outlast.files.calls import Options
from outlast.runtime import diffs
from outlast.runtime.context import Context
from outlast.vocabulary.registration import step

Loss = Literal["data", "everything", "nothing"]
WRITEBACK_S = 30  # After about this long, Linux writes a change to the disk without being asked.


@step("reboot", needs={"reboot"})
def reboot(context: Context) -> None:
    """Shut the host down cleanly and boot it again. Restart policies and boot commands apply."""
    context.boots.restart(context.host.reboot)


class PowerCutOptions(Options):
    main = "lose"
    lose: Loss = Field(
        "data",
        description="`data` leaves unsynced files empty. `everything` also undoes creations and renames. "
        "`nothing` loses no write.",
    )


@step("power-cut", needs={"power-cut"})
def power_cut(context: Context, options: PowerCutOptions) -> None:
    """Cut the power and boot again. Nothing stops cleanly, and this phase's unsynced writes are lost."""
    context.snapshots.before_boot = context.now
    if options.lose != "nothing":
        _note_if_nothing_is_at_stake(context)
    cut(context, options.lose)


def cut(context: Context, lose: Loss) -> None:
    if lose != "nothing" and time.monotonic() - context.baseline(None).taken > WRITEBACK_S:
        context.note(f"the power cut came over {WRITEBACK_S}s into its phase, so Linux may have saved the older writes")
    context.boots.restart(lambda: context.host.power_cut(lose))


def _note_if_nothing_is_at_stake(context: Context) -> None:
    """The host is synced as each phase starts."""
    start, now = context.baseline(None), context.now
    if start.has("files") and now.has("files") and not diffs.changes(start, now, ["files"]):
        context.note("the power cut had no write at stake: no state file had changed since its phase began")
