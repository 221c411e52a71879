"""What a sweep is aimed at, as the profile and the manifest given with `--with` describe it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from outlast.errors import Invalid, unknown
from outlast.files import placeholders
from outlast.files.document import Place
from outlast.files.manifest import Manifest
from outlast.files.profile import Profile, Sweep
from outlast.player.contracts import CONTRACT_VERBS
from outlast.player.scenario import Scenario
from outlast.sweep.phases import Item, Phase

CHECKS = (
    "neighbour",
    "entry",
    "status",
    "limits",
    "result",
    "finished",
    "recovers",
    "rerun",
    "works",
    "census",
    "destroy",
)


@dataclass(frozen=True, kw_only=True)
class Target:
    """A verb, and the host on which it is swept."""

    profile: Profile
    verb: str
    creating_verb: str | None  # This verb makes the instance beforehand. It is None if `verb` makes it.
    is_first_use: bool = False  # If true, the host is empty. Otherwise it has a neighbour.
    is_alone: bool = False  # If true, the tool can have only one instance at a time, so there is never a neighbour.
    set_up: list[Phase] = field(default_factory=list)  # If there are any, these phases make the instance instead.
    waived: dict[str, str] = field(default_factory=dict)  # These checks are left out, each for the reason given.
    extra_probes: list[Item] = field(default_factory=list)  # These are checked right after each fault.
    manifest_keys: dict[str, object] = field(default_factory=dict)  # These are the `vars` and `needs` of the set-up.

    @property
    def name(self) -> str:
        return f"{self.verb} on first use" if self.is_first_use else self.verb

    @property
    def has_neighbour(self) -> bool:
        return not self.is_first_use and not self.is_alone

    @property
    def makes_its_instance(self) -> bool:
        return self.creating_verb is None and not self.set_up

    @property
    def names_an_instance(self) -> bool:
        """A verb that does not may act on every instance."""
        return "name" in placeholders.names_in([self.profile.place.data["verbs"][self.verb], self.profile.file.env])

    @property
    def has_registry(self) -> bool:
        return self.profile.file.registry is not None

    @property
    def has_containers(self) -> bool:
        return self.profile.file.containers is not None

    @property
    def promises_return(self) -> bool:
        return self.profile.file.autostart or "start" in self.profile.file.verbs


def check_profile(profile: Profile) -> None:
    if not profile.file.verbs.keys() >= CONTRACT_VERBS:
        raise profile.place.invalid("a sweep needs the verbs create, status and destroy")


def named_verb(profile: Profile, written: str) -> str:
    """Raise Invalid unless the verb can be swept."""
    verb = re.sub(" +", "-", written)
    verbs = profile.file.verbs
    if verb not in verbs:
        raise Invalid(unknown("verb", verb, verbs))
    if verbs[verb].stand_in:
        raise Invalid(f"`{verb}` is a stand-in in {profile.name}, so a fault would hit the fixture and not the tool")
    return verb


def load(profile: Profile, verb: str, with_manifest: Path | None) -> Target:
    """The manifest's `sweep` key adds to the profile's and overrides it."""
    sweep_keys = [(profile.place, profile.file.sweep)]
    set_up: list[Phase] = []
    manifest_keys: dict[str, object] = {}
    if with_manifest:
        manifest = _load_manifest(with_manifest, profile)
        sweep_keys.append((manifest.place, manifest.file.sweep))
        set_up = _as_set_up(manifest)
        manifest_keys = {key: manifest.place.data[key] for key in ("vars", "needs") if key in manifest.place.data}

    waived: dict[str, str] = {}
    extra_probes: list[Item] = []
    creating_verb = "create"
    for place, sweep_key in sweep_keys:
        _check_sweep_key(place, sweep_key, profile)
        waived |= sweep_key.waive
        extra_probes += sweep_key.expect
        creating_verb = sweep_key.after.get(verb, creating_verb)
    return Target(
        profile=profile,
        verb=verb,
        creating_verb=None if verb in ("create", creating_verb) else creating_verb,
        set_up=set_up,
        waived=waived,
        extra_probes=extra_probes,
        manifest_keys=manifest_keys,
    )


def _load_manifest(path: Path, profile: Profile) -> Manifest:
    scenario = Scenario.unlisted(Path(os.path.abspath(path)), profile.path)
    scenario.check()
    assert scenario.manifest
    return scenario.manifest


def _as_set_up(manifest: Manifest) -> list[Phase]:
    """Each `expect` becomes a `require`, because a set-up that goes wrong is no finding of the sweep."""
    return [
        Phase(phase["name"], do=phase.get("do", []), require=[*phase.get("require", []), *phase.get("expect", [])])
        for phase in manifest.place.data["phases"]
    ]


def _check_sweep_key(place: Place, sweep_key: Sweep, profile: Profile) -> None:
    for check in sweep_key.waive:
        if check not in CHECKS:
            raise place.at("sweep", "waive", check).invalid(unknown("check", check, CHECKS))
    for verb in (*sweep_key.after, *sweep_key.after.values()):
        if verb not in profile.file.verbs:
            raise place.at("sweep", "after").invalid(unknown("verb", verb, profile.file.verbs))
