"""The `record` step, with which a sweep begins."""

from __future__ import annotations

from collections.abc import Set

from pydantic import Field

from outlast.files.scope import Scope
from outlast.files.types import Word
from outlast.model import events
from outlast.model.commands import TrapRule
from outlast.model.registry import Entry
from outlast.runtime.context import Context
from outlast.runtime.traps import Trap
from outlast.steps.interrupts import FILE_EVENTS, file_pattern, state_globs
from outlast.vocabulary.commands import ToolCall
from outlast.vocabulary.registration import step

CHANGING_CALLS = r"(POST|PUT|DELETE) (?!.*/(wait|attach|resize|session|grpc|auth)$).*"


class RecordOptions(ToolCall):
    main = "verb"
    verb: Word = Field(description="A verb of the profile.")

    def needs(self) -> Set[str]:
        return super().needs() | {"tracing", "api-proxy"}

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.commands.add(self.id)


@step("record")
def record(context: Context, options: RecordOptions) -> str:
    """Run a verb, and log each change that it makes under `state` and each Docker API call that changes something."""
    tool = context.tool
    name = context.instance(options.name)
    calls: list[str] = []  # Both traps add to this, so the calls are in the order in which they happened.
    api_trap = Trap(TrapRule(CHANGING_CALLS, action="note", onward=True), on_call=calls.append)
    file_traps = []
    if globs := state_globs(context, name):
        rule = TrapRule(file_pattern(context, FILE_EVENTS, globs), action="note", onward=True, kinds=FILE_EVENTS)
        file_traps.append(Trap(rule, on_call=calls.append))

    before = _state(context, name)
    context.proxy.set_trap(api_trap)
    command = context.start(options.adjust(context, options.tool_invocation(context)), file_traps)
    context.commands.note_step(command, options.id)
    options.judge_and_note(context, context.finish(command))
    for trap in (api_trap, *file_traps):
        trap.lift()
    context.look_again()

    recording = events.Recorded(
        message="\n".join(calls),
        calls=calls,
        before=before,
        after=_state(context, name),
        instance=name,
        home=context.host.home,
        ignored=tool.paths(tool.profile.file.ignore, [name]),
    )
    context.log.write(recording)
    return f"{len(calls)} changes"


def _state(context: Context, name: str) -> events.RecordedState:
    profile = context.tool.profile.file
    state = context.tool.registry_state(context.now, name) if profile.registry else None
    containers = context.find_containers(name) if profile.containers else []
    return events.RecordedState(
        entry=state.value if isinstance(state, Entry) else None,
        limits={container.name: container.limits.as_dict() for container in containers},
    )
