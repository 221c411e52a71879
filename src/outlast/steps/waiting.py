"""Steps that finish what an earlier one began: `wait` and `lift`."""

from __future__ import annotations

from pydantic import Field

from outlast.context.command import Command
from outlast.context.context import Context
from outlast.context.faults import Fault
from outlast.context.vocabulary.registration import step
from outlast.errors import Failed, Inconclusive, unknown
from outlast.files.calls import Options
from outlast.files.scope import Scope
from outlast.files.types import Duration, Word

DEFAULT_TIMEOUT_S = 120.0


class WaitOptions(Options):
    main = "for"
    for_: Word | None = Field(None, description="The id of a background command or a trap. By default, every command.")
    timeout: Duration = Field(DEFAULT_TIMEOUT_S, description="How long to wait.")
    required: bool = Field(True, description="If false, go on when the time is up; a later `wait` judges the command.")

    def check(self, scope: Scope) -> None:
        waitable = {*filter(None, scope.background), *scope.traps}
        if self.for_ and self.for_ not in waitable:
            raise ValueError(unknown("background command or trap", self.for_, waitable), "for")
        if not self.for_ and not scope.background:
            raise ValueError("no background command has been started; to wait for a condition, use `eventually`")
        if self.required and self.for_:
            scope.unwaited.pop(self.for_, None)
        elif self.required:
            scope.unwaited.clear()


@step("wait")
def wait(context: Context, options: WaitOptions) -> str:
    """Wait until a background command ends, and judge it; or until the tool walks into a trap."""
    fault = context.faults.find(options.for_) if options.for_ else None
    if fault and fault.sprung:
        return _wait_for_trap(context, options, fault)
    commands = list(context.commands.in_background)
    if options.for_:
        commands = [command for command in commands if command is context.commands.by_id.get(options.for_)]
    if not commands:
        raise Inconclusive("there is no such background command left to wait for")
    finished = context.wait_for(lambda: all(command.done for command in commands), options.timeout)
    if not options.required:
        return "ended" if finished else "still running"
    return "; ".join(_judge(context, command, options.timeout) for command in commands)


def _wait_for_trap(context: Context, options: WaitOptions, trap: Fault) -> str:
    def nothing_more_can_happen() -> bool:
        if trap.has_sprung():
            return True
        # A daemon can walk into a trap too, so it is not enough that the commands have ended.
        return all(command.done for command in context.commands.all) and not context.host.agent.processes()

    context.wait_for(nothing_more_can_happen, options.timeout, poll=0.05)
    if trap.has_sprung():
        return "sprung"
    if options.required:
        raise Inconclusive(f"the tool never triggered {trap.what}")
    return "not sprung yet"


def _judge(context: Context, command: Command, waited_s: float) -> str:
    context.commands.last = command
    if not command.done:
        command.end()
        raise Failed(f"`{command.invocation}` did not return within {waited_s:g}s of the wait")
    judge = context.commands.in_background.pop(command)
    return judge()


class LiftOptions(Options):
    main = "fault"
    fault: Word = Field(description="The id of the step that began the fault.")

    def check(self, scope: Scope) -> None:
        if self.fault not in scope.faults:
            raise ValueError(unknown("fault", self.fault, scope.faults), "fault")


@step("lift")
def lift(context: Context, options: LiftOptions) -> None:
    """End a fault early."""
    fault = context.faults.find(options.fault)
    if not fault or not fault.in_force:
        raise Inconclusive(f"the fault '{options.fault}' is not in force: it was lifted, or a reboot ended it")
    fault.require_sprung()
    fault.lift()
