"""The manifests that a sweep writes: what any such tool owes its user after a fault."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

import yaml

from outlast.campaigns.sweep.recording import API, END, NAME, Point, Recording

Phase = dict[str, Any]
NEIGHBOUR = f"n{NAME}"
FAULTS = ("kill", "power-cut", "disk-full", "api-error")
CHECKS = ("neighbour", "entry", "status", "limits", "rerun", "destroy")
STRIKES = {"kill": "KILL", "power-cut": "power-cut", "disk-full": "fill-disk"}


def fits(fault: str, point: Point) -> bool:
    if point.kind == END:
        return fault == "power-cut"
    return {"api-error": point.kind == API, "disk-full": point.kind not in (API, "unlink")}.get(fault, True)


@dataclass(frozen=True)
class Author:
    verb: str
    first: str | None  # the verb that makes the instance beforehand
    set_up: list[Phase]  # or the phases that do
    has_registry: bool
    waived: frozenset[str]
    added: list[Any]
    head: dict[str, Any]  # `vars` and `needs`

    def recording(self) -> list[Phase]:
        return [*self._before(), {"name": "record", "do": [{"record": self.verb}], "expect": ["cli-installed"]}]

    def injection(self, recording: Recording, point: Point, fault: str) -> list[Phase]:
        status = [*self._neighbour(), *self._owed("limits", self._limits(recording))]
        limit = {} if "status" in self.waived else {"within": "30s"}
        phases = [
            *self._before(),
            {
                "name": "fault",
                "do": self._strike(point, fault),
                "expect": [*self._neighbour(), *self._entry(recording), *self.added],
            },
            {"name": "status", "do": [{"tool": {"verb": "status", "exit": "any", **limit}}], "expect": status},
        ]
        if "rerun" not in self.waived:
            phases.append({"name": "rerun", "expect": [self._rerun()]})
            phases.append({"name": "outcome", "expect": self._outcome(recording)})
        if "destroy" not in self.waived:
            gone = [{"registry-entry": "absent"}] * self.has_registry + [{"container": "absent"}]
            gone += [{"leftovers": {"since": "neighbour"}}, *self._neighbour()]
            phases.append({"name": "destroy", "do": [{"tool": {"verb": "destroy", "exit": "any"}}], "expect": gone})
        if "status" not in self.waived:
            status[:0] = [] if status else ["cli-installed"]  # without an `expect`, a late status would be only set-up
        return [phase for one in phases if len(phase := {key: value for key, value in one.items() if value}) > 1]

    def _before(self) -> list[Phase]:
        phases = [{"name": "neighbour", "do": [{"tool": {"verb": "create", "name": NEIGHBOUR}}]}, *self.set_up]
        return phases + ([{"name": "instance", "do": [{"tool": self.first}]}] if self.first and not self.set_up else [])

    def _strike(self, point: Point, fault: str) -> list[Any]:
        nth = {"nth": point.nth} if point.nth > 1 else {}
        if point.kind == END:
            return [{"tool": self.verb}, "power-cut"]
        if fault == "api-error":
            trap = {"break-api": {"id": "fault", "call": point.pattern, **nth}}
            return [trap, {"tool": {"verb": self.verb, "exit": "any"}}, {"lift": "fault"}]
        struck = {"verb": self.verb, "interrupt": {"by": STRIKES[fault], point.kind: point.pattern, **nth}}
        return [{"tool": {"id": "fault", **struck}}, {"lift": "fault"}] if fault == "disk-full" else [{"tool": struck}]

    def _owed(self, check: str, probes: list[Any]) -> list[Any]:
        return [] if check in self.waived else probes

    def _neighbour(self) -> list[Any]:
        """An entry that is preserved is also a registry that still parses."""
        kept = {"state": "preserved", "name": NEIGHBOUR, "since": "neighbour"}
        entry = [{"registry-entry": {"id": "neighbour's entry", **kept}}] * self.has_registry
        return self._owed("neighbour", [*entry, {"container": {"id": "neighbour's containers", **kept}}])

    def _entry(self, recording: Recording) -> list[Any]:
        old = "preserved" if recording.had_entry else "absent"
        either = {"one-of": {"id": "entry", "lists": [[{"registry-entry": old}], [_new_entry(recording)]]}}
        same = {"registry-entry": {"id": "entry", "state": old}}
        return self._owed("entry", [either if recording.entry_changes else same] * self.has_registry)

    def _limits(self, recording: Recording) -> list[Any]:
        old, new = recording.old_limits, recording.new_limits
        if not old or not new:
            return []
        lists = [
            [{"container": {"matching": name, "limits": one}} for name, one in side.items()] for side in (old, new)
        ]
        return [{"one-of": {"id": "limits", "lists": lists}}] if old != new else []

    def _rerun(self) -> Any:
        again = {"command": {"verb": self.verb}}
        anew = [
            {"command": {"verb": "destroy", "exit": "any"}},
            *([{"command": {"verb": self.first}}] if self.first else []),
        ]
        return {"one-of": {"id": "rerun", "lists": [[again], [*anew, again]]}}

    def _outcome(self, recording: Recording) -> list[Any]:
        """A rerun that exits 0 must also have done the job."""
        containers = [
            {"container": {"id": f"container {number}", "matching": name, "limits": limits}}
            for number, (name, limits) in enumerate(recording.new_limits.items(), 1)
        ]
        return [_new_entry(recording)] * self.has_registry + containers

    def text(self, title: str, phases: list[Phase], comment: str = "") -> str:
        document = json.loads(json.dumps({"version": 1, "title": title, **self.head, "phases": phases}))
        return "".join(f"# {line}\n" for line in comment.splitlines()) + yaml.dump(
            document, None, _Dumper, sort_keys=False, width=120
        )


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _new_entry(recording: Recording) -> Any:
    if recording.new_entry is None:
        return {"registry-entry": "absent"}
    return {"registry-entry": {"fields": recording.new_entry} if recording.new_entry else "present"}


def shrunk(phases: list[Phase], failed_phase: str, label: str) -> list[list[Phase]]:
    """Smaller manifests that may fail in the same way, smallest first.

    They lose later phases, other probes and the neighbour. They keep every step on the instance, since without its
    `status`, say, even a good tool could fail.
    """
    kept: list[Phase] = []
    for phase in phases:
        probes = phase.get("expect", [])
        smaller = {key: value for key, value in phase.items() if key != "expect"}
        if phase["name"] == failed_phase:
            kept.append({**smaller, "expect": [one for one in probes if _label(one) == label][:1] or ["cli-installed"]})
            break
        smaller |= {"require": probes} if phase["name"] == "rerun" else {}
        kept += [smaller] if len(smaller) > 1 else []
    return [kept] if "neighbour" in json.dumps(kept[1:]) else [kept[1:], kept]


def _label(probe: Any) -> str:
    if isinstance(probe, str):
        return probe
    ((name, options),) = probe.items()
    return str(options.get("id", name) if isinstance(options, dict) else name)
