"""The base classes for the options of steps and probes."""

from __future__ import annotations

from typing import Self

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.files.calls import Options
from outlast.files.scope import Scope
from outlast.files.types import Duration, Word


class ProbeOptions(Options):
    """The options of a probe."""

    eventually: Duration | None = Field(None, description="Look again until it holds, for at most this long.")
    stays: Duration | None = Field(None, description="Keep looking for this long; it must hold throughout.")

    def remember(self, context: Context) -> None:
        """Called as each phase starts, to put into `context.now.extras` what snapshots do not hold."""


class InstanceOptions(Options):
    """Options for a step or probe that is about one instance."""

    name: Word | None = Field(None, description="The instance; by default `${{ name }}`.")


class FaultOptions(Options):
    """Options for a step whose fault lasts until it is lifted."""

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.id:
            scope.faults.add(self.id)


class TrapOptions(FaultOptions):
    """Options for a step whose fault has an effect only when the tool makes a certain call."""

    required: bool = Field(True, description="If false, the tool need not walk into this trap.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.id:
            scope.traps.add(self.id)


class SinceOptions(ProbeOptions):
    """Options for a probe that can compare the host with an earlier snapshot."""

    since: Word | None = Field(None, description="Compare with the end of that phase, not the start of this one.")

    def compares(self) -> bool:
        return True

    @model_validator(mode="after")
    def _since_has_an_effect(self) -> Self:
        if self.since and not self.compares():
            raise ValueError("`since` has no effect here: nothing is compared with a snapshot")
        return self

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.since:
            scope.earlier_phase(self.since)
