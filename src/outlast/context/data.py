"""Putting a value into an instance as its user would, and reading it back.

The profile's `data` says how. Without that, a marker file in each of the instance's volumes stands for the user's data.
"""

from __future__ import annotations

import dataclasses
import secrets

from outlast.context import volumes
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.errors import Failed, Inconclusive
from outlast.files import placeholders
from outlast.judge import noise
from outlast.judge.keeping import MARKER
from outlast.model.commands import Invocation
from outlast.wording import counted

SHORTEST_PART = 7  # No other text has this much of a value by chance.


def new_value() -> str:
    return "v" + secrets.token_hex(8)


def putting(context: Context, name: str, build: str | None = None) -> Invocation:
    """How to put a new value into the instance."""
    data, value = context.tool.profile.file.data, new_value()
    assert data
    with context.instances.giving(value):
        return dataclasses.replace(context.tool.invocation(data.put, name, build), instance=name, value=value)


def put(context: Context, name: str) -> str:
    """Put in a new value, and say where it went."""
    if context.tool.profile.file.data is None:
        return _put_markers(context, name, new_value())
    is_the_first = not context.instances.has_data(name)
    command = _run(context, putting(context, name))
    if not command.succeeded:
        raise Failed(f"`data.put` {command.ending}", expected="exit 0", observed=command.tail())
    # A later value is not read back, so that a power cut can follow it at once.
    if is_the_first and (problem := why_not_read_back(context, name)):
        raise Inconclusive(f"{problem}, even with no fault; correct the profile's `data`")
    return "put in by `data.put`"


def why_not_read_back(context: Context, name: str, limit: float | None = None) -> str | None:
    """Return None if `data.get` exits 0 and prints the last value that was put in. One in flight may be the last."""
    puts, reading = context.instances.puts[name], _Reading(context, name, limit)
    reasons = [reading.why_not(value) for value in puts.latest]
    if any(reading.has_only_a_part_of(value) for value in puts.in_flight):
        return "`data.get` prints only a part of the value that was being put in"
    return None if None in reasons else reasons[0]


def why_an_older_value_is_gone(context: Context, name: str) -> str | None:
    """Return None if every value that was acknowledged is there. A tool may well keep only the last."""
    reading = _Reading(context, name, None)
    reasons = filter(None, map(reading.why_not, context.instances.puts[name].acknowledged))
    return next((reason.replace("the value", "an older value") for reason in reasons), None)


@dataclasses.dataclass
class _Reading:
    """A `get` that is not told the value is run only once."""

    context: Context
    name: str
    limit: float | None
    _answers: dict[str, Command] = dataclasses.field(default_factory=dict)

    def why_not(self, value: str) -> str | None:
        try:
            command = self._get(value)
        except Failed as error:
            return str(error)  # It has hung before.
        if command.timed_out:
            return f"`data.get` did not return within {command.limit:g}s"
        if not command.succeeded:
            return f"`data.get` {command.ending}"
        if value not in command.stdout.text:
            return "`data.get` does not print the value that was put in"
        if self._only_repeats(value):
            return "`data.get` answers for the value that was put in as it does for one that never was"
        return None

    def has_only_a_part_of(self, value: str) -> bool:
        said = [command.stdout.text for command in self._answers.values()]
        return any(value[:SHORTEST_PART] in text.replace(value, "") for text in said)

    @property
    def _is_told_the_value(self) -> bool:
        return "value" in placeholders.names_in(self.context.tool.profile.place.data["data"]["get"])

    def _get(self, value: str) -> Command:
        context, key = self.context, value if self._is_told_the_value else ""
        if key not in self._answers:
            assert context.tool.profile.file.data
            with context.instances.giving(value):
                invocation = context.tool.invocation(context.tool.profile.file.data.get, self.name)
            self._answers[key] = _run(context, dataclasses.replace(invocation, limit=self.limit or invocation.limit))
        return self._answers[key]

    def _only_repeats(self, value: str) -> bool:
        """A `get` that is told the value may print it without having found it, as in "no match for VALUE"."""
        if not self._is_told_the_value:
            return False
        unknown = new_value()
        answer, other = self._get(value), self._get(unknown)
        said, said_of_unknown = answer.stdout.text.replace(value, ""), other.stdout.text.replace(unknown, "")
        is_repeated = other.succeeded and other.stdout.text.count(unknown) >= answer.stdout.text.count(value)
        return is_repeated and noise.mask_output(said, "") == noise.mask_output(said_of_unknown, "")


def _run(context: Context, invocation: Invocation) -> Command:
    with context.checks.running():
        command = context.finish(context.start(invocation))
    context.look_again()
    command.require_glue_worked()
    return command


def _put_markers(context: Context, name: str, value: str) -> str:
    has_containers = context.tool.profile.file.containers is not None
    names = volumes.names_of(context, name, context.now) if has_containers else []
    if not names:
        return "the profile has no `data` and the instance has no volume, so its state files stand for its data"
    # A second marker would show nothing new, and syncing it could save writes that a power cut is meant to lose.
    for volume in (context.now.volumes[volume_name] for volume_name in names):
        if not any(path.startswith(MARKER) for path in volumes.files_in(context, volume)):
            volumes.put_file(context, volume, MARKER + value, value.encode())
    return f"a marker is in {counted(len(names), 'volume')}"
