"""Probes of what a boot has started: `unit` and `bystanders`."""

from __future__ import annotations

import dataclasses
from typing import Literal

from pydantic import Field

from outlast.context.context import Context
from outlast.context.vocabulary.options import ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.types import Word
from outlast.model.units import Unit
from outlast.wording import counted

ONLY_OUR_LOGIN = "the account does not linger, so only Outlast's own login has started it"


class UnitOptions(ProbeOptions):
    main = "name"
    name: Word = Field(description="The unit's name. With no suffix, it is a service.")
    user: bool = Field(False, description="It is a unit of the account's own manager.")
    state: Literal["active", "inactive", "failed", "enabled", "absent"] = Field(
        "active", description="What must be true of it."
    )

    def holds_for(self, unit: Unit) -> bool:
        if self.state == "absent":
            return not unit.exists
        if self.state == "enabled":
            return unit.enabled
        return unit.exists and unit.active == self.state


@probe("unit", needs={"systemd"})
def unit(context: Context, options: UnitOptions) -> str:
    """Ask systemd about a unit. Nobody is logged in for this, so a user's unit is inactive if its manager is down."""
    found = context.host.agent.unit(options.name, context.host.user if options.user else None)
    is_anyone_in = context.may_log_in and context.commands.has_anyone_logged_in()
    if options.user and found.active != "inactive" and not is_anyone_in and context.host.login_effects().starts_units:
        found = dataclasses.replace(found, active="inactive", remark=ONLY_OUR_LOGIN)
    if not options.holds_for(found):
        raise Failed(f"the unit {options.name} is {found}", expected=options.state, observed=str(found))
    return str(found)


class BystandersOptions(ProbeOptions):
    main = "state"
    state: Literal["untouched"] = Field("untouched", description="Each is alive, and has got no signal.")


@probe("bystanders", needs={"disposable"})
def bystanders(context: Context, options: BystandersOptions) -> str:
    """Look at the processes to which `reuse-pids` has given the tool's old pids."""
    fates = context.host.agent.strangers()
    if not fates:
        raise Inconclusive("there are no bystanders: the last boot did not have `reuse-pids`")
    harmed = [f"the unrelated process {pid} {fate}" for pid, fate in fates.items() if fate != options.state]
    if harmed:
        raise Failed(harmed[0], expected=options.state, observed="\n".join(harmed))
    return counted(len(fates), "bystander")
