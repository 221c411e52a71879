"""The `upgrade-tool` step."""

from __future__ import annotations

from pydantic import Field

from outlast.context.context import Context
from outlast.context.vocabulary.registration import step
from outlast.errors import Failed, Inconclusive
from outlast.files.calls import Options
from outlast.files.scope import Scope
from outlast.files.types import Word
from outlast.model.instructions import UPGRADE_STEP


class UpgradeOptions(Options):
    release: Word | None = Field(
        None, alias="from", description="A build, or an absolute path. By default, each previous release in turn."
    )

    def check(self, scope: Scope) -> None:
        if scope.upgrades:
            raise ValueError("the tool has already been upgraded")
        if self.release and scope.profile and not self.release.startswith("/"):
            scope.profile.build(self.release)
        scope.upgrades, scope.upgrades_from = True, self.release


@step(UPGRADE_STEP)
def upgrade_tool(context: Context, options: UpgradeOptions) -> str:
    """Put the build under test in the place of the previous release, which every command before this step has run.

    The profile's `setup` is run again, as a user would run the new installer. Whatever is running stays.
    """
    tool = context.tool
    context.curing.at_an_upgrade()
    if context.curing.has("new install"):
        return "there is nothing to upgrade"
    if not tool.is_the_previous_release:
        raise Inconclusive("only a manifest can start with the previous release")
    previous = tool.executable
    _require_that_it_ran(context, previous)
    tool.use_release(is_previous=False)
    if not tool.profile.file.setup and context.host.agent.resolve(previous) == context.host.agent.resolve(
        tool.executable
    ):
        raise Inconclusive(f"the previous release is the build under test itself, {previous}")
    for installer in tool.profile.file.setup:
        invocation = tool.invocation(installer)
        command = context.commands.run(invocation)
        command.require_glue_worked()
        if not command.succeeded:
            raise Failed(f"over the previous release, `{invocation}` {command.ending}", observed=command.tail())
        tool.look_for_executable()
    tool.require_executable()
    return f"from {previous} to {tool.executable}"


def _require_that_it_ran(context: Context, previous: str) -> None:
    """The executable may be one argument, or a part of a script."""
    parts = [part for command in context.commands.of_steps for part in command.parts_started]
    if not any(part.owner != "glue" and previous in " ".join(part.argv) for part in parts):
        raise Inconclusive(
            "no step has run the previous release, so it has written nothing to upgrade; "
            "`create` must not be a stand-in, and must name the tool by `args` or `${{ tool }}`"
        )
