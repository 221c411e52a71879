"""Taking the secrets out of the command lines that `init` is given, and putting variables in their place."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
import shlex
from collections.abc import Iterator

from outlast import credentials
from outlast.errors import Invalid
from outlast.files import command_lines, placeholders
from outlast.init.draft.lines import ASSIGNMENT
from outlast.init.draft.recipe import LINE_FLAGS, Commands
from outlast.redact import Redactor

VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
SHELL_WORD = re.compile(rf"""(?:{placeholders.PLACEHOLDER.pattern}|'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"|&;<>()])+""")
LITERAL_PARTS = re.compile(rf"""{placeholders.PLACEHOLDER.pattern}|\\.|'[^']*'|"(?:[^"\\$`]|\\.|\$\{{\{{)*\"""")
EXPANSION = re.compile(r"\$[\w({]|`")
NAMED_VALUE = re.compile(r"([\w.-]+)=(.+)", re.DOTALL)
# This is a name and a value inside a longer word, such as a script, a query string or JSON.
INNER_VALUE = re.compile(r"""(?:(--[\w-]+) +|([\w.-]+)["']? *[=:] *)(?=["']?([^\s"'&;,}]+))""")
SWITCH = re.compile(r"--(no|ask|show|print|generate|prompt|use|with|without)-.*")


@dataclasses.dataclass(frozen=True)
class _Found:
    start: int
    end: int
    variable: str  # This is the name to give it, if it has none yet.


class TypedSecrets:
    """`values` has each secret by its variable: those that were declared, and those that were found in a command."""

    def __init__(self, tool: str, declared: tuple[str, ...] = ()) -> None:
        for number, variable in enumerate(declared, 1):
            # The message does not repeat it, since it may be the secret itself.
            if not VARIABLE.fullmatch(variable) or not os.environ.get(variable):
                raise Invalid(f"--secret takes the name of a variable that is exported, and number {number} is not one")
        self._tool = tool
        self._declared = declared
        self.values = {variable: os.environ[variable] for variable in declared}

    @property
    def undeclared(self) -> list[str]:
        return [variable for variable in self.values if variable not in self._declared]

    def taken_out_of(self, commands: Commands) -> Commands:
        # One command may show that a word of an earlier one is a secret, so all are read once before any is rewritten.
        for _ in range(2):
            lines = {flag: tuple(self._line(flag, line) for line in getattr(commands, flag)) for flag in LINE_FLAGS}
        return dataclasses.replace(commands, secrets=tuple(self.values), **lines)  # type: ignore[arg-type]

    def are_in(self, line: str) -> bool:
        return self._line("build-command", line) != line

    def redactor(self, spare_ordinary_text: bool = False) -> Redactor:
        """With `spare_ordinary_text`, an undeclared password such as `postgres` may still be a folder's name."""
        redactor = Redactor()
        for variable, value in self.values.items():
            if variable in self._declared or not (spare_ordinary_text and credentials.could_be_ordinary(value)):
                redactor.add(variable, value)
        return redactor

    @contextlib.contextmanager
    def exported(self) -> Iterator[None]:
        """A tool is given the secrets of its profile from this process's environment."""
        before = {variable: os.environ.get(variable) for variable in self.values}
        os.environ.update(self.values)
        try:
            yield
        finally:
            for variable, value in before.items():
                if value is None:
                    del os.environ[variable]
                else:
                    os.environ[variable] = value

    def _line(self, flag: str, line: str) -> str:
        pieces = []
        position = 0
        previous = ""
        for match in SHELL_WORD.finditer(line):
            try:
                (word,) = command_lines.split(match[0])
            except ValueError:
                continue  # `Commands.check` says what is wrong with such a line.
            if found := _without_overlaps(self._find(word, previous, "curl" in line)):
                if EXPANSION.search(LITERAL_PARTS.sub("", match[0])):
                    raise Invalid(
                        f"--{flag} has a secret in one word with a shell expansion; "
                        "export the secret, write $VARIABLE in its place and pass --secret VARIABLE"
                    )
                pieces += [line[position : match.start()], self._with_variables(word, found)]
                position = match.end()
            previous = word
        return _without_passing_on("".join([*pieces, line[position:]]))

    def _find(self, word: str, previous: str, is_for_curl: bool) -> Iterator[_Found]:
        """Yield the places in a word that hold a secret. Where two overlap, the earlier is the better."""
        for variable, value in (self.values | _exported_credentials()).items():
            if not credentials.could_be_ordinary(value):
                pattern = re.escape(value)
            elif variable in self._declared:
                pattern = rf"(?<![^\W_]){re.escape(value)}(?![^\W_])"
            elif variable in self.values and previous:
                pattern = rf"^{re.escape(value)}$"
            else:
                continue
            # A placeholder's own name is never a secret.
            outside_placeholders = placeholders.PLACEHOLDER.sub(lambda match: "\0" * len(match[0]), word)
            yield from (_Found(*match.span(), variable) for match in re.finditer(pattern, outside_placeholders))
        for found in self._guesses(word, previous, is_for_curl):
            text = word[found.start : found.end]
            is_a_path = text.startswith(("~/", "./", "../")) or (text.startswith("/") and os.path.exists(text))
            if not is_a_path and not text.startswith("$") and placeholders.OPENING not in text:
                yield found
        for start, end in self.redactor().spans(word):
            if not credentials.could_be_ordinary(word[start:end]):
                yield _Found(start, end, self._named_after("secret"))  # This is an encoding of a secret, or a piece.

    def _guesses(self, word: str, previous: str, is_for_curl: bool) -> Iterator[_Found]:
        if _is_option(previous) and not word.startswith("-") and credentials.is_credential(previous, word):
            yield _Found(0, len(word), self._named_after(previous))
        if is_for_curl and previous in ("-u", "--user") and word.partition(":")[2]:
            yield _Found(word.index(":") + 1, len(word), self._named_after("password"))
        if (named := NAMED_VALUE.fullmatch(word)) and credentials.is_credential(named[1], named[2]):
            is_a_variable = VARIABLE.fullmatch(named[1]) and named[1].isupper()
            yield _Found(*named.span(2), named[1] if is_a_variable else self._named_after(named[1]))
        for start, end in sorted(credentials.shaped_spans(word), key=lambda span: span[1] - span[0]):
            yield _Found(start, end, self._named_after("secret"))
        for inner in INNER_VALUE.finditer(word):
            name = inner[1] or inner[2]
            if credentials.is_credential(name, inner[3]) and not SWITCH.fullmatch(name) and inner[3][0] not in "-/":
                yield _Found(*inner.span(3), self._named_after(name))

    def _named_after(self, name: str) -> str:
        return re.sub(r"[^A-Z0-9]+", "_", f"{self._tool}_{name}".upper()).lstrip("0123456789")

    def _with_variables(self, word: str, found: list[_Found]) -> str:
        # A shell takes a word for an assignment only if the name and the `=` have no quotes.
        assignment = ASSIGNMENT.fullmatch(word)
        position = min(assignment.start(2), found[0].start) if assignment else 0
        pieces = [word[:position]]
        for each in found:
            variable = self._variable_for(word[each.start : each.end], each.variable)
            pieces += [_quoted(word[position : each.start]), f'"${variable}"']
            position = each.end
        return "".join([*pieces, _quoted(word[position:])])

    def _variable_for(self, value: str, wanted: str) -> str:
        for variable, known in self.values.items():
            if known == value:
                return variable
        variable, number = wanted, 1
        while variable in self.values:
            number += 1
            variable = f"{wanted}_{number}"
        self.values[variable] = value
        return variable


def _exported_credentials() -> dict[str, str]:
    """The person's own shell may have put one of these into a command."""
    return {
        variable: value
        for variable, value in os.environ.items()
        if VARIABLE.fullmatch(variable) and credentials.is_credential(variable, value) and not os.path.exists(value)
    }


def _is_option(word: str) -> bool:
    return bool(re.fullmatch(r"--?[\w-]+", word)) and not SWITCH.fullmatch(word)


def _without_overlaps(candidates: Iterator[_Found]) -> list[_Found]:
    kept: list[_Found] = []
    for found in candidates:
        if all(found.end <= other.start or other.end <= found.start for other in kept):
            kept.append(found)
    return sorted(kept, key=lambda found: found.start)


def _quoted(text: str) -> str:
    return shlex.quote(text) if text else ""


def _without_passing_on(line: str) -> str:
    """`TOKEN="$TOKEN" tool` would need a shell for nothing, since the tool is given every secret."""
    return re.sub(r'^(\s*(\w+)="\$\2"\s+)+', "", line)
