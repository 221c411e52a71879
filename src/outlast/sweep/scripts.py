"""The script of a sweep's scenario: its phases, the smaller reproducers that it may shrink to, and its YAML."""

from __future__ import annotations

import dataclasses
import glob
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from outlast.files import lists, placeholders
from outlast.judge.noise import NAME
from outlast.model.commands import FILE_CHANGES
from outlast.model.instructions import CLOCK_STEP, UPGRADE_STEP, Instruction, instruction
from outlast.model.results import Failure

Item = str | Mapping[str, object]  # This is a step or a probe, as a manifest writes it.

FAULT_PHASE = "fault"
PRIOR_FAULT_PHASE = "first fault"
HISTORY_PHASE = "history"
# A phase with no `expect` counts as set-up, so its steps could not fail the scenario. This probe fills the gap.
HARMLESS_PROBE = "cli-installed"
RECOVERING_PROMISES = ("status", "recovers", "rerun")  # With these, `create` and `destroy` need no baseline.
MOMENTS = ("interrupt", "at", "cut-at")  # These options of a step say where to strike.


@dataclass(frozen=True)
class Phase:
    name: str
    do: Sequence[Item] = ()
    require: Sequence[Item] = ()
    expect: Sequence[Item] = ()

    def as_written(self) -> dict[str, object]:
        sections = {"do": self.do, "require": self.require, "expect": self.expect}
        return {"name": self.name, **{key: list(items) for key, items in sections.items() if items}}


@dataclass(frozen=True, kw_only=True)
class Script:
    neighbour: Phase | None = None
    earlier: Sequence[Phase] = ()  # These are the phases of other scenarios, which its host had played before it.
    set_up: Sequence[Phase] = ()
    needs_a_new_host: bool = False
    leaves_its_instance: bool = False  # The scenario that came next on its host has taken that as its set-up.
    history: Sequence[str] = ()  # These verbs are run on the instance after the set-up.
    shorter_histories: Sequence[Sequence[str]] = ()  # Each of these could take its place, the shortest first.
    prior_fault: Sequence[Instruction] = ()  # These make an earlier fault, from which the verb is to recover.
    prelude: Sequence[Instruction] = ()  # These come just before the steps.
    steps: Sequence[Instruction] = ()  # These are the verb and the fault.
    reproducer_steps: Sequence[Instruction] | None = (
        None  # These make the same fault, and would make a better reproducer.
    )
    probes: Sequence[Item] = ()  # The user's own are checked straight after the fault.
    promises: Sequence[str] | None = None  # By default, all are asked for.
    waive: Sequence[str] = ()
    ask: Sequence[str] = ()
    before_repair: Sequence[str] = ()
    then: Sequence[str] = ()
    within: int | None = None
    reuses_pids: bool = False  # Unrelated processes get the tool's old pids.
    keys: Mapping[str, object] = field(default_factory=dict)  # These are the manifest's other keys, such as `vars`.

    def phases(self) -> list[Phase]:
        phases = [*filter(None, [self.neighbour]), *self.earlier, *self.set_up]
        if self.history:
            phases.append(Phase(HISTORY_PHASE, do=[{"tool": verb} for verb in self.history]))
        since = phases[-1].name if self.prior_fault else None
        if self.prior_fault:
            phases.append(Phase(PRIOR_FAULT_PHASE, do=_as_written(self.prior_fault)))
        expect = [*self.probes, *self._promise_probes(since)] or [HARMLESS_PROBE]
        asking = {"ask": list(self.ask)} if self.ask else {}
        steps = [
            Instruction("race", {**step.options, **asking}) if step.name == "race" else step for step in self.steps
        ]
        phases.append(Phase(FAULT_PHASE, do=_as_written([*self.prelude, *steps]), expect=expect))
        if self.reuses_pids:
            phases.append(Phase("strangers", expect=["bystanders"]))
        return phases

    def _promise_probes(self, since: str | None) -> list[Item]:
        in_the_recovery = () if any(step.name == "race" for step in self.steps) else self.ask
        lists = {"waive": self.waive, "ask": in_the_recovery, "before_repair": self.before_repair, "then": self.then}
        options = {"since": since, **{key: list(lists[key]) or None for key in lists}, "within": self.within}
        if self.promises is None:
            return [instruction("promises", **options).written]
        if not self.promises:
            return []
        that = self.promises[0] if len(self.promises) == 1 else list(self.promises)
        probe = instruction("promise", that=that, **options)
        return [{"promise": that} if len(probe.options) == 1 else probe.written]

    @property
    def may_share_its_host(self) -> bool:
        """After an upgrade, the neighbour is the previous release's."""
        names = {step.name for step in (*self.prelude, *self.steps)}
        return not self.needs_a_new_host and names.isdisjoint({UPGRADE_STEP, CLOCK_STEP})

    @property
    def kind_of_host(self) -> str:
        """Scripts of one kind begin with the same phase, and need the same of their host."""
        return repr((self.neighbour, self.keys))

    @property
    def creating_verb(self) -> str | None:
        """The verb with which its set-up begins, if that has no options."""
        first = self.set_up[0].do[0] if self.set_up and self.set_up[0].do else None
        verb = first.get("tool") if isinstance(first, Mapping) else None
        return verb if isinstance(verb, str) else None

    def after(self, earlier: Sequence[Script]) -> Script:
        """The same scenario, on a host that has played these."""
        *others, own = earlier[0], *(later._following(each) for each, later in itertools.pairwise([*earlier, self]))
        phases = [phase for number, script in enumerate(others, 1) for phase in script._as_an_earlier_one(number)]
        return dataclasses.replace(own, earlier=phases)

    def _following(self, earlier: Script) -> Script:
        if not earlier.leaves_its_instance:
            return self
        first, *rest = self.set_up
        return dataclasses.replace(self, set_up=[dataclasses.replace(first, do=first.do[1:]), *rest])

    def _as_an_earlier_one(self, number: int) -> list[Phase]:
        """Its phases and its steps' ids get the number. It keeps a promise or two, since those play its recovery."""
        own = dataclasses.replace(
            self,
            neighbour=None,
            set_up=[dataclasses.replace(phase, name=f"{phase.name}-{number}") for phase in self.set_up],
            steps=[_with_own_ids(step, number) for step in self.steps],
            probes=(),
            promises=RECOVERING_PROMISES if self.leaves_its_instance else (*RECOVERING_PROMISES, "destroy"),
        )
        count = len(own.set_up)
        later = [dataclasses.replace(phase, name=f"{phase.name}-{number}") for phase in own.phases()[count:]]
        if self.leaves_its_instance:
            return later
        # A race makes a rival, and the promise `destroy` makes another instance after a fault between verbs.
        tidying = [{"tool": {"verb": "destroy", "name": NAME + end, "exit": "any"}} for end in ("r", "c", "")]
        return [*own.set_up, *later, Phase(f"tidy-{number}", do=tidying)]

    def needing(self, need: str) -> Script:
        needs = [each for each in lists.of_names(self.keys.get("needs", [])) if each != need]
        return dataclasses.replace(self, keys={**self.keys, "needs": [*needs, need]})

    def for_a_first_try(self, waive: Sequence[str], within: int | None) -> Script:
        """These waivers name what the tool has made, which may look like a placeholder."""
        waive = [placeholders.as_literal_glob(glob.escape(each)) if "${" in each else each for each in waive]
        return dataclasses.replace(self, waive=[*self.waive, *waive], within=within or self.within)

    def reproducers(self, failure: Failure, within: int | None) -> list[Script]:
        """Return scripts that may fail in the same way, the smallest first. Each waits for an instance for `within`."""
        whole = dataclasses.replace(self, within=within)
        narrowed = whole
        if breach := failure.breach:
            narrowed = dataclasses.replace(
                whole,
                probes=(),
                promises=[breach.as_seen[0]],
                waive=[each for each in self.waive if "/" not in each or each.startswith(f"{breach.promise}/")],
                then=self.then if breach.promise == "works" else (),
                reuses_pids=False,
            )
        elif failure.phase == FAULT_PHASE:
            narrowed = dataclasses.replace(whole, promises=(), reuses_pids=False)
        about = [verb for verb in self.ask if breach and f"`{verb}`" in breach.subject]
        narrowed = dataclasses.replace(narrowed, ask=about or self.ask)
        better = dataclasses.replace(narrowed, steps=self.reproducer_steps or self.steps)
        # With no neighbour, a verb that makes its instance would leave the previous release nothing to write.
        needs_neighbour = not self.set_up and any(step.name == UPGRADE_STEP for step in (*self.prelude, *self.steps))
        # These promises look at a neighbour, or compare with a host that has one.
        needs_neighbour |= breach is not None and (
            breach.promise in ("neighbour", "destroy") or breach.subject == "the neighbour"
        )
        smallest = better if needs_neighbour else dataclasses.replace(better, neighbour=None)
        shortened = [dataclasses.replace(smallest, history=history) for history in self.shorter_histories]
        unasked = [] if about else [dataclasses.replace(smallest, ask=())]
        scripts = [*shortened, *unasked, smallest, better, narrowed, whole]
        return [script for place, script in enumerate(scripts) if script not in scripts[:place]]


@dataclass(frozen=True)
class WrittenScript:
    """A contract or a reproducer is played as it is written."""

    written: Sequence[Phase]
    keys: Mapping[str, object]

    def phases(self) -> list[Phase]:
        return list(self.written)

    def for_a_first_try(self, waive: Sequence[str], within: int | None) -> WrittenScript:
        return self

    def reproducers(self, failure: Failure, within: int | None) -> list[WrittenScript]:
        names = [phase.name for phase in self.written]
        last = names.index(failure.phase) if failure.phase in names else len(names)
        return [dataclasses.replace(self, written=self.written[: last + 1])]


AnyScript = Script | WrittenScript


def _with_own_ids(step: Instruction, number: int) -> Instruction:
    ids = {key: f"{value}-{number}" for key, value in step.options.items() if key in ("id", "fault", "for")}
    return Instruction(step.name, {**step.options, **ids})


def _as_written(steps: Sequence[Instruction]) -> list[Item]:
    """The option that says where to strike names a file of the tool's, whose name is data whatever it looks like."""

    def with_literal_file(moment: Mapping[str, Any]) -> dict[str, object]:
        return {
            key: placeholders.as_literal_glob(each) if key in FILE_CHANGES else each for key, each in moment.items()
        }

    items: list[Item] = []
    for step in steps:
        moments = {
            key: with_literal_file(step.options[key]) for key in MOMENTS if isinstance(step.options.get(key), dict)
        }
        items.append(Instruction(step.name, {**step.options, **moments}).written)
    return items


def to_yaml(head: Mapping[str, object], phases: Sequence[Phase], comment: str = "") -> str:
    """Return a manifest. `head` has its keys other than `version` and `phases`."""
    first = {key: value for key, value in head.items() if key != "also"}
    document = {"version": 1, **first, "phases": [phase.as_written() for phase in phases], **head}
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
