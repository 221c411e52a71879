"""The `volume` probe."""

from __future__ import annotations

import fnmatch
import hashlib
import tarfile
import tempfile
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.errors import Failed, Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Glob, Word, at
from outlast.hosts import images
from outlast.probes.files import content_changes
from outlast.probes.matching import TEXT_CHECKS, TextChecks
from outlast.runtime.context import Context
from outlast.runtime.snapshot import Snapshot, Things
from outlast.vocabulary.options import InstanceOptions, SinceOptions
from outlast.vocabulary.registration import probe

TEXT_LIMIT = 1 << 20


class VolumeOptions(InstanceOptions, SinceOptions, TextChecks):
    main = "state"
    state: Literal["present", "absent", "preserved"] = Field("present", description="Preserved is the same data.")
    matching: Glob | None = Field(None, description="Only the volumes whose names match this pattern.")
    file: Word | None = Field(None, description="Look only at this path in the volume. Text checks read it.")

    @model_validator(mode="after")
    def _text_of_a_file(self) -> Self:
        if (given := self.given(*TEXT_CHECKS)) and (not self.file or self.state == "absent"):
            raise at(given[0].strip("_").replace("_", "-"), "a text check needs a `file` that is there")
        return self

    def compares(self) -> bool:
        return self.state == "preserved"

    def check(self, scope: Scope) -> None:
        scope.containers(None)
        super().check(scope)

    def remember(self, context: Context) -> None:
        context.instance(self.name)
        if self.compares() and "volumes" in context.now.parts:
            for name in self.find(context, context.now):
                context.now.extras["volume", name, self.file] = self.data(context, name)

    def find(self, context: Context, snapshot: Snapshot) -> list[str]:
        """The volumes that carry the instance's labels, or that one of its containers mounts or mounted."""
        labels = context.tool.labels(context.instance(self.name))
        looks = [look for look in (snapshot, *context.baselines.values()) if "containers" in look.parts]
        holders = [one for look in looks for one in context.containers(self.name, at=look)]
        mounted = {mount.partition(":")[0] for one in holders for mount in one["mounts"]}
        names = [
            name
            for name, one in snapshot["volumes"].items()
            if labels.items() <= one["labels"].items() or name in mounted
        ]
        return sorted(name for name in names if fnmatch.fnmatchcase(name, self.matching or "*"))

    def data(self, context: Context, volume: str) -> Things:
        """Read through a container that is never started, which works on any engine and needs no root."""
        docker, top = context.docker, f"{volume}/{(self.file or '').strip('/')}".rstrip("/")
        settings = docker.create_host_config(binds=[f"{volume}:/data:ro"], network_mode="none")
        labels = {"outlast.owner": context.host.token}
        context.host.own(labels)
        reader = docker.create_container(images.BUSYBOX, "true", host_config=settings, labels=labels)["Id"]
        found: Things = {}
        try:
            with tempfile.SpooledTemporaryFile(TEXT_LIMIT) as archive:
                archive.writelines(docker.get_archive(reader, "/data")[0])
                archive.seek(0)
                with tarfile.open(fileobj=archive) as tar:
                    for member in tar:
                        path = volume + member.name.removeprefix("data")
                        if path == top or path.startswith(f"{top}/"):
                            found[path] = _describe(tar, member)
        finally:
            docker.remove_container(reader, force=True)
        return found


def _describe(tar: tarfile.TarFile, member: tarfile.TarInfo) -> dict[str, object]:
    content = tar.extractfile(member) if member.isfile() else None
    if not content:
        return {"kind": "directory" if member.isdir() else "link", "target": member.linkname}
    first = content.read(TEXT_LIMIT)
    digest = hashlib.sha256(first)
    while chunk := content.read(TEXT_LIMIT):
        digest.update(chunk)
    text = {"text": first.decode(errors="replace")} if member.size <= TEXT_LIMIT else {}
    return {"kind": "file", "size": member.size, "sha256": digest.hexdigest(), **text}


@probe("volume")
def volume(context: Context, options: VolumeOptions) -> str:
    """Look at the instance's volumes, or with `file`, at a path in each."""
    names = options.find(context, context.now)
    if options.compares():
        return _preserved(context, options)
    if not names and (options.file or options.state == "present"):
        raise Failed("the instance has no such volume", expected="a volume", observed="none")
    for name in names:
        path = f"{name}/{options.file.strip('/')}" if options.file else name
        found = options.data(context, name).get(path) if options.file else {"kind": "volume"}
        if bool(found) == (options.state == "absent"):
            raise Failed(f"{path} is {'still there' if found else 'not there'}", expected=options.state)
        if found and options.checks_text():
            options.check_text(path, [found.get("text", "")], cut=found["kind"] == "file" and "text" not in found)
    return ", ".join(names)


def _preserved(context: Context, options: VolumeOptions) -> str:
    baseline = context.baseline(options.since)
    names = options.find(context, baseline)
    before = {name: baseline.extras.get(("volume", name, options.file)) for name in names}
    if not names or not all(before.values()):
        raise Inconclusive("the snapshot holds no such volume or file, so it cannot be preserved")
    for name, was in before.items():
        if context.now["volumes"].get(name) is None:
            raise Failed(f"the volume {name} is gone", expected="the same volume and data", observed="no volume")
        now = options.data(context, name)
        if changed := content_changes(was or {}, now):
            raise Failed(f"the data in {name} changed", expected="the same data", observed=context.show(changed))
        if options.checks_text():
            found = now[f"{name}/{(options.file or '').strip('/')}"]
            options.check_text(name, [found.get("text", "")], cut="text" not in found)
    return ", ".join(names)
