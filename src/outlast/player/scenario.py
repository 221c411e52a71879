"""A scenario: a manifest or a Python test, bound to a profile."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from outlast.files import catalogue, suite
from outlast.files.calls import Vocabulary
from outlast.files.catalogue import CatalogueFile, Listing
from outlast.files.checker import Checker
from outlast.files.document import Place
from outlast.files.manifest import Feature, Location, Manifest
from outlast.files.profile import Profile, tool_name
from outlast.files.scope import Scope
from outlast.model import results
from outlast.player.contracts import CONTRACT_VERBS, features_of, why_inapplicable, why_left_out
from outlast.player.loading import vocabulary_for

CONTRACT_SUITE = "contracts"


@dataclass(frozen=True, eq=False)
class Scenario:
    """Its files are read when first needed, so one bad file does not stop unrelated scenarios."""

    id: str
    profile_path: Path
    source: Path  # This is the manifest, or the Python file.
    listing: Listing
    place: Place | None = None  # This is its catalogue entry, if it has one.
    part: int = 0  # From 1 up, it is that scenario under the manifest's `also`.

    @classmethod
    def unlisted(cls, source: Path, profile: Path, test: str | None = None, suites: tuple[str, ...] = ()) -> Scenario:
        """A scenario that no catalogue lists. With `test`, the scenario is the Python file that has this test."""
        named = {"test": f"{source.name}::{test}"} if test else {"manifest": str(source)}
        listing = Listing.model_validate({**named, "suites": list(suites)})
        return cls(f"{tool_name(profile)}/{test or source.stem}", profile, source, listing)

    @property
    def tool(self) -> str:
        return tool_name(self.profile_path)

    @property
    def test(self) -> str | None:
        """The name of the Python test, if it is one."""
        return self.listing.test_name

    @property
    def is_standard_contract(self) -> bool:
        return self.source.is_relative_to(suite.contracts_folder())

    @property
    def is_from_a_sweep(self) -> bool:
        """Whether the scenario lies where a sweep has put it, in the folder of its run."""
        folder = self.source.parent
        return folder.name in ("sweep", "found") and (folder.parent / results.FILE).exists()

    @property
    def profile(self) -> Profile:
        return load_profile(self.profile_path)

    @property
    def suites(self) -> tuple[suite.Suite, ...]:
        """The suites whose steps and probes it can use."""
        paths = []
        if self.place:
            paths.append(self.place.path)
        # A standard contract belongs to every suite, so it does not bring in the one that ships with Outlast.
        if not self.is_standard_contract:
            paths.append(self.source)
        paths.append(self.profile_path)
        return suites_of(*paths)

    @property
    def vocabulary(self) -> Vocabulary:
        """A suite's own names shadow built-in ones, except in the scenarios that Outlast has written."""
        vocabulary = vocabulary_for(*self.suites)
        return vocabulary.unshadowed if self.is_standard_contract or self.is_from_a_sweep else vocabulary

    @property
    def manifest(self) -> Manifest | None:
        return None if self.test else load_manifest(self.source, self.vocabulary, self.part, self.profile.file.single)

    @functools.cached_property
    def later_parts(self) -> list[Scenario]:
        """The scenarios under its manifest's `also`."""
        count = len(self.manifest.file.also) if self.manifest else 0
        return [dataclasses.replace(self, part=part) for part in range(1, count + 1)]

    @property
    def title(self) -> str:
        manifest = self.manifest
        return manifest.file.title if manifest else ""

    @property
    def variables(self) -> dict[str, str]:
        manifest = self.manifest
        defaults = manifest.file.vars if manifest else {}
        return defaults | self.listing.vars

    @property
    def needs(self) -> frozenset[str]:
        """What a host must offer. Finding that out checks the scenario, so this can raise Invalid."""
        return frozenset(self.check().scope.needs)

    @property
    def upgrades(self) -> bool:
        """Whether it starts with the previous release. Like `needs`, this can raise Invalid."""
        return self.check().scope.upgrades

    def locate(self, reference: str) -> Location:
        """The step or probe that `phase/probe` means. For a Python scenario, it is taken as written."""
        manifest = self.manifest
        return manifest.locate(reference) if manifest else Location.parse(reference)

    def check(self) -> Checker:
        """Raise Invalid unless the manifest, the profile and the catalogue entry fit together."""
        return self._checker

    @functools.cached_property
    def _checker(self) -> Checker:
        manifest = self.manifest
        profile = self.profile
        if manifest:
            if self.place and (reason := why_inapplicable(self.source, profile)):
                raise self.place.invalid(f"{reason}; remove this entry")
            if manifest.file.contract and (reason := why_inapplicable(self.source, profile)):
                raise manifest.place.at("contract").invalid(f"{reason}, so it does not apply")
            checker = manifest.check(profile, self.listing.vars)
        else:
            checker = Checker(self.vocabulary, Scope(profile))
        checker.scope.needs.update(self.listing.needs, profile.needs)
        if self.place and not self.part:
            catalogue.check_listing(self.listing, self.place, profile, manifest)
        for later in self.later_parts:
            later.check()
        return checker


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
    by_id = {
        entry.id: Scenario(entry.id, entry.profile_path, entry.source, entry.listing, entry.place)
        for entry in catalogue.find_entries(top, file)
    }
    return Catalogue(top, file, by_id)


@functools.cache
def load_profile(path: Path) -> Profile:
    return Profile.load(path)


@functools.lru_cache(maxsize=64)
def load_manifest(path: Path, vocabulary: Vocabulary, part: int = 0, is_single: bool = False) -> Manifest:
    return Manifest.load(path, vocabulary, part, is_single)


def suites_of(*paths: Path) -> tuple[suite.Suite, ...]:
    """The suites that these files are in. For a file outside any, it is the suite of the current folder."""
    suites = []
    for path in paths:
        found = suite.around(path.parent) or suite.around(Path.cwd())
        if found and found not in suites:
            suites.append(found)
    return tuple(suites)


def contracts_for(
    profile_path: Path, listed: list[Scenario], has_previous: bool = False, features: Set[Feature] | None = None
) -> list[Scenario]:
    """The standard contracts that a tool gets without asking: those that its catalogue does not list itself.

    `features` are what the tool has been seen to use. By default, its profile says.
    """
    profile = load_profile(profile_path)
    if not CONTRACT_VERBS.issubset(profile.file.verbs):
        return []
    left_out = {scenario.id for scenario in listed} | inapplicable_contracts(profile, has_previous, features).keys()
    contracts = [Scenario.unlisted(path, profile_path, suites=(CONTRACT_SUITE,)) for path in suite.contracts().values()]
    return [contract for contract in contracts if contract.id not in left_out]


def inapplicable_contracts(
    profile: Profile, has_previous: bool = False, features: Set[Feature] | None = None
) -> dict[str, str]:
    """The standard contracts that do not apply to the tool, by id, each with the reason."""
    reasons = {}
    features = features_of(profile) if features is None else features
    for name, path in suite.contracts().items():
        if reason := why_inapplicable(path, profile) or why_left_out(path, profile, has_previous, features):
            reasons[f"{profile.name}/{name}"] = reason
    return reasons
