"""Steps for a disposable host that has systemd: `logout`, `change-address` and `mount`."""

from __future__ import annotations

from pydantic import Field

from outlast.context.context import Context
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive
from outlast.files.calls import Options
from outlast.files.scope import Scope
from outlast.files.types import HostPath

NEEDS = {"systemd", "disposable"}
LATE_PARTS = ("network", "engine")


@step("logout", needs=NEEDS)
def logout(context: Context) -> None:
    """End the account's session, and wait until logind has acted on that. The next command logs in again."""
    if not context.tool.profile.file.user:
        raise Inconclusive("nobody can be logged out: the profile has no `user`")
    if not context.host.agent.log_out():
        raise Inconclusive("nobody is logged in: no command has run since the last boot or logout")


@step("change-address", needs=NEEDS)
def change_address(context: Context) -> str:
    """Give the uplink another address, as a new lease would. It keeps that address across boots."""
    return context.host.agent.change_address()


class MountOptions(Options):
    id: str = Field(pattern=r"^[\w-]+$", description="The name by which `late` refers to it.")
    path: HostPath = Field(description="Where to mount it. `~` and relative paths start at the tool's HOME.")

    def check(self, scope: Scope) -> None:
        if self.id in LATE_PARTS:
            raise ValueError(f"`late` already has a meaning for '{self.id}'; choose another id", "id")
        scope.mounts.add(self.id)


@step("mount", needs=NEEDS)
def mount(context: Context, options: MountOptions) -> None:
    """Put a separate, empty file system at a path, now and at every boot."""
    context.host.agent.add_mount(options.id, context.path(options.path))
    context.boots.mounts.add(options.id)
