"""Finding out whether a `--boot` command stays in the foreground, and by which words it says that it is ready."""

from __future__ import annotations

import dataclasses
import re

from outlast.context.command import Command
from outlast.errors import Inconclusive
from outlast.files.profile import Boot
from outlast.init.draft.trial import Trial

QUIET_S = 3.0
LOOK_EVERY_S = 0.25
# The more telling words come first.
READY_WORDS = ("ready", "listening", "serving", "accepting", "started", "running")


def ready_pattern(trial: Trial, service: Boot) -> str | None:
    """Start the command, and leave it running. Return None if it exits."""
    context = trial.context
    listeners = context.snapshots.refresh().listeners.keys()
    command = context.commands.start(dataclasses.replace(context.tool.invocation(service), limit=None))
    said, said_at = "", context.waiter.now()

    def has_settled() -> bool:
        nonlocal said, said_at
        if _output(command) != said:
            said, said_at = _output(command), context.waiter.now()
        if command.done or context.waiter.now() < said_at + QUIET_S:
            return command.done
        return bool(_phrase_in(said) or context.snapshots.refresh().listeners.keys() - listeners)

    context.wait_for(has_settled, service.timeout, LOOK_EVERY_S)
    if command.done:
        return None
    if pattern := _phrase_in(said) or _start_of_the_last_line(said):
        return pattern
    raise Inconclusive(
        f"the boot command `{command.invocation}` stays in the foreground, and prints nothing by which to tell that it "
        "is ready; have it print a line then, or give --boot a command that starts it and returns once it answers"
    )


def _output(command: Command) -> str:
    return f"{command.stdout.redacted()}\n{command.stderr.redacted()}".strip()


def _phrase_in(said: str) -> str | None:
    """A telling word with the plain words after it. Numbers and paths may differ in the next run."""
    for word in READY_WORDS:
        if found := re.findall(rf"(?<!not )\b{word}\b(?: [a-z]+\b){{0,2}}", said, re.IGNORECASE):
            return str(found[-1])
    return None


def _start_of_the_last_line(said: str) -> str | None:
    phrases = re.findall(r"\b[A-Za-z]+(?: [A-Za-z]+)*\b", said.rpartition("\n")[2])
    return str(max(phrases, key=len)) if phrases else None
