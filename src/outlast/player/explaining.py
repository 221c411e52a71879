"""Adding to a failure all that its report needs: what the tool said, its cause, where it holds, and a script."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from outlast.context.context import Context
from outlast.hosts.docker.engine import explain
from outlast.model.cures import Experiment, FileSystem
from outlast.player import blaming, by_hand, failing_commands, tool_logs
from outlast.player.cause_search import CauseSearch, OutOfTime, Replayed
from outlast.player.job import Job
from outlast.player.outcome import Outcome
from outlast.player.problems import Problem


@dataclass
class Explaining:
    context: Context
    job: Job
    began: float  # The scenario began at this time of day.
    replay: Callable[[Experiment, float | None], Replayed]
    run_script: Callable[[str], int | None]  # This and `replay` use a new host each time.

    def explain(self, outcome: Outcome) -> None:
        """This is for its first failure. Trouble with it is noted, and changes no verdict."""
        job, problems, is_excused = self.job, outcome.problems or outcome.excused, not outcome.problems
        can_be_replayed = job.scenario.manifest is not None and not self.context.host.shared
        # A sweep has to know the cure of a known failure, to tell it from new ones.
        is_wanted = job.cause_search_s and not (is_excused and (problems[0].known_as or not job.deadline))
        try:
            if can_be_replayed and not is_excused:
                problems[:] = self._with_the_known_last(problems)
            problems[0] = self._with_what_the_tool_said(problems[0])
            if can_be_replayed and is_wanted:
                problems[0] = self._with_its_cause(problems)
        except Exception as error:
            self.context.note(f"could not look for the cause: {explain(error)}")

    def _with_the_known_last(self, problems: list[Problem]) -> list[Problem]:
        """In a sweep, a failure is a known finding only if that finding's cure removes it, so it hides no other."""
        known = self.job.known_findings
        if problems[0].finding in known:
            return problems
        cause_search = CauseSearch(self.context, problems, self.replay)
        finding, remaining = cause_search.recognise(known, is_confirmed=not self.job.takes_the_host_of)
        if finding is None:
            return problems
        remaining = [each for each in remaining if each.finding not in known]
        return [
            *remaining,
            *(dataclasses.replace(each, known_as=finding) for each in problems if each not in remaining),
        ]

    def _with_what_the_tool_said(self, problem: Problem) -> Problem:
        context = self.context
        commands = [failing_commands.as_output(context, each) for each in failing_commands.up_to(context, problem)]
        said = dataclasses.replace(problem.explanation, commands=commands, logs=tool_logs.last_lines(context))
        return dataclasses.replace(problem, explanation=said)

    def _with_its_cause(self, problems: list[Problem]) -> Problem:
        """The most telling comes first, and what there is no time for is left out."""
        job, problem = self.job, problems[0]
        # A sweep plays the scenario only to find its cause, so that time counts too.
        if job.deadline:
            ends_at = min(self.began + job.cause_search_s, job.deadline)
        else:
            ends_at = time.time() + job.cause_search_s * self.context.host.stretch
        cause_search = CauseSearch(self.context, problems, self.replay, ends_at, job.is_intermittent)
        found = dataclasses.replace(problem.explanation, holds_on={})

        def try_on(file_system: FileSystem) -> None:
            if (holds := cause_search.holds_on(file_system)) is not None:
                found.holds_on[file_system] = holds

        with contextlib.suppress(OutOfTime):
            try_on("ext4")
            if proof := cause_search.prove(is_confirmed=job.deadline is not None):
                found.cause = proof.cause
                blaming.draw(self.context, problem, proof.calls)
            try_on("XFS")
            if proof and time.time() < ends_at:
                found.script = by_hand.script(self.context, problem, proof, self.run_script)
        return dataclasses.replace(problem, explanation=found)


@contextlib.contextmanager
def scratch_folder(scenario_folder: Path) -> Iterator[Path]:
    """A folder for a replay's log, which is not kept. Like a scenario's, it is two levels below the run's folder."""
    with tempfile.TemporaryDirectory(prefix="replay-", dir=scenario_folder.parents[1]) as scratch:
        yield Path(scratch) / "scenario"
