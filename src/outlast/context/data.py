"""Putting a value into an instance as its user would, and reading it back.

The profile's `data` says how. Without that, a marker file in each of the instance's volumes stands for the user's data.
"""

from __future__ import annotations

import secrets

from outlast.context import volumes
from outlast.context.command import Command
from outlast.context.context import Context
from outlast.errors import Failed, Inconclusive
from outlast.files.profile import Verb
from outlast.judge import noise
from outlast.judge.keeping import MARKER
from outlast.wording import counted


def new_value() -> str:
    return "v" + secrets.token_hex(8)


def put(context: Context, name: str) -> str:
    """Put in a new value, and say where it went."""
    value = new_value()
    data = context.tool.profile.file.data
    if data is None:
        return _put_markers(context, name, value)
    context.history.values.append(value)
    command = _run(context, data.put, name, value)
    if not command.succeeded:
        raise Failed(f"`data.put` {command.ending}", expected="exit 0", observed=command.tail())
    is_the_first = name not in context.instances.values_put
    context.instances.values_put[name] = value
    # A later value is not read back, so that a power cut can follow it at once.
    if is_the_first and (problem := why_not_read_back(context, name)):
        raise Inconclusive(f"{problem}, even with no fault; correct the profile's `data`")
    return "put in by `data.put`"


def why_not_read_back(context: Context, name: str) -> str | None:
    """Return None if `data.get` exits 0 and prints the last value that was put in."""
    data = context.tool.profile.file.data
    assert data
    value = context.instances.values_put[name]
    try:
        command = _run(context, data.get, name, value)
    except Failed as error:
        return str(error)  # It has hung before.
    if command.timed_out:
        return f"`data.get` did not return within {command.limit:g}s"
    if not command.succeeded:
        return f"`data.get` {command.ending}"
    if value not in command.stdout.text:
        return "`data.get` does not print the value that was put in"
    if _only_repeats_it(context, data.get, name, value, command):
        return "`data.get` answers for the value that was put in as it does for one that never was"
    return None


def _only_repeats_it(context: Context, get: Verb, name: str, value: str, answer: Command) -> bool:
    """A `get` that is told the value may print it without having found it, as in "no match for VALUE"."""
    if not any(
        value in text for part in answer.invocation.parts for text in (*part.argv, *part.env.values(), part.stdin)
    ):
        return False
    unknown = new_value()
    other = _run(context, get, name, unknown)
    said, said_of_unknown = answer.stdout.text.replace(value, ""), other.stdout.text.replace(unknown, "")
    is_repeated = other.succeeded and other.stdout.text.count(unknown) >= answer.stdout.text.count(value)
    return is_repeated and noise.mask_output(said, "") == noise.mask_output(said_of_unknown, "")


def _run(context: Context, verb: Verb, name: str, value: str) -> Command:
    with context.instances.giving(value):
        invocation = context.tool.invocation(verb, name)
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
