"""Trying `--put` and `--get` on an instance."""

from __future__ import annotations

from dataclasses import dataclass

from outlast.context.command import Command
from outlast.context.data import new_value
from outlast.errors import Inconclusive
from outlast.init.draft.trial import CommandFailed, Trial


@dataclass(frozen=True)
class Stored:
    """A value that `--put` has stored in an instance."""

    trial: Trial
    name: str
    value: str

    def get(self, name: str | None = None) -> Command:
        data = self.trial.context.tool.profile.file.data
        assert data
        with self.trial.context.instances.giving(self.value):
            return self.trial.run(data.get, name or self.name)

    def is_read_back(self, name: str | None = None) -> bool:
        get = self.get(name)
        return get.succeeded and self.value in get.stdout.text

    def put(self) -> None:
        data = self.trial.context.tool.profile.file.data
        assert data
        with self.trial.context.instances.giving(self.value):
            command = self.trial.run(data.put, self.name)
        if not command.succeeded:
            raise CommandFailed("put", command)


def check(trial: Trial, name: str, absent: str | None) -> Stored:
    """Raise Inconclusive unless `--get` shows what `--put` did. A scenario puts in two values, so this does too."""
    for which in ("the", "a second"):
        stored = Stored(trial, name, new_value())
        if stored.is_read_back():
            raise Inconclusive("--get prints a value that was never put in, so it could not show a loss")
        stored.put()
        get = stored.get()
        if not get.succeeded:
            raise CommandFailed("get", get)
        if stored.value in get.stdout.text:
            continue
        printed = f"it printed: {get.tail()}" if get.tail() else "it printed nothing"
        raise Inconclusive(f"--get does not print {which} value that --put stored on its stdout; {printed}")
    if absent and stored.is_read_back(absent):
        raise Inconclusive(
            "--get prints the value for an instance that was never made too, so the data is no instance's own; "
            "give --put and --get commands that have ${{ name }} in them"
        )
    return stored
