"""The `step` and `probe` decorators, and the table in which they register their functions."""

from __future__ import annotations

import contextlib
import inspect
import typing
from collections.abc import Callable, Iterator, Set
from pathlib import Path
from typing import Any, TypeVar

from outlast.context.vocabulary.options import ProbeOptions
from outlast.errors import Invalid
from outlast.files.calls import Definition, Kind, Options

F = TypeVar("F", bound=Callable[..., Any])

_definitions: dict[tuple[Kind, str, Path | None], Definition] = {}
# The last item is the suite whose files are being imported. What is defined under None belongs to every suite.
_suites_loading: list[Path | None] = [None]
_built_ins: list[Definition] = []

# A suite that was written before these were built in may have a step or probe of the same name.
ADDED_SINCE_FIRST_RELEASE = {
    "works",
    "recovers",
    "nothing-lost",
    "truthful",
    "race",
    "stop-instance",
    "unit",
    "bystanders",
    "logout",
    "change-address",
    "mount",
}


def step(name: str, *, needs: Set[str] = frozenset()) -> Callable[[F], F]:
    """Register `function(context, options)` as a step. It raises Inconclusive if it hit nothing."""
    return _decorator("step", name, Options, needs, runtime=False)


def probe(name: str, *, runtime: bool = False, needs: Set[str] = frozenset()) -> Callable[[F], F]:
    """Register `function(context, options)` as a probe. It raises Failed, or returns a few words on what it saw.

    A probe that runs the tool, execs or connects is a runtime probe, and goes after the host-side ones.
    """
    return _decorator("probe", name, ProbeOptions, needs, runtime)


@contextlib.contextmanager
def defining_for(suite: Path) -> Iterator[None]:
    """Whatever is registered inside this block belongs to that suite alone."""
    _suites_loading.append(suite)
    try:
        yield
    finally:
        _suites_loading.pop()


def defined_by(suite: Path | None) -> list[Definition]:
    """What this suite has registered, or for None, what every suite has."""
    return [definition for definition in _definitions.values() if definition.suite == suite]


def built_ins() -> list[Definition]:
    return list(_built_ins)


def _decorator(kind: Kind, name: str, base: type[Options], needs: Set[str], runtime: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        parameters = list(inspect.signature(function).parameters)
        takes_options = len(parameters) > 1
        options = _annotation(function, parameters[1]) if takes_options else base
        if not (isinstance(options, type) and issubclass(options, base)):
            raise Invalid(f"the {kind} '{name}' must annotate its options with a subclass of {base.__name__}")
        suite = _suites_loading[-1]
        definition = Definition(kind, name, function, options, takes_options, frozenset(needs), runtime, suite)
        earlier = _definitions.get((kind, name, suite)) or _definitions.get((kind, name, None))
        may_replace = earlier and earlier.is_built_in and name in ADDED_SINCE_FIRST_RELEASE
        if earlier and earlier.source != definition.source and not may_replace:
            raise Invalid(f"the {kind} '{name}' is already defined in {earlier.source}")
        _definitions[kind, name, suite] = definition
        if definition.is_built_in:
            _built_ins.append(definition)
        return function

    return register


def _annotation(function: Callable[..., Any], parameter: str) -> object:
    """One parameter's type. The other annotations are not evaluated, since they may name what is not imported."""
    holder = type("Holder", (), {"__annotations__": {parameter: function.__annotations__.get(parameter)}})
    return typing.get_type_hints(holder, function.__globals__)[parameter]
