"""The stories in which a fault comes between two verbs, and the standard contracts."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from outlast.files.document import Place
from outlast.files.profile import Profile
from outlast.player.scenario import contracts_for
from outlast.sweep.cells import BETWEEN, CONTRACTS, OWN_VERB, Cell
from outlast.sweep.checks import MOMENT, Checks, attempt
from outlast.sweep.patterns import NAME
from outlast.sweep.phases import FAULT_PHASE, HARMLESS_PROBE, NEIGHBOUR_NAME, Item, Phase
from outlast.sweep.recording import Recording
from outlast.sweep.target import Target

BEFORE = "instance"  # The host is compared with the end of this phase.
WITH_TWO_INSTANCES = ("concurrent-creates", "destroy-leaves-nothing", "full-disk", "survives-power-cut")
NEW_NAME = f"c{NAME}"


@dataclass(frozen=True)
class Event:
    """Something that happens to the host while no verb runs."""

    name: str
    done: str
    steps: list[Item]
    # `autostart` is a promise about boots and the like. After any other event, only the verb `start` owes a return.
    is_a_restart: bool = True
    reuses_pids: bool = False
    may_lose_containers: bool = False


def _events(target: Target, created: Recording) -> Iterator[Event]:
    """Yield the events that can touch this tool, the likeliest to find a bug first."""
    profile = target.profile.file
    has_systemd = "systemd" in target.profile.needs
    yield Event("reboot", "The host was rebooted", ["reboot"])
    if profile.user and profile.autostart:
        yield Event("logout", "The person logged out", ["logout"])
    unclean = {"lose": "nothing"}
    words = "The host stopped uncleanly, and afterwards strangers had the tool's pids"
    yield Event("reuse-pids", words, [{"power-cut": {**unclean, "reuse-pids": True}}], reuses_pids=True)
    if has_systemd:
        yield Event("late-network", "The network came up late in a boot", [{"reboot": {"late": "network"}}])
        yield Event("change-address", "The host got another address, and was rebooted", ["change-address", "reboot"])
    if target.has_containers:
        yield Event("engine-restart", "Docker was restarted", ["restart-engine"])
    if has_systemd and target.has_containers:
        yield Event("late-engine", "Docker came up late in a boot", [{"reboot": {"late": "engine"}}])
    yield Event("keep-tmp", "The host stopped uncleanly, and kept /tmp", [{"power-cut": {**unclean, "keep": "/tmp"}}])
    if created.running:
        steps: list[Item] = [{"kill-container": {"matching": created.running[0]}}]
        yield Event("kill-container", "A container was killed", steps, is_a_restart=False, may_lose_containers=True)
    if created.has_processes:
        steps = [{"stop-instance": {"processes": True}}]
        yield Event("kill-daemon", "The tool's processes were killed", steps, is_a_restart=False)
    if len(set(created.running)) > 1:
        steps = ["stop-container", *({"start-container": {"matching": name}} for name in reversed(created.running))]
        yield Event("other-order", "The containers started in another order", steps, is_a_restart=False)
    yield Event("unclean-stop", "The host stopped uncleanly", [{"power-cut": "nothing"}])
    words = "The host was rebooted, and afterwards strangers had the tool's pids"
    yield Event("reboot-reuse-pids", words, [{"reboot": {"reuse-pids": True}}], reuses_pids=True)
    # These run `start`, which may make the containers anew.
    has_start = "start" in profile.verbs
    steps = [*_while_full(profile.verbs, "reboot"), "reboot"]
    yield Event("full-disk-reboot", "The host booted on a full disk", steps, may_lose_containers=has_start)
    if target.has_containers:
        steps = [*_while_full(profile.verbs, "restart-engine"), "restart-engine"]
        yield Event("full-disk-engine", "Docker was restarted on a full disk", steps, may_lose_containers=has_start)


def _while_full(verbs: Collection[str], restart: str) -> list[Item]:
    tries: list[Item] = [{"tool": {"verb": verb, "exit": "any"}} for verb in ("status", "start") if verb in verbs]
    return [{"fill-disk": {"id": "full"}}, restart, *tries, {"lift": "full"}]


def cells_between(target: Target, created: Recording, own_verbs: dict[str, bool]) -> list[Cell]:
    """`target` has an instance beside the neighbour. `own_verbs` says of each verb whether it leaves that working."""
    return [
        Cell(
            row=BETWEEN,
            fault=event.name,
            done=event.done,
            phases=_phases(Checks(target), event, own_verbs),
            harmless_steps=[],
            manifest_keys=target.manifest_keys,
        )
        for event in _events(target, created)
    ]


def _phases(checks: Checks, event: Event, own_verbs: dict[str, bool]) -> list[Phase]:
    target = checks.target
    has_start = "start" in target.profile.file.verbs
    before = target.set_up[-1].name if target.set_up else BEFORE
    kept = [*checks.neighbour_is_kept(), *checks.is_kept("instance", NAME, before, not event.may_lose_containers)]
    # A tool that is no more than its processes may forget an instance whose processes were killed.
    may_forget = not event.is_a_restart and not target.has_containers and not has_start
    owes_return = checks.owes("recovers") and (target.promises_return if event.is_a_restart else has_start)
    recovery = Phase("recovery", expect=_recoveries(checks, event) if owes_return else [], acts=True)
    status = checks.status_phase([] if may_forget else kept)
    phases = [*checks.set_up_phases(), Phase(FAULT_PHASE, do=event.steps, expect=kept or [HARMLESS_PROBE])]
    # `status` logs the person in, and what a login starts has not come back by itself.
    phases += [recovery, status] if target.profile.file.user and target.profile.file.autostart else [status, recovery]
    if event.is_a_restart:
        phases.append(Phase("data", expect=[{"nothing-lost": {"since": before, "eventually": MOMENT}}]))

    # A verb has to work only for an instance that is up, so those that take it down go last.
    is_up = owes_return
    for verb in sorted(own_verbs, key=lambda verb: not own_verbs[verb]):
        probe = {"command": {"id": f"{OWN_VERB} {verb}", "verb": verb}} if is_up else attempt(verb)
        phases.append(Phase(f"then {verb}", expect=[probe], acts=True))
        is_up = is_up and own_verbs[verb]
    phases += checks.destroy_phases(neighbour_may_be_new=True)
    if not target.profile.file.verbs["create"].stand_in:
        create: Item = {"tool": {"id": "create", "verb": "create", "name": NEW_NAME}}
        phases.append(Phase("another", do=[create], expect=[{"works": {"id": "another works", "name": NEW_NAME}}]))
    if event.reuses_pids:
        phases.append(Phase("strangers", expect=["bystanders"]))
    return [phase for phase in phases if not phase.is_empty]


def _recoveries(checks: Checks, event: Event) -> list[Item]:
    names = {"instance": NAME, **({"neighbour": NEIGHBOUR_NAME} if checks.has_neighbour else {})}
    if event.is_a_restart:
        return [{"recovers": {"id": f"{whose} recovers", "name": name}} for whose, name in names.items()]
    return [checks.works_or_starts(f"{whose} works", name) for whose, name in names.items()]


def cells_of_contracts(profile: Profile, is_alone: bool) -> list[Cell]:
    cells = []
    for scenario in contracts_for(profile.path, listed=[]):
        if is_alone and scenario.story.stem in WITH_TWO_INSTANCES:
            continue
        written = Place.of_file(scenario.story).data
        phases = [
            Phase(phase["name"], phase.get("do", []), phase.get("require", []), phase.get("expect", []))
            for phase in written["phases"]
        ]
        name = scenario.story.stem
        keys = {"contract": written["contract"]}
        done = f'The contract "{written["title"]}" was tried'
        cells.append(Cell(row=CONTRACTS, fault=name, done=done, phases=phases, manifest_keys=keys))
    return cells
