"""Which of the standard contracts apply to a tool."""

from __future__ import annotations

from pathlib import Path

from outlast.files import placeholders
from outlast.files.document import Place
from outlast.files.manifest import Contract
from outlast.files.profile import PREVIOUS_BUILD, Profile

CONTRACT_VERBS = {"create", "status", "destroy"}


def fits_a_plain_tool(manifest_path: Path) -> bool:
    """Whether the contract asks for no promise that a new profile does not make."""
    return not {"promises", "upgrades"} & Place.of_file(manifest_path).data.get("contract", {}).keys()


def why_nothing_to_upgrade(manifest_path: Path, profile: Profile) -> str | None:
    """Without `--previous`, this keeps a contract from applying."""
    is_about_upgrades = Place.of_file(manifest_path).data.get("contract", {}).get("upgrades")
    if is_about_upgrades and PREVIOUS_BUILD not in profile.file.builds:
        return f"{manifest_path.stem} needs --previous, or a build named `{PREVIOUS_BUILD}` in {profile.name}"
    return None


def why_inapplicable(manifest_path: Path, profile: Profile) -> str | None:
    """Why this manifest has nothing to say about the tool, or None if it has. Only its top level is read."""
    top = Place.of_file(manifest_path)
    if not profile.file.registry and "registry_file" in placeholders.names_in(top.data):
        return f"{manifest_path.stem} needs a registry, and {profile.name} has none"
    if "contract" not in top.data:
        return None
    contract = top.at("contract").validate(Contract, top.data["contract"])
    for verb in contract.strikes:
        if verb in profile.file.verbs and profile.file.verbs[verb].stand_in:
            return f"{manifest_path.stem} strikes `{verb}`, which is a stand-in in {profile.name}"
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
