"""The options by which a step or probe picks some of an instance's containers."""

from __future__ import annotations

import fnmatch
from collections.abc import Set
from typing import Self

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.vocabulary.options import InstanceOptions
from outlast.files.scope import Scope
from outlast.files.types import Glob, Word, at
from outlast.model.containers import Container
from outlast.model.snapshots import Snapshot


class Selector(InstanceOptions):
    main = "role"
    role: Word | None = Field(None, description="Only the containers of this role.")
    matching: Glob | None = Field(None, description="Only those whose names match this pattern, with `*` and `?`.")
    anywhere: bool = Field(False, description="With `matching`: look beyond the profile's selector.")

    @model_validator(mode="after")
    def _check_anywhere(self) -> Self:
        if self.anywhere and not self.matching:
            raise at("anywhere", "`anywhere` needs `matching`, or it would mean every container")
        if self.anywhere and (given := self.given("role", "name")):
            raise at(given[0], f"`{given[0]}` has no effect with `anywhere`")
        return self

    def needs(self) -> Set[str]:
        """On a shared host, a container outside the selector may be somebody else's."""
        return {"disposable"} if self.anywhere else set()

    def check(self, scope: Scope) -> None:
        if not self.anywhere:
            scope.containers(self.role)
        super().check(scope)

    def find(self, context: Context, at: Snapshot | None = None) -> list[Container]:
        if self.anywhere and self.matching:
            return find_anywhere(context, self.matching, at)
        return context.find_containers(self.name, self.role, self.matching, at)

    def find_whatever_their_names(self, context: Context, at: Snapshot | None = None) -> list[Container]:
        """Like `find`, but also with the containers that `matching` leaves out."""
        if self.anywhere:
            return find_anywhere(context, "*", at) if not context.host.shared else self.find(context, at)
        return context.find_containers(self.name, self.role, at=at)

    def describe(self, context: Context) -> str:
        """What was looked for, for a message that says that nothing matches."""
        if self.anywhere:
            return f"a name like {self.matching}"
        description = str(context.tool.criteria(self.name, self.role))
        if self.matching:
            description += f" and a name like {self.matching}"
        return description


def find_anywhere(context: Context, pattern: str, at: Snapshot | None = None) -> list[Container]:
    """The containers whose names match, whoever's they are."""
    if context.host.shared and at is None:
        found = context.host.engine.containers(names=pattern)  # A snapshot of a shared host has only the instances'.
    else:
        containers = (at or context.now).containers.values()
        found = [container for container in containers if fnmatch.fnmatchcase(container.name, pattern)]
    return sorted(found, key=lambda container: container.name)
