"""The `file` probe."""

from __future__ import annotations

import glob
import hashlib
import posixpath
from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.diffs import content_changes
from outlast.context.vocabulary.options import SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, Subject
from outlast.files.types import HostPath, Mode, Word, at, key_name
from outlast.model.files import FileInfo, at_or_below
from outlast.probes.matching import TEXT_CHECKS, TextChecks


class FileOptions(SinceOptions, TextChecks):
    main = "path"
    path: HostPath = Field(description="A file or folder. `~` and relative paths start at the tool's HOME.")
    state: Literal["present", "absent", "preserved"] = Field("present", description="Preserved is the same content.")
    may_move: bool = Field(
        False, description="With `preserved`: the file may have been kept aside, in its folder or under `state`."
    )
    may_grow: bool = Field(False, description="With `preserved`: more may have been added to the end of the file.")
    mode: Mode | None = Field(None, description="Its permissions, such as 0600.")
    owner: Word | None = Field(None, description="The name of the account that owns it.")

    @model_validator(mode="after")
    def _check_something_to_read(self) -> Self:
        if self.state == "absent" and (given := self.given("mode", "owner", *TEXT_CHECKS)):
            raise at(key_name(given[0]), "an absent file cannot be read")
        for key, is_set in (("may-move", self.may_move), ("may-grow", self.may_grow)):
            if is_set and (not self.compares() or self.given("mode", "owner", *TEXT_CHECKS)):
                raise at(key, f"`{key}` goes only with `preserved`, and with no other check")
        return self

    def compares(self) -> bool:
        return self.state == "preserved"

    def remember(self, context: Context) -> None:
        path = context.path(self.path)
        if self.compares():
            context.now.extras["file", path] = context.host.agent.scan([path])
        elif self.state == "absent":
            folder = posixpath.dirname(path)
            context.now.extras["exists", folder] = context.host.agent.exists(folder)


@probe("file")
def file(context: Context, options: FileOptions) -> str:
    """Look at a file or folder on the host."""
    path = context.path(options.path)
    shown = context.short(path)
    found = context.host.agent.scan([path])
    subject = Subject(shown, lambda snapshot: at_or_below(snapshot.files, path), options.since)

    if options.compares() and (changes := content_changes(_before(context, options, path), found)):
        if options.may_grow and _has_only_grown(context, path, _before(context, options, path)[path], found.get(path)):
            return "only added to"
        if options.may_move and (copy := _kept_aside(context, path, _before(context, options, path)[path])):
            return f"kept aside as {context.short(copy)}"
        claim = "changed" if found else "is gone"
        if options.may_move:
            claim += ", and no copy of it was kept"
        raise Failed(
            f"{shown} {claim}",
            expected="the same content",
            observed=context.show(changes),
            subject=subject,
            is_plain_harm=True,
        )
    if options.state == "absent":
        if found:
            raise Failed(
                f"{shown}: it is still there", expected="absent", observed="it is still there", subject=subject
            )
        _note_if_folder_never_existed(context, path)
        return options.state
    if not found:
        raise Failed(f"{shown}: it is not there", expected=options.state, observed="it is not there", subject=subject)

    info = found[path]
    if options.mode and info.mode != options.mode:
        raise Failed(f"{shown} has the mode {info.mode}", expected=options.mode, observed=info.mode)
    if options.owner and (owner := context.host.agent.owner(path)) != options.owner:
        raise Failed(f"{shown} belongs to {owner}", expected=options.owner, observed=owner)
    if options.checks_text():
        if info.sha256 is None:
            raise Failed(f"{shown} is a {info.kind}, not a file")
        data = context.host.agent.read(path) or b""
        options.check_text(shown, [data.decode(errors="replace")])
    return options.state


def _has_only_grown(context: Context, path: str, old: FileInfo, new: FileInfo | None) -> bool:
    if new is None or new.kind != "file":
        return False
    data = context.host.agent.read(path) or b""
    return hashlib.sha256(data[: old.size]).hexdigest() == old.sha256


def _kept_aside(context: Context, path: str, old: FileInfo) -> str | None:
    """A copy may be where the profile's `ignore` hides it from snapshots."""
    agent, folder = context.host.agent, posixpath.dirname(path)
    beside = agent.scan([folder], [f"{glob.escape(folder)}/*/*"])
    in_state = agent.scan(context.tool.paths(context.tool.profile.file.state, context.names))
    copies = [other for other, file in (beside | in_state).items() if old.sha256 and file.sha256 == old.sha256]
    return min(copies, default=None)


def _note_if_folder_never_existed(context: Context, path: str) -> None:
    """A misspelt path is always absent."""
    folder = posixpath.dirname(path)
    for snapshot in context.snapshots.earlier:
        if snapshot.extras.get(("exists", folder)) or folder in snapshot.parts.get("files", {}):
            return
    if not context.host.agent.exists(folder):
        context.note(f"{context.short(path)} is absent, but its folder was never seen either; check the path")


def _before(context: Context, options: FileOptions, path: str) -> dict[str, FileInfo]:
    baseline = context.baseline(options.since)
    before: dict[str, FileInfo] | None = baseline.extras.get(("file", path))
    if before is None:
        # The probe was not known beforehand: this is a Python scenario, or the path was captured in this phase.
        before = at_or_below(baseline.files, path)
    if not before:
        raise Inconclusive(f"{context.short(path)} is not in the snapshot, so it cannot be preserved")
    return before
