"""The manifests that a sweep generates. Their probes are what any tool of this kind owes its user after a fault."""

from __future__ import annotations

from dataclasses import dataclass

from outlast.campaigns.sweep.patterns import NAME
from outlast.campaigns.sweep.phases import HARMLESS_PROBE, NEIGHBOUR_PHASE, RERUN_PHASE, Item, Phase
from outlast.campaigns.sweep.points import END, Fault, Point
from outlast.campaigns.sweep.recording import Limits, Recording
from outlast.campaigns.sweep.target import Target

NEIGHBOUR_NAME = f"n{NAME}"  # The neighbour is a second instance, which the swept verb must leave alone.
INTERRUPT_BY = {"kill": "KILL", "power-cut": "power-cut", "disk-full": "fill-disk"}


def recording_phases(target: Target) -> list[Phase]:
    return [*_set_up_phases(target), Phase("record", do=[{"record": target.verb}], expect=[HARMLESS_PROBE])]


def injection_phases(target: Target, recording: Recording, point: Point, fault: Fault) -> list[Phase]:
    """Return the phases that inject one fault at one point, and then check everything that is not waived."""
    checks = _Checks(target, recording)
    phases = [
        *_set_up_phases(target),
        Phase("fault", do=_fault_steps(target.verb, point, fault), expect=checks.after_fault()),
        checks.status_phase(),
    ]
    if "rerun" not in target.waived:
        phases += [checks.rerun_phase(), checks.outcome_phase()]
    if "destroy" not in target.waived:
        phases.append(checks.destroy_phase())
    return [phase for phase in phases if not phase.is_empty]


def _set_up_phases(target: Target) -> list[Phase]:
    phases = [Phase(NEIGHBOUR_PHASE, do=[{"tool": {"verb": "create", "name": NEIGHBOUR_NAME}}])]
    if target.set_up:
        phases += target.set_up
    elif target.creating_verb:
        phases.append(Phase("instance", do=[{"tool": target.creating_verb}]))
    return phases


def _fault_steps(verb: str, point: Point, fault: Fault) -> list[Item]:
    if point.kind == END:
        return [{"tool": verb}, "power-cut"]
    nth = {"nth": point.nth} if point.nth > 1 else {}
    if fault == "api-error":
        return [
            {"break-api": {"id": "fault", "call": point.pattern, **nth}},
            {"tool": {"verb": verb, "exit": "any"}},
            {"lift": "fault"},
        ]
    interrupted = {"verb": verb, "interrupt": {"by": INTERRUPT_BY[fault], point.kind: point.pattern, **nth}}
    if fault == "disk-full":
        return [{"tool": {"id": "fault", **interrupted}}, {"lift": "fault"}]
    return [{"tool": interrupted}]


@dataclass(frozen=True)
class _Checks:
    target: Target
    recording: Recording

    def after_fault(self) -> list[Item]:
        return [*self._neighbour_is_preserved(), *self._entry_is_old_or_new(), *self.target.extra_probes]

    def status_phase(self) -> Phase:
        status = {"verb": "status", "exit": "any"}
        probes = [*self._neighbour_is_preserved(), *self._limits_are_old_or_new()]
        if "status" not in self.target.waived:
            status["within"] = "30s"
            probes = probes or [HARMLESS_PROBE]
        return Phase("status", do=[{"tool": status}], expect=probes)

    def rerun_phase(self) -> Phase:
        """The verb must work when it is run again, either at once or after starting afresh."""
        again: Item = {"command": {"verb": self.target.verb}}
        start_afresh: list[Item] = [{"command": {"verb": "destroy", "exit": "any"}}]
        if self.target.creating_verb:
            start_afresh.append({"command": {"verb": self.target.creating_verb}})
        return Phase(RERUN_PHASE, expect=[_one_of("rerun", [again], [*start_afresh, again])])

    def outcome_phase(self) -> Phase:
        """A rerun that exits 0 must also have done the job."""
        probes = [self._entry_is_new()] if self.target.has_registry else []
        for number, (name, limits) in enumerate(self.recording.new_limits.items(), 1):
            probes.append({"container": {"id": f"container {number}", "matching": name, "limits": limits}})
        return Phase("outcome", expect=probes)

    def destroy_phase(self) -> Phase:
        probes: list[Item] = [{"registry-entry": "absent"}] if self.target.has_registry else []
        probes += [{"container": "absent"}, {"leftovers": {"since": NEIGHBOUR_PHASE}}, *self._neighbour_is_preserved()]
        return Phase("destroy", do=[{"tool": {"verb": "destroy", "exit": "any"}}], expect=probes)

    def _neighbour_is_preserved(self) -> list[Item]:
        """If the neighbour's entry is preserved, that also shows that the registry still parses."""
        if "neighbour" in self.target.waived:
            return []
        preserved = {"state": "preserved", "name": NEIGHBOUR_NAME, "since": NEIGHBOUR_PHASE}
        probes: list[Item] = []
        if self.target.has_registry:
            probes.append({"registry-entry": {"id": "neighbour's entry", **preserved}})
        probes.append({"container": {"id": "neighbour's containers", **preserved}})
        return probes

    def _entry_is_old_or_new(self) -> list[Item]:
        if "entry" in self.target.waived or not self.target.has_registry:
            return []
        old_state = "preserved" if self.recording.had_entry else "absent"
        if self.recording.entry_changes:
            return [_one_of("entry", [{"registry-entry": old_state}], [self._entry_is_new()])]
        return [{"registry-entry": {"id": "entry", "state": old_state}}]

    def _entry_is_new(self) -> Item:
        fields = self.recording.new_entry
        if fields is None:
            return {"registry-entry": "absent"}
        return {"registry-entry": {"fields": fields} if fields else "present"}

    def _limits_are_old_or_new(self) -> list[Item]:
        old, new = self.recording.old_limits, self.recording.new_limits
        if "limits" in self.target.waived or not old or not new or old == new:
            return []
        return [_one_of("limits", _containers_have(old), _containers_have(new))]


def _containers_have(limits_by_name: Limits) -> list[Item]:
    return [{"container": {"matching": name, "limits": limits}} for name, limits in limits_by_name.items()]


def _one_of(probe_id: str, *alternatives: list[Item]) -> Item:
    return {"one-of": {"id": probe_id, "lists": list(alternatives)}}
