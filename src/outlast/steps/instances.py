"""The `stop-instance` step, which takes an instance down whatever it is made of."""

from __future__ import annotations

import signal

from pydantic import Field

from outlast.context.context import Context
from outlast.context.vocabulary.containers import Selector
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive, NotApplicable
from outlast.files.calls import Options
from outlast.steps import containers
from outlast.steps.host import CONFIRM_S
from outlast.wording import counted


class StopInstanceOptions(Options):
    remove: bool = Field(False, description="Remove its containers instead. If the tool has none, run `destroy`.")
    processes: bool = Field(False, description="Kill the processes that its commands have left, and no container.")


@step("stop-instance")
def stop_instance(context: Context, options: StopInstanceOptions) -> str:
    """Stop the instance's containers. If the tool has none, kill the processes that its commands have left."""
    if options.processes:
        return _kill_processes(context)
    if not context.tool.profile.file.containers:
        return _destroy(context) if options.remove else _kill_processes(context)
    if options.remove:
        return containers.remove_container(context, Selector())
    found = context.find_containers()
    if found and all(container.state == "created" for container in found):
        raise NotApplicable("the instance's containers have never been started")
    return containers.stop_container(context, containers.StopOptions(grace=1))


def _destroy(context: Context) -> str:
    command = context.commands.run(context.tool.invocation(context.tool.verb("destroy")))
    if command.code != 0:
        # A tool may have forgotten an instance whose processes were killed.
        raise NotApplicable(f"`destroy` {command.ending}, so the instance may not have been removed")
    return "destroyed"


def _kill_processes(context: Context) -> str:
    agent = context.host.agent
    targets = context.snapshots.started_by_steps(context.now)
    if not targets:
        raise NotApplicable("the instance has no container and no process to stop")
    agent.kill([process.pid for process in targets], signal.SIGKILL)
    keys = {process.key for process in targets}
    if not context.wait_for(lambda: all(process.key not in keys for process in agent.processes()), CONFIRM_S, 0.02):
        raise Inconclusive(f"a process was still running {CONFIRM_S:g}s after SIGKILL")
    return counted(len(targets), "process", "processes")
