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

_definitions: list[Definition] = []
# The last item is the suite whose files are being imported. What is defined under None belongs to every suite.
_suites_loading: list[Path | None] = [None]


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
    return [definition for definition in _definitions if definition.suite == suite]


def _decorator(kind: Kind, name: str, base: type[Options], needs: Set[str], runtime: bool) -> Callable[[F], F]:
    def register(function: F) -> F:
        parameters = list(inspect.signature(function).parameters)
        takes_options = len(parameters) > 1
        options = _annotation(function, parameters[1]) if takes_options else base
        if not (isinstance(options, type) and issubclass(options, base)):
            raise Invalid(f"the {kind} '{name}' must annotate its options with a subclass of {base.__name__}")
        suite = _suites_loading[-1]
        definition = Definition(kind, name, function, options, takes_options, frozenset(needs), runtime, suite)
        for earlier in _definitions:
            if (earlier.kind, earlier.name) == (kind, name) and _clashes(earlier, definition):
                raise Invalid(f"the {kind} '{name}' is already defined in {earlier.source}")
        _definitions.append(definition)
        return function

    return register


def _clashes(earlier: Definition, later: Definition) -> bool:
    """A suite may take a built-in's name, so that no release breaks it by adding one. A file may be imported twice."""
    share_a_suite = earlier.suite in (None, later.suite)
    return share_a_suite and earlier.is_built_in == later.is_built_in and earlier.source != later.source


def _annotation(function: Callable[..., Any], parameter: str) -> object:
    """One parameter's type. The other annotations are not evaluated, since they may name what is not imported."""
    holder = type("Holder", (), {"__annotations__": {parameter: function.__annotations__.get(parameter)}})
    return typing.get_type_hints(holder, function.__globals__)[parameter]
