"""The phases of a generated manifest: writing them as YAML, and shrinking them to a small guard."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import yaml

Item = str | Mapping[str, object]  # This is a step or a probe, as a manifest writes it.

# Other phases refer to these two by name.
NEIGHBOUR_PHASE = "neighbour"
RERUN_PHASE = "rerun"
# A phase with no `expect` counts as set-up, so its steps could not fail the scenario. This probe fills the gap.
HARMLESS_PROBE = "cli-installed"


@dataclass(frozen=True)
class Phase:
    name: str
    do: Sequence[Item] = ()
    require: Sequence[Item] = ()
    expect: Sequence[Item] = ()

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


# What was read from a user's manifest is made of subclasses of these, which remember their lines.
_ManifestDumper.add_multi_representer(dict, yaml.SafeDumper.represent_dict)
_ManifestDumper.add_multi_representer(list, yaml.SafeDumper.represent_list)


def shrink(phases: Sequence[Phase], failed_phase: str | None, failed_probe: str | None) -> list[list[Phase]]:
    """Return smaller lists of phases that may fail in the same way, the smallest first.

    They lose the later phases, the other probes and, if nothing refers to it, the neighbour. They keep every step on
    the instance, because even a good tool could fail without its `status`, for example.
    """
    kept: list[Phase] = []
    for phase in phases:
        if phase.name == failed_phase:
            probe = next((probe for probe in phase.expect if _label(probe) == failed_probe), HARMLESS_PROBE)
            kept.append(dataclasses.replace(phase, expect=[probe]))
            break
        if phase.name == RERUN_PHASE:
            # Its probe is what runs the verb again, and the later phases depend on that.
            kept.append(dataclasses.replace(phase, require=[*phase.require, *phase.expect], expect=()))
        elif phase.do or phase.require:
            kept.append(dataclasses.replace(phase, expect=()))

    without_neighbour = [phase for phase in kept if phase.name != NEIGHBOUR_PHASE]
    if any(_has_value(phase.as_written(), NEIGHBOUR_PHASE) for phase in without_neighbour):
        return [kept]
    return [without_neighbour, kept]


def _label(probe: Item) -> str:
    """Return the probe's id if it has one, or else its name."""
    if isinstance(probe, str):
        return probe
    ((name, options),) = probe.items()
    return str(options.get("id", name)) if isinstance(options, dict) else name


def _has_value(data: object, wanted: str) -> bool:
    if isinstance(data, dict):
        return any(_has_value(value, wanted) for value in data.values())
    if isinstance(data, list):
        return any(_has_value(value, wanted) for value in data)
    return data == wanted
