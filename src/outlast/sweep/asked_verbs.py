"""The verbs that are run straight after a fault, because they only look.

The tour sees each verb on a new instance. One that changes nothing there may still undo another verb's work, as a
`reset` does after a `set`. So before such a scenario fails, both verbs are run with no fault.
"""

from __future__ import annotations

import dataclasses

from outlast.faults.fault import run
from outlast.model.instructions import instruction
from outlast.player import baselines
from outlast.sweep.planned import PlannedScenario
from outlast.sweep.queue import Activity, Priority, Queue, Request, Stage, Task, play
from outlast.sweep.running import Runs
from outlast.sweep.scripts import FAULT_PHASE, Script


class AskedVerbs:
    def __init__(self, runs: Runs, queue: Queue) -> None:
        self._runs = runs
        self._queue = queue
        self.idle: list[str] = []  # The tour has seen these change nothing.
        self._acting: dict[str, set[str]] = {}  # These of them do change something after the verb of this row.
        self._tasks: dict[str, Task] = {}

    def in_row(self, row: str) -> tuple[str, ...]:
        return tuple(verb for verb in self.idle if verb not in self._acting.get(row, ()))

    def dropped(self) -> list[str]:
        """A person has to be told, since a verb that was meant to look may be doing harm."""
        return [
            f"`{verb}` in {row}: it changes something after that verb even with no fault, so it is not run as read-only"
            for row, verbs in self._acting.items()
            for verb in sorted(verbs)
        ]

    def has_one_acted_in(self, scenario: PlannedScenario) -> Activity[bool]:
        """Whether the scenario has run a verb that changes something there even with no fault."""
        script, verb = scenario.script, scenario.trial.verb if scenario.trial else None
        if not isinstance(script, Script) or not script.ask or verb is None or verb == "create":
            return False
        key = repr((scenario.row, script.ask))
        if key not in self._tasks:
            self._tasks[key] = self._queue.start(self._record(scenario.row, verb, script))
        yield self._tasks[key]
        return not self._acting[scenario.row].isdisjoint(script.ask)

    def _record(self, row: str, verb: str, script: Script) -> Activity[None]:
        records = [instruction("record", verb=each, exit="any", trace=False) for each in script.ask]
        script = dataclasses.replace(script, steps=[run(verb), *records], ask=(), probes=(), promises=())
        request = Request(f"record after {row}", f"Record the verbs that look, after {row}", script)
        (result,) = yield from play(Priority(Stage.CONFIRMING), [request])
        recordings = baselines.recordings_in(self._runs.folder / result.folder, FAULT_PHASE)
        self._acting.setdefault(row, set()).update(each.verb for each in recordings if each.effect)
