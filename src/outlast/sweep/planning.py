"""Planning every scenario that fits a tool: faults in its verbs, faults between them, and the contracts."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Sequence, Set
from typing import get_args

from outlast import faults
from outlast.context.timeline import BOOT
from outlast.faults.boots import cut_in_a_boot
from outlast.faults.fault import Fault, HostFault, Instance, RivalFault, VerbFault, run
from outlast.faults.points import END, START, Point, is_at, is_its_own_change
from outlast.files.document import Place
from outlast.files.manifest import Feature
from outlast.files.profile import Profile
from outlast.model.holds import Hold
from outlast.model.instructions import Instruction, instruction
from outlast.model.trials import Trial
from outlast.player.scenario import contracts_for
from outlast.sweep import classes, trials
from outlast.sweep.classes import Series
from outlast.sweep.planned import BETWEEN, CONTRACTS, FIRST_BOOT, PlannedScenario
from outlast.sweep.predictions import Prediction
from outlast.sweep.scripts import Phase, Script, WrittenScript
from outlast.sweep.target import PriorFault, Target
from outlast.sweep.tour import Reference

VARIANT_PHASE = "variant"
REBOOT = next(fault for fault in faults.BETWEEN_VERBS if fault.name == "reboot")
KILLS = ("kill", "kill-writer")  # These cost least, and show best what a verb leaves halfway.
BOOT_CUTS = {
    "data": "The power was cut",
    "everything": "The power was cut, with the renames lost too,",
    "nothing": "The host stopped uncleanly",
}


def in_a_verb(
    reference: Reference,
    predicted: Sequence[Prediction] = (),
    is_worth_it: Callable[[VerbFault, Point], bool] = lambda fault, point: True,
) -> list[Series]:
    """Return each fault at each class of points that it fits."""
    target = reference.target
    script = _script_of(reference)
    every: list[Series] = []
    for fault in faults.IN_VERBS:
        if _has_its_rival(fault, target) and (fault.strikes_again or not (target.precondition or target.variant)):
            every += classes.series_of(
                [point for point in reference.points if fault.fits(point) and is_worth_it(fault, point)],
                functools.partial(_scenario, target, script, fault),
                aimed_at=[each.call.place for each in predicted if each.call and fault.name in each.faults],
                is_a_race=fault.rival is not None,
                is_thorough=fault.name in KILLS,
                grain=fault.grain,
            )
    if not (target.precondition or target.variant or target.verb in ("create", "status")):
        ends = [point for point in reference.points if point.kind == END]
        every += classes.series_of(ends, functools.partial(_reboot_after, target, script))
    return every


def at_a_point(reference: Reference, fault: VerbFault, point: Point) -> PlannedScenario:
    return _scenario(reference.target, _script_of(reference), fault, point)


def _script_of(reference: Reference) -> Script:
    """A scenario's trace has the daemons' calls only if they are watched. That costs time, so it is not the rule."""
    has_daemons = any(point.in_daemons for point in reference.points)
    return reference.target.script.needing("daemon-tracing") if has_daemons else reference.target.script


def _reboot_after(target: Target, script: Script, point: Point) -> PlannedScenario:
    """After `create`, this would be the reboot between verbs."""
    script = dataclasses.replace(script, steps=[run(target.verb), instruction("reboot")])
    return PlannedScenario(
        row=target.name,
        name=REBOOT.name,
        done=f"{REBOOT.words} after `{target.verb}`",
        script=script,
        fault=REBOOT,
        point=point,
        trial=trials.in_a_verb(target, script, REBOOT, point),
    )


def in_a_boot(target: Target, points: list[Point], is_the_first: bool = False) -> list[Series]:
    """`target` has an instance beside the neighbour. An unclean stop at the end would be a fault between verbs."""
    every: list[Series] = []
    for fault in (fault for fault in faults.ALL if fault.cuts_a_boot):
        fitting = [point for point in points if point.kind != END or fault.cuts_a_boot != "nothing"]
        every += classes.series_of(
            fitting, functools.partial(_cut_in_the_first_boot if is_the_first else _cut_in_a_boot, target, fault)
        )
    return every


def _cut_in_a_boot(target: Target, fault: Fault, point: Point) -> PlannedScenario:
    assert fault.cuts_a_boot
    return PlannedScenario(
        row=BOOT,
        name=fault.name,
        done=f"{BOOT_CUTS[fault.cuts_a_boot]} {'just after' if point.kind == END else 'during'} a boot",
        script=dataclasses.replace(
            target.script.needing("daemon-tracing"),  # A used host is chosen by what the script says that it needs.
            steps=cut_in_a_boot(point, fault.cuts_a_boot),
            reproducer_steps=cut_in_a_boot(point.lasting, fault.cuts_a_boot) if point.lasting else None,
        ),
        trial=trials.between_verbs(target.script, fault),
        fault=fault,
        point=point,
    )


def _cut_in_the_first_boot(target: Target, fault: Fault, point: Point) -> PlannedScenario:
    """There is no instance yet, so all that can be asked is that one can be made."""

    def steps_at(moment: Point) -> list[Instruction]:
        assert fault.cuts_a_boot
        return [*cut_in_a_boot(moment, fault.cuts_a_boot, is_the_first=True), run("create", exit="any")]

    assert fault.cuts_a_boot
    steps, reproducer_steps = steps_at(point), steps_at(point.lasting) if point.lasting else None
    promises = [promise for promise in ("result", "rerun", "works") if promise not in target.waived]
    moment = "just after" if point.kind == END else "during"
    return PlannedScenario(
        row=FIRST_BOOT,
        name=fault.name,
        done=f"{BOOT_CUTS[fault.cuts_a_boot]} {moment} the first start of the tool's daemon",
        script=Script(steps=steps, reproducer_steps=reproducer_steps, promises=promises, needs_a_new_host=True),
        trial=Trial(
            set_up_steps=0,
            verb="create",
            verb_step=len(steps) - 1,
            fault=faults.together([fault]),
            strikes_the_verb=True,
        ),
        fault=fault,
        point=point,
    )


def against_a_rival(reference: Reference, rival: str) -> list[Series]:
    """Return the races of a verb with another on the same instance."""
    holds = _holds(reference)
    points = [point for point in reference.points if point in holds]
    every: list[Series] = []
    for fault in faults.WITH_RIVALS:
        every += classes.series_of(points, functools.partial(_race, reference.target, fault, rival), is_a_race=True)
    return every


def _race(target: Target, fault: RivalFault, rival: str, point: Point) -> PlannedScenario:
    return PlannedScenario(
        row=target.name,
        name=f"{fault.name} {rival}",
        done=fault.words.format(verb=target.verb, rival=rival),
        script=dataclasses.replace(target.script, steps=fault.steps(target.verb, point, rival)),
        trial=trials.in_a_race(target, fault, rival),
        fault=fault,
        point=point,
    )


def _holds(reference: Reference) -> set[Point]:
    """The first change of each kind."""
    registry = reference.target.profile.file.registry
    path = registry.file if registry else None
    changes = list(filter(is_its_own_change, reference.points))
    kinds = [[point for point in changes if is_at(point, hold, path)] for hold in get_args(Hold)]
    return {points[0] for points in kinds if points}


def before_a_verb(target: Target) -> list[PlannedScenario]:
    """Return the upgrade that comes before a verb, if the previous release has something to make for it."""
    point = Point(START)
    if not target.script.neighbour and not target.script.set_up:
        return []
    scenarios = [_scenario(target, target.script, fault, point) for fault in faults.IN_VERBS if fault.fits(point)]
    for scenario in scenarios:
        scenario.name, scenario.done = (
            scenario.name + target.origin,
            scenario.done.replace("upgraded", f"upgraded{target.origin}"),
        )
    return scenarios


def _has_its_rival(fault: VerbFault, target: Target) -> bool:
    if fault.rival is None:
        return True
    has_room = fault.rival != "create" or (target.names_an_instance and not target.is_alone)
    return has_room and not target.profile.file.verbs[fault.rival].stand_in


def _scenario(target: Target, script: Script, fault: VerbFault, point: Point) -> PlannedScenario:
    done = fault.words.format(verb=target.verb)
    if point.kind == END:
        done = done.replace("during", "just after")
    script = dataclasses.replace(
        script,
        steps=target.varied(fault.steps(target.verb, point)),
        reproducer_steps=target.varied(fault.steps(target.verb, point.lasting)) if point.lasting else None,
        reuses_pids=fault.reuses_pids,
    )
    done = f"{done}, on an empty host" if target.is_first_use else done
    done = f"{done}, which had its variant {target.variant}" if target.variant else done
    done = f"{done}, as the first command {target.precondition}" if target.precondition else done
    return PlannedScenario(
        row=target.name,
        name=fault.name,
        done=done,
        script=script,
        fault=fault,
        point=point,
        looser_script=_scenario(target, script, fault, point.loose).script if point.loose else None,
        has_its_recovery_swept=point.kind == START,
        trial=trials.in_a_verb(target, script, fault, point),
    )


def between_verbs(target: Target, instance: Instance, own_verbs: dict[str, bool]) -> list[PlannedScenario]:
    """`target` has an instance beside the neighbour. `own_verbs` says of each verb whether it leaves that working."""
    # A verb has to work only for an instance that is up, so only the last may take it down.
    then = [verb for verb in own_verbs if own_verbs[verb]] + [verb for verb in own_verbs if not own_verbs[verb]][:1]
    scenarios = []
    for fault in faults.BETWEEN_VERBS:
        if fault.fits(instance):
            steps = fault.steps(instance)
            script = dataclasses.replace(target.script, steps=steps, then=then, reuses_pids=fault.reuses_pids)
            trial = trials.between_verbs(script, fault)
            scenario = PlannedScenario(
                row=BETWEEN, name=fault.name, done=fault.words, script=script, fault=fault, trial=trial
            )
            scenario.has_its_recovery_swept = fault.recovery_words is not None
            scenarios.append(scenario)
    return scenarios


def with_a_variant(reference: Reference) -> list[PlannedScenario]:
    """Return the faults between verbs for an instance that has been given this variant, once."""
    target = reference.target
    instance = dataclasses.replace(reference.instance, has_a_previous_release=False)  # That may not know the variant.
    given = Phase(VARIANT_PHASE, do=[{"tool": {"verb": target.verb, **target.settings}}, "put-data"])
    script = dataclasses.replace(target.script, set_up=[*target.script.set_up, given])
    return [
        PlannedScenario(
            row=f"{BETWEEN}, after {target.name}",
            name=fault.name,
            done=f"{fault.words}, after `{target.verb}` had its variant {target.variant}",
            script=(faulty := dataclasses.replace(script, steps=fault.steps(instance), reuses_pids=fault.reuses_pids)),
            trial=trials.between_verbs(faulty, fault),
            fault=fault,
        )
        for fault in faults.BETWEEN_VERBS
        if fault.fits(instance) and reference.works
    ]


def recoveries(verbs: list[Target], fault: HostFault, instance: Instance) -> list[Target]:
    """Return `status` and `start` as a person runs them after the fault. Only `start` mends a killed service."""
    if not fault.recovery_words:
        return []
    asking = [instruction("tool", verb="status", exit="any")]
    return [
        dataclasses.replace(
            target,
            prior_fault=PriorFault(
                fault.recovery_words, fault.steps(instance) + asking * (target.verb == "start"), fault
            ),
        )
        for target in verbs
        if fault.reboots or target.verb == "start"
    ]


def contracts(
    profile: Profile, is_alone: bool, has_previous: bool = False, features: Set[Feature] | None = None
) -> list[PlannedScenario]:
    scenarios = []
    for scenario in contracts_for(profile.path, listed=[], has_previous=has_previous, features=features):
        name = scenario.source.stem
        whole = Place.of_file(scenario.source).data
        if is_alone and "needs-two" in whole["contract"]:
            continue
        written = whole.get("single", whole) if is_alone else whole
        script = WrittenScript([Phase(**phase) for phase in written["phases"]], {"contract": whole["contract"]})
        scenarios.append(
            PlannedScenario(
                row=CONTRACTS, name=name, done=f'The contract "{written["title"]}" was tried', script=script
            )
        )
    return scenarios
