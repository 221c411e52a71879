"""The `record` step, with which a sweep begins."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator, Set
from typing import Any

from pydantic import Field

from outlast import credentials
from outlast.context import census, loss
from outlast.context.context import Context
from outlast.context.registry.fields import without
from outlast.context.secrets import EVERY_EXEC
from outlast.context.traps import Trap
from outlast.context.vocabulary import health, probing
from outlast.context.vocabulary.commands import ToolCall
from outlast.context.vocabulary.registration import step
from outlast.files.scope import Scope
from outlast.files.types import Word
from outlast.model import events
from outlast.model.commands import TrapRule
from outlast.model.files import FileInfo
from outlast.model.registry import Entry
from outlast.steps.interrupts import FILE_EVENTS, file_pattern, state_globs

CHANGING_CALLS = r"(POST|PUT|DELETE) (?!.*/(wait|attach|resize|session|grpc|auth)$).*"


LOOKUP_CALLS = r"GET (?!/(_ping|version|info|events)$|.*/(logs|archive)$|/exec/).*"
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
    calls: list[str] = []  # Both traps add to this, so the calls are in the order in which they happened.
    api_trap = Trap(TrapRule(CHANGING_CALLS, action="note", onward=True), on_call=calls.append)
    lookups: list[str] = []
    lookup_trap = Trap(TrapRule(LOOKUP_CALLS, action="note", onward=True), on_call=lookups.append)
    file_traps = [Trap(EVERY_EXEC, on_call=lookups.append)]
    if globs := state_globs(context, name):
        rule = TrapRule(file_pattern(context, FILE_EVENTS, globs), action="note", onward=True, kinds=FILE_EVENTS)
        file_traps.append(Trap(rule, on_call=calls.append))

    before = _state(context, name)
    context.proxy.set_trap(api_trap)
    context.proxy.set_trap(lookup_trap)
    command = context.start(options.adjust(context, options.tool_invocation(context)), file_traps)
    context.commands.note_step(command, options.id)
    options.judge_and_note(context, context.finish(command))
    for trap in (api_trap, lookup_trap, *file_traps):
        trap.lift()
    context.look_again()

    works = options.ask_works and command.code == 0 and _comes_to_work(context, name, before)

    after = _state(context, name)
    ignored_fields = tool.registry.ignore if tool.profile.file.registry else []
    recording = events.Recorded(
        message="\n".join(calls),
        calls=calls,
        before=before.model_copy(update={"entry": context.redactor.entry(before.entry)}),
        after=after.model_copy(update={"entry": context.redactor.entry(after.entry)}),
        instance=name,
        home=context.host.home,
        ignored=tool.paths(tool.profile.file.ignore, [name]),
        lookups=list(dict.fromkeys(lookups)),
        code=command.code or 0,
        works=works,
        changed_fields=list(_changes(without(before.entry, ignored_fields), without(after.entry, ignored_fields), [])),
    )
    context.log.write(recording)
    return f"{len(calls)} changes"


def _changes(before: Any, after: Any, keys: list[str]) -> Iterator[list[str]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            yield from _changes(before.get(key), after.get(key), [*keys, key])
    elif not Entry(before).same_as(Entry(after)):
        yield keys


def _comes_to_work(context: Context, name: str, before: events.RecordedState) -> bool:
    """There is no waiting for an instance that the verb has plainly taken down, or has not made."""
    now = _state(context, name)
    is_there = bool(now.entry is not None or now.limits or now.processes or now.files)
    has_shrunk = len(now.running) < len(before.running) or now.processes < before.processes
    has_gone = before.entry is not None and now.entry is None
    probes = health.probes_of(context.tool.profile, context.vocabulary)

    def works() -> bool:
        context.look_again()
        try:
            with context.instances.speaking_of(name):
                probing.run_probes(context, probes)
        except AssertionError:
            return False
        return True

    if has_gone or not is_there:
        return False
    is_starting = not has_shrunk and now != before and (now.entry is not None or not context.tool.profile.file.registry)
    return context.wait_for(works, health.START_LIMIT_S if is_starting else 0, health.POLL_S)


def _state(context: Context, name: str) -> events.RecordedState:
    profile = context.tool.profile.file
    state = context.tool.registry_state(context.now, name) if profile.registry else None
    containers = context.find_containers(name) if profile.containers else []
    return events.RecordedState(
        entry=state.value if isinstance(state, Entry) else None,
        limits={container.name: container.limits.as_dict() for container in containers},
        running=[c.name for c in sorted(containers, key=lambda container: container.started) if c.state == "running"],
        processes=len(context.snapshots.started_by_steps(context.now)),
        counts={kind: len(census.names_of(context, kind)) for kind in _kinds_to_count(context)},
        files=_lasting_files(context),
    )


def _kinds_to_count(context: Context) -> list[census.Kind]:
    kinds: list[census.Kind] = ["containers", "volumes", "networks"]
    return [*kinds, "units"] if "systemd" in context.host.offers else kinds


def _lasting_files(context: Context) -> dict[str, str]:
    """Of a great many files, those nearest to the top are taken."""
    files = {path: file for path, file in context.now.files.items() if loss.holds_lasting_data(path, file)}
    paths = sorted(files, key=lambda path: (path.count("/"), path))[:MOST_FILES]
    return {path: _text_to_log(path, files[path]) for path in paths}


def _text_to_log(path: str, file: FileInfo) -> str:
    """A file with a name such as `token` may hold the secret and nothing by which to recognise it."""
    if (file.size or 0) > LONGEST_TEXT or credentials.is_secret_name(posixpath.basename(path)):
        return ""
    return file.text or ""
