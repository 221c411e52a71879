"""Which of the standard contracts apply to a tool."""

from __future__ import annotations

from collections.abc import Set
from pathlib import Path

from outlast.files import placeholders
from outlast.files.document import Place
from outlast.files.manifest import Contract, Feature
from outlast.files.profile import PREVIOUS_BUILD, Profile

CONTRACT_VERBS = {"create", "status", "destroy"}


def fits_a_plain_tool(manifest_path: Path) -> bool:
    """Whether the contract asks for nothing that a new profile, which has containers, does not have."""
    contract = _contract_in(manifest_path)
    return not contract.promises and not contract.upgrades and contract.usually_about != "a daemon"


def features_of(profile: Profile) -> set[Feature]:
    """What the tool has, as far as its profile shows."""
    file = profile.file
    asks_for_a_process = any(isinstance(probe, dict) and "process" in probe for probe in file.works)
    has: dict[Feature, object] = {"Docker": file.containers or file.images, "a daemon": file.boot or asks_for_a_process}
    return {feature for feature in has if has[feature]}


def why_left_out(manifest_path: Path, profile: Profile, has_previous: bool, features: Set[Feature]) -> str | None:
    """Why the tool does not get this contract without asking, although it may be given it."""
    contract, name = _contract_in(manifest_path), manifest_path.stem
    if contract.upgrades and not has_previous and not profile.previous_releases:
        return f"{name} needs --previous, or a build named `{PREVIOUS_BUILD}` in {profile.name}"
    if contract.usually_about and contract.usually_about not in features:
        return f"{name} is about {contract.usually_about}, which {profile.name} is not known to use"
    return None


def _contract_in(manifest_path: Path) -> Contract:
    top = Place.of_file(manifest_path)
    return top.at("contract").validate(Contract, top.data["contract"]) if "contract" in top.data else Contract()


def why_inapplicable(manifest_path: Path, profile: Profile) -> str | None:
    """Why this manifest has nothing to say about the tool, or None if it has. Only its top level is read."""
    top = Place.of_file(manifest_path)
    if not profile.file.registry and "registry_file" in placeholders.names_in(top.data):
        return f"{manifest_path.stem} needs a registry, and {profile.name} has none"
    contract = _contract_in(manifest_path)
    for verb in contract.strikes:
        if verb in profile.file.verbs and profile.file.verbs[verb].stand_in:
            return f"{manifest_path.stem} injects a fault into `{verb}`, which is a stand-in in {profile.name}"
    if contract.needs_two and profile.file.single:
        return f"{manifest_path.stem} needs two instances, and {profile.name} has one at a time"
    promised = {"autostart": profile.file.autostart, "systemd": "systemd" in profile.needs, "user": profile.file.user}
    if not all(promised[promise] for promise in contract.promises):
        return f"{manifest_path.stem} is for a profile with {' and '.join(contract.promises)}, unlike {profile.name}'s"
    registry = profile.file.registry
    has = {
        "containers": profile.file.containers is not None,
        "state": bool(profile.file.state or registry),
        "a readable registry": registry is not None and registry.format != "opaque",
    }
    if contract.about and not any(has[feature] for feature in contract.about):
        return f"{manifest_path.stem} is about {' or '.join(contract.about)}, which {profile.name} does not have"
    return None
