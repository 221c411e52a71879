"""Probes of files: `file` and `records`."""

from __future__ import annotations

import json
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from outlast.errors import Failed, Inconclusive, Subject
from outlast.files.scope import Scope
from outlast.files.types import HostPath, Mode, at
from outlast.probes.matching import STILL_RUNNING, TEXT_CHECKS, Fields, TextChecks, as_json, mismatch
from outlast.runtime import snapshot
from outlast.runtime.context import Context
from outlast.runtime.snapshot import Snapshot, Things
from outlast.vocabulary.options import ProbeOptions, SinceOptions
from outlast.vocabulary.registration import probe


class FileOptions(SinceOptions, TextChecks):
    main = "path"
    path: HostPath = Field(description="A file or folder. `~` and relative paths start at the tool's HOME.")
    state: Literal["present", "absent", "preserved"] = Field("present", description="Preserved is the same content.")
    mode: Mode | None = Field(None, description="Its permissions, such as 0600.")

    @model_validator(mode="after")
    def _nothing_to_read(self) -> Self:
        if self.state == "absent" and (given := self.given("mode", *TEXT_CHECKS)):
            raise at(given[0].strip("_").replace("_", "-"), "an absent file cannot be read")
        return self

    def compares(self) -> bool:
        return self.state == "preserved"

    def remember(self, context: Context) -> None:
        if self.compares():
            context.now.extras["file", context.path(self.path)] = _scan(context, context.path(self.path))


def _scan(context: Context, path: str) -> Things:
    found: Things = context.host.agent.call("scan", roots=[path], ignore=[])
    return found


def _below(things: Things, path: str) -> Things:
    return {key: thing for key, thing in things.items() if key == path or key.startswith(f"{path}/")}


def content_changes(before: Things, after: Things) -> list[snapshot.Change]:
    """What differs between two scans, permissions aside."""
    old, new = (
        Snapshot("", {"files": {key: {**thing, "mode": None} for key, thing in one.items()}}) for one in (before, after)
    )
    return snapshot.changes(old, new, ("files",))


@probe("file")
def file(context: Context, options: FileOptions) -> str:
    """Look at a file or folder on the host."""
    path = context.path(options.path)
    shown, now = context.short(path), _scan(context, path)
    subject = Subject(shown, lambda one: _below(one["files"], path), options.since)
    if options.compares():
        baseline = context.baseline(options.since)
        before = baseline.extras.get(("file", path))
        if before is None:  # a Python scenario, or a path that was captured in this phase
            before = _below(baseline["files"], path)
        if not before:
            raise Inconclusive(f"{shown} is not in the snapshot, so it cannot be preserved")
        if changed := content_changes(before, now):
            claim = "changed" if now else "is gone"
            raise Failed(
                f"{shown} {claim}", expected="the same content", observed=context.show(changed), subject=subject
            )
    if bool(now) == (options.state == "absent"):
        observed = "it is still there" if now else "it is not there"
        raise Failed(f"{shown}: {observed}", expected=options.state, observed=observed, subject=subject)
    if options.mode and now[path]["mode"] != options.mode:
        raise Failed(f"{shown} has the mode {now[path]['mode']}", expected=options.mode, observed=now[path]["mode"])
    if options.checks_text():
        if now[path]["kind"] != "file":
            raise Failed(f"{shown} is a {now[path]['kind']}, not a file")
        options.check_text(shown, [(context.host.agent.read(path) or b"").decode(errors="replace")])
    return options.state


class RecordsOptions(ProbeOptions):
    main = "path"
    path: HostPath | None = Field(None, description="A JSON Lines file. Left out, the last command's standard output.")
    where: Fields = Field({}, description="Consider only the records with these values, each named by a JMESPath.")
    any: Fields = Field({}, description="Some record, wherever it is, has these values.")
    all: Fields = Field({}, description="Every record has these values, and there is at least one.")
    none: Fields = Field({}, description="No record has these values.")
    count: int | None = Field(None, ge=0, description="There are exactly this many.")
    skip_damaged: bool = Field(False, description="Pass over lines that are not JSON instead of failing.")

    def check(self, scope: Scope) -> None:
        if not self.path:
            scope.command(None)


@probe("records")
def records(context: Context, options: RecordsOptions) -> str:
    """Read JSON Lines. With no further option, there must be a record and every line must parse."""
    whole = options.given("all", "none", "count") and not options.stays
    if whole and not options.path and not context.command(None).done:
        raise Inconclusive(STILL_RUNNING)
    what, lines = _lines(context, options.path)
    found = []
    for number, line in enumerate(lines, 1):
        try:
            found += [json.loads(line)] if line.strip() else []
        except ValueError:
            if not options.skip_damaged:
                raise Failed(f"line {number} of {what} is not JSON", observed=line) from None
    found = [record for record in found if not mismatch(options.where, record)]

    def fail(claim: str, expected: object, shown: list[Any]) -> Failed:
        return Failed(
            f"{what} {claim}", expected=as_json(expected), observed="\n".join(map(as_json, shown)) or "no record"
        )

    if options.count is not None and len(found) != options.count:
        raise fail(f"has {len(found)} such records, not {options.count}", options.count, found[-5:])
    if not found and (options.all or not options.given("count", "none", "any")):
        raise fail("has no such record", options.all or options.where, [])
    if options.any and all(mismatch(options.any, record) for record in found):
        raise fail("has no record with these values", options.any, found[-5:])
    if odd := [record for record in found if mismatch(options.all, record)]:
        raise fail("has a record without these values", options.all, odd[:1])
    if options.none and (unwanted := [record for record in found if not mismatch(options.none, record)]):
        raise fail("has a record that should not be there", {"none": options.none}, unwanted[:1])
    return f"{len(found)} records"


def _lines(context: Context, path: str | None) -> tuple[str, list[str]]:
    if path is None:
        output = context.command(None).stdout
        if output.cut:
            raise Inconclusive("the output was too long to keep whole")
        return "the output", output.text.split("\n")
    data = context.host.agent.read(context.path(path))
    if data is None:
        raise Failed(f"{path}: it is not there", expected="a JSON Lines file")
    return path, data.decode(errors="replace").split("\n")
