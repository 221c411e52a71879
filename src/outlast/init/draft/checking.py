"""Trying a draft on a new host: it must tell a present instance from an absent one. Then the host is rebooted."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from outlast.context.command import CANNOT_RUN
from outlast.context.vocabulary.health import POLL_S, START_LIMIT_S
from outlast.errors import Inconclusive
from outlast.init.draft.trial import CommandFailed, Trial
from outlast.model.registry import Entry
from outlast.player import stage

ADVICE = "give --works a command that exits 0 only if that instance works"


@dataclass
class AfterReboot:
    came_back: bool = False
    status_revives: bool = False
    entries: list[Any] = field(default_factory=list)  # These are the entry before the reboot, and after it.
    empties_registry: bool = False  # With no instance left, the registry is an empty file.
    warnings: list[str] = field(default_factory=list)


def check(trial: Trial) -> str:
    """Make an instance and return its name. Raise Inconclusive unless the draft tells it from one never made."""
    present, absent = stage.new_name(), stage.new_name()
    profile = trial.context.tool.profile.file
    trial.must_run("create", present)
    if objection := trial.objection({"works": {"name": present, "eventually": START_LIMIT_S}}):
        raise Inconclusive(f"the draft does not see that a new instance works: {objection}; {ADVICE}")
    for probe, applies in (("registry-entry", profile.registry), ("container", profile.containers)):
        for name, state in ((present, "present"), (absent, "absent")):
            if applies and (objection := trial.objection({probe: {"name": name, "state": state}})):
                raise Inconclusive(f"the draft does not hold on a second host: {objection}")
    if not trial.objection({"works": {"name": absent}}):
        raise Inconclusive(
            f"nothing that `status` does tells a working instance from one that was never made; {ADVICE}"
        )
    return present


def reboot(trial: Trial, name: str, may_be_slow: bool) -> AfterReboot:
    """`may_be_slow` says that a unit or a daemon could still bring the instance back after the boot."""
    context = trial.context
    seen = AfterReboot(entries=[_entry(trial, name)])
    running_before = _running(trial, name)
    context.boots.restart(context.host.reboot)

    # `status` may start things, so the host is asked first.
    def runs_again() -> bool:
        return _running(trial, name) >= running_before

    works = {"works": {"name": name, "eventually": START_LIMIT_S}}
    if context.wait_for(runs_again, START_LIMIT_S if may_be_slow else 0, POLL_S):
        context.may_log_in = False
        seen.came_back = not trial.objection(works)
        context.may_log_in = True
    trial.run("status", name)
    seen.entries.append(_entry(trial, name))
    if not seen.came_back and context.tool.has_verb("start"):
        start = trial.run("start", name)
        if start.code in CANNOT_RUN:
            raise CommandFailed("start", start)
        if objection := trial.objection(works):
            problem = objection if start.succeeded else str(CommandFailed("start", start))
            seen.warnings.append(f"after a reboot, --start did not bring the instance back: {problem}")
    elif not seen.came_back:
        seen.status_revives = not trial.objection({"works": {"name": name}})

    had_entry = _entry(trial, name) is not None
    if trial.run("destroy", name).succeeded and had_entry:
        data = context.now.registries[context.tool.registry_file(name)].data
        seen.empties_registry = data is not None and not data.strip()
    return seen


def _running(trial: Trial, name: str) -> int:
    """How many containers of the instance run or, if the tool has none, whether any process of the tool does."""
    context = trial.context
    now = context.snapshots.refresh()
    if context.tool.profile.file.containers:
        return sum(container.state == "running" for container in context.find_containers(name))
    return int(bool(now.processes) or any(container.state == "running" for container in now.containers.values()))


def _entry(trial: Trial, name: str) -> Any:
    context = trial.context
    if not context.tool.profile.file.registry:
        return None
    state = context.tool.registry_state(context.snapshots.refresh(), name)
    return state.value if isinstance(state, Entry) else None
