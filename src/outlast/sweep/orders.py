"""The baseline of a race on one instance: its two verbs in each order. The tour's hosts play it when it is needed."""

from __future__ import annotations

import dataclasses

from outlast.player import baselines
from outlast.player.promise_probes import orders_of
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.queue import Activity, Priority, Queue, Request, Task, play
from outlast.sweep.running import Runs
from outlast.sweep.scripts import FAULT_PHASE, Script


class Orders:
    def __init__(self, runs: Runs, queue: Queue) -> None:
        self._runs = runs
        self._queue = queue
        self._tasks: dict[str, Task] = {}
        self._are_needed = not runs.is_on_disposable_hosts

    def note_end(self, scenario: PlannedScenario) -> None:
        """Some tools turn every rival away, and then each verb's own baseline will do."""
        if scenario.trial and scenario.trial.rival_verb and scenario.result:
            self._are_needed |= "rival failed" not in (scenario.result.recovery or "")

    def record_for(self, scenario: PlannedScenario, priority: Priority) -> Activity[None]:
        """Call this when the scenario has its turn. It has its turn again afterwards."""
        trial, script = scenario.trial, scenario.script
        if not self._are_needed or trial is None or not isinstance(script, Script):
            return
        tasks = []
        for verbs in orders_of(trial):
            key = repr((script.neighbour, script.set_up, verbs))
            if key not in self._tasks:
                self._tasks[key] = self._queue.start(self._record(script, verbs, priority))
            tasks.append(self._tasks[key])
        if not all(task.is_done for task in tasks):
            yield from tasks
            yield priority

    def _record(self, script: Script, verbs: tuple[str, str], priority: Priority) -> Activity[None]:
        """If this goes wrong, the scenario's worker tries it by itself, and says why it cannot be had."""
        script = dataclasses.replace(script, steps=baselines.steps_of_an_order({}, verbs), probes=(), promises=())
        name, title = f"record {' '.join(verbs)}", f"Record {' and then '.join(verbs)}"
        requests = [Request(name, title, script, tour_host=host) for host in range(baselines.RUNS_OF_A_VERB)]
        results = yield from play(priority, requests)
        runs = [baselines.recorded_in(self._runs.folder / result.folder, FAULT_PHASE) for result in results]
        if all(len(run) == len(verbs) for run in runs) and all(result.verdict == "passed" for result in results):
            baselines.share(self._runs.job_of(results[0]), self._runs.folder, runs, order=verbs)
