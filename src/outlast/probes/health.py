"""Probes of whether an instance really works: `works` and `recovers`."""

from __future__ import annotations

from pydantic import Field

from outlast.context.command import CANNOT_RUN, Command
from outlast.context.context import Context
from outlast.context.vocabulary import health
from outlast.context.vocabulary.options import InstanceOptions, ProbeOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Disclaimed, Failed, Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Duration
from outlast.judge.returning import HOW_IT_RETURNS


class WorksOptions(InstanceOptions, ProbeOptions):
    def check(self, scope: Scope) -> None:
        scope.uses_works = True


@probe("works", runtime=True)
def works(context: Context, options: WorksOptions) -> str:
    """The profile's `works` hold for the instance. After `create`, they get 30 seconds to do so."""
    name = context.instance(options.name)
    is_starting = name in context.instances.starting and not options.eventually
    looks = health.wait_until_working(context, name, health.START_LIMIT_S if is_starting else 0)
    context.instances.were_slow |= looks > 1
    return "it works"


class RecoversOptions(WorksOptions):
    main = "within"
    within: Duration = Field(health.START_LIMIT_S, description="How long it may take until `works` holds.")

    def check(self, scope: Scope) -> None:
        super().check(scope)
        if scope.profile and "start" in scope.profile.file.verbs:
            scope.verb("start")


@probe("recovers", runtime=True)
def recovers(context: Context, options: RecoversOptions) -> str:
    """With `autostart`, the instance comes to work by itself. Otherwise it does so after the verb `start`."""
    tool = context.tool
    name = context.instance(options.name)
    if tool.profile.file.autostart:
        context.may_log_in = False  # A login would start the account's units, and that is not coming back by itself.
        try:
            health.wait_until_working(context, name, options.within)
        except Failed as error:
            raise health.reworded(error, "it did not come back by itself") from None
        finally:
            context.may_log_in = True
        require_no_help_from_our_login(context)
        return "it came back by itself"
    if not tool.has_verb("start"):
        return _ask_unless_it_works(context, name, options.within)

    start = _run_start(context, name)
    try:
        health.wait_until_working(context, name, options.within)
    except Failed as error:
        if start.code == 0:
            raise health.reworded(error, "`start` did not bring it back") from None
        raise Failed(
            f"`start` {start.ending}, and {error}", expected="a working instance", observed=start.tail()
        ) from None
    if start.code != 0:
        # A tool may refuse to start what is already running.
        context.note(f"`start` {start.ending}, but the instance works")
    return "it works after `start`"


def _ask_unless_it_works(context: Context, name: str, seconds: float) -> str:
    if reason := context.tool.profile.file.sweep.waive.get("recovers"):
        raise Disclaimed(f"the profile waives it: {reason}")
    try:
        health.wait_until_working(context, name, seconds)
    except Failed as error:
        raise Inconclusive(f"{error}, and nothing is there to bring it back; {HOW_IT_RETURNS}") from None
    return "it works"


def require_no_help_from_our_login(context: Context) -> None:
    """Outlast has to log in to reach a runner, and that starts the account's services."""
    effects = context.host.login_effects()
    cause = "the account does not linger, and Outlast's own login has started"
    if effects.new_services:
        raise Failed(
            f"it did not come back by itself: {cause} {', '.join(effects.new_services)}",
            expected="a service that starts at boot, after `loginctl enable-linger`",
            observed="a service that starts at login",
        )
    if effects.old_services:
        advice = "mask what is not the tool's, or name the tool's unit in `works`"
        raise Inconclusive(f"it may not have come back by itself: {cause} {', '.join(effects.old_services)}; {advice}")
    if effects.lingered_before:
        context.note("the account lingered before the tool ran, so this does not show that the tool asks for that")


def _run_start(context: Context, name: str) -> Command:
    verb = context.tool.verb("start")
    start = context.finish(context.start(context.tool.invocation(verb, context.instance(name, used=True))))
    context.look_again()
    start.require_glue_worked()
    is_the_fixtures = verb.stand_in or (start.code in CANNOT_RUN and not verb.runs_the_tool)
    if is_the_fixtures and (start.timed_out or start.code != 0):
        raise Inconclusive(f"the fixture's `start` {start.ending}: {start.tail()}")
    if start.timed_out:
        raise Failed(f"`start` did not return within {start.limit:g}s", observed=start.tail())
    return start
