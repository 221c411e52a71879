"""`outlast plan`."""

from __future__ import annotations

import argparse
import json
import secrets
import shlex
from pathlib import Path

from outlast.campaigns.ci import changes, gathering, plan
from outlast.campaigns.ci.plan import Plan, Planned
from outlast.cli.tables import print_table
from outlast.errors import Invalid
from outlast.files import suite
from outlast.reports import folder, text
from outlast.runner import selection

MOST_REASONS = 3


def main(arguments: argparse.Namespace) -> int:
    if not (arguments.targets or arguments.suite or arguments.changed_since):
        raise Invalid("say what to plan: scenario ids, --suite or --changed-since")
    if arguments.changed_since == "":
        raise Invalid("--changed-since is empty; give a branch or a commit")
    if arguments.shards > plan.MOST_SHARDS:
        raise Invalid(f"--shards is at most {plan.MOST_SHARDS}, the largest matrix that GitHub Actions starts")
    notes: list[str] = []
    chosen = _choose(arguments, notes)
    groups: dict[tuple[tuple[str, ...], str], list[Planned]] = {}
    routes = dict(map(_route, arguments.route))
    for planned in chosen:
        labels, host = plan.route(planned.needs, arguments.runs_on.split(","), routes)
        if arguments.no_self_hosted and (plan.SELF_HOSTED in labels or host == "pool"):
            notes.append(f"{planned.id} needs a self-hosted runner, so this plan does not dispatch it")
        else:
            groups.setdefault((labels, host), []).append(planned)
    history = gathering.gather(arguments.history)
    notes += [f"no durations were read from {place}" for place in (*history.absent, *history.unreadable)]
    shards = plan.deal(groups, arguments.shards, plan.durations(history.runs.values()))
    commit = folder.head_commit(suite.here().root)
    made = Plan(
        plan=secrets.token_hex(8), commit=commit, tool=arguments.tool, notes=notes, scenarios=chosen, shards=shards
    )
    Path(arguments.out).parent.mkdir(parents=True, exist_ok=True)
    Path(arguments.out).write_text(made.model_dump_json(indent=1) + "\n", encoding="utf-8")
    if arguments.github_output:
        with open(arguments.github_output, "a", encoding="utf-8") as file:
            file.write(f"matrix={json.dumps(made.matrix)}\nshards={len(shards)}\nplan={made.plan}\n")
    _print(made, arguments.out)
    return 0


def _route(written: str) -> tuple[str, list[str]]:
    need, _, labels = written.partition("=")
    if not need or not all(labels.split(",")):
        raise Invalid(f"--route '{written}' is not NEED=LABEL[,LABEL]")
    return need, labels.split(",")


def _choose(arguments: argparse.Namespace, notes: list[str]) -> list[Planned]:
    """Ids, suites and changes add up. Only a scenario that a change selects can be optional."""
    chosen: dict[str, Planned] = {}

    def add(name: str, needs: frozenset[str], required: bool, reasons: list[str]) -> None:
        planned = chosen.setdefault(name, Planned(id=name, required=False, why=[], needs=sorted(needs)))
        planned.required |= required
        planned.why = [*planned.why, *(text.safe(reason.encode(errors="replace").decode()) for reason in reasons)][
            :MOST_REASONS
        ]

    for scenario in selection.by_ids(arguments.targets, arguments.tool):
        add(scenario.id, scenario.needs, True, ["it was named"])
    for name in arguments.suite:
        members = selection.select([], arguments.tool, [name])
        if not members:
            raise Invalid(selection.why_nothing([name]))
        for scenario in members:
            add(scenario.id, scenario.needs, True, [f"it is in the {name} suite"])
    if arguments.changed_since:
        home, scenarios = suite.here(), selection.select([], arguments.tool)
        if not scenarios:
            raise Invalid(selection.why_nothing([]))
        top, base, changed = changes.changed_since(home.root, arguments.changed_since)
        impact = changes.assess(home, scenarios, top, changed)
        notes.append(f"{len(changed)} file{'s' * (len(changed) != 1)} changed since the merge base {base[:12]}")
        if impact.irrelevant:
            listed = ", ".join(impact.irrelevant[:10]) + ", ..." * (len(impact.irrelevant) > 10)
            notes.append(text.safe(f"declared irrelevant, so they select nothing: {listed}"))
        for scenario in scenarios:
            if scenario.id in impact.reasons:
                add(scenario.id, scenario.needs, not scenario.listing.optional, impact.reasons[scenario.id])
    return list(chosen.values())


def _print(made: Plan, out: str) -> None:
    if made.scenarios:
        rows = [
            [one.id, "required" if one.required else "optional", str(one.shard or ""), one.why[0]]
            for one in made.scenarios
        ]
        print_table(("SCENARIO", "PLAN", "SHARD", "WHY"), rows)
    print(*made.notes, sep="\n", end="\n" * bool(made.notes))
    if not made.scenarios:
        print("nothing is required, and nothing needs to run")
    if made.shards:
        print("\ndispatch:")
    for shard in made.shards:
        where = f"on {','.join(shard.runs_on)}, about {shard.estimate_s:.0f}s"
        print(f"  outlast run --plan {shlex.quote(out)} --shard {shard.shard}   # {where}")
