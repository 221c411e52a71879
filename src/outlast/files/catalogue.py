"""A catalogue: which manifests run on one tool, and in which suites."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, model_validator

from outlast.errors import unknown
from outlast.files import placeholders, suite
from outlast.files.document import Place
from outlast.files.manifest import Manifest
from outlast.files.profile import Profile, tool_name
from outlast.files.types import Many, Model, Names, Text, Texts, Wanted, Word

# An id is `name` or `tool/name`. It has no colon or bracket, because it becomes part of a pytest node id.
ScenarioId = Annotated[str, Field(pattern=r"^[^\s/:\[\]]+(/[^\s/:\[\]]+)?$")]


class KnownFailure(Model):
    at: Word | None = Field(None, description="Where it fails, as `phase/probe`.")
    finding: Word | None = Field(None, description="Or: the id of the finding, as `outlast accept` writes it.")
    reason: Text = Field(description="What the tool gets wrong.")
    subject: Text | None = Field(None, description="For a promise: what its failure is about, with `*` and `?`.")
    matches: Wanted | None = Field(
        None, description="A pattern that the failure's message or observed value must match."
    )

    @model_validator(mode="after")
    def _check_place_or_finding(self) -> Self:
        if bool(self.at) == bool(self.finding):
            raise ValueError("give either `at` or `finding`")
        return self


class Listing(Model):
    main = "manifest"
    manifest: Word | None = Field(None, description="A name under manifests/, or a path from the suite's root.")
    test: Word | None = Field(None, description="A Python scenario instead, as `test_file.py::test_name`.")
    id: ScenarioId | None = Field(None, description="By default `<tool>/<manifest>`.")
    suites: Names[Word] = Field([], description="The suites that it belongs to.")
    paths: Names[Word] = Field([], description="A change to one of these paths requires this scenario.")
    optional: bool = Field(False, description="When only a change selects it, it runs but the gate does not need it.")
    vars: dict[Word, str] = Field({}, description="Values for the manifest's placeholders.")
    needs: Names[Word] = Field([], description="More that a host must offer.")
    catches: dict[Word, Word] = Field({}, description="For each broken build, the `phase/probe` where it must fail.")
    fails_at: Many[Word] = Field([], description="The same for a build that is given to `prove` with `--bad`.")
    known_failure: Texts[KnownFailure] = Field(
        [], description="It must fail in this way, or these ways, and in no other."
    )

    @model_validator(mode="after")
    def _check_manifest_or_test(self) -> Self:
        if len(self.given("manifest", "test")) != 1:
            raise ValueError("give either `manifest` or `test`")
        return self

    @property
    def test_name(self) -> str | None:
        """The name of the test function, if this lists a Python scenario."""
        return self.test.partition("::")[2] if self.test else None


class CatalogueFile(Model):
    version: int = Field(description="The format version: 1.")
    tool: Word = Field(description="A folder under fixtures/, or the path of a profile relative to this file.")
    irrelevant: Names[Word] = Field([], description="Paths, such as docs, whose changes require no scenario.")
    scenarios: list[Listing] = Field(min_length=1, description="One entry for each scenario.")


@dataclass(frozen=True)
class Entry:
    """A listing with its full id, and with the files that it names looked up."""

    id: str
    profile_path: Path
    source: Path
    listing: Listing
    place: Place


def find_entries(top: Place, file: CatalogueFile) -> list[Entry]:
    """Look up the profile and each scenario. None of them is read yet."""
    folder = top.path.parent
    own_suite = suite.around(folder) or suite.Suite(folder)
    try:
        profile_path = own_suite.profile(file.tool, folder)
    except ValueError as error:
        raise top.at("tool").invalid(str(error)) from None
    tool = tool_name(profile_path)

    entries: dict[str, Entry] = {}
    for index, listing in enumerate(file.scenarios):
        place = top.at("scenarios", index)
        try:
            source = own_suite.manifest(listing.manifest, tool) if listing.manifest else _test_file(listing, folder)
        except ValueError as error:
            raise place.at("manifest" if listing.manifest else "test").invalid(str(error)) from None
        scenario_id = _full_id(listing, source, tool)
        if scenario_id in entries:
            raise place.invalid(f"the id '{scenario_id}' is already in use; give this entry an `id`")
        entries[scenario_id] = Entry(scenario_id, profile_path, source, listing, place)
    return list(entries.values())


def _test_file(listing: Listing, folder: Path) -> Path:
    file_name, _, test_name = (listing.test or "").partition("::")
    path = Path(os.path.abspath(folder / file_name))
    if not test_name or not path.is_file():
        raise ValueError(f"there is no Python test at '{listing.test}'; write test_file.py::test_name")
    return path


def _full_id(listing: Listing, source: Path, tool: str) -> str:
    if listing.id:
        name = listing.id
    elif listing.test_name:
        name = listing.test_name.removeprefix("test_").replace("_", "-")
    else:
        name = source.stem
    return name if "/" in name else f"{tool}/{name}"


def check_listing(listing: Listing, place: Place, profile: Profile, manifest: Manifest | None) -> None:
    """Raise Invalid if the listing names a build, probe or variable that is not there.

    A Python scenario has no manifest, so only its builds can be checked.
    """

    def check_failure(key: str, at: Place, reference: str, build: str | None = None) -> None:
        try:
            profile.build(build)
            if manifest:
                manifest.locate(reference)
        except ValueError as error:
            raise at.invalid(f"{key}: {error}") from None

    for build, reference in listing.catches.items():
        check_failure("catches", place.at("catches", build), reference, build)
    for reference in listing.fails_at:
        check_failure("fails-at", place.at("fails-at"), reference)
    for known in listing.known_failure:
        if known.at:
            check_failure("known-failure", place.at("known-failure", "at"), known.at)
    if manifest and listing.vars:
        _check_variables(listing, place.at("vars"), profile, manifest)


def _check_variables(listing: Listing, place: Place, profile: Profile, manifest: Manifest) -> None:
    place.check_placeholders(placeholders.BUILT_IN)
    names_in_use = placeholders.names_in([manifest.place.data, profile.place.data])
    variables = names_in_use.difference(placeholders.BUILT_IN)
    for name in listing.vars:
        if name not in variables:
            raise place.at(name).invalid(f"vars: {unknown('variable', name, variables)}")
