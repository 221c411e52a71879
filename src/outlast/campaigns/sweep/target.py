"""What a sweep is aimed at, as the profile and the manifest given with `--with` describe it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from outlast.campaigns.sweep.phases import Item, Phase
from outlast.errors import Invalid, unknown
from outlast.files.document import Place
from outlast.files.manifest import Manifest
from outlast.files.profile import Profile, Sweep
from outlast.runner.contracts import CONTRACT_VERBS
from outlast.runner.scenario import Scenario

CHECKS = ("neighbour", "entry", "status", "limits", "rerun", "destroy")


@dataclass(frozen=True, kw_only=True)
class Target:
    verb: str
    creating_verb: str | None  # This verb makes the instance beforehand. It is None if `verb` makes it.
    has_registry: bool
    set_up: list[Phase] = field(default_factory=list)  # If there are any, these phases make the instance instead.
    waived: dict[str, str] = field(default_factory=dict)  # These checks are left out, each for the reason given.
    extra_probes: list[Item] = field(default_factory=list)  # These are checked right after each fault.
    manifest_keys: dict[str, object] = field(default_factory=dict)  # These are the `vars` and `needs` of the set-up.


def load(profile: Profile, verb: str, with_manifest: Path | None) -> Target:
    """Raise Invalid unless the verb can be swept. The manifest's `sweep` key adds to the profile's and overrides it."""
    verb = re.sub(" +", "-", verb)
    verbs = profile.file.verbs
    if verb not in verbs:
        raise Invalid(unknown("verb", verb, verbs))
    if verbs[verb].stand_in:
        raise Invalid(f"`{verb}` is a stand-in in {profile.name}, so a fault would hit the fixture and not the tool")
    if not verbs.keys() >= CONTRACT_VERBS or not profile.file.containers:
        raise profile.place.invalid("a sweep needs the verbs create, status and destroy, and `containers`")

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
        verb=verb,
        creating_verb=None if verb in ("create", creating_verb) else creating_verb,
        has_registry=profile.file.registry is not None,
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
