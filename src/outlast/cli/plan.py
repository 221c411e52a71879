"""`outlast plan`."""

from __future__ import annotations

import argparse
import shlex
from pathlib import Path

from outlast.ci.plan import PlanSettings, plan
from outlast.cli.settings import selection_from, settings_from
from outlast.errors import Invalid
from outlast.reports import tables
from outlast.run.plan_file import Plan


def main(arguments: argparse.Namespace) -> int:
    settings = settings_from(
        arguments,
        PlanSettings,
        selection=selection_from(arguments),
        runs_on=arguments.runs_on.split(","),
        routes=dict(_parse_route(route) for route in arguments.route),
        out=Path(arguments.out),
    )
    _print(plan(settings), arguments.out)
    return 0


def _parse_route(route: str) -> tuple[str, list[str]]:
    need, _, written_labels = route.partition("=")
    labels = written_labels.split(",")
    if not need or not all(labels):
        raise Invalid(f"--route '{route}' is not NEED=LABEL[,LABEL]")
    return need, labels


def _print(made: Plan, out: str) -> None:
    if made.scenarios:
        rows = [
            (planned.id, "required" if planned.required else "optional", str(planned.shard or ""), planned.why[0])
            for planned in made.scenarios
        ]
        print(tables.table(("SCENARIO", "PLAN", "SHARD", "WHY"), rows))
    for note in made.notes:
        print(note)
    if not made.scenarios:
        print("nothing is required, and nothing needs to run")
    if made.shards:
        print("\ndispatch:")
    for shard in made.shards:
        remark = f"on {','.join(shard.runs_on)}, about {shard.estimate_s:.0f}s"
        print(f"  outlast run --plan {shlex.quote(out)} --shard {shard.shard}   # {remark}")
