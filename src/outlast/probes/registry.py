"""Probes of the tool's installation and its registry."""

from __future__ import annotations

from typing import Literal, Self

from pydantic import Field, model_validator

from outlast.errors import Failed, Inconclusive, Subject
from outlast.files.types import at
from outlast.model.registry import Damaged, Entry, Missing, RegistryState
from outlast.model.snapshots import Snapshot
from outlast.probes.matching import Fields, mismatch
from outlast.runtime.context import Context
from outlast.runtime.registry.fields import without
from outlast.vocabulary.options import InstanceOptions, SinceOptions
from outlast.vocabulary.registration import probe

LONGEST_COMPARISON = 400  # Larger entries would bury the headline. `expected` and `observed` show them anyway.


@probe("cli-installed")
def cli_installed(context: Context) -> str:
    """The tool's executable is on the host, can be run and is not empty. The tool is not started."""
    agent = context.host.agent
    path = context.tool.executable
    if not agent.which(path, "") or not agent.size(path):
        raise Failed(f"{path} is missing, empty or not executable", expected="an executable file")
    return path


class EntryOptions(InstanceOptions, SinceOptions):
    main = "state"
    state: Literal["present", "absent", "preserved"] = Field("present", description="What must be true of the entry.")
    fields: Fields = Field({}, description="JMESPath expressions within the entry, each with its value.")
    may_gain: bool = Field(
        False, description="With `preserved`: a field that was missing or empty may have been filled."
    )

    @model_validator(mode="after")
    def _check_fields_of_something(self) -> Self:
        if self.fields and self.state == "absent":
            raise at("fields", "an absent entry has no fields")
        if self.given("may_gain") and self.state != "preserved":
            raise at("may-gain", "`may-gain` has an effect only with `preserved`")
        return self

    def compares(self) -> bool:
        return self.state == "preserved"

    def remember(self, context: Context) -> None:
        context.instance(self.name)


@probe("registry-entry")
def registry_entry(context: Context, options: EntryOptions) -> str:
    """Read the instance's entry from the registry file. If the file is empty or damaged, every check fails."""
    name = context.instance(options.name)

    def view(snapshot: Snapshot) -> RegistryState:
        return _without_ignored_fields(context, context.tool.registry_state(snapshot, name))

    subject = Subject(f"the registry entry of {name}", lambda snapshot: str(view(snapshot)), options.since)
    after = view(context.now)
    before = view(context.baseline(options.since)) if options.compares() else None
    if isinstance(before, Damaged | Missing):
        raise Inconclusive(f"there was no entry of {name} to preserve: the snapshot has {before}")
    if before and not before.value and context.tool.registry.ignore and _has_fields(context, options, name):
        raise Inconclusive(f"`registry.ignore` leaves no field of the entry of {name} to compare")

    if problem := _problem(context, options, name, before, after):
        comparison = f"; before: {before}; after: {after}"
        if before and len(comparison) <= LONGEST_COMPARISON:
            problem += comparison
        raise Failed(problem, expected=str(before or options.state), observed=str(after), subject=subject)

    if after == Missing(has_file=False) and not _file_ever_existed(context, name):
        context.note(
            f"the entry is absent, but the registry {context.short(context.tool.registry_file(name))} was never there"
        )

    # A field that comparisons ignore can still be asked for by name.
    whole = context.tool.registry_state(context.now, name)
    if isinstance(whole, Entry) and (wrong := mismatch(options.fields, whole.value)):
        message = f"the entry of {name} has {wrong.observed}"
        raise Failed(message, expected=wrong.expected, observed=str(after), subject=subject)
    return options.state


def _has_fields(context: Context, options: EntryOptions, name: str) -> bool:
    whole = context.tool.registry_state(context.baseline(options.since), name)
    return isinstance(whole, Entry) and bool(whole.value)


def _file_ever_existed(context: Context, name: str) -> bool:
    path = context.tool.registry_file(name)
    files = [snapshot.parts.get("registries", {}).get(path) for snapshot in context.snapshots.earlier]
    return any(file and file.data is not None for file in files)


def _problem(
    context: Context, options: EntryOptions, name: str, before: Entry | None, after: RegistryState
) -> str | None:
    match after:
        case Damaged():
            return f"the registry {context.short(context.tool.registry_file(name))} is damaged"
        case Missing() if options.state == "present":
            return f"the registry entry of {name} is missing"
        case Missing() if options.state == "preserved":
            return f"the registry entry of {name} is gone"
        case Entry() if options.state == "absent":
            return f"the registry entry of {name} is still there"
        case Entry() if before and options.may_gain and before.is_kept_in(after):
            return None
        case Entry() if before and not before.same_as(after):
            return f"the registry entry of {name} changed"
    return None


def _without_ignored_fields(context: Context, state: RegistryState) -> RegistryState:
    if isinstance(state, Entry):
        return Entry(without(state.value, context.tool.registry.ignore))
    return state
