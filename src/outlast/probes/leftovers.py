"""The `leftovers` probe."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from outlast.context import views
from outlast.context.command import name_holders
from outlast.context.context import Context
from outlast.context.diffs import SINGULAR, Change
from outlast.context.loss import is_pid_file_or_lock
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, NotApplicable, Subject
from outlast.files.scope import Scope
from outlast.model.files import FileInfo
from outlast.model.snapshots import DOCKER_PARTS
from outlast.probes.state import SETTLE_S, Comparing, once_settled, require_state_in_view


class LeftoversOptions(Comparing):
    main = "kind"
    kind: Literal["none", "files", "pipes"] = Field(
        "none",
        description="`none`: no new process, listener or Docker object. `files`: no new state file of the instance. "
        "`pipes`: no output pipe is still held.",
    )

    def compares(self) -> bool:
        return self.kind != "pipes"

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if self.kind == "pipes":
            scope.command(None)
            if self.ignore:
                raise ValueError("`ignore` has no effect with `pipes`", "ignore")


@probe("leftovers")
def leftovers(context: Context, options: LeftoversOptions) -> None:
    """Nothing new is left behind."""
    if options.kind == "pipes":
        _check_pipes_are_closed(context)
        return
    if options.kind == "files":
        found = _files_of_the_instance(context, options)
    else:
        parts = (*DOCKER_PARTS, "processes", "listeners")
        found = once_settled(context, lambda: [new for new in options.changes(context, parts) if new.before is None])
    if found:
        first = found[0]
        subject = Subject(first.name, lambda snapshot: first.key in snapshot.things(first.part), options.since)
        message = f"{len(found)} left behind, starting with the {SINGULAR[first.part]} {context.short(first.name)}"
        raise Failed(message, expected="nothing new", observed=context.show(found), subject=subject)


def _files_of_the_instance(context: Context, options: LeftoversOptions) -> list[Change]:
    profile = context.tool.profile.file
    if not profile.state:
        raise NotApplicable(f"{context.tool.name} declares no `state`")
    require_state_in_view(context)
    belongs = _belonging_test(context)
    registries = context.tool.registry_files(context.names)
    return [
        change
        for change in options.changes(context, ["files"])
        if change.before is None
        and isinstance(change.after, FileInfo)
        and change.key not in registries  # What a registry may still hold is for `registry-entry` to say.
        and belongs(change.key, change.after)
    ]


def _belonging_test(context: Context) -> Callable[[str, FileInfo], bool]:
    """A file is the instance's if its path has the instance's name or id, or its text is about that instance alone."""
    name = context.instance(None)
    others = [other for other in context.names if other != name]
    ids = _ids_of(context, name).difference(*(_ids_of(context, other) for other in others))
    ids = {found for found in ids if name not in found}

    def belongs(path: str, file: FileInfo) -> bool:
        if is_pid_file_or_lock(path) and not file.size:
            return False  # The file of an flock cannot be removed safely, so tools leave it.
        if context.instances.is_named_in(name, path) or any(found in path for found in ids):
            return True
        text = file.text or ""
        return context.instances.is_named_in(name, text) and not any(other in text for other in others)

    return belongs


def _ids_of(context: Context, name: str) -> set[str]:
    """The ids that the instance has had in its registry entry, and those of its containers."""
    return {found for snapshot in context.snapshots.earlier for found in views.ids_of(context, name, snapshot)}


def _check_pipes_are_closed(context: Context) -> None:
    ended = [command for command in context.commands.of_steps if command.done]
    if not ended:
        raise Inconclusive("no command has ended, so no pipe can have been left open")
    context.wait_for(lambda: all(command.closed for command in ended), SETTLE_S)
    for command in ended:
        if not command.closed:
            holders = name_holders(command.holders_now())
            message = f"`{command.invocation}` has exited, but {holders} holds its output pipes"
            raise Failed(message, expected="closed pipes")
