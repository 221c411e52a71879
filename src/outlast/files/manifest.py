"""A manifest: phases of steps and probes, and the checks that need no host."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from outlast.errors import unknown
from outlast.files import placeholders
from outlast.files.calls import Call, Definition, Kind, Options, Vocabulary
from outlast.files.document import Place
from outlast.files.profile import Profile, Sweep
from outlast.files.scope import Scope
from outlast.files.types import Many, Model, Word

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
    vocabulary: Vocabulary

    @classmethod
    def load(cls, path: Path, vocabulary: Vocabulary) -> Manifest:
        top = Place.of_file(path)
        file = top.validate(ManifestFile, top.data)
        phases: list[Phase] = []
        for index, phase in enumerate(file.phases):
            place = top.at("phases", index)
            calls = [
                [vocabulary.call(kind, place.at(section, row)) for row in range(len(getattr(phase, section)))]
                for section, kind in SECTIONS.items()
            ]
            if any(phase.name == earlier.name for earlier in phases):
                raise place.invalid(f"two phases are named '{phase.name}'")
            if not any(calls):
                raise place.invalid(f"the phase '{phase.name}' does nothing and checks nothing")
            phases.append(Phase(phase.name, place, *calls))
        return cls(top, file, phases, vocabulary)

    @property
    def path(self) -> Path:
        return self.place.path

    def check(self, profile: Profile | None, variables: Mapping[str, str]) -> Checker:
        """Walk through the story without running it. Returns what was learnt, such as its needs."""
        scope = Scope(profile)
        checker = Checker(self.vocabulary, scope)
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
                checker.admit(call)
            scope.phases.append(phase.name)
            checker.ids = {name: entry for name, entry in checker.ids.items() if entry.kind == "step"}
        if profile and "destroy" in profile.file.verbs:
            scope.verb("destroy")
        for place in scope.unwaited.values():
            raise place.invalid("`exit`, `within` and `capture` take effect at a `wait`, and none follows")
        if not any(phase.expect for phase in self.phases):
            raise self.place.at("phases").invalid("the manifest checks nothing: no phase has an `expect`")
        return checker

    def locate(self, reference: str) -> tuple[str, str]:
        """The phase and label that `phase/probe` means. Raises ValueError unless it means exactly one."""
        name, _, label = reference.rpartition("/")
        phases = {phase.name: phase for phase in self.phases}
        if name not in phases:
            raise ValueError(f"write phase/probe: {unknown('phase', name or reference, phases)}")
        phase = phases[name]
        calls = [*phase.do, *phase.expect] if phase.expect else []
        found = [call for call in calls if call.label == label] or [
            call for call in calls if call.definition.name == label
        ]
        if not found:
            raise ValueError(f"in the phase '{name}': {unknown('step or probe', label, {c.label for c in calls})}")
        if len(found) > 1:
            raise ValueError(f"'{reference}' is ambiguous: give one of the {len(found)} an `id` and name that")
        return name, found[0].label


@dataclass
class Checker:
    """Checks a manifest's steps and probes one by one."""

    vocabulary: Vocabulary
    scope: Scope
    ids: dict[str, Definition] = field(default_factory=dict)  # a probe's id lasts only for its phase
    used: list[Definition] = field(default_factory=list)

    def admit(self, call: Call) -> None:
        call.place.check_placeholders(set(self.scope.values))
        self.used.append(call.definition)
        self.scope.needs |= call.definition.needs
        self.scope.place = call.place
        if call.id in self.ids:
            raise call.place.at("id").invalid(f"the id '{call.id}' is already in use")
        if options := self._sample(call):
            try:
                options.check(self.scope)
            except ValueError as error:
                raise call.place.at(*error.args[1:]).invalid(f"{call.definition.name}: {error.args[0]}") from None
            self.scope.needs |= options.needs()
            for inner in itertools.chain(*self.vocabulary.nested_calls(call, options)):
                self.admit(inner)
        if call.id:
            self.ids[call.id] = call.definition

    def _sample(self, call: Call) -> Options | None:
        """The options with stand-ins for values not yet known. None if only the real values could tell."""
        errors = []
        for sample in SAMPLES:
            values = {name: sample if value is None else value for name, value in self.scope.values.items()}
            try:
                return call.definition.options.model_validate(placeholders.fill(call.place.data, values))
            except ValidationError as error:
                errors = error.errors()
        if certain := [error for error in errors if not self._unknowable(error["input"])]:
            raise call.place.explain(certain, call.definition.name)
        return None

    def _unknowable(self, value: object) -> bool:
        names = [name for _, name in placeholders.uses(getattr(value, "template", None))]
        return any(self.scope.values[name] is None and name not in placeholders.BUILT_IN for name in names if name)
