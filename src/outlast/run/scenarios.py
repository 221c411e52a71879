"""Running scenarios, and running again those that were inconclusive."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from outlast.errors import Invalid
from outlast.model.results import Result, Results
from outlast.model.verdicts import RunVerdict
from outlast.player import selection, setup, shell
from outlast.player.job import Job, for_scenarios
from outlast.player.scenario import CONTRACT_SUITE, Scenario, inapplicable_contracts
from outlast.reports import latest
from outlast.run import plan_file, trend
from outlast.run.listener import Listener
from outlast.run.plan_file import Plan
from outlast.run.sessions import Sessions
from outlast.run.settings import Execution, Selection, check_at_least, reports_folder

CAUSE_SEARCH_S = 90  # The replays that explain a scenario's failure may take this long.


@dataclass(frozen=True, kw_only=True)
class RunSettings:
    selection: Selection = Selection()
    execution: Execution = Execution()
    exe: str | None = None
    build: str | None = None
    previous: Sequence[str] = ()
    repeat: int = 1
    retry_inconclusive: int = 0
    allow_skips: bool = False
    shell_on_failure: bool = False
    plan: Path | None = None  # With `shard`, this takes the place of the selection.
    shard: int | None = None


@dataclass(frozen=True)
class RunOutcome:
    folder: Path
    results: Results

    @property
    def verdict(self) -> RunVerdict:
        return self.results.verdict

    @property
    def flaky(self) -> dict[str, str]:
        """The scenarios whose attempts did not all agree, each with a few words on how they went."""
        return trend.flaky([self.results])


def run(settings: RunSettings, listener: Listener | None = None) -> RunOutcome:
    """Run the selected scenarios, or one shard of a plan, and write every report."""
    with latest.withdrawn(reports_folder(settings.execution.reports)):
        return _run(settings, listener or Listener())


def _run(settings: RunSettings, listener: Listener) -> RunOutcome:
    _check(settings)
    execution = settings.execution
    plan = plan_file.load(settings.plan) if settings.plan else None
    if plan and settings.shard:
        scenarios = _scenarios_of_shard(plan, settings.shard, settings)
        if execution.host == "auto":
            execution = dataclasses.replace(execution, host=plan.shards[settings.shard - 1].host)
    else:
        selected = settings.selection
        scenarios = selection.select(selected.targets, selected.tool, selected.suites, bool(settings.previous))
    jobs = for_scenarios(scenarios, settings.exe, settings.build, settings.repeat, settings.previous)
    if not settings.shell_on_failure:
        jobs = [dataclasses.replace(job, cause_search_s=CAUSE_SEARCH_S if job.attempt == 1 else 0) for job in jobs]
    if settings.previous and scenarios and not any(scenario.upgrades for scenario in scenarios):
        listener.warning("--previous has no effect here; it is for survives-upgrade and for the step `upgrade-tool`")

    sessions = Sessions(
        execution,
        listener,
        plan=plan.plan if plan else None,
        shard=settings.shard,
        allow_skips=settings.allow_skips,
    )
    if plan and plan.commit != sessions.run.commit:
        listener.warning(f"the plan is for the commit {plan.commit}, so the gate will call this run stale")
    if plan and sessions.run.modified:
        listener.warning(f"the gate will refuse this run, because tracked files differ: {sessions.run.modified_words}")
    if not jobs:
        listener.warning(selection.why_nothing(settings.selection.suites))
    if CONTRACT_SUITE in settings.selection.suites:
        for profile in {scenario.profile_path: scenario.profile for scenario in scenarios}.values():
            for reason in inapplicable_contracts(profile, bool(settings.previous)).values():
                listener.warning(f"left out: {reason}")

    with sessions.running():
        results = sessions.execute(jobs, settings.shell_on_failure)
        for _ in range(settings.retry_inconclusive):
            retries = jobs_to_retry(sessions.jobs, results.scenarios)
            if results.verdict == "cancelled" or not retries:
                break
            listener.retrying(len(retries))
            setup.forget_failures(sessions.folder)
            results = sessions.execute(retries, settings.shell_on_failure)
    return RunOutcome(sessions.folder, sessions.results)


def jobs_to_retry(jobs: list[Job], results: list[Result]) -> list[Job]:
    """Return a new attempt for each job that is still inconclusive. A failed invariant is never retried."""
    last_attempt = {(job.scenario.id, job.build): job.attempt for job in jobs}
    retries = []
    for job, result in zip(jobs, results, strict=True):
        if (result.verdict == "inconclusive" or result.setup_failed) and not result.retried:
            key = (job.scenario.id, job.build)
            last_attempt[key] += 1
            retries.append(dataclasses.replace(job, attempt=last_attempt[key], retry_of=job.attempt))
    return retries


def _check(settings: RunSettings) -> None:
    check_at_least(1, "--repeat", settings.repeat)
    check_at_least(1, "--shard", settings.shard)
    check_at_least(0, "--retry-inconclusive", settings.retry_inconclusive)
    if settings.shell_on_failure:
        if settings.execution.parallel:
            raise Invalid("--shell-on-failure needs one worker; leave out -n")
        try:
            os.close(os.open(shell.TERMINAL, os.O_RDWR))
        except OSError:
            raise Invalid("--shell-on-failure needs a terminal") from None
    if (settings.plan is None) != (settings.shard is None):
        raise Invalid("give --plan and --shard together")


def _scenarios_of_shard(plan: Plan, shard: int, settings: RunSettings) -> list[Scenario]:
    selected = settings.selection
    if selected.targets or selected.suites or selected.tool or settings.build:
        raise Invalid("the plan says what to run; leave out ids, --suite, --tool and --build")
    if shard > len(plan.shards):
        raise Invalid(f"there is no shard {shard}: the plan has {len(plan.shards)}")
    return selection.by_ids([planned.id for planned in plan.scenarios if planned.shard == shard], plan.tool)
