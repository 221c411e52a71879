"""The `container` probe."""

from __future__ import annotations

import fnmatch
import math
from collections.abc import Iterator
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from outlast.errors import Failed, Inconclusive, Subject
from outlast.files.types import Glob, Many, Model, Size, at
from outlast.runtime.context import Context
from outlast.runtime.snapshot import Snapshot
from outlast.steps.containers import AT_REST, Container, Selector
from outlast.vocabulary.options import SinceOptions
from outlast.vocabulary.registration import probe

Compared = Literal["name", "state", "limits", "restarts", "restart-policy", "started", "mounts"]
STATES = {"running": ("running",), "stopped": AT_REST, "paused": ("paused",)}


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
    def _options_fit_the_state(self) -> Self:
        if self.state == "absent" and (given := self.given("count", "named", "limits", "restarts")):
            raise at(given[0], f"`{given[0]}` has no effect with `absent`")
        if self.fields and not self.compares():
            raise at("fields", "`fields` has an effect only with `preserved`")
        if self.limits and not self.limits.model_fields_set:
            raise at("limits", "no limit is named")
        return self

    def compares(self) -> bool:
        return self.state == "preserved"

    def remember(self, context: Context) -> None:
        context.instance(self.name)


def _listed(containers: list[Container]) -> str:
    return ", ".join(f"{one['name']} ({one['id'][:12]}, {one['state']})" for one in containers) or "no container"


@probe("container")
def container(context: Context, options: ContainerOptions) -> str:
    """Ask the engine about the instance's containers. At least one must match, unless the state is `absent`."""
    found, expected = options.find(context), str(options.state)
    problems: list[str] = []
    if options.compares():
        baseline = context.baseline(options.since)
        before = context.containers(options.name, options.role, options.matching, baseline)
        if not before:
            raise Inconclusive(
                f"no container matched {options.described(context)} in the snapshot, so none can be preserved"
            )
        expected, found = _listed(before), context.containers(options.name, options.role)
        problems += _not_preserved(before, context.now["containers"], list(options.fields))
        held = [one for one in found if one in options.find(context) or any(one["id"] == was["id"] for was in before)]
        problems += _wrong(options, held)
    elif bool(found) == (options.state == "absent"):
        problems.append(
            f"{found[0]['name']} is still there" if found else f"no container matches {options.described(context)}"
        )
    else:
        problems += _wrong(options, found)
    if context.first_look:
        problems += _flapped(options, context.first_look, found)
    if problems:
        fields = ["id", *options.fields, *options.given("limits", "restarts")]
        fields += ["state"] * (options.state in STATES) + ["name"] * bool(options.named)

        def view(snapshot: Snapshot) -> list[list[Any]]:
            matched = context.containers(options.name, options.role, at=snapshot)
            return sorted(([one[field] for field in fields] for one in matched), key=str)

        subject = Subject("the container", view, options.since)
        raise Failed("; ".join(problems), expected=expected, observed=_listed(found), subject=subject)
    return _listed(found)


def _not_preserved(before: list[Container], now: dict[str, Container], fields: list[str]) -> Iterator[str]:
    for was in before:
        if was["id"] not in now:
            twin = any(one["name"] == was["name"] for one in now.values())
            yield f"the container {was['name']} is gone" + ("; the one under its name has another id" if twin else "")
            continue
        for field in fields:
            if was[field] != now[was["id"]][field]:
                yield f"{was['name']}: {field} changed from {was[field]} to {now[was['id']][field]}"


def _wrong(options: ContainerOptions, found: list[Container]) -> Iterator[str]:
    if options.count is not None and len(found) != options.count:
        yield f"{len(found)} containers match, not {options.count}"
    for one in found:
        if one["state"] not in STATES.get(options.state, (one["state"],)):
            yield f"{one['name']} is {one['state']}, not {options.state}"
        if options.named and not fnmatch.fnmatchcase(one["name"], options.named):
            yield f"{one['name']} is not named {options.named}"
        if options.restarts is not None and one["restarts"] != options.restarts:
            yield f"{one['name']} has been restarted {one['restarts']} times, not {options.restarts}"
        for name, limit in options.limits.model_dump(exclude_none=True).items() if options.limits else ():
            if not math.isclose(max(one["limits"][name], 0), limit):
                yield f"{one['name']} has the limit {name} = {one['limits'][name]}, not {limit}"


def _flapped(options: ContainerOptions, first_look: Snapshot, found: list[Container]) -> Iterator[str]:
    """A container can stop and start again between two looks; its start time tells."""
    for one in found if options.state in STATES else ():
        if one["started"] != first_look["containers"].get(one["id"], {}).get("started"):
            yield f"{one['name']} was started again"
