"""The stories in which a fault strikes a verb."""

from __future__ import annotations

from dataclasses import dataclass

from outlast.player.contracts import CONTRACT_VERBS
from outlast.sweep import faults
from outlast.sweep.cells import Cell
from outlast.sweep.census import DOCKER_COUNTS
from outlast.sweep.checks import PATIENCE, Checks, VerbChecks, one_of
from outlast.sweep.faults import FAULTS, RIVAL_NAME, Fault
from outlast.sweep.phases import FAULT_PHASE, HARMLESS_PROBE, NEIGHBOUR_NAME, Item, Phase, without_checks
from outlast.sweep.points import END, Point
from outlast.sweep.recording import Recording
from outlast.sweep.target import Target

CHECKS_FOR_A_SURPLUS = ("leftovers", "containers are gone", "no container", *DOCKER_COUNTS)
RECORD_PHASE = "record"
OTHER_VERB_LIMIT = "30s"  # A verb that takes longer with no fault may be one that never returns, such as `logs -f`.


@dataclass(frozen=True)
class Reference:
    """What a verb does with no fault."""

    target: Target
    recording: Recording
    questions: list[Point]  # These are its lookups and helpers.
    census: list[Item]
    lasting_files: list[dict[str, object]]  # These are the options of `census` probes.

    @property
    def points(self) -> list[Point]:
        return [*self.recording.points, *self.questions]


def reference_phases(target: Target, is_named: bool) -> list[Phase]:
    """Record the verb, and a second run of it, and make the checks that need no recording.

    `is_named` says that a person asked for this verb, which is then known to return.
    """
    checks = Checks(target)
    verb = target.profile.file.verbs[target.verb]
    record: dict[str, object] = {"verb": target.verb}
    if not is_named and target.verb not in CONTRACT_VERBS and not verb.given("timeout"):
        record["timeout"] = OTHER_VERB_LIMIT
    phases = [
        *checks.set_up_phases(),
        Phase(RECORD_PHASE, do=[{"record": {**record, "ask-works": True}}], expect=[HARMLESS_PROBE]),
    ]
    if target.verb not in ("destroy", "status"):
        phases.append(Phase("again", do=[{"record": {**record, "exit": "any"}}], expect=[HARMLESS_PROBE]))
    phases.append(Phase("kept", expect=checks.neighbour_is_kept()))
    return [phase for phase in phases + checks.destroy_phases(is_gone=target.verb == "destroy") if not phase.is_empty]


def cells_of(reference: Reference) -> list[Cell]:
    """Return each fault at each point that it fits."""
    target = reference.target
    cells = []
    for fault in FAULTS:
        for number, point in enumerate(reference.points, 1):
            if fault.fits(point) and _applies(fault, target):
                done = fault.words.format(verb=target.verb)
                if point.kind == END:
                    done = done.replace("during", "just after")
                cell = Cell(
                    row=target.name,
                    fault=fault.name,
                    done=f"{done}, on an empty host" if target.is_first_use else done,
                    phases=_phases(reference, point, fault),
                    point=point,
                    number=number,
                    guard_phases=_phases(reference, point.lasting, fault) if point.lasting else None,
                    harmless_steps=None if _is_race(fault) else [{"tool": {"verb": target.verb, "exit": "any"}}],
                    manifest_keys=target.manifest_keys,
                )
                cells.append(cell)
    return cells


def _is_race(fault: Fault) -> bool:
    return fault in (faults.RACE, faults.RACE_STATUS)


def _applies(fault: Fault, target: Target) -> bool:
    verbs = target.profile.file.verbs
    if fault is faults.RACE:
        return not verbs["create"].stand_in and target.names_an_instance and not target.is_alone
    return fault is not faults.RACE_STATUS or not verbs["status"].stand_in


def _phases(reference: Reference, point: Point, fault: Fault) -> list[Phase]:
    target = reference.target
    checks = VerbChecks(target, reference.recording)
    at_once = [*checks.neighbour_is_kept(), *checks.entry_is_old_or_new(), *target.extra_probes]
    phases = [
        *checks.set_up_phases(),
        Phase(FAULT_PHASE, do=fault.steps(target.verb, point), expect=at_once or [HARMLESS_PROBE]),
    ]
    if _is_race(fault):
        phases.append(_race_result(checks, fault))
    else:
        if fault.verb_reports:
            phases.append(Phase("result", expect=checks.success_is_true()))
        phases += _carrying_on(checks, reference, point, fault)
    return [phase for phase in phases if not phase.is_empty]


def _race_result(checks: VerbChecks, fault: Fault) -> Phase:
    probes = checks.success_is_true(of="fault")
    if fault is faults.RACE and checks.owes("result"):
        made: list[Item] = [{"works": {"name": RIVAL_NAME, "eventually": PATIENCE}}]
        if checks.target.has_registry:
            made.insert(0, {"registry-entry": {"name": RIVAL_NAME}})
        probes.append(one_of("rival's result", [{"output": {"exit": "nonzero"}}], made))
    return Phase("result", expect=probes)


def _carrying_on(checks: VerbChecks, reference: Reference, point: Point, fault: Fault) -> list[Phase]:
    """The person asks for the status, runs the verb again, and in the end destroys the instance."""
    target = checks.target
    # A tool that promises no return owes no working instance after a boot.
    owes_work = target.promises_return or not fault.reboots
    phases = [checks.status_phase([*checks.neighbour_is_kept(), *checks.limits_are_old_or_new()])]
    if checks.has_neighbour and checks.owes("recovers") and owes_work and target.names_an_instance:
        neighbour = checks.works_or_starts("neighbour works", NEIGHBOUR_NAME)
        if fault.reboots:
            neighbour = {"recovers": {"id": "neighbour recovers", "name": NEIGHBOUR_NAME}}
        phases.append(Phase("recovery", expect=[neighbour], acts=True))
    if point.kind == END and fault.undoes_docker and target.has_containers:
        # Docker may have lost the new containers, and then `status` is right to forget the instance.
        phases.insert(0, checks.finished_entry())
    elif point.kind == END:
        phases.append(checks.finished_work(reference.lasting_files))
    if checks.owes("rerun"):
        outcome = [*checks.job_is_done(), *(reference.census if checks.owes("census") else [])]
        phases += [Phase("rerun", expect=[checks.rerun(fault.reboots)], acts=True), Phase("outcome", expect=outcome)]
        if reference.recording.works and checks.owes("works") and owes_work:
            phases.append(Phase("working", expect=[checks.works_or_starts("instance works")]))
    is_gone = target.verb == "destroy" and checks.owes("rerun")
    phases += checks.destroy_phases(is_gone, neighbour_may_be_new=fault.reboots and not target.profile.file.autostart)
    if fault is faults.PIDS:
        phases.append(Phase("strangers", expect=["bystanders"]))
    if fault.undoes_docker and target.has_containers:
        return without_checks(phases, CHECKS_FOR_A_SURPLUS)
    return phases
