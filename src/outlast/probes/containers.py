"""The `container` probe."""

from __future__ import annotations

import fnmatch
import glob
import math
import re
from collections.abc import Iterator, Set
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.vocabulary.containers import Selector, find_anywhere
from outlast.context.vocabulary.options import SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, Subject
from outlast.files.types import Glob, Many, Model, Size, at
from outlast.model.containers import AT_REST, Container, ContainerState
from outlast.model.snapshots import Snapshot

Compared = Literal["name", "state", "limits", "restarts", "restart-policy", "started", "mounts"]
# These are the engine's states that satisfy each state that the probe can ask for.
STATES: dict[str, tuple[ContainerState, ...]] = {"running": ("running",), "stopped": AT_REST, "paused": ("paused",)}


class Limits(Model):
    cpus: float | None = Field(None, ge=0, description="CPUs; 0 is no limit.")
    memory: Size | None = Field(None, description="Memory, such as 64m; 0 is no limit.")
    pids: int | None = Field(None, ge=0, description="Processes; 0 is no limit.")


class ContainerOptions(Selector, SinceOptions):
    main = "state"
    state: Literal["present", "absent", "running", "stopped", "paused", "preserved"] = Field(
        "present", description="What must be true of all that match. Preserved is the same id, in any state or name."
    )
    count: int | None = Field(None, ge=1, description="How many must match.")
    named: Glob | None = Field(None, description="A pattern that each name must match.")
    limits: Limits | None = Field(None, description="The limits that each must have.")
    restarts: int | None = Field(None, ge=0, description="How often the engine has restarted each.")
    fields: Many[Compared] = Field([], description="With `preserved`: what else must be as it was.")

    @model_validator(mode="after")
    def _check_options_fit_the_state(self) -> Self:
        if self.state == "absent" and (given := self.given("count", "named", "limits", "restarts")):
            raise at(given[0], f"`{given[0]}` has no effect with `absent`")
        if self.fields and not self.compares():
            raise at("fields", "`fields` has an effect only with `preserved`")
        if self.limits and not self.limits.model_fields_set:
            raise at("limits", "no limit is named")
        return self

    def compares(self) -> bool:
        return self.state == "preserved"

    def needs(self) -> Set[str]:
        """Looking does no harm on a shared host, but its snapshots lack what `preserved` would compare with."""
        return super().needs() if self.compares() else set()

    def remember(self, context: Context) -> None:
        context.instance(self.name)


@probe("container")
def container(context: Context, options: ContainerOptions) -> str:
    """Ask the engine about the instance's containers. At least one must match, unless the state is `absent`."""
    if options.state == "preserved":
        return _check_preserved(context, options)
    found = options.find(context)
    if options.state == "absent":
        problems = [f"{container.name} is still there" for container in found[:1]]
    elif not found:
        problems = [f"no container matches {options.describe(context)}"]
    else:
        problems = list(_unmet_options(options, found))
    if context.snapshots.first_look and options.state in STATES and not (options.anywhere and context.host.shared):
        problems += _restarted_since(context.snapshots.first_look, found)
    if problems:
        raise _failure(context, options, problems, options.state, found)
    if options.state == "absent" and not options.anywhere:
        _require_no_namesake(context, options)
    return _listed(found)


def _require_no_namesake(context: Context, options: ContainerOptions) -> None:
    """A selector that is wrong matches nothing, and so would make any container look absent."""
    name = context.instance(options.name)
    is_one_name = options.matching is not None and not re.search(r"[*?\[]", options.matching)
    for container in find_anywhere(context, options.matching or f"*{glob.escape(name)}*"):
        if any(context.instances.owns(instance, container) for instance in context.names):
            continue
        # On a shared host, a pattern also matches other people's containers.
        if (
            context.instances.is_named_in(name, container.name)
            or is_one_name
            or (options.matching and not context.host.shared)
        ):
            raise Inconclusive(
                f"{container.name} is {container.state}, but it is outside the selector "
                f"{context.tool.criteria(name)}; correct the profile's `containers`, or add `anywhere: true`"
            )


def _check_preserved(context: Context, options: ContainerOptions) -> str:
    before = options.find(context, context.baseline(options.since))
    if not before:
        selector = options.describe(context)
        raise Inconclusive(f"no container matched {selector} in the snapshot, so none can be preserved")
    # A container that has been renamed no longer fits `matching`, but the other options still apply to it.
    whatever_their_names = options.find_whatever_their_names(context)
    ids_to_check = {container.id for container in [*before, *options.find(context)]}
    not_preserved = list(_not_preserved(before, context.now.containers, options.fields))
    to_check = [container for container in whatever_their_names if container.id in ids_to_check]
    if problems := [*not_preserved, *_unmet_options(options, to_check)]:
        failure = _failure(context, options, problems, _listed(before), whatever_their_names)
        failure.is_plain_harm = bool(not_preserved)
        raise failure
    return _listed(whatever_their_names)


def _not_preserved(before: list[Container], now: dict[str, Container], fields: list[Compared]) -> Iterator[str]:
    for old in before:
        if old.id not in now:
            problem = f"the container {old.name} is gone"
            if any(container.name == old.name for container in now.values()):
                problem += "; the one under its name has another id"
            yield problem
            continue
        old_fields, new_fields = old.as_dict(), now[old.id].as_dict()
        for field in fields:
            if old_fields[field] != new_fields[field]:
                yield f"{old.name}: {field} changed from {old_fields[field]} to {new_fields[field]}"


def _unmet_options(options: ContainerOptions, found: list[Container]) -> Iterator[str]:
    if options.count is not None and len(found) != options.count:
        yield f"{len(found)} containers match, not {options.count}"
    wanted_limits = options.limits.model_dump(exclude_none=True) if options.limits else {}
    for container in found:
        if options.state in STATES and container.state not in STATES[options.state]:
            yield f"{container.name} is {container.state}, not {options.state}"
        if options.named and not fnmatch.fnmatchcase(container.name, options.named):
            yield f"{container.name} is not named {options.named}"
        if options.restarts is not None and container.restarts != options.restarts:
            yield f"{container.name} has been restarted {container.restarts} times, not {options.restarts}"
        for name, wanted in wanted_limits.items():
            actual = container.limits.as_dict()[name]
            # The engine writes "no limit" as 0 or as -1.
            if not math.isclose(max(actual, 0), wanted):
                yield f"{container.name} has the limit {name} = {actual}, not {wanted}"


def _restarted_since(first_look: Snapshot, found: list[Container]) -> Iterator[str]:
    """A container can stop and start again between two looks. Its start time shows that."""
    for container in found:
        earlier = first_look.containers.get(container.id)
        if earlier is None or earlier.started != container.started:
            yield f"{container.name} was started again"


def _failure(
    context: Context, options: ContainerOptions, problems: list[str], expected: str, found: list[Container]
) -> Failed:
    checked_fields = ["id", *options.fields, *options.given("limits", "restarts")]
    if options.state in STATES:
        checked_fields.append("state")
    if options.named:
        checked_fields.append("name")

    def view(snapshot: Snapshot) -> dict[str, list[object]]:
        containers = options.find_whatever_their_names(context, snapshot)
        if options.compares():
            # A container that came later is not the one that had to be preserved.
            containers = [found for found in containers if found.id in context.baseline(options.since).containers]
        return {container.id: [container.as_dict()[field] for field in checked_fields] for container in containers}

    subject = Subject("the container", view, options.since)
    return Failed("; ".join(problems), expected=expected, observed=_listed(found), subject=subject)


def _listed(containers: list[Container]) -> str:
    described = [f"{container.name} ({container.id[:12]}, {container.state})" for container in containers]
    return ", ".join(described) or "no container"
