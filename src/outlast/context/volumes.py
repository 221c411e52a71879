"""Finding an instance's volumes, and reading and writing their data."""

from __future__ import annotations

import hashlib
import io
import tarfile

from outlast.context.context import Context
from outlast.hosts.protocol import Host
from outlast.model.containers import Volume
from outlast.model.files import FileInfo, is_at_or_below
from outlast.model.snapshots import Snapshot

TEXT_LIMIT = 1 << 20  # The text of a larger file is not kept.


def names_of(context: Context, instance: str | None, snapshot: Snapshot) -> list[str]:
    """The volumes that fit the instance's selector, or that one of its containers mounts or has mounted."""
    name = context.instance(instance)
    context.tool.criteria(name)  # This raises NotApplicable if the tool has no containers.
    mounted = set()
    for earlier in (snapshot, *context.snapshots.earlier):
        if earlier.has("containers"):
            for container in context.find_containers(instance, at=earlier):
                mounted.update(container.mount_sources)
    volumes = snapshot.volumes.values()
    return sorted(volume.name for volume in volumes if volume.name in mounted or context.instances.owns(name, volume))


def files_in(context: Context, volume: Volume) -> dict[str, FileInfo]:
    """Describe all that is in a volume, by the paths inside it.

    On a disposable host they are read in place. Docker syncs its disk whenever it unmounts a container, so reading
    through one would save the very writes that a power cut is to lose.
    """
    agent = context.host.agent
    if volume.folder and not context.host.shared:
        top, files = volume.folder, context.snapshots.databases.with_rows(agent, agent.scan_again([volume.folder], []))
    else:
        top, files = volume.name, read(context.host, volume.name, volume.name)
    return {path.removeprefix(f"{top}/"): file for path, file in files.items() if path != top}


def put_file(context: Context, volume: Volume, name: str, data: bytes) -> None:
    """Write a file at the top of a volume, and make it safe from a power cut."""
    host = context.host
    if volume.folder and not host.shared:
        host.agent.write(f"{volume.folder}/{name}", data)
        return
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        member = tarfile.TarInfo(name)
        member.size = len(data)
        tar.addfile(member, io.BytesIO(data))
    host.engine.unpack_in_volume(volume.name, archive.getvalue(), _helper_labels(host))


def _helper_labels(host: Host) -> dict[str, str]:
    labels = {"outlast.owner": host.token}
    host.own(labels)
    return labels


def read(host: Host, volume: str, top: str) -> dict[str, FileInfo]:
    """Describe the files at or below `top`. Each path, `top` included, starts with the volume's name."""
    files = {}
    with host.engine.volume_archive(volume, _helper_labels(host)) as archive, tarfile.open(fileobj=archive) as tar:
        for member in tar:
            path = volume + member.name.removeprefix("data")
            if is_at_or_below(path, top):
                files[path] = _describe(tar, member)
    return files


def _describe(tar: tarfile.TarFile, member: tarfile.TarInfo) -> FileInfo:
    content = tar.extractfile(member) if member.isfile() else None
    if content is None:
        return FileInfo("directory" if member.isdir() else "link", target=member.linkname)
    start = content.read(TEXT_LIMIT)
    digest = hashlib.sha256(start)
    while chunk := content.read(TEXT_LIMIT):
        digest.update(chunk)
    text = start.decode(errors="replace") if member.size <= TEXT_LIMIT else None
    return FileInfo("file", size=member.size, sha256=digest.hexdigest(), text=text)
