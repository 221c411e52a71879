"""The `volume` probe."""

from __future__ import annotations

import fnmatch
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.context import volumes
from outlast.context.context import Context
from outlast.context.diffs import content_changes
from outlast.context.vocabulary.options import InstanceOptions, SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive
from outlast.files.scope import Scope
from outlast.files.types import Glob, Word, at, key_name
from outlast.model.files import FileInfo
from outlast.model.snapshots import Snapshot
from outlast.probes.matching import TEXT_CHECKS, TextChecks


class VolumeOptions(InstanceOptions, SinceOptions, TextChecks):
    main = "state"
    state: Literal["present", "absent", "preserved"] = Field("present", description="Preserved is the same data.")
    matching: Glob | None = Field(None, description="Only the volumes whose names match this pattern.")
    file: Word | None = Field(None, description="Look only at this path in the volume. Text checks read it.")

    @model_validator(mode="after")
    def _check_text_is_of_a_file(self) -> Self:
        if (given := self.given(*TEXT_CHECKS)) and (not self.file or self.state == "absent"):
            raise at(key_name(given[0]), "a text check needs a `file` that is there")
        return self

    def compares(self) -> bool:
        return self.state == "preserved"

    def check(self, scope: Scope) -> None:
        scope.containers(None)
        super().check(scope)

    def remember(self, context: Context) -> None:
        context.instance(self.name)
        if self.compares() and context.now.has("volumes"):
            for name in self.find(context, context.now):
                context.now.extras["volume", name, self.file] = self.read(context, name)

    def find(self, context: Context, snapshot: Snapshot) -> list[str]:
        names = volumes.names_of(context, self.name, snapshot)
        return [name for name in names if fnmatch.fnmatchcase(name, self.matching or "*")]

    def path_in(self, volume: str) -> str:
        """What is looked at in this volume, as "volume/path". Without `file`, it is the volume as a whole."""
        inner = (self.file or "").strip("/")
        return f"{volume}/{inner}" if inner else volume

    def read(self, context: Context, volume: str) -> dict[str, FileInfo]:
        return volumes.read(context.host, volume, self.path_in(volume))

    def check_file_text(self, what: str, file: FileInfo) -> None:
        if self.checks_text():
            self.check_text(what, [file.text or ""], cut=file.kind == "file" and file.text is None)


@probe("volume")
def volume(context: Context, options: VolumeOptions) -> str:
    """Look at the instance's volumes, or with `file`, at a path in each."""
    if options.compares():
        return _check_preserved(context, options)
    names = options.find(context, context.now)
    if not names and (options.file or options.state == "present"):
        raise Failed("the instance has no such volume", expected="a volume", observed="none")
    for name in names:
        if options.file:
            _check_file(context, options, name)
        elif options.state == "absent":
            raise Failed(f"{name} is still there", expected="absent")
    return ", ".join(names)


def _check_file(context: Context, options: VolumeOptions, name: str) -> None:
    path = options.path_in(name)
    file = options.read(context, name).get(path)
    if file and options.state == "absent":
        raise Failed(f"{path} is still there", expected="absent")
    if not file and options.state == "present":
        raise Failed(f"{path} is not there", expected="present")
    if file:
        options.check_file_text(path, file)


def _check_preserved(context: Context, options: VolumeOptions) -> str:
    baseline = context.baseline(options.since)
    names = options.find(context, baseline)
    remembered = {name: baseline.extras.get(("volume", name, options.file), {}) for name in names}
    if not names or not all(remembered.values()):
        raise Inconclusive("the snapshot holds no such volume or file, so it cannot be preserved")
    for name, before in remembered.items():
        if name not in context.now.volumes:
            raise Failed(
                f"the volume {name} is gone",
                expected="the same volume and data",
                observed="no volume",
                is_plain_harm=True,
            )
        after = options.read(context, name)
        if changes := content_changes(before, after):
            raise Failed(
                f"the data in {name} changed, starting with {changes[0].key.removeprefix(f'{name}/')}",
                expected="the same data",
                observed=context.show(changes),
                is_plain_harm=True,
            )
        options.check_file_text(name, after[options.path_in(name)])
    return ", ".join(names)
