"""Probes that compare the whole host with a snapshot: `unchanged` and `leftovers`."""

from __future__ import annotations

import fnmatch
import time
from collections.abc import Callable
from typing import Literal, get_args

from pydantic import Field

from outlast.errors import Failed, Inconclusive, NotApplicable, Subject
from outlast.files.scope import Scope
from outlast.files.types import Glob, Many
from outlast.runtime import snapshot
from outlast.runtime.command import name_holders
from outlast.runtime.context import Context
from outlast.runtime.snapshot import Change, Snapshot
from outlast.vocabulary.options import SinceOptions
from outlast.vocabulary.registration import probe

Part = Literal["files", "containers", "volumes", "networks", "processes", "listeners"]
# A process that was told to end, or a daemon that is just letting go of its pipes, gets this long to do so.
SETTLE_S = 1.0
CALM_S = 0.3


class Comparing(SinceOptions):
    ignore: Many[Glob] = Field([], description="Patterns for paths, names and command lines to leave out.")

    def differences(self, context: Context, now: Snapshot, parts: tuple[str, ...]) -> list[Change]:
        patterns = [context.path(one) if one.startswith("~") else one for one in self.ignore]
        found = snapshot.changes(context.baseline(self.since), now, parts)
        return [one for one in found if not any(fnmatch.fnmatchcase(name, p) for p in patterns for name in _names(one))]


def _names(change: Change) -> list[str]:
    """A process is named `pid (command line)` and a listener `address (owner)`; a pattern may match either half."""
    first, _, rest = change.name.partition(" (")
    return [change.name, first, rest.removesuffix(")")]


def _settled(context: Context, differences: Callable[[], list[Change]]) -> list[Change]:
    def calm() -> bool:
        found = differences()
        if passing := bool(found) and all(one.part in ("processes", "listeners") and one.after for one in found):
            context.look_again()
        return not passing

    context.wait_for(calm, SETTLE_S, poll=0.05)
    return differences()


class UnchangedOptions(Comparing):
    main = "parts"
    parts: Many[Part] = Field(list(get_args(Part)), min_length=1, description="What to compare; by default, all.")

    def remember(self, context: Context) -> None:
        """Let an earlier command's stragglers end first, or their going would count as a change."""
        extras, deadline = context.now.extras, time.monotonic() + 3 * SETTLE_S
        while "processes" in self.parts and "calm" not in extras and time.monotonic() < deadline:
            before = context.now.parts.get("processes")
            if before:
                context.wait_for(lambda: False, CALM_S)
                context.look_again()
            if context.now.parts.get("processes") == before:
                extras["calm"] = True
        context.now.extras.update(extras)


@probe("unchanged")
def unchanged(context: Context, options: UnchangedOptions) -> None:
    """Nothing differs in the state files, Docker objects, processes and listeners."""
    parts, profile = tuple(options.parts), context.tool.profile.file
    if parts == ("files",) and not profile.state and not profile.registry:
        raise NotApplicable(f"{profile.command} declares no state files")
    if found := _settled(context, lambda: options.differences(context, context.now, parts)):
        what = f"the {snapshot.SINGULAR[found[0].part]} {context.short(found[0].name)}"
        subject = Subject(what, lambda one: one[found[0].part].get(found[0].key), options.since)
        message = f"{len(found)} thing{'s' * (len(found) > 1)} changed, starting with {subject.what}"
        raise Failed(message, expected="no change", observed=context.show(found), subject=subject)
    if "files" in parts and profile.state and _blind(context):
        paths = ", ".join(profile.state)
        raise Inconclusive(f"an instance exists, but none of the profile's `state` does: {paths}; correct or remove it")


def _blind(context: Context) -> bool:
    """Whether `state` is likely misspelt, in which case no change to the real files could have been seen."""
    roots = context.tool.paths(context.tool.profile.file.state, context.names)
    if any(context.host.agent.call("exists", path=root) for root in roots):
        return False
    registered = any(file["data"] for file in context.now["registries"].values())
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
        return _pipes(context)
    parts = (*snapshot.DOCKER_PARTS, "processes", "listeners")
    if found := _settled(
        context, lambda: [c for c in options.differences(context, context.now, parts) if not c.before]
    ):
        subject = Subject(found[0].name, lambda one: found[0].key in one[found[0].part], options.since)
        message = f"{len(found)} left behind, starting with the {snapshot.SINGULAR[found[0].part]} {found[0].name}"
        raise Failed(message, expected="nothing new", observed=context.show(found), subject=subject)


def _pipes(context: Context) -> None:
    ended = [command for command in context.steps_commands if command.done]
    if not ended:
        raise Inconclusive("no command has ended, so no pipe can have been left open")
    if not context.wait_for(lambda: all(command.closed for command in ended), SETTLE_S):
        held = next(command for command in ended if not command.closed)
        holders = name_holders(held.holding_now())
        raise Failed(f"`{held.invocation}` has exited, but {holders} holds its output pipes", expected="closed pipes")
