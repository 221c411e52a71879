"""Probes of the tool's installation and its registry."""

from __future__ import annotations

from typing import Any, Literal, Self

import jmespath
from pydantic import Field, model_validator

from outlast.context.context import Context
from outlast.context.registry.fields import without
from outlast.context.vocabulary.options import InstanceOptions, SinceOptions
from outlast.context.vocabulary.registration import probe
from outlast.errors import Failed, Inconclusive, Subject
from outlast.files.types import Many, Query, at
from outlast.judge import entries
from outlast.model.registry import Damaged, Entry, Missing, RegistryState
from outlast.model.snapshots import Snapshot
from outlast.probes import entry_changes
from outlast.probes.matching import Fields, Mismatch, as_json, mismatch
from outlast.redact import ANY_MASK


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
    fields: Fields = Field(
        {}, description="JMESPath expressions within the entry, each with its value. `[redacted]` stands for a secret."
    )
    changed: Many[Query] = Field(
        [], description="JMESPath expressions within the entry whose values must have changed."
    )
    may_gain: bool = Field(
        False, description="With `preserved`: a field that was missing or empty may have been filled."
    )

    @model_validator(mode="after")
    def _check_fields_of_something(self) -> Self:
        if self.fields and self.state == "absent":
            raise at("fields", "an absent entry has no fields")
        if self.changed and self.state != "present":
            raise at("changed", "`changed` goes only with `present`")
        if self.given("may_gain") and self.state != "preserved":
            raise at("may-gain", "`may-gain` has an effect only with `preserved`")
        return self

    def compares(self) -> bool:
        return self.state == "preserved" or bool(self.changed)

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
        purpose = "compare with" if options.changed else "preserve"
        raise Inconclusive(f"there was no entry of {name} to {purpose}: the snapshot has {before}")
    if before and not before.value and context.tool.registry.ignore and _has_fields(context, options, name):
        raise Inconclusive(f"`registry.ignore` leaves no field of the entry of {name} to compare")

    if problem := _problem(context, options, name, before, after):
        is_lost = options.state == "preserved"
        expected = str(before) if is_lost else options.state
        observed = str(after)
        if is_lost and before and isinstance(after, Entry):
            changed = entries.changes(before, after, options.may_gain)
            problem += f": {entry_changes.summary(changed, context.redactor)}"
            expected, observed = entry_changes.sides(changed, context.redactor)
        raise Failed(problem, expected=expected, observed=observed, subject=subject, is_plain_harm=is_lost)

    if after == Missing(has_file=False) and not _file_ever_existed(context, name):
        context.note(
            f"the entry is absent, but the registry {context.short(context.tool.registry_file(name))} was never there"
        )

    # A field that comparisons ignore can still be asked for by name.
    whole = context.tool.registry_state(context.now, name)
    if isinstance(whole, Entry) and (wrong := _wrong_field(context, options.fields, whole.value)):
        message = f"the entry of {name} has {wrong.observed}"
        raise Failed(message, expected=wrong.expected, observed=wrong.observed, subject=subject)
    return options.state


def _wrong_field(context: Context, fields: dict[str, Any], entry: Any) -> Mismatch | None:
    """A field that is written with a mask is compared with the entry as a report would show it."""
    for query, expected in fields.items():
        has_mask = ANY_MASK.search(as_json([query, expected]))
        if wrong := mismatch({query: expected}, context.redactor.entry(entry) if has_mask else entry):
            return wrong
    return None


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
        case Entry() if before and options.changed:
            same = [query for query in options.changed if _field(before, query).same_as(_field(after, query))]
            return f"the registry entry of {name} still has its old {same[0]}" if same else None
        case Entry() if before and entries.changes(before, after, options.may_gain):
            return f"the registry entry of {name} changed"
    return None


def _field(entry: Entry, query: str) -> Entry:
    return Entry(jmespath.search(query, entry.value))


def _without_ignored_fields(context: Context, state: RegistryState) -> RegistryState:
    if isinstance(state, Entry):
        return Entry(without(state.value, context.tool.registry.ignore))
    return state
