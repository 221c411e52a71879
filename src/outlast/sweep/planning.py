"""Planning every story that fits a tool: faults in its verbs, faults between them, and the contracts."""

from __future__ import annotations

import dataclasses
from typing import get_args

from outlast import faults
from outlast.context.timeline import BOOT
from outlast.faults.boots import cut_in_a_boot
from outlast.faults.fault import Instance, VerbFault
from outlast.faults.points import END, START, Point, is_at, is_its_own_change
from outlast.files.document import Place
from outlast.files.profile import Profile
from outlast.model.holds import Hold
from outlast.player.scenario import contracts_for
from outlast.sweep import trials
from outlast.sweep.planned import BETWEEN, CONTRACTS, PlannedStory
from outlast.sweep.references import Reference
from outlast.sweep.scripts import Phase, Script, WrittenScript
from outlast.sweep.target import Setback, Target

VARIANT_PHASE = "variant"
BOOT_CUTS = {
    "data": "The power was cut",
    "everything": "The power was cut, with the renames lost too,",
    "nothing": "The host stopped uncleanly",
}


def in_a_verb(reference: Reference) -> list[PlannedStory]:
    """Return each fault at each point that it fits."""
    target = reference.target
    # A story's own trace has what the daemons did only if they are watched. That costs time, so it is not the rule.
    has_daemons = any(point.in_daemons for point in reference.points)
    script = target.script.needing("daemon-tracing") if has_daemons else target.script
    return [
        _story(target, script, fault, point, number)
        for fault in faults.IN_VERBS
        for number, point in enumerate(reference.points, 1)
        if fault.fits(point) and _has_its_rival(fault, target)
        if fault.strikes_again or not (target.occasion or target.variant)
    ]


def in_a_boot(target: Target, points: list[Point]) -> list[PlannedStory]:
    """`target` has an instance beside the neighbour. An unclean stop at the end would be a fault between verbs."""
    return [
        PlannedStory(
            row=BOOT,
            name=fault.name,
            done=f"{BOOT_CUTS[fault.cuts_a_boot]} {'just after' if point.kind == END else 'during'} a boot",
            script=dataclasses.replace(
                target.script,
                steps=cut_in_a_boot(point, fault.cuts_a_boot),
                guard_steps=cut_in_a_boot(point.lasting, fault.cuts_a_boot) if point.lasting else None,
            ),
            trial=trials.between_verbs(target.script, fault),
            fault=fault,
            point=point,
            number=number,
        )
        for fault in faults.ALL
        for number, point in enumerate(points, 1)
        if fault.cuts_a_boot and (point.kind != END or fault.cuts_a_boot != "nothing")
    ]


def against_a_rival(reference: Reference, rival: str) -> list[PlannedStory]:
    """Return the races of a verb with another on the same instance."""
    target, holds = reference.target, _holds(reference)
    return [
        PlannedStory(
            row=target.name,
            name=f"{fault.name} {rival}",
            done=fault.words.format(verb=target.verb, rival=rival),
            script=dataclasses.replace(target.script, steps=fault.steps(target.verb, point, rival)),
            trial=trials.in_a_race(target, fault, rival),
            fault=fault,
            point=point,
            number=number,
        )
        for fault in faults.WITH_RIVALS
        for number, point in enumerate(reference.points, 1)
        if point in holds
    ]


def _holds(reference: Reference) -> set[Point]:
    """The first change of each kind."""
    registry = reference.target.profile.file.registry
    path = registry.file if registry else None
    changes = list(filter(is_its_own_change, reference.points))
    kinds = [[point for point in changes if is_at(point, hold, path)] for hold in get_args(Hold)]
    return {points[0] for points in kinds if points}


def before_a_verb(target: Target) -> list[PlannedStory]:
    """Return the upgrade that comes before a verb, if the previous release has something to make for it."""
    point = Point(START)
    if not target.script.neighbour and not target.script.set_up:
        return []
    return [_story(target, target.script, fault, point, 0) for fault in faults.IN_VERBS if fault.fits(point)]


def _has_its_rival(fault: VerbFault, target: Target) -> bool:
    if fault.rival is None:
        return True
    has_room = fault.rival != "create" or (target.names_an_instance and not target.is_alone)
    return has_room and not target.profile.file.verbs[fault.rival].stand_in


def _story(target: Target, script: Script, fault: VerbFault, point: Point, number: int) -> PlannedStory:
    done = fault.words.format(verb=target.verb)
    if point.kind == END:
        done = done.replace("during", "just after")
    script = dataclasses.replace(
        script,
        steps=target.varied(fault.steps(target.verb, point)),
        guard_steps=target.varied(fault.steps(target.verb, point.lasting)) if point.lasting else None,
        has_strangers=fault.reuses_pids,
    )
    done = f"{done}, on an empty host" if target.is_first_use else done
    done = f"{done}, which had its variant {target.variant}" if target.variant else done
    done = f"{done}, as the first command {target.occasion}" if target.occasion else done
    return PlannedStory(
        row=target.name,
        name=fault.name,
        done=done,
        script=script,
        fault=fault,
        point=point,
        number=number,
        trial=trials.in_a_verb(target, script, fault, point),
    )


def between_verbs(target: Target, instance: Instance, own_verbs: dict[str, bool]) -> list[PlannedStory]:
    """`target` has an instance beside the neighbour. `own_verbs` says of each verb whether it leaves that working."""
    # A verb has to work only for an instance that is up, so only the last may take it down.
    then = [verb for verb in own_verbs if own_verbs[verb]] + [verb for verb in own_verbs if not own_verbs[verb]][:1]
    stories = []
    for fault in faults.BETWEEN_VERBS:
        if fault.fits(instance):
            steps = fault.steps(instance)
            script = dataclasses.replace(target.script, steps=steps, then=then, has_strangers=fault.reuses_pids)
            trial = trials.between_verbs(script, fault)
            stories.append(
                PlannedStory(row=BETWEEN, name=fault.name, done=fault.words, script=script, fault=fault, trial=trial)
            )
    return stories


def with_a_variant(reference: Reference) -> list[PlannedStory]:
    """Return the faults between verbs for an instance that has been given this variant, once."""
    target = reference.target
    instance = dataclasses.replace(reference.instance, has_a_previous_release=False)  # That may not know the variant.
    given = Phase(VARIANT_PHASE, do=[{"tool": {"verb": target.verb, **target.settings}}, "put-data"])
    script = dataclasses.replace(target.script, set_up=[*target.script.set_up, given])
    return [
        PlannedStory(
            row=f"{BETWEEN}, after {target.name}",
            name=fault.name,
            done=f"{fault.words}, after `{target.verb}` had its variant {target.variant}",
            script=(
                faulty := dataclasses.replace(script, steps=fault.steps(instance), has_strangers=fault.reuses_pids)
            ),
            trial=trials.between_verbs(faulty, fault),
            fault=fault,
        )
        for fault in faults.BETWEEN_VERBS
        if fault.fits(instance) and reference.works
    ]


def recoveries(target: Target, instance: Instance) -> list[Target]:
    """Return `status` or `start` in each state in which a person runs it. Only `start` mends a killed service."""
    return [
        dataclasses.replace(target, setback=Setback(fault.recovery_words, fault.steps(instance), fault))
        for fault in faults.BETWEEN_VERBS
        if fault.recovery_words and fault.fits(instance) and (fault.reboots or target.verb == "start")
    ]


def contracts(profile: Profile, is_alone: bool, has_previous: bool = False) -> list[PlannedStory]:
    stories = []
    for scenario in contracts_for(profile.path, listed=[], has_previous=has_previous):
        name = scenario.story.stem
        whole = Place.of_file(scenario.story).data
        if is_alone and "needs-two" in whole["contract"]:
            continue
        written = whole.get("single", whole) if is_alone else whole
        script = WrittenScript([Phase(**phase) for phase in written["phases"]], {"contract": whole["contract"]})
        stories.append(
            PlannedStory(row=CONTRACTS, name=name, done=f'The contract "{written["title"]}" was tried', script=script)
        )
    return stories
