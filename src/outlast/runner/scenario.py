"""A scenario: a manifest or a Python test, bound to a profile."""

from __future__ import annotations

import functools
import os
from dataclasses import dataclass
from pathlib import Path

from outlast.errors import unknown
from outlast.files import placeholders, suite
from outlast.files.calls import Vocabulary
from outlast.files.catalogue import CatalogueFile, Listing
from outlast.files.document import Place
from outlast.files.manifest import Checker, Manifest
from outlast.files.profile import Profile, tool_name
from outlast.files.scope import Scope
from outlast.runner.loading import vocabulary_for

CONTRACT_SUITE = "contracts"
CONTRACT_VERBS = {"create", "status", "destroy"}

load_profile = functools.cache(Profile.load)


def suites_of(*paths: Path) -> tuple[suite.Suite, ...]:
    """The suites that these files are in; for files outside any, the suite of the current folder."""
    found = [suite.around(path.parent) or suite.around(Path.cwd()) for path in paths]
    return tuple(dict.fromkeys(one for one in found if one))


@functools.lru_cache(maxsize=64)
def load_manifest(path: Path, vocabulary: Vocabulary) -> Manifest:
    return Manifest.load(path, vocabulary)


@dataclass(frozen=True, eq=False)
class Scenario:
    """Its files are read when first needed, so one bad file does not stop unrelated scenarios."""

    id: str
    profile_path: Path
    story: Path  # the manifest, or the Python file
    listing: Listing
    place: Place | None = None  # its catalogue entry

    @classmethod
    def unlisted(cls, story: Path, profile: Path, test: str | None = None, suites: tuple[str, ...] = ()) -> Scenario:
        written = {"test": f"{story.name}::{test}"} if test else {"manifest": str(story)}
        listing = Listing.model_validate({**written, "suites": list(suites)})
        return cls(f"{tool_name(profile)}/{test or story.stem}", profile, story, listing)

    @property
    def tool(self) -> str:
        return tool_name(self.profile_path)

    @property
    def test(self) -> str | None:
        """The name of the Python test, if it is one."""
        return self.listing.test.partition("::")[2] if self.listing.test else None

    @property
    def profile(self) -> Profile:
        return load_profile(self.profile_path)

    @property
    def suites(self) -> tuple[suite.Suite, ...]:
        own = [self.place.path] if self.place else []
        contract = self.story.is_relative_to(suite.bundled() / "manifests" / "contracts")
        return suites_of(*own, *[self.story] * (not contract), self.profile_path)

    @property
    def vocabulary(self) -> Vocabulary:
        return vocabulary_for(*self.suites)

    @property
    def manifest(self) -> Manifest | None:
        return None if self.test else load_manifest(self.story, self.vocabulary)

    @property
    def title(self) -> str:
        return self.manifest.file.title if self.manifest else ""

    @property
    def variables(self) -> dict[str, str]:
        return {**(self.manifest.file.vars if self.manifest else {}), **self.listing.vars}

    @functools.cached_property
    def needs(self) -> frozenset[str]:
        return frozenset(self.check().scope.needs)

    def locate(self, reference: str) -> tuple[str, str]:
        phase, _, label = reference.rpartition("/")
        return self.manifest.locate(reference) if self.manifest else (phase, label)

    def check(self) -> Checker:
        """Raise Invalid unless the manifest, the profile and the catalogue entry fit together."""
        manifest, profile = self.manifest, self.profile
        if self.place and manifest and not profile.file.registry and _damages_registry(self.story):
            raise self.place.invalid(f"{self.story.stem} needs a registry, and {self.tool} has none; remove this entry")
        checker = manifest.check(profile, self.listing.vars) if manifest else Checker(self.vocabulary, Scope(profile))
        checker.scope.needs |= {*self.listing.needs, *profile.file.needs}
        if self.place:
            self._check_listing(self.place)
        return checker

    def _check_listing(self, place: Place) -> None:
        references = {("catches", build): reference for build, reference in self.listing.catches.items()}
        references |= {("fails-at", str(index)): reference for index, reference in enumerate(self.listing.fails_at)}
        if self.listing.known_failure:
            references["known-failure", "at"] = self.listing.known_failure.at
        for where, reference in references.items():
            try:
                self.profile.build(where[1] if where[0] == "catches" else None)
                self.locate(reference)
            except ValueError as error:
                raise place.at(*where).invalid(f"{where[0]}: {error}") from None
        if self.manifest and self.listing.vars:
            place.at("vars").check_placeholders(set(placeholders.BUILT_IN))
            used = {name for _, name in placeholders.uses([self.manifest.place.data, self.profile.place.data]) if name}
            for name in self.listing.vars.keys() - (used - set(placeholders.BUILT_IN)):
                raise place.at("vars", name).invalid(
                    f"vars: {unknown('variable', name, used - set(placeholders.BUILT_IN))}"
                )


@dataclass(frozen=True)
class Catalogue:
    place: Place
    file: CatalogueFile
    by_id: dict[str, Scenario]

    @property
    def scenarios(self) -> list[Scenario]:
        return list(self.by_id.values())


@functools.cache
def load_catalogue(path: Path) -> Catalogue:
    top = Place.of_file(path)
    file = top.validate(CatalogueFile, top.data)
    home = suite.around(path.parent) or suite.Suite(path.parent)
    try:
        profile = home.profile(file.tool, path.parent)
    except ValueError as error:
        raise top.at("tool").invalid(str(error)) from None
    tool = tool_name(profile)
    scenarios: dict[str, Scenario] = {}
    for index, listing in enumerate(file.scenarios):
        place = top.at("scenarios", index)
        try:
            story, name = _story(listing, home, tool, path.parent)
        except ValueError as error:
            raise place.at("manifest", "test").invalid(str(error)) from None
        name = listing.id or name
        name = name if "/" in name else f"{tool}/{name}"
        if name in scenarios:
            raise place.invalid(f"the id '{name}' is already in use; give this entry an `id`")
        scenarios[name] = Scenario(name, profile, story, listing, place)
    return Catalogue(top, file, scenarios)


def _story(listing: Listing, home: suite.Suite, tool: str, beside: Path) -> tuple[Path, str]:
    if listing.manifest:
        path = home.manifest(listing.manifest, tool)
        return path, path.stem
    file, _, test = (listing.test or "").partition("::")
    path = Path(os.path.abspath(beside / file))
    if not test or not path.is_file():
        raise ValueError(f"there is no Python test at '{listing.test}'; write test_file.py::test_name")
    return path, test.removeprefix("test_").replace("_", "-")


def contracts_for(profile: Path, listed: list[Scenario]) -> list[Scenario]:
    """The standard contracts that a tool gets without asking: those that its catalogue does not list itself."""
    file = load_profile(profile).file
    if not file.verbs.keys() >= CONTRACT_VERBS or not file.containers:
        return []
    taken = {scenario.id for scenario in listed}
    free = [Scenario.unlisted(path, profile, suites=(CONTRACT_SUITE,)) for path in suite.contracts().values()]
    return [one for one in free if one.id not in taken and (file.registry or not _damages_registry(one.story))]


def _damages_registry(manifest: Path) -> bool:
    return any(name == "registry_file" for _, name in placeholders.uses(Place.of_file(manifest).data))
