"""A manifest: phases of steps and probes, and the checks that need no host."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from outlast import vocabulary
from outlast.errors import unknown
from outlast.files import placeholders
from outlast.files.document import Place
from outlast.files.profile import Profile, Sweep
from outlast.files.types import Many, Model, Word
from outlast.vocabulary import Entry, Kind, Options, ProbeOptions

SECTIONS: dict[str, Kind] = {"do": "step", "require": "probe", "expect": "probe"}
# What stands in for a value that is known only on the host. The second suits an option that wants a number.
SAMPLES = ("sample", "1")


class PhaseFile(Model):
    name: Word = Field(description="Names the phase in reports, `since` and `catches`.")
    do: list[Any] = Field([], description="Steps, run in order.")
    require: list[Any] = Field([], description="Probes that must hold for the story to have reached its point.")
    expect: list[Any] = Field([], description="Probes that hold the tool to its promises.")


class ManifestFile(Model):
    version: int = Field(description="The format version: 1.")
    title: str = Field("", description="What the manifest guards, in a sentence.")
    vars: dict[Word, str] = Field({}, description="Values for placeholders; a catalogue entry can replace them.")
    needs: Many[Word] = Field([], description="What a host must offer, beyond what the steps imply.")
    phases: list[PhaseFile] = Field(min_length=1, description="The story, in order.")
    sweep: Sweep = Field(Sweep(), description="Read by `outlast sweep --with`; see the profile's key of this name.")


class Words:
    """The steps and probes that some suites can use."""

    def __init__(self, suites: tuple[Path, ...]) -> None:
        self.known = {kind: vocabulary.entries(kind, suites) for kind in SECTIONS.values()}

    def call(self, kind: Kind, place: Place) -> Call:
        """Read a bare name, `name: value` or `name: {options}`."""
        written = place.data
        if isinstance(written, dict) and len(written) > 1:
            first, second = list(written)[:2]
            raise place.at(second).invalid(
                f"one {kind} to a list item: indent '{second}' under '{first}', or add a dash"
            )
        if not written or not isinstance(written, dict | str):
            raise place.invalid(f"expected a {kind}: a name, `name: value` or `name: {{options}}`")
        name = written if isinstance(written, str) else next(iter(written))
        if name not in self.known[kind]:
            other = "a probe: put it under `require` or `expect`" if kind == "step" else "a step: put it under `do`"
            misplaced = any(name in known for known in self.known.values())
            raise place.invalid(f"'{name}' is {other}" if misplaced else unknown(kind, name, self.known[kind]))
        value = Place(place.path, place.line, None) if isinstance(written, str) else place.at(name)
        return Call(self.known[kind][name], value)


@dataclass(frozen=True)
class Call:
    """One step or probe as written. Its options are built when their values are known."""

    entry: Entry
    place: Place

    @property
    def id(self) -> str | None:
        return self.place.data.get("id") if isinstance(self.place.data, dict) else None

    @property
    def label(self) -> str:
        return self.id or self.entry.name

    def text(self, values: Mapping[str, str]) -> str:
        data = placeholders.fill(self.place.data, values)
        return self.entry.name if data is None else f"{self.entry.name}: {_inline(data)}"

    def options(self, values: Mapping[str, str]) -> Options:
        self.place.check_placeholders(dict(values))
        return self.place.validate(self.entry.options, placeholders.fill(self.place.data, values), self.entry.name)


def _inline(data: Any) -> str:
    if isinstance(data, dict):
        return "{" + ", ".join(f"{key}: {_inline(value)}" for key, value in data.items()) + "}"
    if isinstance(data, list):
        return "[" + ", ".join(map(_inline, data)) + "]"
    return data if isinstance(data, str) and data and "\n" not in data else json.dumps(data, default=str)


@dataclass(frozen=True)
class Phase:
    name: str
    place: Place
    do: list[Call]
    require: list[Call]
    expect: list[Call]

    def calls(self) -> list[Call]:
        return [*self.do, *self.require, *self.expect]


@dataclass(frozen=True)
class Manifest:
    place: Place
    file: ManifestFile
    phases: list[Phase]
    words: Words

    @classmethod
    def load(cls, path: Path, words: Words) -> Manifest:
        top = Place.of_file(path)
        file = top.validate(ManifestFile, top.data)
        phases: list[Phase] = []
        for index, phase in enumerate(file.phases):
            place = top.at("phases", index)
            calls = [
                [words.call(kind, place.at(section, row)) for row in range(len(getattr(phase, section)))]
                for section, kind in SECTIONS.items()
            ]
            if any(phase.name == earlier.name for earlier in phases):
                raise place.invalid(f"two phases are named '{phase.name}'")
            if not any(calls):
                raise place.invalid(f"the phase '{phase.name}' does nothing and checks nothing")
            phases.append(Phase(phase.name, place, *calls))
        return cls(top, file, phases, words)

    @property
    def path(self) -> Path:
        return self.place.path

    def check(self, profile: Profile | None, variables: Mapping[str, str]) -> Scope:
        """Walk through the story without running it. Returns what was learnt, such as its needs."""
        scope = Scope(self.words, profile)
        for name in self.file.vars:
            if name in placeholders.BUILT_IN:
                raise self.place.at("vars", name).invalid(f"'{name}' is built in; give the variable another name")
        if self.file.vars:
            self.place.at("vars").check_placeholders(set(placeholders.BUILT_IN))
        scope.values |= {**self.file.vars, **variables}
        scope.needs |= set(self.file.needs)
        if profile:
            scope.needs |= set(profile.file.needs)
            if not profile.file.registry:
                for where, used in placeholders.uses(self.place.data):
                    if used == "registry_file":
                        raise self.place.at(*where).invalid(
                            f"{profile.name} has no registry, so no ${{{{ registry_file }}}}"
                        )
            for key in profile.place.data.keys() - {"verbs", "sweep"}:
                profile.place.at(key).check_placeholders(set(scope.values))
        for phase in self.phases:
            for call in phase.calls():
                scope.admit(call)
            scope.phases.append(phase.name)
            scope.ids = {name: entry for name, entry in scope.ids.items() if entry.kind == "step"}
        if profile and "destroy" in profile.file.verbs:
            scope.verb("destroy")
        for place in scope.unwaited.values():
            raise place.invalid("`exit`, `within` and `capture` take effect at a `wait`, and none follows")
        if not any(phase.expect for phase in self.phases):
            raise self.place.at("phases").invalid("the manifest checks nothing: no phase has an `expect`")
        return scope

    def locate(self, reference: str) -> tuple[str, str]:
        """The phase and label that `phase/probe` means. Raises ValueError unless it means exactly one."""
        name, _, label = reference.rpartition("/")
        phases = {phase.name: phase for phase in self.phases}
        if name not in phases:
            raise ValueError(f"write phase/probe: {unknown('phase', name or reference, phases)}")
        phase = phases[name]
        calls = [*phase.do, *phase.expect] if phase.expect else []
        found = [call for call in calls if call.label == label] or [call for call in calls if call.entry.name == label]
        if not found:
            raise ValueError(f"in the phase '{name}': {unknown('step or probe', label, {c.label for c in calls})}")
        if len(found) > 1:
            raise ValueError(f"'{reference}' is ambiguous: give one of the {len(found)} an `id` and name that")
        return name, found[0].label


@dataclass
class Scope:
    """What is known at one point of a manifest. `Options.check` asks it, and tells it what it adds."""

    words: Words
    profile: Profile | None
    values: dict[str, str | None] = field(default_factory=lambda: dict.fromkeys(placeholders.BUILT_IN))
    phases: list[str] = field(default_factory=list)
    ids: dict[str, Entry] = field(default_factory=dict)  # a probe's id lasts only for its phase
    needs: set[str] = field(default_factory=set)
    used: list[Entry] = field(default_factory=list)
    commands: set[str | None] = field(default_factory=set)
    background: set[str | None] = field(default_factory=set)
    faults: set[str] = field(default_factory=set)
    traps: set[str] = field(default_factory=set)
    unwaited: dict[str | None, Place] = field(default_factory=dict)
    place: Place | None = None

    def admit(self, call: Call) -> None:
        call.place.check_placeholders(set(self.values))
        self.used.append(call.entry)
        self.needs |= call.entry.needs
        self.place = call.place
        if call.id in self.ids:
            raise call.place.at("id").invalid(f"the id '{call.id}' is already in use")
        if options := self._sample(call):
            try:
                options.check(self)
            except ValueError as error:
                raise call.place.at(*error.args[1:]).invalid(f"{call.entry.name}: {error.args[0]}") from None
            self.needs |= options.needs()
            if isinstance(options, ProbeOptions):
                for inner in itertools.chain(*nested_calls(self.words, call, options)):
                    self.admit(inner)
        if call.id:
            self.ids[call.id] = call.entry

    def _sample(self, call: Call) -> Options | None:
        """The options with stand-ins for values not yet known. None if only the real values could tell."""
        errors = []
        for sample in SAMPLES:
            values = {name: sample if value is None else value for name, value in self.values.items()}
            try:
                return call.entry.options.model_validate(placeholders.fill(call.place.data, values))
            except ValidationError as error:
                errors = error.errors()
        if certain := [error for error in errors if not self._unknowable(error["input"])]:
            raise call.place.explain(certain, call.entry.name)
        return None

    def _unknowable(self, value: object) -> bool:
        names = [name for _, name in placeholders.uses(getattr(value, "template", None))]
        return any(self.values[name] is None and name not in placeholders.BUILT_IN for name in names if name)

    def verb(self, name: str) -> None:
        if self.profile:
            if name not in self.profile.file.verbs:
                raise ValueError(unknown("verb", name, self.profile.file.verbs), "verb")
            self.profile.place.at("verbs", name).check_placeholders(set(self.values))

    def containers(self, role: str | None) -> None:
        if self.profile:
            if not self.profile.file.containers:
                raise ValueError(f"the profile {self.profile.name} has no `containers` to find them by")
            if role and role not in self.profile.file.containers.roles:
                raise ValueError(unknown("role", role, self.profile.file.containers.roles), "role")

    def earlier_phase(self, name: str) -> None:
        if name not in self.phases:
            raise ValueError(unknown("earlier phase", name, self.phases), "since")

    def command(self, name: str | None) -> None:
        """Check that a command with this id, or any command, has been started."""
        if name and name not in self.commands:
            raise ValueError(unknown("command id", name, filter(None, self.commands)), "of")
        if not self.commands:
            raise ValueError("no command has run before this")


def nested_calls(words: Words, call: Call, options: ProbeOptions) -> list[list[Call]]:
    """The probe lists inside `call`, read from the text as written so that they keep their lines and placeholders."""
    if not options.nested():
        return []
    lists = call.place.at(options.main) if isinstance(call.place.data, dict) else call.place
    return [
        [words.call("probe", lists.at(index, row)) for row in range(len(group))]
        for index, group in enumerate(options.nested())
    ]
