"""The `record` step, with which a sweep begins."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Sequence, Set
from typing import Any

from pydantic import Field

from outlast import credentials
from outlast.context import loss
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.observer import HostState, Observer
from outlast.context.registry.fields import without
from outlast.context.traps import Trap
from outlast.context.vocabulary import health
from outlast.context.vocabulary.commands import ToolCall
from outlast.context.vocabulary.registration import step
from outlast.errors import Failed
from outlast.files.scope import Scope
from outlast.files.types import Word
from outlast.model import events
from outlast.model.files import FileInfo
from outlast.model.registry import Entry

MOST_FILES = 200
LONGEST_TEXT = 4096


class RecordOptions(ToolCall):
    main = "verb"
    verb: Word = Field(description="A verb of the profile.")
    ask_works: bool = Field(False, description="Also log whether the instance works afterwards.")

    def needs(self) -> Set[str]:
        return super().needs() | {"tracing", "api-proxy"}

    def check(self, scope: Scope) -> None:
        super().check(scope)
        scope.commands.add(self.id)
        scope.uses_works |= self.ask_works


@step("record")
def record(context: Context, options: RecordOptions) -> str:
    """Run a verb, and log each change that it makes under `state` and each Docker API call that changes something."""
    tool = context.tool
    name = context.instance(options.name)
    observer = Observer(context, [name])

    def run(traps: Sequence[Trap]) -> Command:
        command = context.start(options.adjust(context, options.tool_invocation(context)), traps)
        context.commands.note_step(command, options.id)
        options.judge_and_note(context, context.finish(command))
        return command

    seen = observer.watch(run, trace=True)
    before, after = _state(context, name, seen.before), _state(context, name, seen.after)
    works = False
    if options.ask_works and seen.command.code == 0:
        works = _comes_to_work(context, name, before, after)
        after = _state(context, name, observer.look())

    ignored_fields = tool.registry.ignore if tool.profile.file.registry else []
    recording = events.Recorded(
        message="\n".join(seen.calls),
        calls=seen.calls,
        before=before.model_copy(update={"entry": context.redactor.entry(before.entry)}),
        after=after.model_copy(update={"entry": context.redactor.entry(after.entry)}),
        instance=name,
        home=context.host.home,
        ignored=tool.paths(tool.profile.file.ignore, [name]),
        lookups=seen.lookups,
        code=seen.command.code or 0,
        works=works,
        changed_fields=list(_changes(without(before.entry, ignored_fields), without(after.entry, ignored_fields), [])),
    )
    context.log.write(recording)
    return f"{len(seen.calls)} changes"


def _changes(before: Any, after: Any, keys: list[str]) -> Iterator[list[str]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _changes(before.get(key), after.get(key), [*keys, key])
    elif not Entry(before).same_as(Entry(after)):
        yield keys


def _comes_to_work(context: Context, name: str, before: events.RecordedState, now: events.RecordedState) -> bool:
    """There is no waiting for an instance that the verb has plainly taken down, or has not made."""
    is_there = bool(now.entry is not None or now.limits or now.processes or now.files)
    has_shrunk = len(now.running) < len(before.running) or now.processes < before.processes
    has_gone = before.entry is not None and now.entry is None
    if has_gone or not is_there:
        return False
    is_starting = not has_shrunk and now != before and (now.entry is not None or not context.tool.profile.file.registry)
    try:
        health.wait_until_working(context, name, health.START_LIMIT_S if is_starting else 0)
    except Failed:
        return False
    return True


def _state(context: Context, name: str, host: HostState) -> events.RecordedState:
    profile = context.tool.profile.file
    state = context.tool.registry_state(host.snapshot, name) if profile.registry else None
    containers = context.find_containers(name, at=host.snapshot) if profile.containers else []
    return events.RecordedState(
        entry=state.value if isinstance(state, Entry) else None,
        limits={container.name: container.limits.as_dict() for container in containers},
        running=[c.name for c in sorted(containers, key=lambda container: container.started) if c.state == "running"],
        processes=len(context.snapshots.started_by_steps(host.snapshot)),
        counts={kind: len(names) for kind, names in host.census.items()},
        files=_lasting_files(host),
    )


def _lasting_files(host: HostState) -> dict[str, str]:
    """Of a great many files, those nearest to the top are taken."""
    files = {path: file for path, file in host.snapshot.files.items() if loss.holds_lasting_data(path, file)}
    paths = sorted(files, key=lambda path: (path.count("/"), path))[:MOST_FILES]
    return {path: _text_to_log(path, files[path]) for path in paths}


def _text_to_log(path: str, file: FileInfo) -> str:
    """A file with a name such as `token` may hold the secret and nothing by which to recognise it."""
    if (file.size or 0) > LONGEST_TEXT or credentials.is_secret_name(posixpath.basename(path)):
        return ""
    return file.text or ""
