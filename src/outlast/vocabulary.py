"""The names that a manifest can use. A step or probe is one options model and one function, registered here."""

from __future__ import annotations

import contextlib
import importlib
import inspect
import typing
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from pydantic import Field, model_validator

from outlast.errors import Invalid
from outlast.files.types import Duration, Model, Word

if TYPE_CHECKING:
    from outlast.files.manifest import Scope
    from outlast.runner.context import Context

Kind = Literal["step", "probe"]
F = TypeVar("F", bound=Callable[..., Any])


class Options(Model):
    """The options of a step. A subclass adds fields, and may name one as `main`."""

    id: Word | None = Field(None, description="A name by which other entries refer to this one.")

    def needs(self) -> Set[str]:
        """What the host must offer for this."""
        return set()

    def check(self, scope: Scope) -> None:
        """Raise ValueError if this makes no sense for the profile or at this point of the manifest."""


class ProbeOptions(Options):
    """The options of a probe."""

    eventually: Duration | None = Field(None, description="Look again until it holds, for at most this long.")
    stays: Duration | None = Field(None, description="Keep looking for this long; it must hold throughout.")

    def remember(self, context: Context) -> None:
        """Called as each phase starts, to put into `context.now.extras` what snapshots do not hold."""

    def nested(self) -> list[list[Any]]:
        """Lists of probes that this one is made of."""
        return []


class InstanceOptions(Options):
    name: Word | None = Field(None, description="The instance; by default `${{ name }}`.")


class FaultOptions(Options):
    """Of a step whose fault lasts until it is lifted."""

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.faults |= {self.id} if self.id else set()


class TrapOptions(FaultOptions):
    required: bool = Field(True, description="If false, the tool need not walk into this trap.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.traps |= {self.id} if self.id else set()


class SinceOptions(ProbeOptions):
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


@dataclass(frozen=True)
class Entry:
    kind: Kind
    name: str
    function: Callable[..., Any]
    options: type[Options]
    takes_options: bool
    needs: frozenset[str]
    runtime: bool
    suite: Path | None  # the suite whose files defined it; None for one that every suite has

    @property
    def summary(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    def __call__(self, context: Context, options: Options) -> Any:
        return self.function(context, options) if self.takes_options else self.function(context)


_entries: dict[tuple[Kind, str, Path | None], Entry] = {}
_loading: list[Path | None] = [None]


def step(name: str, *, needs: Set[str] = frozenset()) -> Callable[[F], F]:
    """Register `function(context, options)` as a step. It raises Inconclusive if it hit nothing."""
    return _register("step", name, Options, needs, runtime=False)


def probe(name: str, *, runtime: bool = False, needs: Set[str] = frozenset()) -> Callable[[F], F]:
    """Register `function(context, options)` as a probe. It raises Failed, or returns a few words on what it saw.

    A probe that runs the tool, execs or connects is a runtime probe, and goes after the host-side ones.
    """
    return _register("probe", name, ProbeOptions, needs, runtime)


def _register(kind: Kind, name: str, base: type[Options], needs: Set[str], runtime: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        parameters = list(inspect.signature(function).parameters)
        options: Any = base
        if len(parameters) > 1:
            hint = {"options": function.__annotations__.get(parameters[1])}
            options = typing.get_type_hints(type("_", (), {"__annotations__": hint}), function.__globals__)["options"]
        if not (isinstance(options, type) and issubclass(options, base)):
            raise Invalid(f"the {kind} '{name}' must annotate its options with a subclass of {base.__name__}")
        earlier = _entries.get((kind, name, _loading[-1])) or _entries.get((kind, name, None))
        if earlier and earlier.function.__code__.co_filename != function.__code__.co_filename:
            raise Invalid(f"the {kind} '{name}' is already defined in {earlier.function.__code__.co_filename}")
        entry = Entry(kind, name, function, options, len(parameters) > 1, frozenset(needs), runtime, _loading[-1])
        _entries[kind, name, _loading[-1]] = entry
        return function

    return register


@contextlib.contextmanager
def defining_for(suite: Path) -> Iterator[None]:
    entries("step")  # the built-in ones are nobody's
    _loading.append(suite)
    try:
        yield
    finally:
        _loading.pop()


def entries(kind: Kind, suites: tuple[Path, ...] = ()) -> dict[str, Entry]:
    """The built-in entries and those of these suites; the first suite wins."""
    importlib.import_module("outlast.steps")
    importlib.import_module("outlast.probes")
    order = [None, *reversed(suites)]
    return {e.name: e for suite in order for e in _entries.values() if e.kind == kind and e.suite == suite}
