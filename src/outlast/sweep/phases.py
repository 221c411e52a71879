"""The phases of a generated manifest: writing them as YAML, and shrinking them to a small guard."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import yaml

from outlast.files.types import seconds as in_seconds
from outlast.sweep.patterns import NAME

Item = str | Mapping[str, object]  # This is a step or a probe, as a manifest writes it.

NEIGHBOUR_NAME = f"n{NAME}"  # The neighbour is a second instance, which the swept verb must leave alone.
NEIGHBOUR_PHASE = "neighbour"
FAULT_PHASE = "fault"
FINISHED_PHASE = "finished work"
# A phase with no `expect` counts as set-up, so its steps could not fail the scenario. This probe fills the gap.
HARMLESS_PROBE = "cli-installed"


@dataclass(frozen=True)
class Phase:
    name: str
    do: Sequence[Item] = ()
    require: Sequence[Item] = ()
    expect: Sequence[Item] = ()
    acts: bool = False  # Its probes run the tool, and the later phases depend on that.

    @property
    def is_empty(self) -> bool:
        return not (self.do or self.require or self.expect)

    def as_written(self) -> dict[str, object]:
        sections = {"do": self.do, "require": self.require, "expect": self.expect}
        return {"name": self.name, **{key: list(items) for key, items in sections.items() if items}}


def to_yaml(head: Mapping[str, object], phases: Sequence[Phase], comment: str = "") -> str:
    """Return a manifest. `head` has its keys other than `version` and `phases`."""
    document = {"version": 1, **head, "phases": [phase.as_written() for phase in phases]}
    comment_lines = "".join(f"# {line}\n" for line in comment.splitlines())
    return comment_lines + yaml.dump(document, Dumper=_ManifestDumper, sort_keys=False, width=120)


class _ManifestDumper(yaml.SafeDumper):
    """Writes YAML as a person would, with indented lists and no anchors."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Quotes say that text with a comma is not a list."""
        return self.represent_scalar("tag:yaml.org,2002:str", str(data), style="'" if "," in data else None)


# What was read from a user's manifest is made of subclasses of these, which remember their lines.
_ManifestDumper.add_multi_representer(dict, yaml.SafeDumper.represent_dict)
_ManifestDumper.add_multi_representer(list, yaml.SafeDumper.represent_list)
_ManifestDumper.add_multi_representer(str, _ManifestDumper.represent_str)
_ManifestDumper.add_representer(str, _ManifestDumper.represent_str)


def shrink(phases: Sequence[Phase], failed_phase: str | None, failed_probe: str | None) -> list[list[Phase]]:
    """Return smaller lists of phases that may fail in the same way, the smallest first.

    They lose the later phases, the other probes and, if nothing refers to it, the neighbour. They keep every step on
    the instance, because even a good tool could fail without its `status`, for example.
    """
    kept: list[Phase] = []
    for phase in phases:
        if phase.name == failed_phase:
            probe = next((probe for probe in phase.expect if label(probe) == failed_probe), HARMLESS_PROBE)
            kept.append(dataclasses.replace(phase, expect=[probe]))
            break
        if phase.acts:
            kept.append(dataclasses.replace(phase, require=[*phase.require, *phase.expect], expect=()))
        elif phase.do or phase.require:
            kept.append(dataclasses.replace(phase, expect=()))

    without_neighbour = [phase for phase in kept if phase.name != NEIGHBOUR_PHASE]
    written = [phase.as_written() for phase in without_neighbour]
    if without_neighbour == kept or any(_has_value(written, value) for value in (NEIGHBOUR_PHASE, NEIGHBOUR_NAME)):
        return [kept]
    return [without_neighbour, kept]


def up_to(phases: Sequence[Phase], last: str | None) -> list[Phase]:
    names = [phase.name for phase in phases]
    return list(phases[: names.index(last) + 1] if last in names else phases)


def without_checks(phases: Sequence[Phase], labels: Collection[str]) -> list[Phase]:
    """Leave out the probes and steps that have these ids. A phase that had probes still judges its steps."""
    kept = []
    for phase in phases:
        do = [step for step in phase.do if label(step) not in labels]
        expect = [probe for probe in phase.expect if label(probe) not in labels]
        if do and phase.expect and not expect:
            expect = [HARMLESS_PROBE]
        kept.append(dataclasses.replace(phase, do=do, expect=expect))
    return [phase for phase in kept if not phase.is_empty]


def hurried(phases: Sequence[Phase], seconds: int) -> list[Phase]:
    """Give the tool no longer than this to come to work, or to tidy up."""

    def shorten(data: Any) -> Any:
        if isinstance(data, list):
            return [shorten(item) for item in data]
        if data == "recovers":
            data = {"recovers": {}}
        if not isinstance(data, dict):
            return data
        changed = {key: shorten(value) for key, value in data.items()}
        if "recovers" in changed:
            changed["recovers"] = {**changed["recovers"], "within": seconds}
        if "eventually" in changed:
            changed["eventually"] = min(in_seconds(changed["eventually"]), seconds)
        return changed

    return [dataclasses.replace(phase, expect=shorten(list(phase.expect))) for phase in phases]


def with_entries_only_present(phases: Sequence[Phase]) -> list[Phase]:
    """An entry whose fields are all ignored cannot be compared, but it can still be lost."""

    def weaken(data: Any) -> Any:
        if isinstance(data, list):
            return [weaken(item) for item in data]
        if not isinstance(data, dict):
            return data
        options = data.get("registry-entry")
        options = {"state": options} if isinstance(options, str) else options
        if options and options.get("state") == "preserved":
            return {"registry-entry": {key: options[key] for key in ("id", "name") if key in options}}
        return {key: weaken(value) for key, value in data.items()}

    return [dataclasses.replace(phase, expect=weaken(list(phase.expect))) for phase in phases]


def label(item: Item) -> str:
    """Return the id of a step or probe if it has one, or else its name."""
    if isinstance(item, str):
        return item
    ((name, options),) = item.items()
    return str(options.get("id", name)) if isinstance(options, dict) else name


def _has_value(data: object, wanted: str) -> bool:
    if isinstance(data, dict):
        return any(_has_value(value, wanted) for value in data.values())
    if isinstance(data, list):
        return any(_has_value(value, wanted) for value in data)
    return data == wanted
