"""The `leftovers` probe."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from outlast.context import file_facts, looks, naming
from outlast.context.command import name_holders
from outlast.context.context import Context
from outlast.context.diffs import SINGULAR, Change
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, NotApplicable, Subject
from outlast.files.scope import Scope
from outlast.judge.leftovers import files as leftover_files
from outlast.model.facts import Look
from outlast.model.snapshots import DOCKER_PARTS
from outlast.probes import file_changes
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
    elif options.kind == "files":
        _check_files_of_the_instance(context, options)
    else:
        parts = (*DOCKER_PARTS, "processes", "listeners")
        found = once_settled(context, lambda: [new for new in options.changes(context, parts) if new.before is None])
        _fail_for(context, options, found)


def _fail_for(context: Context, options: LeftoversOptions, found: list[Change]) -> None:
    if found:
        first = found[0]
        subject = Subject(first.name, lambda snapshot: first.key in snapshot.things(first.part), options.since)
        message = f"{len(found)} left behind, starting with the {SINGULAR[first.part]} {context.short(first.name)}"
        raise Failed(message, expected="nothing new", observed=context.show(found), subject=subject)


def _check_files_of_the_instance(context: Context, options: LeftoversOptions) -> None:
    """What a registry may still hold is for `registry-entry` to say."""
    if not context.tool.profile.file.state:
        raise NotApplicable(f"{context.tool.name} declares no `state`")
    require_state_in_view(context)
    for snapshot in context.snapshots.earlier:
        looks.note_ids(context, snapshot)
    new = {naming.shown(context, each.key): each for each in options.changes(context, ["files"]) if each.before is None}
    then = Look(dict(file_facts.under_state(context, context.baseline(options.since))))
    now = looks.take(context)
    found = leftover_files(naming.shown(context, context.instance(None)), now, then, [then])
    by_name = {breach.thing.name: breach for breach in found if breach.thing and breach.thing.name in new}
    _fail_for(context, options, [new[name] for name, breach in by_name.items() if not breach.is_a_question])
    file_changes.ask_unless_waived(context, list(by_name.values()))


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
