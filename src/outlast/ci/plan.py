"""Choosing the scenarios of a CI run, and dealing them to shards."""

from __future__ import annotations

import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from outlast.ci import changes, gathering, git, sharding
from outlast.ci.sharding import RunnerKind
from outlast.errors import Invalid
from outlast.files import suite
from outlast.player import selection
from outlast.player.scenario import Scenario
from outlast.reports import checkout, text
from outlast.run import plan_file
from outlast.run.plan_file import Plan, Planned
from outlast.run.settings import Selection, check_at_least

MOST_REASONS = 3
MOST_IRRELEVANT_FILES_NAMED = 10


@dataclass(frozen=True, kw_only=True)
class PlanSettings:
    selection: Selection = Selection()  # Its ids and its suites add up, and so do the changes.
    changed_since: str | None = None
    shards: int = 1  # This is the most shards for each kind of runner.
    history: Sequence[Path] = ()
    runs_on: Sequence[str] = ("ubuntu-latest",)
    routes: Mapping[str, Sequence[str]] = field(default_factory=dict)
    no_self_hosted: bool = False
    host: str = "auto"  # This is for the scenarios that any disposable host can run.
    out: Path | None = None
    github_output: Path | None = None


def plan(settings: PlanSettings) -> Plan:
    """Make a plan, and write it to `settings.out` if that is given."""
    _check(settings)
    choice = _Choice(settings.selection.tool)
    choice.add_named(settings.selection.targets)
    for name in settings.selection.suites:
        choice.add_suite(name)
    if settings.changed_since:
        choice.add_changed(settings.changed_since)
    scenarios, notes = list(choice.by_id.values()), choice.notes

    groups: dict[RunnerKind, list[Planned]] = {}
    for planned in scenarios:
        kind = sharding.route(planned.needs, settings.runs_on, settings.routes, settings.host)
        if settings.no_self_hosted and kind.self_hosted:
            notes.append(f"{planned.id} needs a self-hosted runner, so this plan does not dispatch it")
        else:
            groups.setdefault(kind, []).append(planned)
    history = gathering.gather(settings.history)
    notes += [f"no durations were read from {place}" for place in (*history.absent, *history.unreadable)]
    shards = sharding.deal(groups, settings.shards, sharding.durations(history.runs.values()))

    made = Plan(
        plan=secrets.token_hex(8),
        commit=checkout.head_commit(suite.here().root),
        tool=settings.selection.tool,
        notes=notes,
        scenarios=scenarios,
        shards=shards,
    )
    if settings.out:
        plan_file.save(made, settings.out)
    if settings.github_output:
        with settings.github_output.open("a", encoding="utf-8") as file:
            file.write(f"matrix={json.dumps(made.matrix)}\nshards={len(shards)}\nplan={made.plan}\n")
    return made


def _check(settings: PlanSettings) -> None:
    if not (settings.selection.targets or settings.selection.suites or settings.changed_since):
        raise Invalid("say what to plan: scenario ids, --suite or --changed-since")
    if settings.changed_since == "":
        raise Invalid("--changed-since is empty; give a branch or a commit")
    check_at_least(1, "--shards", settings.shards)
    if settings.shards > sharding.MOST_SHARDS:
        raise Invalid(f"--shards is at most {sharding.MOST_SHARDS}, the largest matrix that GitHub Actions starts")


class _Choice:
    """The scenarios chosen so far. Only a scenario that nothing but a change selects can be optional."""

    def __init__(self, tool: str | None) -> None:
        self._tool = tool
        self.by_id: dict[str, Planned] = {}
        self.notes: list[str] = []

    def add_named(self, ids: Sequence[str]) -> None:
        for scenario in selection.by_ids(ids, self._tool):
            self._add(scenario, ["it was named"], required=True)

    def add_suite(self, name: str) -> None:
        members = selection.select([], self._tool, [name])
        if not members:
            raise Invalid(selection.why_nothing([name]))
        for scenario in members:
            self._add(scenario, [f"it is in the {name} suite"], required=True)

    def add_changed(self, ref: str) -> None:
        home = suite.here()
        scenarios = selection.select([], self._tool)
        if not scenarios:
            raise Invalid(selection.why_nothing([]))
        changed = git.changed_since(home.root, ref)
        impact = changes.assess(home, scenarios, changed)

        files = "1 file" if len(changed.files) == 1 else f"{len(changed.files)} files"
        self.notes.append(f"{files} changed since the merge base {changed.merge_base[:12]}")
        if impact.irrelevant:
            listed = ", ".join(impact.irrelevant[:MOST_IRRELEVANT_FILES_NAMED])
            if len(impact.irrelevant) > MOST_IRRELEVANT_FILES_NAMED:
                listed += ", ..."
            self.notes.append(text.safe(f"declared irrelevant, so they select nothing: {listed}"))
        for scenario in scenarios:
            if scenario.id in impact.reasons:
                self._add(scenario, impact.reasons[scenario.id], required=not scenario.listing.optional)

    def _add(self, scenario: Scenario, reasons: list[str], required: bool) -> None:
        if scenario.id not in self.by_id:
            self.by_id[scenario.id] = Planned(id=scenario.id, required=False, why=[], needs=sorted(scenario.needs))
        planned = self.by_id[scenario.id]
        planned.required = planned.required or required
        # A reason can hold a file's name, which may have control characters or bytes that are not UTF-8.
        printable = [text.safe(reason.encode(errors="replace").decode()) for reason in reasons]
        planned.why = [*planned.why, *printable][:MOST_REASONS]
