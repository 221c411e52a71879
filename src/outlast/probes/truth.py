"""The `truthful` probe."""

from __future__ import annotations

from collections import Counter

from pydantic import Field

from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.vocabulary import health, probing
from outlast.context.vocabulary.options import SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Many, Word
from outlast.probes import answers
from outlast.probes.commands import CommandOptions
from outlast.probes.matching import STILL_RUNNING

HOW_TO_SETTLE = "works: [command: {verb: status, contains: TEXT}]"


class TruthfulOptions(SinceOptions):
    main = "healthy"
    healthy: Many[Word] = Field(min_length=1, description="The ids of steps that ran it on the healthy instance.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        for step_id in self.healthy:
            scope.command(step_id)


@probe("truthful")
def truthful(context: Context, options: TruthfulOptions) -> str:
    """The last command no longer calls the instance healthy: its exit code differs, or its output drops that claim.

    It may keep the claim only if what was running in the snapshot runs again. If its words leave that unclear, the text
    that the profile's `works` asks of `status` decides.
    """
    answer = context.command(None)
    samples = [context.command(step_id) for step_id in options.healthy]
    if not all(command.done for command in (answer, *samples)):
        raise Inconclusive(STILL_RUNNING)
    if all(answer.code != sample.code for sample in samples):
        return f"it {answer.ending}"
    said, healthy = _output(answer), [_output(sample) for sample in samples]
    is_the_same = answers.says_the_same(said, healthy)
    reading = "keeps the claim" if is_the_same else _read(context, answer, healthy)
    if reading == "drops the claim":
        return "it no longer calls the instance healthy"
    if _runs_again(context, options.since):
        context.note("the instance was running again after `status`, so what that says of a stopped one was not seen")
        return "the instance runs again"
    if reading == "unclear":
        raise Inconclusive(
            "`status` says something else than it said of the healthy instance, but it may still call it healthy; "
            f"give the profile the text that only a healthy one has, as in `{HOW_TO_SETTLE}`. It said:\n{answer.tail()}"
        )
    claim = "says the same as it said of the healthy instance" if is_the_same else "still calls the instance healthy"
    raise Failed(
        f"`status` {claim}",
        expected="another exit code, or output without that claim",
        observed=f"{answer.ending}\n{answer.tail()}",
    )


def _read(context: Context, answer: Command, healthy: list[str]) -> answers.Reading:
    said, name = _output(answer), context.instance(None)
    is_no_longer_listed = name not in said and all(name in sample for sample in healthy)
    reading = answers.read(said, healthy)
    if not said.strip() or (is_no_longer_listed and reading == "unclear"):
        return "drops the claim"
    signs = _signs_of_health(context, name)
    try:
        for sign in signs:
            sign.check_output(answer)
    except Failed:
        return "drops the claim"
    return "keeps the claim" if signs and reading == "unclear" else reading


def _signs_of_health(context: Context, name: str) -> list[CommandOptions]:
    """What the profile's `works` asks of the output of `status`. A check that the bare name passes is no such sign."""
    signs = []
    for call in health.probes_of(context.tool.profile, context.vocabulary):
        options = probing.options_of(context, call)
        if isinstance(options, CommandOptions) and options.verb == "status" and not options.args:
            try:
                options.check_text("the name", [name])
            except Failed:
                signs.append(options)
    return signs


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
