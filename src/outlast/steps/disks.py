"""The `fill-disk` step."""

from __future__ import annotations

from pydantic import Field

from outlast.agent.files import KERNEL_FOLDERS
from outlast.context.context import Context
from outlast.context.faults import Fault
from outlast.context.vocabulary.options import FaultOptions
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive, Skipped
from outlast.files.types import Size
from outlast.hosts.errors import InMemory
from outlast.model.files import is_at_or_below


class FillDiskOptions(FaultOptions):
    main = "path"
    path: str | None = Field(
        None, description="A folder on the disk to fill. By default, every disk that holds HOME or the tool's state."
    )
    leave: Size = Field(0, description="Leave this much room, so that a larger write is cut short.")


@step("fill-disk", needs={"fill-disk"})
def fill_disk(context: Context, options: FillDiskOptions) -> None:
    """Fill a disk, so that writes fail with ENOSPC until the fault is lifted. A stand-in still finds room."""
    fill(context, options.path, options.id, options.leave)


def fill(context: Context, written: str | None, fault_id: str | None, leave: int, held: str | None = None) -> None:
    """Fill the disk that holds this folder, or those of the tool's state, as a fault that can be lifted."""
    if "fill-disk" not in context.host.offers:
        raise Skipped(f"needs fill-disk, which the host '{context.host.name}' does not offer")
    places = {written: context.path(written)} if written else _places_of_state(context)
    context.tracer.note_strike("full disk", "the disk is nearly full" if leave else "the disk is full", held)
    full_disks = context.commands.full_disks
    filled: list[str] = []

    def make_room() -> None:
        full_disks.empty(filled)

    context.faults.add(Fault(f"the full disk at {', '.join(places)}", fault_id, make_room, on_disk=True))
    for shown, folder in places.items():
        filled.append(folder)
        try:
            is_full = full_disks.fill(folder, leave)
        except InMemory:
            filled.pop()
            if written:
                raise
            context.note(f"{shown} is in memory on this host, so the full disk did not reach it")
            continue
        if not is_full:
            raise Inconclusive(f"the disk at {shown} still takes writes")


def _places_of_state(context: Context) -> dict[str, str]:
    """A folder on each disk that holds HOME or state, by the path that it stands for."""
    agent, tool = context.host.agent, context.tool
    paths = [*tool.paths(tool.profile.file.state, context.names), *tool.registry_files(context.names)]
    paths += [path for path, file in context.now.parts.get("files", {}).items() if file.kind == "link"]
    places = {"~": context.host.home}
    home_device, _ = agent.disk_of(context.host.home)
    devices = {home_device}
    for path in paths:
        device, folder = agent.disk_of(path)
        if device not in devices and not any(is_at_or_below(folder, top) for top in KERNEL_FOLDERS):
            devices.add(device)
            places[context.short(path)] = folder
    return places
