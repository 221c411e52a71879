"""What a sweep is aimed at, as the profile and the manifest given with `--with` describe it."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from outlast.errors import Invalid, unknown
from outlast.faults.fault import Fault
from outlast.files import reader
from outlast.files.document import Place
from outlast.files.manifest import Manifest
from outlast.files.profile import Profile, Sweep
from outlast.judge.noise import NAME
from outlast.model.instructions import UPGRADE_STEP, VERB_ID, Instruction, instruction
from outlast.player.contracts import CONTRACT_VERBS
from outlast.player.promise_probes import check_waivers
from outlast.player.scenario import Scenario
from outlast.sweep.scripts import Item, Phase, Script

NEIGHBOUR_NAME = f"{NAME}b"  # It starts with the instance's name, which shows up a tool that matches names loosely.
NEIGHBOUR_PHASE = "neighbour"
INSTANCE_PHASE = "instance"


@dataclass(frozen=True)
class PriorFault:
    """A fault between verbs, after which a person runs the target's verb."""

    words: str  # Such as "after a reboot".
    steps: list[Instruction]
    fault: Fault


@dataclass(frozen=True, kw_only=True)
class Target:
    """A verb, and the host on which it is swept."""

    profile: Profile
    verb: str
    creating_verb: str | None  # This verb makes the instance beforehand. It is None if `verb` makes it.
    is_first_use: bool = False  # If true, the host is empty. Otherwise it has a neighbour.
    is_alone: bool = False  # If true, the tool can have only one instance at a time, so there is never a neighbour.
    is_upgraded: bool = False  # If true, the previous release sets up, and the verb is the new one's first command.
    release: str | None = None  # If there are several previous releases, the upgrade is from this one.
    prior_fault: PriorFault | None = None
    variant: int | None = None  # The verb is given the variant with this number, counting from 1.
    set_up: list[Phase] = field(default_factory=list)  # If there are any, these phases make the instance instead.
    waived: dict[str, str] = field(default_factory=dict)  # These promises are left out, each for the reason given.
    extra_probes: list[Item] = field(default_factory=list)  # These are checked right after each fault.
    manifest_keys: dict[str, object] = field(default_factory=dict)  # These are the `vars` and `needs` of the set-up.

    @property
    def name(self) -> str:
        if self.variant:
            return f"{self.verb} with variant {self.variant}"
        return " ".join(filter(None, [self.verb, "on first use" if self.is_first_use else self.precondition]))

    @property
    def settings(self) -> dict[str, object]:
        """The options that give the verb its variant."""
        return self.profile.verbs[self.verb].variants[self.variant - 1].options if self.variant else {}

    def varied(self, steps: Sequence[Instruction]) -> list[Instruction]:
        """The same steps, with the variant given to the scenario's verb, and the release to its upgrade."""

        def vary(step: Instruction) -> Instruction:
            if step.name == UPGRADE_STEP:
                return instruction(UPGRADE_STEP, from_=self.release)
            is_the_verb = step.options.get("id") == VERB_ID
            return Instruction(step.name, {**step.options, **self.settings}) if is_the_verb else step

        return list(map(vary, steps))

    @property
    def origin(self) -> str:
        """The words that follow "upgrade"."""
        is_a_path = self.release and self.release not in self.profile.file.builds
        return f" from {reader.shown(Path(self.release)) if is_a_path else self.release}" if self.release else ""

    @property
    def precondition(self) -> str | None:
        """What came just before the verb. It is swept in full without that, so here only some faults are tried."""
        if self.is_upgraded:
            return f"after an upgrade{self.origin}"
        return self.prior_fault.words if self.prior_fault else None

    @property
    def has_neighbour(self) -> bool:
        """A verb that names no instance may rightly act on all of them."""
        return not self.is_first_use and not self.is_alone and self.names_an_instance

    @property
    def makes_its_instance(self) -> bool:
        return self.creating_verb is None and not self.set_up

    @property
    def names_an_instance(self) -> bool:
        return self.profile.names_an_instance(self.verb)

    @property
    def script(self) -> Script:
        """What all its scenarios have in common."""
        neighbour = {"name": NEIGHBOUR_NAME}
        steps: list[Item] = [{"tool": {"verb": "create", **neighbour}}, {"put-data": neighbour}]
        return Script(
            neighbour=Phase(NEIGHBOUR_PHASE, steps) if self.has_neighbour else None,
            set_up=self.set_up or self._own_set_up(),
            # No look could tell whether all that the user's own phases do has been undone.
            needs_a_new_host=self.is_first_use or bool(self.set_up),
            prior_fault=self.prior_fault.steps if self.prior_fault else [],
            prelude=[instruction(UPGRADE_STEP, from_=self.release)] if self.is_upgraded else [],
            probes=self.extra_probes,
            waive=[waiver for waiver in self.waived if waiver not in self.profile.file.sweep.waive],
            keys=self.manifest_keys,
        )

    @property
    def starts_a_stopped_container(self) -> bool:
        return self.verb == "start" and bool(self.profile.file.containers) and not self.prior_fault and not self.set_up

    def _own_set_up(self) -> list[Phase]:
        if not self.creating_verb:
            return []
        # After `create`, `put-data` waits until the instance works. After another verb, it is `works` that must.
        if self.creating_verb == "create":
            phases = [Phase(INSTANCE_PHASE, do=[{"tool": "create"}, "put-data"])]
        else:
            made = Phase(INSTANCE_PHASE, do=[{"tool": self.creating_verb}], require=[{"works": {"eventually": "30s"}}])
            phases = [made, Phase("data", do=["put-data"])]
        if self.starts_a_stopped_container:
            phases.append(Phase("stopped", do=[{"stop-container": {"grace": 1}}]))
        return phases


def check_profile(profile: Profile) -> None:
    if not profile.file.verbs.keys() >= CONTRACT_VERBS:
        raise profile.place.invalid("a sweep needs the verbs create, status and destroy")


def named_verb(profile: Profile, written: str) -> str:
    """Raise Invalid unless the verb can be swept."""
    verb = re.sub(" +", "-", written)
    verbs = profile.verbs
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
        is_alone=profile.file.single,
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
    check_waivers(place, sweep_key)
    for verb in sweep_key.skip:
        if verb not in profile.verbs:
            raise place.at("sweep", "skip", verb).invalid(unknown("verb", verb, profile.verbs))
    for verb in (*sweep_key.after, *sweep_key.after.values()):
        if verb not in profile.file.verbs:
            raise place.at("sweep", "after").invalid(unknown("verb", verb, profile.file.verbs))
