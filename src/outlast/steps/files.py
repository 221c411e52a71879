"""Steps that write, remove and damage files. Their changes are synced, so they outlast a power cut."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from outlast.context.context import Context
from outlast.context.faults import Fault
from outlast.context.vocabulary.options import FaultOptions
from outlast.context.vocabulary.registration import step
from outlast.errors import Inconclusive
from outlast.files.types import HostPath, Mode

DAMAGE: dict[str, Callable[[bytes], bytes]] = {
    "truncate": lambda data: data[: len(data) // 2],
    "empty": lambda data: b"",
    "garbage": lambda data: b'{["\xff\xfe not what the tool wrote\n',
    "zeros": lambda data: bytes(len(data)),
    "nul-tail": lambda data: data + bytes(64),
}


class FileOptions(FaultOptions):
    main = "path"
    path: HostPath = Field(description="`~` and relative paths start at the tool's HOME.")


def _keep_for_lifting(context: Context, options: FileOptions, path: str) -> None:
    """With an id, `lift` puts back what was there. Teardown does the same, so that `destroy` can work."""
    found = context.host.agent.scan([path]).get(path)
    if found and found.kind != "file":
        if options.id:
            raise Inconclusive(f"{options.path} is a {found.kind}; only a file can be put back by `lift`")
        return
    data = context.host.agent.read(path)
    mode = int(found.mode, 8) if found and found.mode else None

    def restore() -> None:
        if data is None:
            context.host.agent.remove(path, durable=True)
        else:
            context.host.agent.write(path, data, mode)

    if options.id or data is not None:
        context.faults.add(Fault(f"the change to {options.path}", options.id, restore, on_disk=True))


class WriteOptions(FileOptions):
    content: str = Field("", description="The text to write.")
    mode: Mode | None = Field(None, description="Permissions, such as 0600.")
    append: bool = Field(False, description="Add to the end of the file.")


@step("write-file")
def write_file(context: Context, options: WriteOptions) -> None:
    """Write a file, making its folders."""
    path = context.own_path(options.path)
    if options.id:
        _keep_for_lifting(context, options, path)
    mode = int(options.mode, 8) if options.mode else None
    if context.secrets.note_given(options.content):
        context.secrets.seeded_files.add(path)
    context.host.agent.write(path, options.content.encode(), mode, append=options.append)


@step("remove-file")
def remove_file(context: Context, options: FileOptions) -> None:
    """Remove a file, or a folder with all that is in it."""
    path = context.own_path(options.path)
    _keep_for_lifting(context, options, path)
    if not context.host.agent.remove(path, durable=True):
        raise Inconclusive(f"there is no {options.path} to remove")


class DamageOptions(FileOptions):
    how: Literal["truncate", "empty", "garbage", "zeros", "nul-tail"] = Field(
        "truncate", description="Cut it in half, empty it, replace it, fill it with NULs, or add NULs to its end."
    )


@step("damage-file")
def damage_file(context: Context, options: DamageOptions) -> None:
    """Damage a file, as a crash can."""
    path = context.own_path(options.path)
    data = context.host.agent.read(path)
    if data is None:
        raise Inconclusive(f"{options.path} is missing, so it cannot be damaged")
    damaged = DAMAGE[options.how](data)
    if damaged == data:
        raise Inconclusive(f"{options.path} is empty, so it cannot be damaged")
    _keep_for_lifting(context, options, path)
    context.host.agent.write(path, damaged)
