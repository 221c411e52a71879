"""Watching a tool make two instances, report on them and destroy one."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial

from outlast.context.command import Command
from outlast.context.observer import HostState, Observer
from outlast.init.draft.trial import CommandFailed, Trial
from outlast.player import stage

CLEARING_RULE = re.compile(r"^[DR]!? +(/\S+)", re.MULTILINE)
CLOCK_TICK_S = 1.1  # After this long, a time that is kept in seconds has changed.


@dataclass(frozen=True)
class Lifecycle:
    """The host at each stage of two instances' lives, in order. Every key of a draft is guessed from it."""

    first: str  # The instance that is destroyed.
    second: str  # The instance that stays.
    unknown: str  # A name that no instance ever had.
    home: str
    empty: HostState
    before_status: HostState  # The first `create` has returned, and `status` has never run.
    one_made: HostState
    both_made: HostState
    asked_again: HostState  # A second later, `status` has run again for both.
    one_destroyed: HostState
    answers: dict[str, Command]  # What `status` said of each name.
    cleared_at_boot: list[str]  # Rules of tmpfiles clear these folders at every boot.
    # A tool that has one instance at a time makes the second only now. No state above has that one.
    second_alone: HostState | None = None

    def having(self, name: str) -> HostState:
        """A state in which this instance works."""
        return self.second_alone if name == self.second and self.second_alone else self.both_made

    @property
    def names(self) -> tuple[str, str]:
        return self.first, self.second


class NoSecondInstance(CommandFailed):
    """The first instance works, and the second cannot be made or does not work beside it."""


def watch(trial: Trial) -> Lifecycle:
    """No verb is traced, because tracing needs the `state` that is yet to be guessed."""
    context = trial.context
    first, second, unknown = (stage.new_name() for _ in range(3))
    observer = Observer(context, [first, second], whole_host=True)
    # These are read first, so that a rule by which the tool's own commands lose its state is not taken on trust.
    cleared_at_boot = CLEARING_RULE.findall(context.host.agent.run(["systemd-tmpfiles", "--cat-config"]).output)

    def look_once_working(name: str) -> HostState:
        if context.tool.has_verb("works"):
            trial.must_come_to_succeed("works", name)
        trial.must_come_to_succeed("status", name)
        return observer.look()

    create = observer.watch(partial(trial.must_run, "create", first))
    one_made = look_once_working(first)
    together = [first] if context.tool.profile.file.single else [first, second]
    both_made = one_made
    if second in together:
        try:
            trial.must_run("create", second)
            both_made = look_once_working(second)
        except CommandFailed as failure:
            raise NoSecondInstance(failure.verb, failure.command) from None
    context.waiter.pause(CLOCK_TICK_S)
    answers = {name: trial.must_come_to_succeed("status", name) for name in together}
    destroy = observer.watch(partial(trial.must_run, "destroy", first))
    answers[unknown] = trial.run("status", unknown)
    second_alone = None
    if second not in together:
        trial.must_run("create", second)
        second_alone = look_once_working(second)
        answers[second] = trial.must_come_to_succeed("status", second)
    return Lifecycle(
        first=first,
        second=second,
        unknown=unknown,
        home=context.host.home,
        empty=create.before,
        before_status=create.after,
        one_made=one_made,
        both_made=both_made,
        asked_again=destroy.before,
        one_destroyed=destroy.after,
        answers=answers,
        cleared_at_boot=cleared_at_boot,
        second_alone=second_alone,
    )
