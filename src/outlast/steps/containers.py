"""Steps that tamper with an instance's containers, behind the tool's back."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable
from typing import Self

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.faults import Fault
from outlast.context.vocabulary.containers import Selector
from outlast.context.vocabulary.options import FaultOptions
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive
from outlast.files.types import Duration, Signal, Word
from outlast.hosts.errors import EngineRefused
from outlast.model.containers import AT_REST, LIVE, Container, ContainerState

CONFIRM_S = 15.0

# This is given a container as it was before a step, and as it is now or None if it has gone.
Effect = Callable[[Container, Container | None], bool]


def _targets(context: Context, selector: Selector, states: tuple[ContainerState, ...] = ()) -> list[Container]:
    """The matching containers that are in one of these states, if any are named. There must be one."""
    if selector.anywhere and context.host.shared:
        raise Inconclusive("refusing `anywhere` on a shared host, where a container may be somebody else's")
    found = selector.find(context)
    if not found:
        raise Inconclusive(f"no container matches {selector.describe(context)}")
    targets = [container for container in found if not states or container.state in states]
    if not targets:
        raise Inconclusive(f"the step would change nothing: {found[0].name} is {found[0].state}")
    return targets


def _confirm(context: Context, targets: list[Container], took_effect: Effect) -> str:
    """Wait until the step has had its effect on every target, and return their names."""

    def unaffected() -> list[str]:
        context.look_again()
        now = context.now.containers
        return [container.name for container in targets if not took_effect(container, now.get(container.id))]

    if not context.wait_for(lambda: not unaffected(), CONFIRM_S, poll=0.05):
        raise Inconclusive(f"the step had no effect on {', '.join(unaffected())}")
    return ", ".join(container.name for container in targets)


def _started_again(before: Container, after: Container | None) -> bool:
    return after is None or after.started != before.started


def _went_down(before: Container, after: Container | None) -> bool:
    """A restart policy may already have brought it back."""
    return after is None or after.state not in ("running", "paused") or _started_again(before, after)


class StopOptions(Selector):
    grace: Duration = Field(10, description="The time between TERM and KILL, in whole seconds.")


@step("stop-container")
def stop_container(context: Context, options: StopOptions) -> str:
    """Stop the containers, as `docker stop` does. This is the simulated reboot."""
    targets = _targets(context, options, LIVE)
    for container in targets:
        context.host.engine.stop(container.id, math.ceil(options.grace))
    return _confirm(context, targets, _went_down)


@step("start-container")
def start_container(context: Context, options: Selector) -> str:
    """Start the containers that are stopped."""
    targets = _targets(context, options, AT_REST)
    for container in targets:
        context.host.engine.start(container.id)
    return _confirm(context, targets, _started_again)


class KillOptions(Selector):
    signal: Signal = Field("KILL", description="The signal. The container must die of it.")


@step("kill-container")
def kill_container(context: Context, options: KillOptions) -> str:
    """Kill the containers, as `docker kill` does."""
    targets = _targets(context, options, LIVE)
    for container in targets:
        context.host.engine.kill(container.id, options.signal)
    return _confirm(context, targets, _went_down)


class PauseOptions(Selector, FaultOptions):
    pass


@step("pause-container")
def pause_container(context: Context, options: PauseOptions) -> str:
    """Freeze the containers until the fault is lifted."""
    targets = _targets(context, options, ("running",))

    def thaw() -> None:
        for container in targets:
            # The engine refuses if the tool has already thawed, stopped or removed it.
            with contextlib.suppress(EngineRefused):
                context.host.engine.unpause(container.id)

    context.faults.add(Fault("the pause", options.id, thaw))
    for container in targets:
        context.host.engine.pause(container.id)
    return _confirm(context, targets, lambda _, after: after is not None and after.state == "paused")


class NamingOptions(Selector):
    main = "to"
    to: Word | None = Field(None, description="The new name; exactly one container must match.")
    suffix: Word | None = Field(None, description="Or: what to add to each container's name.")

    @model_validator(mode="after")
    def _check_one_name(self) -> Self:
        if len(self.given("to", "suffix")) != 1:
            raise ValueError("give either `to` or `suffix`")
        return self

    def targets(self, context: Context) -> list[Container]:
        targets = _targets(context, self)
        if self.to and len(targets) > 1:
            raise Inconclusive(f"{len(targets)} containers match; narrow it with `role` or `matching`, or use `suffix`")
        return targets

    def new_name(self, container: Container) -> str:
        return self.to or f"{container.name}{self.suffix}"


@step("rename-container")
def rename_container(context: Context, options: NamingOptions) -> str:
    """Rename the containers, as a tool does when it keeps a backup."""
    targets = options.targets(context)
    for container in targets:
        context.host.engine.rename(container.id, options.new_name(container))
    _confirm(context, targets, lambda before, after: after is None or after.name != before.name)
    return ", ".join(map(options.new_name, targets))


class CloneOptions(NamingOptions):
    start: bool = Field(False, description="Start the copy.")


@step("clone-container")
def clone_container(context: Context, options: CloneOptions) -> str:
    """Make a look-alike: the same image, labels and settings, under another name and id."""
    targets = options.targets(context)
    for container in targets:
        copy_id = context.host.engine.clone(container.id, options.new_name(container))
        if options.start:
            context.host.engine.start(copy_id)
    return ", ".join(map(options.new_name, targets))


@step("remove-container")
def remove_container(context: Context, options: Selector) -> str:
    """Remove the containers, running or not. Their volumes stay."""
    targets = _targets(context, options)
    for container in targets:
        context.host.engine.remove(container.id)
    return _confirm(context, targets, lambda _, after: after is None)
