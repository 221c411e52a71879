"""Probes of the tool's installation and its registry."""

from __future__ import annotations

from typing import Any, Literal, Self

from pydantic import Field, model_validator

from outlast.errors import Failed, Inconclusive, Subject
from outlast.files.types import at
from outlast.probes.matching import Fields, as_json, mismatch
from outlast.runtime import registry
from outlast.runtime.context import Context
from outlast.runtime.snapshot import Snapshot
from outlast.vocabulary.options import InstanceOptions, SinceOptions
from outlast.vocabulary.registration import probe


@probe("cli-installed")
def cli_installed(context: Context) -> str:
    """The tool's executable is on the host, can be run and is not empty. The tool is not started."""
    agent, path = context.host.agent, context.tool.executable
    if not agent.call("which", program=path, path="") or not agent.call("size", path=path):
        raise Failed(f"{path} is missing, empty or not executable", expected="an executable file")
    return path


class EntryOptions(InstanceOptions, SinceOptions):
    main = "state"
    state: Literal["present", "absent", "preserved"] = Field("present", description="What must be true of the entry.")
    fields: Fields = Field({}, description="JMESPath expressions within the entry, each with its value.")

    @model_validator(mode="after")
    def _fields_of_something(self) -> Self:
        if self.fields and self.state == "absent":
            raise at("fields", "an absent entry has no fields")
        return self

    def compares(self) -> bool:
        return self.state == "preserved"

    def remember(self, context: Context) -> None:
        context.instance(self.name)


def entry_in(context: Context, snapshot: Snapshot, name: str) -> Any:
    """The entry, without its ignored fields; None if it, or the file, is missing. Raises Damaged."""
    path, declared = context.tool.registry_file(name), context.tool.profile.file.registry
    if path not in snapshot["registries"]:
        raise Inconclusive(f"the instance '{name}' was not known when the snapshot was taken")
    data = snapshot["registries"][path]["data"]
    assert declared
    return None if data is None else registry.without(context.tool.entry(data, name), declared.ignore)


@probe("registry-entry")
def registry_entry(context: Context, options: EntryOptions) -> str:
    """Read the instance's entry from the registry file. An empty or unparseable file satisfies nothing."""
    name = context.instance(options.name)
    path = context.tool.registry_file(name)

    def view(snapshot: Snapshot) -> str:
        try:
            entry = entry_in(context, snapshot, name)
        except registry.Damaged as damage:
            return f"(the registry {damage})"
        missing = snapshot["registries"][path]["data"] is None
        return "(no registry file)" if missing else "(no entry)" if entry is None else as_json(entry)

    after, expected = view(context.now), str(options.state)
    if options.state == "preserved":
        expected = view(context.baseline(options.since))
        if expected.startswith("("):
            raise Inconclusive(f"there was no entry of {name} to preserve: the snapshot has {expected}")
    subject = Subject(f"the registry entry of {name}", view, options.since)

    def fail(claim: str) -> Failed:
        sides = f"; before: {expected}; after: {after}" if options.state == "preserved" else ""
        return Failed(claim + context.redactor.brief(sides, 800), expected=expected, observed=after, subject=subject)

    if after.startswith("(the registry"):
        raise fail(f"the registry {context.short(path)} is damaged")
    if after.startswith("(") != (options.state == "absent"):
        how = {"absent": "still there", "preserved": "gone", "present": "missing"}[options.state]
        raise fail(f"the registry entry of {name} is {how}")
    if options.state == "preserved" and after != expected:
        raise fail(f"the registry entry of {name} changed")
    if options.fields and (differing := mismatch(options.fields, _whole(context, name))):
        raise Failed(f"the entry of {name} has {differing[1]}", expected=differing[0], observed=after, subject=subject)
    return options.state


def _whole(context: Context, name: str) -> Any:
    return context.tool.entry(context.now["registries"][context.tool.registry_file(name)]["data"], name)
