"""`outlast run`."""

from __future__ import annotations

import argparse
import dataclasses
import os
import sys
from pathlib import Path

from outlast.campaigns.ci import plan, trend
from outlast.cli.session import Session
from outlast.errors import Invalid
from outlast.model.results import Results
from outlast.model.verdicts import EXIT_CODES
from outlast.runner import job, selection, shell
from outlast.runner.job import Job
from outlast.runner.scenario import Scenario


def main(arguments: argparse.Namespace) -> int:
    if arguments.shell_on_failure:
        _check_terminal(arguments)
    if bool(arguments.plan) != bool(arguments.shard):
        raise Invalid("give --plan and --shard together")
    made = plan.load(Path(arguments.plan)) if arguments.plan else None
    scenarios = (
        _of_shard(made, arguments) if made else selection.select(arguments.targets, arguments.tool, arguments.suite)
    )
    jobs = job.for_scenarios(scenarios, arguments.exe, arguments.build, arguments.repeat)
    session = Session(arguments, made.plan if made else None, arguments.shard)
    if made and made.commit != session.run.commit:
        print(
            f"outlast: the plan is for the commit {made.commit}, so the gate will call this run stale", file=sys.stderr
        )
    if not jobs:
        print(f"outlast: {selection.why_nothing(arguments.suite)}", file=sys.stderr)
    found = session.execute(jobs)
    for _ in range(arguments.retry_inconclusive):
        if found.verdict != "cancelled" and (again := _retries(session.jobs, found)):
            print(f"retrying {len(again)} inconclusive")
            found = session.execute(again)
    for name, words in trend.flaky([found]).items():
        print(f"flaky: {name} was {words}")
    session.conclude(found)
    return EXIT_CODES[found.verdict]


def _of_shard(made: plan.Plan, arguments: argparse.Namespace) -> list[Scenario]:
    if arguments.targets or arguments.suite or arguments.tool or arguments.build:
        raise Invalid("the plan says what to run; leave out ids, --suite, --tool and --build")
    if arguments.shard > len(made.shards):
        raise Invalid(f"there is no shard {arguments.shard}: the plan has {len(made.shards)}")
    if arguments.host == "auto":
        arguments.host = made.shards[arguments.shard - 1].host
    return selection.by_ids([one.id for one in made.scenarios if one.shard == arguments.shard], made.tool)


def _retries(jobs: list[Job], found: Results) -> list[Job]:
    """Only what was inconclusive: a failed invariant is never retried."""
    last = {(one.scenario.id, one.build): one.attempt for one in jobs}
    again = []
    for one, result in zip(jobs, found.scenarios, strict=True):
        if result.verdict == "inconclusive" and not result.retried:
            last[one.scenario.id, one.build] += 1
            again.append(dataclasses.replace(one, attempt=last[one.scenario.id, one.build], retry_of=one.attempt))
    return again


def _check_terminal(arguments: argparse.Namespace) -> None:
    if arguments.workers not in (None, "0", "1"):
        raise Invalid("--shell-on-failure needs one worker; leave out -n")
    try:
        os.close(os.open(shell.TERMINAL, os.O_RDWR))
    except OSError:
        raise Invalid("--shell-on-failure needs a terminal") from None
