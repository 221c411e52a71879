"""Steps and probes as a manifest writes them. Which ones exist is up to whoever makes the `Vocabulary`."""

from __future__ import annotations

import functools
import json
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from outlast.errors import unknown
from outlast.files import placeholders
from outlast.files.document import Place
from outlast.files.scope import Scope
from outlast.files.types import Model, Word
from outlast.model.instructions import Instruction

Kind = Literal["step", "probe"]


class Options(Model):
    """The options of a step. A subclass adds fields, and may name one as `main`."""

    id: Word | None = Field(None, description="A name by which other entries refer to this one.")

    def needs(self) -> Set[str]:
        """What the host must offer for this."""
        return set()

    def check(self, scope: Scope) -> None:
        """Raise ValueError if this makes no sense for the profile or at this point of the manifest."""

    def labels(self) -> list[str]:
        """The further names by which `phase/probe` can mean a part of this."""
        return []

    def nested(self) -> list[list[Any]]:
        """The lists of probes that this one is made of."""
        return []


@dataclass(frozen=True)
class Definition:
    """A step or probe: its name, its options and the function that does the work."""

    kind: Kind
    name: str
    function: Callable[..., Any]
    options: type[Options]
    takes_options: bool
    needs: frozenset[str]
    runtime: bool
    suite: Path | None  # The suite whose files defined it, or None if every suite has it.

    @property
    def summary(self) -> str:
        return " ".join((self.function.__doc__ or "").split())

    @property
    def is_built_in(self) -> bool:
        return self.function.__module__.startswith("outlast.")

    @property
    def source(self) -> Path:
        return Path(self.function.__code__.co_filename)


@dataclass(frozen=True)
class Call:
    """One step or probe as written. Its options are built when their values are known."""

    definition: Definition
    place: Place
    vocabulary: Vocabulary  # The probes that it is made of are read with this too.
    # Every probe's options are asked for as each phase starts, so the latest are kept, with their values as the key.
    _built: dict[frozenset[tuple[str, str]], Options] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    @property
    def id(self) -> str | None:
        return self.place.data.get("id") if isinstance(self.place.data, dict) else None

    @property
    def label(self) -> str:
        return self.id or self.definition.name

    @property
    def labels(self) -> list[str]:
        return [] if self.definition.options.labels is Options.labels else self.options_as_written().labels()

    def options_as_written(self) -> Options:
        """For the options of a probe that has no use for placeholders."""
        return self.place.validate(self.definition.options, self.place.data, self.definition.name)

    def instruction(self, values: Mapping[str, str]) -> Instruction:
        """The call as plain data. A placeholder that has no value here stays as it is."""
        data = placeholders.fill(self.place.data, values)
        if data is not None and not isinstance(data, dict):
            data = {self.definition.options.main: data}
        return Instruction(self.definition.name, data or {})

    def text(self, values: Mapping[str, str]) -> str:
        """How reports show it."""
        data = placeholders.fill(self.place.data, values)
        if data is None:
            return self.definition.name
        return f"{self.definition.name}: {_on_one_line(data)}"

    def options(self, values: Mapping[str, str]) -> Options:
        key = frozenset(values.items())
        options = self._built.get(key)
        if options is None:
            self.place.check_placeholders(values)
            data = placeholders.fill(self.place.data, values)
            options = self.place.validate(self.definition.options, data, self.definition.name)
            self._built.clear()
            self._built[key] = options
        return options


def _on_one_line(data: Any) -> str:
    if isinstance(data, dict):
        return "{" + ", ".join(f"{key}: {_on_one_line(value)}" for key, value in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(_on_one_line, data)) + "]"
    if isinstance(data, str) and data and "\n" not in data:
        return data
    return json.dumps(data, default=str)


class Vocabulary:
    """The steps and probes that a manifest can use. Of two definitions with one name, the later wins.

    A suite's own come after the built-ins, and so shadow them. What Outlast writes itself is read with `unshadowed`.
    """

    def __init__(self, definitions: Iterable[Definition]) -> None:
        self.known: dict[Kind, dict[str, Definition]] = {"step": {}, "probe": {}}
        self._definitions = list(definitions)
        for definition in self._definitions:
            self.known[definition.kind][definition.name] = definition

    @functools.cached_property
    def unshadowed(self) -> Vocabulary:
        """The same names, of which each that is built in has its built-in meaning."""
        return Vocabulary(sorted(self._definitions, key=lambda definition: definition.is_built_in))

    def call(self, kind: Kind, place: Place) -> Call:
        """Read a bare name, `name: value` or `name: {options}`."""
        written = place.data
        if isinstance(written, dict) and len(written) > 1:
            first, second = list(written)[:2]
            message = f"one {kind} to a list item: indent '{second}' under '{first}', or add a dash"
            raise place.at(second).invalid(message)
        if not written or not isinstance(written, dict | str):
            raise place.invalid(f"expected a {kind}: a name, `name: value` or `name: {{options}}`")
        name = written if isinstance(written, str) else next(iter(written))
        if name not in self.known[kind]:
            raise place.invalid(self._why_unknown(kind, name))
        value = Place(place.path, place.line, None) if isinstance(written, str) else place.at(name)
        return Call(self.known[kind][name], value, self)

    def nested_calls(self, call: Call, options: Options) -> list[list[Call]]:
        """The probe lists inside `call`. They are read as written, so they keep their lines and placeholders."""
        if not options.nested():
            return []
        lists = call.place.at(options.main) if isinstance(call.place.data, dict) else call.place
        return [
            [call.vocabulary.call("probe", lists.at(index, row)) for row in range(len(group))]
            for index, group in enumerate(options.nested())
        ]

    def _why_unknown(self, kind: Kind, name: str) -> str:
        if name in self.known["probe"]:
            return f"'{name}' is a probe: put it under `require` or `expect`"
        if name in self.known["step"]:
            return f"'{name}' is a step: put it under `do`"
        return unknown(kind, name, self.known[kind])
