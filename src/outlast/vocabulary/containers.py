"""The options by which a step or probe picks some of an instance's containers."""

from __future__ import annotations

from pydantic import Field

from outlast.files.scope import Scope
from outlast.files.types import Glob, Word
from outlast.model.containers import Container
from outlast.model.snapshots import Snapshot
from outlast.runtime.context import Context
from outlast.vocabulary.options import InstanceOptions


class Selector(InstanceOptions):
    main = "role"
    role: Word | None = Field(None, description="Only the containers of this role.")
    matching: Glob | None = Field(None, description="Only those whose names match this pattern, with `*` and `?`.")

    def check(self, scope: Scope) -> None:
        scope.containers(self.role)
        super().check(scope)

    def find(self, context: Context, at: Snapshot | None = None) -> list[Container]:
        return context.find_containers(self.name, self.role, self.matching, at)

    def describe(self, context: Context) -> str:
        """What was looked for, for a message that says that nothing matches."""
        labels = context.tool.labels(self.name, self.role)
        description = ", ".join(f"{key}={value}" for key, value in labels.items())
        if self.matching:
            description += f" and a name like {self.matching}"
        return description
