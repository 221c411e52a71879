"""Which secrets the tool has been given, and which of them it has passed on as arguments."""

from __future__ import annotations

from outlast.context.traps import Trap
from outlast.model.commands import Sprung, TrapRule
from outlast.redact import Redactor

EVERY_EXEC = TrapRule("exec .*", action="note", onward=True, kinds=("exec",))
MAX_COMMAND_LINE_SHOWN = 300


class Secrets:
    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.given: set[str] = set()
        self.seeded_files: set[str] = set()  # A step, and not the tool, put a secret in these.
        self.watching_arguments = False
        self.argument_leaks: dict[str, str] = {}  # This maps a secret's name to the first command line that had it.

    def note_given(self, text: str) -> bool:
        """Note the secrets in a text that the tool is being given, and say whether there are any."""
        found = self.found_in(text)
        self.given |= found
        return bool(found)

    def found_in(self, text: str) -> set[str]:
        return self._redactor.leaks(text.encode(errors="replace"))

    def argument_trap(self) -> Trap:
        """A trap that sees the arguments of every program that a command starts, however short-lived."""
        return Trap(EVERY_EXEC, on_call=self._check_exec)

    def _check_exec(self, caught: Sprung) -> None:
        line = caught.call.removeprefix("exec ")
        for name in self.found_in(line):
            self.argument_leaks.setdefault(name, self._redactor.brief(line, MAX_COMMAND_LINE_SHOWN))
