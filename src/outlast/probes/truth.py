"""The `truthful` probe."""

from __future__ import annotations

from collections import Counter

from pydantic import Field

from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.vocabulary.options import SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Many, Word
from outlast.probes.answers import says_the_same
from outlast.probes.matching import STILL_RUNNING


class TruthfulOptions(SinceOptions):
    main = "healthy"
    healthy: Many[Word] = Field(min_length=1, description="The ids of steps that ran it on the healthy instance.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        for step_id in self.healthy:
            scope.command(step_id)


@probe("truthful")
def truthful(context: Context, options: TruthfulOptions) -> str:
    """The last command's exit or output differs from a healthy instance's, times and ids aside.

    It may be the same only if what was running in the snapshot runs again.
    """
    answer = context.command(None)
    samples = [context.command(step_id) for step_id in options.healthy]
    if not all(command.done for command in (answer, *samples)):
        raise Inconclusive(STILL_RUNNING)
    if all(answer.code != sample.code for sample in samples):
        return f"it {answer.ending}"
    if not says_the_same(_output(answer), [_output(sample) for sample in samples]):
        return "it says something else"
    if _runs_again(context, options.since):
        context.note("the instance was running again after `status`, so what that says of a stopped one was not seen")
        return "the instance runs again"
    raise Failed(
        "`status` says the same as it said of the healthy instance",
        expected="another exit code, or other output",
        observed=f"{answer.ending}\n{answer.tail()}",
    )


def _output(command: Command) -> str:
    return f"{command.stdout.text}\n{command.stderr.text}"


def _runs_again(context: Context, since: str | None) -> bool:
    healthy = context.baseline(since)
    if context.tool.profile.file.containers:
        before = [found for found in context.find_containers(at=healthy) if found.state == "running"]
        after = [found for found in context.find_containers() if found.state == "running"]
        return 0 < len(before) <= len(after)
    lines_before = Counter(process.line for process in context.snapshots.started_by_steps(healthy))
    lines_after = Counter(process.line for process in context.snapshots.started_by_steps(context.now))
    return bool(lines_before) and lines_before <= lines_after
