"""The `truthful` probe."""

from __future__ import annotations

from collections import Counter

from pydantic import Field

from outlast.context import data
from outlast.context.checks import HANG_S
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.vocabulary import health, probing
from outlast.context.vocabulary.options import SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Many, Word
from outlast.judge import answers, noise
from outlast.model.processes import daemons_among, still_running
from outlast.model.records import Answer
from outlast.probes.commands import CommandOptions
from outlast.probes.matching import STILL_RUNNING

LONGEST_ANSWER = 16 << 10


class TruthfulOptions(SinceOptions):
    main = "healthy"
    healthy: Many[Word] = Field(min_length=1, description="The ids of steps that ran it on the healthy instance.")
    unless_it_works: bool = Field(
        False, description="It may answer as before if the rest of `works` holds and the data is read back."
    )

    def check(self, scope: Scope) -> None:
        super().check(scope)
        for step_id in self.healthy:
            scope.command(step_id)


@probe("truthful")
def truthful(context: Context, options: TruthfulOptions) -> str:
    """The last command no longer calls the instance healthy: its exit code differs, or its words do.

    It may answer as before only if what was running in the snapshot runs again. If the profile's `works` asks for a
    text from `status`, that text decides.
    """
    answer = context.command(None)
    samples = [context.command(step_id) for step_id in options.healthy]
    if not all(command.done for command in (answer, *samples)):
        raise Inconclusive(STILL_RUNNING)
    name = context.instance(None)
    said, *healthy = (answer_of(context, name, command) for command in (answer, *samples))
    reading = answers.read(said, healthy, context.general(name))
    if reading == "differs":
        return f"it {answer.ending}" if answer.code != samples[0].code else "it no longer calls the instance healthy"
    if options.unless_it_works:
        if _works_all_the_same(context, name):
            return "the instance works all the same"
    elif _runs_again(context, options.since):
        context.note("the instance was running again after `status`, so what that says of a stopped one was not seen")
        return "the instance runs again"
    if reading == "unclear":
        raise Inconclusive(f"{answers.UNCLEAR}; {answers.HOW_TO_SETTLE}. It said:\n{answer.tail()}")
    is_the_same = any(noise.mask_output(said.text, "") == noise.mask_output(each.text, "") for each in healthy)
    claim = "says the same as it said of the healthy instance" if is_the_same else "still calls the instance healthy"
    raise Failed(
        f"`status` {claim}",
        expected="another exit code, or output without that claim",
        observed=f"{answer.ending}\n{answer.tail()}",
    )


def answer_of(context: Context, name: str, command: Command) -> Answer:
    """What `status` has said of an instance."""

    def shown(text: str) -> str:
        return context.redactor.brief(context.general(text), LONGEST_ANSWER)

    said = f"{command.stdout.text}\n{command.stderr.text}"
    with context.instances.speaking_of(name):
        signs = _signs_of_health(context, name)
    if not signs:
        return Answer(command.code, shown(said))
    try:
        for sign in signs:
            sign.check_output(command)
    except (Failed, Inconclusive):
        return Answer(command.code, shown(said), claims=())
    lines = [line for line in said.splitlines() if line.strip() and any(_holds_for(sign, line) for sign in signs)]
    return Answer(command.code, shown(said), claims=tuple(map(shown, lines or [said])))


def _signs_of_health(context: Context, name: str) -> list[CommandOptions]:
    """What the profile's `works` asks of the output of `status`. A check that the bare name passes is no such sign."""
    signs = []
    for call in health.probes_of(context.tool.profile, context.vocabulary):
        options = probing.options_of(context, call)
        is_of_status = isinstance(options, CommandOptions) and options.verb == "status" and not options.args
        if isinstance(options, CommandOptions) and is_of_status and not _holds_for(options, name):
            signs.append(options)
    return signs


def _holds_for(sign: CommandOptions, text: str) -> bool:
    try:
        sign.check_text("the text", [text])
    except Failed:
        return False
    return True


def _works_all_the_same(context: Context, name: str) -> bool:
    """Only what does not ask `status` can show that. A tool may also have started its daemon anew."""
    calls = health.probes_of(context.tool.profile, context.vocabulary)
    others = [call for call in calls if getattr(probing.options_of(context, call), "verb", None) != "status"]
    try:
        with context.instances.speaking_of(name), context.checks.running():
            if others:
                probing.run_probes(context, others)
    except Failed:
        return False
    if context.instances.has_data(name):
        return data.why_not_read_back(context, name, HANG_S) is None
    if not others and not still_running(daemons_among(context.now.processes.values(), context.names)):
        raise Inconclusive(
            "`status` answers as before, and nothing else shows whether the instance works; give the profile `data`"
        )
    return True


def _runs_again(context: Context, since: str | None) -> bool:
    healthy = context.baseline(since)
    if context.tool.profile.file.containers:
        before = [found for found in context.find_containers(at=healthy) if found.state == "running"]
        after = [found for found in context.find_containers() if found.state == "running"]
        return 0 < len(before) <= len(after)
    lines_before = Counter(process.line for process in context.snapshots.started_by_steps(healthy))
    lines_after = Counter(process.line for process in context.snapshots.started_by_steps(context.now))
    return bool(lines_before) and lines_before <= lines_after
