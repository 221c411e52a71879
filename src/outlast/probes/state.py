"""Probes that compare the whole host with a snapshot: `unchanged` and `leftovers`."""

from __future__ import annotations

import fnmatch
import time
from collections.abc import Callable, Iterable
from typing import Literal

from pydantic import Field

from outlast.errors import Failed, Inconclusive, NotApplicable, Subject
from outlast.files.scope import Scope
from outlast.files.types import Glob, Many
from outlast.model.snapshots import DOCKER_PARTS, PARTS, Part
from outlast.runtime import diffs
from outlast.runtime.command import name_holders
from outlast.runtime.context import Context
from outlast.runtime.diffs import SINGULAR, Change
from outlast.vocabulary.options import SinceOptions
from outlast.vocabulary.registration import probe
from outlast.wording import counted

# A process that was told to end, or a daemon that is just letting go of its pipes, gets this long to do so.
SETTLE_S = 1.0
# Before a phase, the processes must have stayed the same for CALM_S. That is awaited for at most CALM_LIMIT_S.
CALM_S = 0.3
CALM_LIMIT_S = 3.0


class Comparing(SinceOptions):
    ignore: Many[Glob] = Field([], description="Patterns for paths, names and command lines to leave out.")

    def changes(self, context: Context, parts: Iterable[Part]) -> list[Change]:
        patterns = [context.path(pattern) if pattern.startswith("~") else pattern for pattern in self.ignore]
        found = diffs.changes(context.baseline(self.since), context.now, parts)
        return [change for change in found if not _matches_any(change, patterns)]


def _matches_any(change: Change, patterns: list[str]) -> bool:
    names = [change.name, *change.other_names]
    return any(fnmatch.fnmatchcase(name, pattern) for pattern in patterns for name in names)


def _once_settled(context: Context, find_changes: Callable[[], list[Change]]) -> list[Change]:
    """If the only changes are processes and listeners that may be about to go, give them a moment."""

    def is_settled() -> bool:
        found = find_changes()
        if found and all(change.part in ("processes", "listeners") and change.after for change in found):
            context.look_again()
            return False
        return True

    context.wait_for(is_settled, SETTLE_S, poll=0.05)
    return find_changes()


class UnchangedOptions(Comparing):
    main = "parts"
    parts: Many[Part] = Field(list(PARTS), min_length=1, description="What to compare; by default, all.")

    def remember(self, context: Context) -> None:
        """Let an earlier command's stragglers end first, or their going would count as a change."""
        extras = context.now.extras
        if "processes" in self.parts and "calm" not in extras:
            _wait_for_calm(context)
            # What other probes remembered must be carried over to the newer snapshot.
            context.now.extras.update(extras, calm=True)


def _wait_for_calm(context: Context) -> None:
    deadline = time.monotonic() + CALM_LIMIT_S
    while time.monotonic() < deadline:
        before = set(context.now.parts.get("processes", {}))
        if not before:
            return
        context.waiter.pause(CALM_S)
        context.look_again()
        if set(context.now.parts.get("processes", {})) == before:
            return


@probe("unchanged")
def unchanged(context: Context, options: UnchangedOptions) -> None:
    """Nothing differs in the state files, Docker objects, processes and listeners."""
    profile = context.tool.profile.file
    if options.parts == ["files"] and not profile.state and not profile.registry:
        raise NotApplicable(f"{profile.command} declares no state files")
    if found := _once_settled(context, lambda: options.changes(context, options.parts)):
        first = found[0]
        what = f"the {SINGULAR[first.part]} {context.short(first.name)}"
        subject = Subject(what, lambda snapshot: snapshot[first.part].get(first.key), options.since)
        message = f"{counted(len(found), 'thing')} changed, starting with {what}"
        raise Failed(message, expected="no change", observed=context.show(found), subject=subject)
    if "files" in options.parts and profile.state and _state_seems_misspelt(context):
        paths = ", ".join(profile.state)
        raise Inconclusive(f"an instance exists, but none of the profile's `state` does: {paths}; correct or remove it")


def _state_seems_misspelt(context: Context) -> bool:
    """If it is, no change to the real files could have been seen."""
    roots = context.tool.paths(context.tool.profile.file.state, context.names)
    if any(context.host.agent.exists(root) for root in roots):
        return False
    registered = any(file.data for file in context.now.registries.values())
    return registered or bool(context.now.parts.get("containers"))


class LeftoversOptions(Comparing):
    main = "kind"
    kind: Literal["none", "pipes"] = Field(
        "none", description="`none`: no new process, listener or Docker object. `pipes`: no output pipe is still held."
    )

    def compares(self) -> bool:
        return self.kind == "none"

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.kind == "pipes":
            scope.command(None)
            if self.ignore:
                raise ValueError("`ignore` has no effect with `pipes`", "ignore")


@probe("leftovers")
def leftovers(context: Context, options: LeftoversOptions) -> None:
    """Nothing new is left behind."""
    if options.kind == "pipes":
        _check_pipes_are_closed(context)
        return

    def new_things() -> list[Change]:
        changes = options.changes(context, (*DOCKER_PARTS, "processes", "listeners"))
        return [change for change in changes if change.before is None]

    if found := _once_settled(context, new_things):
        first = found[0]
        subject = Subject(first.name, lambda snapshot: first.key in snapshot.things(first.part), options.since)
        message = f"{len(found)} left behind, starting with the {SINGULAR[first.part]} {first.name}"
        raise Failed(message, expected="nothing new", observed=context.show(found), subject=subject)


def _check_pipes_are_closed(context: Context) -> None:
    ended = [command for command in context.commands.of_steps if command.done]
    if not ended:
        raise Inconclusive("no command has ended, so no pipe can have been left open")
    context.wait_for(lambda: all(command.closed for command in ended), SETTLE_S)
    for command in ended:
        if not command.closed:
            holders = name_holders(command.holders_now())
            message = f"`{command.invocation}` has exited, but {holders} holds its output pipes"
            raise Failed(message, expected="closed pipes")
