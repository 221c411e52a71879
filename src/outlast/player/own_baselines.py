"""The baselines of one scenario: which parts it needs, and when they are played."""

from __future__ import annotations

from pathlib import Path

from outlast.model.breaches import BaselinePart
from outlast.model.records import Baseline, Run
from outlast.player import baselines
from outlast.player.baselines import Part, Plan, Play
from outlast.player.job import Job
from outlast.player.promise_probes import orders_of


class OwnBaselines:
    def __init__(self, job: Job, run_folder: Path, play: Play) -> None:
        self._job = job
        self._run_folder = run_folder
        self._play = play
        self._plans: dict[str, Plan] = {}
        self.by_phase: dict[str, Baseline | str] = {}  # Text says why a baseline could not be played.

    def get(self, part: Part) -> list[Run] | str:
        return baselines.get(part, self._job, self._run_folder, self._play)

    def play_what_is_needed(self, may_extend: bool) -> None:
        """This comes before the scenario itself, because a shared host can serve only one at a time."""
        for plan, options in baselines.plans_of(self._job):
            phase = plan.phases[-1].name
            self._plans[phase] = plan
            baseline = self.by_phase.setdefault(phase, Baseline())
            # A sweep has every verb's baseline anyway, and that may spare it the orders.
            has_orders_later = bool(options.orders(plan.trial) and self._job.trial and may_extend)
            verb = self.get(plan.verb()) if options.needs_the_verbs_baseline(plan.trial) or has_orders_later else []
            orders = {
                verbs: self.get(plan.order(verbs)) for verbs in options.orders(plan.trial) if not has_orders_later
            }
            if reasons := [runs for runs in (verb, *orders.values()) if isinstance(runs, str)]:
                self.by_phase[phase] = reasons[0]
            elif isinstance(baseline, Baseline) and not isinstance(verb, str):
                baseline.verb = verb or baseline.verb
                baseline.orders |= {verbs: runs for verbs, runs in orders.items() if not isinstance(runs, str)}

    def extend(self, phase: str, part: BaselinePart) -> bool:
        """Play one more part in the middle of the scenario, and say whether that has worked."""
        plan, baseline = self._plans.get(phase), self.by_phase.get(phase)
        if plan is None or not isinstance(baseline, Baseline):
            return False
        if part == "orders":
            orders = {verbs: self.get(plan.order(verbs)) for verbs in orders_of(plan.trial)}
            reasons = [runs for runs in orders.values() if isinstance(runs, str)]
            found = {verbs: runs for verbs, runs in orders.items() if not isinstance(runs, str)}
            self.by_phase[phase] = reasons[0] if reasons else Baseline(orders=found)
            return not reasons
        runs = self.get(plan.verb() if part == "verb" else plan.restart(baseline))
        if isinstance(runs, str):
            return False
        if part == "verb":
            baseline.verb = runs
        else:
            baseline.restart = runs[0][0]
        return True
