"""What any tool owes its user after a fault, as the probes of generated manifests.

Each has an id, by which a check that fails even with no fault is left out of the stories that follow.
"""

from __future__ import annotations

from dataclasses import dataclass

from outlast.sweep.patterns import NAME
from outlast.sweep.phases import FINISHED_PHASE, HARMLESS_PROBE, NEIGHBOUR_NAME, NEIGHBOUR_PHASE, Item, Phase
from outlast.sweep.recording import Limits, Recording
from outlast.sweep.target import Target

PATIENCE = "30s"  # A service gets this long to come to work.
MOMENT = "3s"


def one_of(probe_id: str, *alternatives: list[Item]) -> Item:
    return {"one-of": {"id": probe_id, "lists": list(alternatives)}}


def attempt(verb: str, name: str = NAME) -> Item:
    """A probe that runs a verb, whatever comes of it."""
    return {"command": {"verb": verb, "exit": "any", **({} if name == NAME else {"name": name})}}


def _containers_have(limits_by_name: Limits) -> list[Item]:
    return [{"container": {"matching": name, "limits": limits}} for name, limits in limits_by_name.items()]


@dataclass(frozen=True)
class Checks:
    """These need no recording."""

    target: Target

    def owes(self, check: str) -> bool:
        return check not in self.target.waived

    @property
    def has_neighbour(self) -> bool:
        return self.target.has_neighbour and self.owes("neighbour")

    def set_up_phases(self) -> list[Phase]:
        target = self.target
        phases = []
        if target.has_neighbour:
            create: Item = {"tool": {"verb": "create", "name": NEIGHBOUR_NAME}}
            phases.append(Phase(NEIGHBOUR_PHASE, do=[create], require=[{"works": {"name": NEIGHBOUR_NAME}}]))
        if target.creating_verb and not target.set_up:
            phases.append(Phase("instance", do=[{"tool": target.creating_verb}], require=["works"]))
            if target.verb == "start" and target.has_containers:
                phases.append(Phase("stopped", do=[{"stop-container": {"grace": 1}}]))
        return phases + target.set_up

    def is_kept(self, whose: str, name: str, since: str, with_containers: bool = True) -> list[Item]:
        """If an entry is preserved, that also shows that the registry still parses."""
        preserved = {"state": "preserved", "name": name, "since": since}
        probes: list[Item] = []
        if self.target.has_registry:
            probes.append({"registry-entry": {"id": f"{whose}'s entry", **preserved, "may-gain": True}})
        if self.target.has_containers and with_containers:
            probes.append({"container": {"id": f"{whose}'s containers", **preserved}})
        return probes

    def neighbour_is_kept(self, with_containers: bool = True) -> list[Item]:
        if not self.has_neighbour:
            return []
        return self.is_kept("neighbour", NEIGHBOUR_NAME, NEIGHBOUR_PHASE, with_containers)

    def works_or_starts(self, probe_id: str, name: str = NAME) -> Item:
        works = {"works": {"name": name, "eventually": PATIENCE}}
        if "start" not in self.target.profile.file.verbs:
            return {"works": {"id": probe_id, **works["works"]}}
        return one_of(probe_id, [{"works": {"name": name}}], [attempt("start", name), works])

    def status_phase(self, probes: list[Item]) -> Phase:
        status = {"id": "status", "verb": "status", "exit": "any"}
        if self.owes("status"):
            status["within"] = "30s"
            probes = probes or [HARMLESS_PROBE]
        return Phase("status", do=[{"tool": status}], expect=probes)

    def destroy_phases(self, is_gone: bool = False, neighbour_may_be_new: bool = False) -> list[Phase]:
        """With no neighbour, what the instances share may stay. After a recovery, a neighbour may have new parts."""
        if not self.owes("destroy"):
            return []
        probes: list[Item] = []
        if self.target.has_registry:
            probes.append({"registry-entry": {"id": "entry is gone", "state": "absent"}})
        if self.target.has_containers:
            probes.append({"container": {"id": "containers are gone", "state": "absent"}})
        if self.target.has_neighbour and not neighbour_may_be_new:
            probes.append({"leftovers": {"since": NEIGHBOUR_PHASE, "eventually": "10s"}})
            probes += self.neighbour_is_kept()
        return [Phase("destroy", do=[] if is_gone else [{"tool": {"verb": "destroy", "exit": "any"}}], expect=probes)]


@dataclass(frozen=True)
class VerbChecks(Checks):
    """These compare with what the verb did when it was recorded."""

    recording: Recording

    def entry_is_old_or_new(self) -> list[Item]:
        if not self.owes("entry") or not self.target.has_registry:
            return []
        old_state = "preserved" if self.recording.had_entry else "absent"
        if self.recording.entry_changes:
            return [one_of("entry", [{"registry-entry": old_state}], [{"registry-entry": self._new_entry()}])]
        return [{"registry-entry": {"id": "entry", "state": old_state}}]

    def limits_are_old_or_new(self) -> list[Item]:
        old, new = self.recording.old_limits, self.recording.new_limits
        if not self.owes("limits") or not old or not new or old == new:
            return []
        return [one_of("limits", _containers_have(old), _containers_have(new))]

    def job_is_done(self) -> list[Item]:
        probes: list[Item] = []
        if self.target.has_registry:
            probes.append({"registry-entry": {"id": "new entry", **self._new_entry()}})
        for number, (name, limits) in enumerate(self.recording.new_limits.items(), 1):
            probes.append({"container": {"id": f"container {number}", "matching": name, "limits": limits}})
        if self.recording.old_limits and not self.recording.new_limits:
            probes.append({"container": {"id": "no container", "state": "absent"}})
        return probes

    def success_is_true(self, of: str | None = None) -> list[Item]:
        """A verb that says that it failed does not owe its result. `of` is the id of its step, unless it ran last."""
        done = [_without_id(probe) for probe in self.job_is_done()]
        if self.recording.works and self.target.makes_its_instance:
            done.append({"works": {"eventually": PATIENCE}})
        if not done or not self.owes("result"):
            return []
        return [one_of("result", [{"output": {"exit": "nonzero", **({"of": of} if of else {})}}], done)]

    def finished_entry(self) -> Phase:
        """Nobody runs a verb again after it has exited 0, so the entry that it wrote must outlast a power cut."""
        if not self.owes("finished") or not self.target.has_registry:
            return Phase(FINISHED_PHASE)
        entry = {"id": self._finished_id("entry"), **self._new_entry()}
        return Phase(FINISHED_PHASE, expect=[{"registry-entry": entry}])

    def finished_work(self, lasting_files: list[dict[str, object]]) -> Phase:
        """So must its containers and files. A service may write its own files anew, so it is started first."""
        probes = list(self.finished_entry().expect)
        for number, (name, limits) in enumerate(self.recording.new_limits.items(), 1):
            container = {"id": self._finished_id(f"container {number}"), "matching": name, "limits": limits}
            probes.append({"container": container})
        for number, file in enumerate(lasting_files, 1):
            probes.append({"census": {"id": self._finished_id(f"file {number}"), **file, "eventually": PATIENCE}})
        if not self.owes("finished") or not probes:
            return Phase(FINISHED_PHASE)
        can_start = self.recording.works and "start" in self.target.profile.file.verbs
        steps: list[Item] = [{"tool": {"verb": "start", "exit": "any"}}] if can_start else []
        return Phase(FINISHED_PHASE, do=steps, expect=probes)

    def _finished_id(self, what: str) -> str:
        """A check that is dropped for one verb may hold for another, so its id names the verb."""
        return f"{what} after {self.target.name}"

    def rerun(self, after_a_boot: bool) -> Item:
        """The verb must work when it is run again, either at once or after starting afresh."""
        target = self.target
        again: Item = {"command": {"verb": target.verb}}
        afresh = [attempt("destroy")]
        if target.creating_verb:
            afresh.append({"command": {"verb": target.creating_verb}})
        if after_a_boot and "start" in target.profile.file.verbs and target.creating_verb and target.verb != "destroy":
            return one_of("rerun", [again], [attempt("start"), again], [*afresh, again])
        return one_of("rerun", [again], [*afresh, again])

    def _new_entry(self) -> dict[str, object]:
        fields = self.recording.new_entry
        if fields is None:
            return {"state": "absent"}
        options: dict[str, object] = {"fields": fields} if fields else {"state": "present"}
        if self.recording.changed_secrets and not self.target.makes_its_instance:
            options |= {"changed": self.recording.changed_secrets, "since": self.set_up_phases()[-1].name}
        return options


def _without_id(probe: Item) -> Item:
    assert not isinstance(probe, str)
    ((name, options),) = probe.items()
    assert isinstance(options, dict)
    return {name: {key: value for key, value in options.items() if key != "id"}}
