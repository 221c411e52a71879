"""A manifest: a scenario told in phases of steps and probes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field

from outlast.errors import unknown
from outlast.files import suite
from outlast.files.calls import Call, Kind, Vocabulary
from outlast.files.checker import Checker
from outlast.files.document import Place
from outlast.files.profile import Profile, Sweep
from outlast.files.scope import Scope
from outlast.files.types import Many, Model, Names, Word

# The lists of a phase, and what each holds.
SECTIONS: dict[str, Kind] = {"do": "step", "require": "probe", "expect": "probe"}


class PhaseFile(Model):
    name: Word = Field(description="Names the phase in reports, `since` and `catches`.")
    do: list[Any] = Field([], description="Steps, run in order.")
    require: list[Any] = Field([], description="Probes that must hold for the scenario to have reached its point.")
    expect: list[Any] = Field([], description="Probes that hold the tool to its promises.")


Feature = Literal["Docker", "a daemon"]


class Contract(Model):
    about: Many[Literal["containers", "state", "a readable registry"]] = Field(
        [], description="It applies only to a tool that has one of these."
    )
    usually_about: Feature | None = Field(
        None, description="Unless a catalogue lists it or it is named, it is left out for a tool that lacks this."
    )
    promises: Names[Literal["autostart", "systemd", "user"]] = Field(
        [], description="It applies only to a tool whose profile has all of these."
    )
    strikes: Names[Word] = Field([], description="It does not apply if one of these verbs is a stand-in.")
    upgrades: bool = Field(False, description="It applies only with `--previous`, or a release in the profile.")
    needs_two: bool = Field(False, description="It does not apply if the profile has `single: true`.")


class PartFile(Model):
    title: str = Field("", description="What this part checks, in a sentence.")
    needs: Names[Word] = Field([], description="What a host must offer, beyond what the steps imply.")
    phases: list[PhaseFile] = Field(min_length=1, description="Its phases, in order.")


class ManifestFile(Model):
    version: int = Field(description="The format version: 1.")
    title: str = Field("", description="What the manifest checks, in a sentence.")
    vars: dict[Word, str] = Field({}, description="Values for placeholders; a catalogue entry can replace them.")
    needs: Names[Word] = Field([], description="What a host must offer, beyond what the steps imply.")
    phases: list[PhaseFile] = Field(min_length=1, description="What happens, in order.")
    also: list[PartFile] = Field([], description="More that must pass too. Each is played on a fresh host.")
    single: PartFile | None = Field(None, description="This is played instead if the profile has `single: true`.")
    finding: Word | None = Field(None, description="The id of the finding that it reproduces, if a sweep wrote it.")
    contract: Contract | None = Field(
        None,
        description="Makes it fit any tool: a probe of containers does not apply if the tool has none.",
    )
    sweep: Sweep = Field(Sweep(), description="Read by `outlast sweep --with`; see the profile's key of this name.")


class Location(NamedTuple):
    """One step or probe of a manifest, which a catalogue writes as `phase/probe`."""

    phase: str
    label: str

    @classmethod
    def parse(cls, reference: str) -> Location:
        phase, _, label = reference.rpartition("/")
        return cls(phase, label)


@dataclass(frozen=True)
class Phase:
    name: str
    place: Place
    do: list[Call]
    require: list[Call]
    expect: list[Call]

    @classmethod
    def read(cls, file: PhaseFile, place: Place, vocabulary: Vocabulary) -> Phase:
        def calls_in(section: str) -> list[Call]:
            count = len(getattr(file, section))
            return [vocabulary.call(SECTIONS[section], place.at(section, index)) for index in range(count)]

        return cls(file.name, place, calls_in("do"), calls_in("require"), calls_in("expect"))

    def calls(self) -> list[Call]:
        return [*self.do, *self.require, *self.expect]


@dataclass(frozen=True)
class Manifest:
    place: Place
    body: Place  # This has its `phases`. It is the top, unless `also` or `single` has taken the place of that.
    file: ManifestFile
    phases: list[Phase]
    vocabulary: Vocabulary

    @classmethod
    def load(cls, path: Path, vocabulary: Vocabulary, part: int = 0, is_single: bool = False) -> Manifest:
        """From 1 up, `part` picks a scenario under `also`, which then stands in the place of the manifest's own."""
        top = Place.of_file(path)
        file = top.validate(ManifestFile, top.data)
        body = top
        if part:
            body = top.at("also", part - 1)
            file = file.model_copy(update={**vars(file.also[part - 1]), "also": []})
        elif is_single and file.single:
            body = top.at("single")
            file = file.model_copy(update=vars(file.single))
        phases: dict[str, Phase] = {}
        for index, phase_file in enumerate(file.phases):
            phase = Phase.read(phase_file, body.at("phases", index), vocabulary)
            if phase.name in phases:
                raise phase.place.invalid(f"two phases are named '{phase.name}'")
            if not phase.calls():
                raise phase.place.invalid(f"the phase '{phase.name}' does nothing and checks nothing")
            phases[phase.name] = phase
        return cls(top, body, file, list(phases.values()), vocabulary)

    @property
    def path(self) -> Path:
        return self.place.path

    def check(self, profile: Profile | None, variables: Mapping[str, str]) -> Checker:
        """Walk through the scenario without running it. `variables` replace those of the manifest."""
        scope = Scope(profile, fits_any_tool=self.file.contract is not None)
        scope.values.update(self.file.vars)
        scope.values.update(variables)
        scope.needs.update(self.file.needs)

        checker = Checker(self.vocabulary, scope)
        checker.check_variables(self.place, self.file.vars)
        checker.check_profile(self.place)
        for phase in self.phases:
            checker.check_phase(phase.name, phase.calls())
        checker.check_end()
        if not any(phase.expect for phase in self.phases):
            raise self.body.at("phases").invalid("the manifest checks nothing: no phase has an `expect`")
        return checker

    def locate(self, reference: str) -> Location:
        """The step or probe that `phase/probe` means. Raises ValueError unless it means exactly one."""
        wanted = Location.parse(reference)
        try:
            return self._locate(wanted, reference)
        except ValueError:
            # A standard contract may change with Outlast. Its failure then says what its new place is.
            if wanted.phase and self.path.is_relative_to(suite.contracts_folder()):
                return wanted
            raise

    def _locate(self, wanted: Location, reference: str) -> Location:
        phases = {phase.name: phase for phase in self.phases}
        if wanted.phase not in phases:
            raise ValueError(f"write phase/probe: {unknown('phase', wanted.phase or reference, phases)}")
        phase = phases[wanted.phase]
        # Only these can fail a scenario. Trouble in a `require`, or in a phase with no `expect`, is inconclusive.
        candidates = [*phase.do, *phase.expect] if phase.expect else []
        matches = [call for call in candidates if call.label == wanted.label]
        if not matches:
            matches = [call for call in candidates if call.definition.name == wanted.label]
        if not matches:
            labels = {label for call in candidates for label in call.labels or [call.label]}
            if wanted.label in labels:
                return wanted
            raise ValueError(f"in the phase '{phase.name}': {unknown('step or probe', wanted.label, labels)}")
        if len(matches) > 1:
            raise ValueError(f"'{reference}' is ambiguous: give one of the {len(matches)} an `id` and name that")
        return Location(phase.name, matches[0].label)
