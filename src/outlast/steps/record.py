"""The `record` step, with which a sweep begins."""

from __future__ import annotations

import glob
from collections.abc import Set
from typing import Any

from pydantic import Field

from outlast.files.scope import Scope
from outlast.files.types import Word
from outlast.runtime.command import Trap
from outlast.runtime.context import Context
from outlast.steps.commands import ToolCall
from outlast.steps.interrupts import FILE_EVENTS, file_trap
from outlast.vocabulary.registration import step

CHANGING_CALLS = r"(POST|PUT|DELETE) (?!.*/(wait|attach|resize|session|grpc|auth)$).*"


class RecordOptions(ToolCall):
    main = "verb"
    verb: Word = Field(description="A verb of the profile.")

    def needs(self) -> Set[str]:
        return {"tracing", "api-proxy"}

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.commands.add(self.id)


@step("record")
def record(context: Context, options: RecordOptions) -> str:
    """Run a verb, and log each change that it makes under `state` and each Docker API call that changes something."""
    tool, name = context.tool, context.instance(options.name)
    watched = [
        *tool.paths(tool.profile.file.state, [name]),
        *([tool.registry_file(name)] if tool.profile.file.registry else []),
    ]
    patterns = [pattern for path in map(glob.escape, watched) for pattern in (path, f"{path}/*")]
    calls: list[str] = []
    api = Trap(CHANGING_CALLS, "note", onward=True, heard=calls.append)
    traps = (
        [file_trap(context, FILE_EVENTS, patterns, action="note", onward=True, heard=calls.append)] if patterns else []
    )
    before = _state(context, name)
    context.trap_api(api)
    command = context.start(options.adjust(context, options.of_tool(context)), traps)
    context.commands[None] = context.commands[options.id] = command
    options.judge(context.finish(command))
    for trap in (api, *traps):
        context.host.agent.call("lift", topic=trap.topic)
    context.look_again()
    facts: dict[str, Any] = {
        "instance": name,
        "home": context.host.home,
        "ignored": tool.paths(tool.profile.file.ignore, [name]),
    }
    context.log.emit("recording", "\n".join(calls), calls=calls, before=before, after=_state(context, name), **facts)
    return f"{len(calls)} changes"


def _state(context: Context, name: str) -> dict[str, Any]:
    tool = context.tool
    data = context.now["registries"][tool.registry_file(name)]["data"] if tool.profile.file.registry else None
    containers = context.containers(name) if tool.profile.file.containers else []
    return {
        "entry": tool.entry(data, name) if data else None,
        "limits": {one["name"]: one["limits"] for one in containers},
    }
