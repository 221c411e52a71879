"""The `record` step, from which a baseline and a sweep learn what a verb does."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence, Set

from pydantic import Field

from outlast.context import actions, data, looks, naming
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.observer import Observation, Observer
from outlast.context.traps import Trap
from outlast.context.vocabulary import health
from outlast.context.vocabulary.commands import ToolCall
from outlast.context.vocabulary.registration import step
from outlast.errors import Failed
from outlast.files.scope import Scope
from outlast.files.types import Word
from outlast.judge import effects
from outlast.model import events, traces
from outlast.model.processes import daemons_among
from outlast.model.records import Action, Problem, Record
from outlast.model.registry import Entry
from outlast.model.snapshots import Snapshot
from outlast.model.traces import Traced
from outlast.model.trials import Trial
from outlast.wording import counted

MOST_CALLS = 2000  # A record keeps no more of its trace, which is only there to be drawn.


class RecordOptions(ToolCall):
    main = "verb"
    verb: Word = Field(description="A verb of the profile.")
    ask_works: bool = Field(False, description="Also log whether the instance works afterwards.")
    trace: bool = Field(True, description="If false, it needs no host that can watch its calls.")
    in_daemons: bool = Field(False, description="Also log what the tool's daemons and containers change meanwhile.")

    def needs(self) -> Set[str]:
        tracing = {"tracing", "api-proxy", *(["daemon-tracing"] if self.in_daemons else [])}
        return super().needs() | (tracing if self.trace else set())

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.commands.add(self.id)
        scope.uses_works |= self.ask_works


@step("record")
def record(context: Context, options: RecordOptions) -> str:
    """Run a verb, and log its effect, each change that it makes under `state`, its syncs and its Docker API calls."""
    name = context.instance(options.name)

    def run(traps: Sequence[Trap]) -> Command:
        command = context.start(options.adjust(context, options.tool_invocation(context)), traps)
        context.commands.note_step(command, options.id)
        options.judge_and_note(context, context.finish(command))
        return command

    context.keep_history()
    before = looks.take(context)
    seen = Observer(context, [name]).watch(run, trace=options.trace)
    after = looks.take(context)
    works = options.ask_works and _comes_to_work(
        context, name, seen, is_changed=bool(effects.changed_things(before, after))
    )
    if works:
        context.look_again()
        after = looks.take(context)
    ended = context.now
    shown = naming.shown(context, name)
    record = Record(trial=Trial(set_up_steps=0, verb=options.verb), terms=actions.terms_of(context), instance=shown)
    record.looks = [before, dataclasses.replace(after, stage="verb")]
    record.actions.append(actions.of_command(context, "verb", name, seen.command, actions.how_it_failed(seen.command)))
    record.calls = _calls_of(context, name, seen.trace)
    if works:
        record.actions.append(Action("works", shown))
    why_lost = works and context.instances.has_data(name) and data.why_not_read_back(context, name)
    if why_lost:
        record.actions.append(Action("read", shown, problem=Problem(context.redactor.brief(why_lost))))
    elif works and record.puts_data:
        why_gone = data.why_an_older_value_is_gone(context, name)
        record.actions.append(Action("read older", shown, problem=Problem(why_gone) if why_gone else None))

    more = {
        "verb": options.verb,
        "mapped": seen.mapped,
        "lookups": seen.lookups,
        "out_of_reach": seen.out_of_reach,
        "code": seen.command.code or 0,
        "works": works,
        "record": actions.store(context, record),
        "keeps_data": not why_lost,
        "effect": effects.differences(before, after),
    }
    event = recording_of(context, name, seen.trace, seen.before.snapshot, ended)
    context.log.write(event.model_copy(update=more))
    return counted(len(seen.trace), "call")


def recording_of(
    context: Context, name: str, trace: list[Traced], before: Snapshot, after: Snapshot
) -> events.Recorded:
    return events.Recorded(
        message="\n".join(each.call for each in trace),
        trace=trace,
        before=_state(context, name, before),
        after=_state(context, name, after),
        instance=name,
        home=context.host.home,
        ignored=context.tool.paths(context.tool.profile.file.ignore, [name]),
    )


def _calls_of(context: Context, name: str, trace: list[Traced]) -> list[str]:
    trace = trace[:MOST_CALLS]
    made = [each for each, later in itertools.pairwise(trace) if not traces.is_tried_again(each, later)] + trace[-1:]
    return [context.redactor.text(traces.shown(each, context.host.home, name)) for each in made]


def _comes_to_work(context: Context, name: str, seen: Observation, is_changed: bool) -> bool:
    """There is no waiting for an instance that the verb has taken down, has not made, or has left nothing to start."""
    old, new = _state(context, name, seen.before.snapshot), _state(context, name, seen.after.snapshot)
    is_there = bool(new.entry is not None or new.limits or new.processes or looks.take(context).of("file"))
    has_shrunk = len(new.running) < len(old.running) or new.processes < old.processes
    if not is_there or (old.entry is not None and new.entry is None):
        return False
    profile, host = context.tool.profile.file, context.host
    has_a_starter = bool(new.limits or context.now.processes) or host.shared or "systemd" in host.offers
    is_starting = (old != new or is_changed) and not has_shrunk and (new.entry is not None or not profile.registry)
    is_starting &= has_a_starter and seen.command.invocation.verb != "destroy"
    try:
        health.wait_until_working(context, name, health.START_LIMIT_S if is_starting else 0)
    except Failed:
        return False
    return True


def _state(context: Context, name: str, snapshot: Snapshot) -> events.RecordedState:
    profile = context.tool.profile.file
    state = context.tool.registry_state(snapshot, name) if profile.registry else None
    containers = context.find_containers(name, at=snapshot) if profile.containers else []
    return events.RecordedState(
        entry=context.redactor.entry(state.value) if isinstance(state, Entry) else None,
        limits={container.name: container.limits.as_dict() for container in containers},
        running=[c.name for c in sorted(containers, key=lambda container: container.started) if c.state == "running"],
        processes=len(context.snapshots.started_by_steps(snapshot)),
        has_a_daemon=bool(daemons_among(snapshot.processes.values(), context.names)),
    )
