"""Steps that tamper with an instance's containers, behind the tool's back."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import Any, Self

from docker.errors import APIError
from pydantic import Field, model_validator

from outlast.errors import Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Duration, Glob, Signal, Word
from outlast.runtime.context import Context
from outlast.runtime.faults import Fault
from outlast.vocabulary.options import FaultOptions, InstanceOptions
from outlast.vocabulary.registration import step

Container = dict[str, Any]
LIVE = ("running", "paused", "restarting")
AT_REST = ("exited", "created", "dead")
CONFIRM_S = 15.0


class Selector(InstanceOptions):
    main = "role"
    role: Word | None = Field(None, description="Only the containers of this role.")
    matching: Glob | None = Field(None, description="Only those whose names match this pattern, with `*` and `?`.")

    def check(self, scope: Scope) -> None:
        scope.containers(self.role)
        super().check(scope)

    def find(self, context: Context) -> list[Container]:
        return context.containers(self.name, self.role, self.matching)

    def described(self, context: Context) -> str:
        labels = context.tool.labels(self.name, self.role)
        named = f" and a name like {self.matching}" if self.matching else ""
        return ", ".join(f"{key}={value}" for key, value in labels.items()) + named

    def targets(self, context: Context, states: tuple[str, ...] | None = None) -> list[Container]:
        """The matching containers that the step can affect. There must be one."""
        found = self.find(context)
        if not found:
            raise Inconclusive(f"no container matches {self.described(context)}")
        fitting = [container for container in found if states is None or container["state"] in states]
        if not fitting:
            raise Inconclusive(f"the step would change nothing: {found[0]['name']} is {found[0]['state']}")
        return fitting


def _confirm(context: Context, before: list[Container], done: Callable[[Container, Container | None], bool]) -> str:
    def pending() -> list[str]:
        context.look_again()
        return [one["name"] for one in before if not done(one, context.now["containers"].get(one["id"]))]

    if not context.wait_for(lambda: not pending(), CONFIRM_S, poll=0.05):
        raise Inconclusive(f"the step had no effect on {', '.join(pending())}")
    return ", ".join(container["name"] for container in before)


def _went_down(before: Container, after: Container | None) -> bool:
    return not after or after["state"] not in ("running", "paused") or after["started"] != before["started"]


class StopOptions(Selector):
    grace: Duration = Field(10, description="The time between TERM and KILL, in whole seconds.")


@step("stop-container")
def stop_container(context: Context, options: StopOptions) -> str:
    """Stop the containers, as `docker stop` does. This is the simulated reboot."""
    targets = options.targets(context, LIVE)
    for container in targets:
        context.docker.stop(container["id"], timeout=math.ceil(options.grace))
    return _confirm(context, targets, _went_down)


@step("start-container")
def start_container(context: Context, options: Selector) -> str:
    """Start the containers that are stopped."""
    targets = options.targets(context, AT_REST)
    for container in targets:
        context.docker.start(container["id"])
    return _confirm(context, targets, lambda before, after: not after or after["started"] != before["started"])


class KillOptions(Selector):
    signal: Signal = Field("KILL", description="The signal. The container must die of it.")


@step("kill-container")
def kill_container(context: Context, options: KillOptions) -> str:
    """Kill the containers, as `docker kill` does."""
    targets = options.targets(context, LIVE)
    for container in targets:
        context.docker.kill(container["id"], options.signal)
    return _confirm(context, targets, _went_down)


class PauseOptions(Selector, FaultOptions):
    pass


@step("pause-container")
def pause_container(context: Context, options: PauseOptions) -> str:
    """Freeze the containers until the fault is lifted."""
    targets = options.targets(context, ("running",))

    def thaw() -> None:
        for container in targets:
            with contextlib.suppress(APIError):  # the tool has already thawed, stopped or removed it
                context.docker.unpause(container["id"])

    context.faults.add(Fault("the pause", options.id, thaw))
    for container in targets:
        context.docker.pause(container["id"])
    return _confirm(context, targets, lambda _, after: after is not None and after["state"] == "paused")


class NamingOptions(Selector):
    main = "to"
    to: Word | None = Field(None, description="The new name; exactly one container must match.")
    suffix: Word | None = Field(None, description="Or: what to add to each container's name.")

    @model_validator(mode="after")
    def _one_name(self) -> Self:
        if len(self.given("to", "suffix")) != 1:
            raise ValueError("give either `to` or `suffix`")
        return self

    def new_names(self, context: Context) -> list[tuple[Container, str]]:
        targets = self.targets(context)
        if self.to and len(targets) > 1:
            raise Inconclusive(f"{len(targets)} containers match; narrow it with `role` or `matching`, or use `suffix`")
        return [(container, self.to or f"{container['name']}{self.suffix}") for container in targets]


@step("rename-container")
def rename_container(context: Context, options: NamingOptions) -> str:
    """Rename the containers, as a tool does when it keeps a backup."""
    renamed = options.new_names(context)
    for container, name in renamed:
        context.docker.rename(container["id"], name)
    _confirm(context, [one for one, _ in renamed], lambda before, after: not after or after["name"] != before["name"])
    return ", ".join(name for _, name in renamed)


class CloneOptions(NamingOptions):
    start: bool = Field(False, description="Start the copy.")


@step("clone-container")
def clone_container(context: Context, options: CloneOptions) -> str:
    """Make a look-alike: the same image, labels and settings, under another name and id."""
    cloned = options.new_names(context)
    for container, name in cloned:
        original = context.docker.inspect_container(container["id"])
        settings = {**original["Config"], "HostConfig": original["HostConfig"]}
        copy = context.docker.create_container_from_config(settings, name)
        if options.start:
            context.docker.start(copy["Id"])
    return ", ".join(name for _, name in cloned)


@step("remove-container")
def remove_container(context: Context, options: Selector) -> str:
    """Remove the containers, running or not. Their volumes stay."""
    targets = options.targets(context)
    for container in targets:
        context.docker.remove_container(container["id"], force=True)
    return _confirm(context, targets, lambda _, after: after is None)
