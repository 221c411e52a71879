"""Walking through a manifest without running it, to find mistakes and to learn what it needs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from pydantic import ValidationError

from outlast.files import placeholders
from outlast.files.calls import Call, Definition, Options, Vocabulary
from outlast.files.document import Place
from outlast.files.profile import Profile
from outlast.files.scope import Scope

# These stand in for a value that is known only on the host. The second suits an option that wants a number.
STAND_INS = ("sample", "1")


@dataclass
class Checker:
    """Is given the parts of a manifest in order, and raises Invalid at the first that is wrong.

    Afterwards `scope.needs` holds what the host must offer, and `used` the steps and probes that were met.
    """

    vocabulary: Vocabulary
    scope: Scope
    used: list[Definition] = field(default_factory=list)
    _ids_in_use: dict[str, Definition] = field(default_factory=dict, init=False)

    def check_variables(self, manifest: Place, variables: Mapping[str, str]) -> None:
        """Check the manifest's own `vars`, whose values may use only the built-in placeholders."""
        for name in variables:
            if name in placeholders.BUILT_IN:
                raise manifest.at("vars", name).invalid(f"'{name}' is built in; give the variable another name")
        if variables:
            manifest.at("vars").check_placeholders(placeholders.BUILT_IN)

    def check_profile(self, manifest: Place) -> None:
        """Check that the manifest and the profile each have the values that the other's placeholders ask for."""
        profile = self.scope.profile
        if profile is None:
            return
        self.scope.needs.update(profile.needs)
        if not profile.file.registry:
            for use in placeholders.uses(manifest.data):
                if use.name == "registry_file":
                    message = profile.name + " has no registry, so no ${{ registry_file }}"
                    raise manifest.at(*use.keys).invalid(message)
        for use in profile.placeholders_needed_at_start:
            profile.place.check_placeholder(use, self.scope.values)

    def check_phase(self, name: str, calls: Iterable[Call]) -> None:
        for call in calls:
            self._check_call(call)
        self.scope.phases.append(name)
        # A step's id lasts to the end of the manifest, but a probe's only to the end of its phase.
        self._ids_in_use = {
            call_id: definition for call_id, definition in self._ids_in_use.items() if definition.kind == "step"
        }

    def check_end(self) -> None:
        profile = self.scope.profile
        if profile and "destroy" in profile.file.verbs:
            # Clean-up runs this verb even if no step does.
            self.scope.verb("destroy")
        if profile and self.scope.uses_works:
            self.check_works(profile)
        if self.scope.unwaited:
            first_unwaited = next(iter(self.scope.unwaited.values()))
            raise first_unwaited.invalid("`exit`, `within` and `capture` take effect at a `wait`, and none follows")

    def check_works(self, profile: Profile) -> None:
        """Check the profile's `works`, and add what they need."""
        for index in range(len(profile.file.works)):
            self.scope.uses_works = False
            call = self.vocabulary.unshadowed.call("probe", profile.place.at("works", index))
            self._check_call(call)
            if self.scope.uses_works:
                raise call.place.invalid("`works` and `recovers` cannot be a part of `works`")

    def _check_call(self, call: Call) -> None:
        call.place.check_placeholders(self.scope.values)
        self.used.append(call.definition)
        self.scope.needs |= call.definition.needs
        self.scope.place = call.place
        if call.id in self._ids_in_use:
            raise call.place.at("id").invalid(f"the id '{call.id}' is already in use")
        options = self._sample_options(call)
        if options is not None:
            self._check_options(call, options)
        if call.id:
            self._ids_in_use[call.id] = call.definition

    def _check_options(self, call: Call, options: Options) -> None:
        try:
            options.check(self.scope)
        except ValueError as error:
            message, *keys = error.args
            raise call.place.at(*keys).invalid(f"{call.definition.name}: {message}") from None
        self.scope.needs |= options.needs()
        for group in self.vocabulary.nested_calls(call, options):
            for probe in group:
                self._check_call(probe)

    def _sample_options(self, call: Call) -> Options | None:
        """The options with stand-ins for values not yet known, or None if only the real values could be judged."""
        errors = []
        for stand_in in STAND_INS:
            values = {name: stand_in if value is None else value for name, value in self.scope.values.items()}
            try:
                return call.definition.options.model_validate(placeholders.fill(call.place.data, values))
            except ValidationError as error:
                errors = error.errors()
        certain_errors = [error for error in errors if not self._has_recorded_value(error["input"])]
        if certain_errors:
            raise call.place.explain(certain_errors, call.definition.name)
        return None

    def _has_recorded_value(self, text: object) -> bool:
        """Whether `text` has a placeholder whose value a step records while the scenario runs."""
        if not isinstance(text, placeholders.Filled):
            return False
        names = placeholders.names_in(text.template).difference(placeholders.BUILT_IN)
        return any(self.scope.values[name] is None for name in names)
