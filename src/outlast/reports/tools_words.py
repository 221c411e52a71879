"""A failure in the words of the tool's own users: its commands in the place of verbs, and plain names."""

from __future__ import annotations

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from outlast.model.results import Failure, Harm, Item, Output, Result
from outlast.player.stage import ANY_NAME, PLAIN_NAMES, with_plain_names
from outlast.reports import circumstances

LOSS_PROBES = ("registry-entry", "container", "nothing-lost", "file", "volume", "census")
SHELLS = ("sh", "bash", "dash", "env")
SUDO_OPTIONS_WITH_A_VALUE = ("-u", "--user", "-g", "--group", "-D", "--chdir")
MOST_WORDS = 3
PLAIN_WORD = re.compile(r"[a-z][a-z-]*")


def harm_of(failure: Failure) -> Harm:
    if failure.breach:
        return failure.breach.harm
    return "lost data" if failure.probe in LOSS_PROBES else "does not work"


def command_line(line: str) -> str:
    """Each program goes by its name, and HOME is `~`."""
    short = re.sub(r"(^| && )/\S*/", r"\1", line)
    return with_plain_names(re.sub(r"(?<=[ =])/outlast/home(?=/| |$)", "~", short))


def _subcommands(arguments: list[str]) -> list[str]:
    """The plain words that come first or, after options, the first that is no option's value."""
    unnamed = (each for each in arguments if not ANY_NAME.search(each))
    later = [word for before, word in itertools.pairwise(arguments) if PLAIN_WORD.fullmatch(word) and before[:1] != "-"]
    return list(itertools.takewhile(PLAIN_WORD.fullmatch, unnamed)) or later[:1]


def _without_sudo(words: list[str]) -> list[str]:
    if posixpath.basename(words[0]) != "sudo":
        return words
    rest = words[1:]
    while rest and (rest[0].startswith("-") or "=" in rest[0]):
        rest = rest[2 if rest[0] in SUDO_OPTIONS_WITH_A_VALUE else 1 :]
    return rest or words


@dataclass(frozen=True)
class ToolsWords:
    result: Result
    failure: Failure

    @property
    def failing(self) -> Output | None:
        """The command that has gone wrong, if any has."""
        items = [item for phase in self.result.phases for item in phase.items if item.status == "failed"]
        commands = self.failure.commands or [each for item in items for each in item.commands]
        return commands[-1] if commands and commands[-1].ending != "exited 0" else None

    @property
    def fault(self) -> str | None:
        """A manifest that was written by hand may have its fault in one phase, and the probe that fails in a later."""
        if self.failure.fault or self.failure.breach:
            return self.failure.fault
        faults = list(filter(None, map(circumstances.fault_in, self._steps_up_to_the_failure())))
        return faults[-1] if faults else None

    @property
    def _verb(self) -> str | None:
        """Only a promise names the verb that it judges. Any other probe is about the last in its phase."""
        if self.failure.verb or self.failure.breach:
            return self.failure.verb
        items = [item for phase in self.result.phases if phase.name == self.failure.phase for item in phase.items]
        verbs = [each.verb for item in items if item.section == "do" for each in item.commands if each.verb]
        return verbs[-1] if verbs else None

    def _steps_up_to_the_failure(self) -> Iterator[Item]:
        """A scenario goes on after a failure that is known."""
        for phase in self.result.phases:
            yield from (item for item in phase.items if item.section == "do")
            if phase.name == self.failure.phase:
                return

    def title(self) -> str:
        return f"{self._harm()} {circumstances.of(self.fault).words}"

    def translated(self, text: str) -> str:
        """This is for Outlast's own sentences, and not for what the tool has printed."""
        doer = f"`{self._command_of(self.failure.verb)}`"
        text = re.sub(r"`([\w.-]+)`", lambda found: f"`{self._command_of(found[1], found[1])}`", text)
        text = re.sub(r"\b(the|a) verb\b", lambda _: doer, text)
        text = re.sub(r"\bthe (neighbour|rival)\b", "the other instance", text)
        text = re.sub(r"(?<![A-Z])NAME([a-z]\b)?", lambda found: PLAIN_NAMES.get(found[1] or "", "extra"), text)
        return with_plain_names(text.replace("the baseline's", "what it is with no fault"))

    def _harm(self) -> str:
        failure, failing = self.failure, self.failing
        promise, harm = failure.breach.promise if failure.breach else None, harm_of(failure)
        doer = f"`{self._command_of(self._verb)}`"
        subject = self.translated(self._subject())
        if harm == "lost data":
            return f"{doer} loses {subject}"
        if harm == "undone":
            return f"What {doer} has removed comes back"
        if harm == "leftovers" and promise == "destroy" and not (failing and failing.verb in ("destroy", "create")):
            return f"`{self._command_of((failure.fault and failure.verb) or 'destroy')}` leaves {subject} behind"
        if failure.probe == "unchanged":
            return f"`{self._command_of(failure.verb or 'status')}` changes what it should leave alone"
        if promise == "result" and "exited 0" in failure.message:
            return f"{doer} exits 0 with its work undone"
        if promise in ("order", "census"):
            return f"{doer} leaves things half done"
        if failing and failing.ending.startswith(("did not", "was ended at its limit")):
            return f"`{self._short(failing)}` hangs"
        if failure.probe == "output":
            return f"{doer} gives a wrong answer"
        if promise == "status" or failure.probe == "truthful":
            return f"`{self._command_of('status')}` says that all is well"
        if promise == "recovers" or not failing:
            return f"What `{self._command_of('create')}` has made stops working"
        return f"`{self._short(failing)}` fails{' for good' if promise == 'rerun' else ''}"

    def _subject(self) -> str:
        """A subject has one name for every instance, and the message says which it is."""
        subject = self.failure.breach.subject if self.failure.breach else "data"
        in_the_message = re.search(re.escape(subject).replace("NAME", r"NAME(?:[a-z]\b)?"), self.failure.message)
        return in_the_message[0] if in_the_message else subject

    def _command_of(self, verb: str | None, otherwise: str | None = None) -> str:
        """By default, it is the one that makes an instance."""
        every = [each for phase in self.result.phases for item in phase.items for each in item.commands]
        verb = (verb or "create").removeprefix("data.")
        command = next((each for each in [*every, *self.failure.commands] if each.verb == verb), None)
        return self._short(command) if command else otherwise or self._tool

    def _short(self, command: Output) -> str:
        """The program and its subcommands, as in `uv tool install`. Any of a verb's commands may be to blame."""
        try:
            words = shlex.split(command.line)
        except ValueError:
            words = [SHELLS[0]]
        parts = [list(part) for is_a_joint, part in itertools.groupby(words, "&&".__eq__) if not is_a_joint]
        parts = [_without_sudo(part) for part in parts]
        own = [part for part in parts if posixpath.basename(part[0]).startswith(self._tool)]
        return " && ".join(dict.fromkeys(self._name_of(part, command.verb) for part in own or parts[-1:]))

    def _name_of(self, words: list[str], verb: str | None) -> str:
        program, *arguments = words
        if posixpath.basename(program) in SHELLS:
            return f"{self._tool} {verb or ''}".strip()
        return " ".join([posixpath.basename(program), *_subcommands(arguments)[:MOST_WORDS]])

    @property
    def _tool(self) -> str:
        return self.result.tool.name if self.result.tool else "the tool"
