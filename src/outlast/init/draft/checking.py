"""Trying a draft on a new host: it must tell a present instance from an absent one. Then the host is rebooted."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from outlast.context import looks, naming
from outlast.context.command import CANNOT_RUN
from outlast.context.vocabulary.health import POLL_S, START_LIMIT_S
from outlast.errors import Inconclusive
from outlast.init.draft import data, starting
from outlast.init.draft.trial import CommandFailed, Trial
from outlast.model.facts import Look
from outlast.model.files import FileInfo
from outlast.model.registry import Entry
from outlast.player import stage

ADVICE = "give --works a command that exits 0 only if that instance works"
UNEXPECTED_RETURN_S = 5.0  # Even with no sign of anything that would bring an instance back, it gets this long.
FIRST_SIGN_S = 3.0  # A guessed `start` has this long to set anything running.


@dataclass(frozen=True)
class Moment:
    """A look as a record has it, with the entry and the files themselves, whose words a guess may go by."""

    look: Look
    entry: Any
    files: Mapping[str, FileInfo]


@dataclass
class AfterReboot:
    name: str
    home: str
    written: list[str]  # These files were anywhere on the host before the reboot, ignored or not.
    before: Moment
    after_status: Moment
    after_start: Moment  # If no `start` brought it back, this is the same as `after_status`.
    shown: Callable[[str], str]  # This gives a path as a look has it.
    value: str | None = None  # `--put` stored this before the reboot.
    came_back: bool = False
    status_revives: bool = False
    found_start: str | None = None  # This guessed command line brought it back.
    slowest_start_s: float = 0
    empties_registry: bool = False  # With no instance left, the registry is an empty file.
    warnings: list[str] = field(default_factory=list)


def check(trial: Trial) -> tuple[str, data.Stored | None]:
    """Make an instance. Raise Inconclusive unless the draft tells it from one never made."""
    present, absent = stage.new_name(), stage.new_name()
    profile = trial.context.tool.profile.file
    # With one instance at a time, a command need not heed the name. So it is asked before there is any instance.
    is_fooled = profile.single and not trial.objection({"works": {"name": absent}})
    trial.must_run("create", present)
    if objection := trial.why_it_does_not_come_to_work(present):
        raise Inconclusive(f"the draft does not see that a new instance works: {objection}; {ADVICE}")
    for probe, applies in (("registry-entry", profile.registry), ("container", profile.containers)):
        for name, state in ((present, "present"), (absent, "absent")):
            if applies and (objection := trial.objection({probe: {"name": name, "state": state}})):
                raise Inconclusive(f"the draft does not hold on a second host: {objection}")
    if is_fooled or not (profile.single or trial.objection({"works": {"name": absent}})):
        raise Inconclusive(
            f"nothing that `status` does tells a working instance from one that was never made; {ADVICE}"
        )
    return present, data.check(trial, present, None if profile.single else absent) if profile.data else None


def reboot(trial: Trial, name: str, stored: data.Stored | None, may_be_slow: bool, starts: list[str]) -> AfterReboot:
    """`may_be_slow` says that a unit or a daemon could still bring the instance back after the boot.

    `starts` are guesses at `start`, which the trial's profile has as verbs.
    """
    context = trial.context
    before = _look(trial, name)
    written = list(context.host.agent.footprint()["files"])
    running_before = _running(trial, name)
    context.boots.restart(context.host.reboot)
    booted = context.waiter.now()

    def runs_again() -> bool:
        return _running(trial, name) >= running_before

    # `status` may start things, so the host is asked first.
    came_back, has_start = False, context.tool.has_verb("start")
    is_expected = may_be_slow or (running_before and context.tool.profile.file.containers and not has_start)
    if context.wait_for(runs_again, START_LIMIT_S if is_expected else UNEXPECTED_RETURN_S, POLL_S):
        context.may_log_in = False
        came_back = not trial.why_it_does_not_come_to_work(name, patient=not has_start)
        context.may_log_in = True
    took_s = context.waiter.now() - booted if came_back else 0
    trial.run("status", name)
    now = _look(trial, name)
    value = stored.value if stored else None
    shown = functools.partial(naming.shown, context)
    seen = AfterReboot(
        name, context.host.home, written, before, now, now, shown, value, came_back, slowest_start_s=took_s
    )

    is_back = came_back or _bring_back(trial, seen, starts)
    if is_back:
        seen.after_start = _look(trial, name)
    if is_back and stored and not context.wait_for(stored.is_read_back, START_LIMIT_S, POLL_S):
        seen.warnings.append("after a reboot, --get did not print the value any more; the contracts will fail on that")

    had_entry = _look(trial, name).entry is not None
    if trial.run("destroy", name).succeeded and had_entry:
        content = context.now.registries[context.tool.registry_file(name)].data
        seen.empties_registry = content is not None and not content.strip()
    return seen


def _bring_back(trial: Trial, seen: AfterReboot, starts: list[str]) -> bool:
    if trial.context.tool.has_verb("start"):
        return _start(trial, seen)
    seen.status_revives = not trial.objection({"works": {"name": seen.name}})
    # A command that brings back an instance of which the tool has no record left would be making a new one.
    is_forgotten = seen.before.entry is not None and seen.after_status.entry is None
    if not seen.status_revives and not is_forgotten:
        working = (line for number, line in enumerate(starts) if _starts_it(trial, starting.verb_for(number), seen))
        seen.found_start = next(working, None)
    return seen.status_revives or seen.found_start is not None


def _start(trial: Trial, seen: AfterReboot) -> bool:
    start = trial.run("start", seen.name)
    if start.code in CANNOT_RUN or (start.failed_in_glue and not start.invocation.is_all_glue):
        raise CommandFailed("start", start)
    if objection := _time_until_it_works(trial, seen):
        problem = objection if start.succeeded else str(CommandFailed("start", start))
        seen.warnings.append(f"after a reboot, --start did not bring the instance back: {problem}")
    return not objection


def _starts_it(trial: Trial, verb: str, seen: AfterReboot) -> bool:
    """A tool may take any word without complaint, so a guess is waited for only if it has set something running."""
    was_running = trial.what_runs()
    if not trial.run(verb, seen.name).succeeded:
        return False
    if trial.context.wait_for(lambda: trial.what_runs() - was_running, FIRST_SIGN_S, POLL_S):
        return not _time_until_it_works(trial, seen)
    return not trial.objection({"works": {"name": seen.name}})


def _time_until_it_works(trial: Trial, seen: AfterReboot) -> str | None:
    """Note how long it took, or return why it does not work."""
    began = trial.context.waiter.now()
    objection = trial.why_it_does_not_come_to_work(seen.name)
    if not objection:
        seen.slowest_start_s = trial.context.waiter.now() - began
    return objection


def _running(trial: Trial, name: str) -> int:
    """How many containers of the instance run or, if the tool has none, whether any process of the tool does."""
    context = trial.context
    is_anything_running = bool(trial.what_runs())
    if context.tool.profile.file.containers:
        return sum(container.state == "running" for container in context.find_containers(name))
    return int(is_anything_running)


def _look(trial: Trial, name: str) -> Moment:
    context = trial.context
    now = context.snapshots.refresh()
    state = context.tool.registry_state(now, name) if context.tool.profile.file.registry else None
    return Moment(looks.take(context), state.value if isinstance(state, Entry) else None, now.files)
