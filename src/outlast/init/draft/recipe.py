"""From the command lines that a person gives `init` to the keys of a profile that run them."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from outlast.errors import Invalid
from outlast.files import placeholders
from outlast.files.profile import ARCHIVE_SUFFIXES
from outlast.files.types import arguments
from outlast.init.draft import glue
from outlast.init.draft.guess import Guess
from outlast.init.draft.lines import (
    COMMAND_IN_SCRIPT,
    SHELLS,
    has_name,
    needs_a_shell,
    programs_in,
    same_program,
    without_prefixes,
)
from outlast.judge.noise import NAME

REQUIRED_VERBS = ("create", "status", "destroy")
LINE_FLAGS = (*REQUIRED_VERBS, "start", "works", "put", "get", "setup", "boot")
NOT_FILES = ("/dev", "/proc", "/run", "/sys", "/var/run")


@dataclass(frozen=True, kw_only=True)
class Commands:
    """The command lines of each verb, and what they need. Each field is the flag of the same name."""

    create: Sequence[str] = ()
    status: Sequence[str] = ()
    destroy: Sequence[str] = ()
    start: Sequence[str] = ()
    works: Sequence[str] = ()
    put: Sequence[str] = ()
    get: Sequence[str] = ()
    setup: Sequence[str] = ()
    boot: Sequence[str] = ()
    images: Sequence[str] = ()
    secrets: Sequence[str] = ()
    user: str | None = None

    @property
    def names_an_instance(self) -> bool:
        return any(has_name(line) for verb in REQUIRED_VERBS for line in getattr(self, verb))

    def check(self) -> None:
        if missing := [f"--{verb}" for verb in REQUIRED_VERBS if not getattr(self, verb)]:
            raise Invalid(f"to draft a profile, give {' and '.join(missing)} too")
        for flag in LINE_FLAGS:
            for line in getattr(self, flag):
                _check_line(flag, line)
        if self.names_an_instance and not any(has_name(line) for line in self.create):
            raise Invalid(f"--create must have {NAME} in it, for the instance; put the command in single quotes")
        if bool(self.put) != bool(self.get):
            raise Invalid("give --put and --get together: one stores a value, and the other prints it")
        if self.put and not any("value" in placeholders.names_in(line) for line in self.put):
            raise Invalid("--put must have ${{ value }} in it, for what it stores; put the command in single quotes")


def _check_line(flag: str, line: str) -> None:
    known = {"home"} if flag in ("setup", "boot") else {"name", "home"}
    if flag in ("put", "get"):
        known.add("value")
    if any(use.name not in known for use in placeholders.uses(line)):
        raise Invalid(f"--{flag} has a placeholder that it cannot have; {NAME} stands for the instance")
    try:
        if not without_prefixes(arguments(line))[0]:
            raise ValueError("there is no command in it")
    except ValueError as error:
        raise Invalid(f"--{flag}: {error}") from None


@dataclass(frozen=True)
class Recipe:
    """The commands, with what has been learnt about how to run them."""

    commands: Commands
    boot_reason: str = ""
    ready: Mapping[str, str] = field(default_factory=dict)  # These `boot` lines stay in the foreground, and print this.
    why_single: str = ""  # If this is given, the tool has one instance at a time.
    in_current_folder: bool = False
    on_a_terminal: bool = False

    @property
    def executable(self) -> str:
        """The program that `create` runs. Of several, it is the one that the other verbs use too."""
        programs = [program for line in self.commands.create for program in programs_in(line)]
        others = {program for line in (*self.commands.status, *self.commands.destroy) for program in programs_in(line)}

        def likelihood(program: str) -> tuple[bool, ...]:
            name = os.path.basename(program)
            return name not in (*glue.UTILITIES, *SHELLS), program in others, name not in glue.EVERYDAY_TOOLS

        return max(programs, key=likelihood)

    def with_boot(self, lines: Sequence[str], reason: str) -> Recipe:
        return replace(self, commands=replace(self.commands, boot=lines), boot_reason=reason)

    def guesses(self, profile_folder: Path | None = None) -> list[Guess]:
        """With the folder that the profile will be in, nearby files are named by relative paths."""
        writer = Writer(self, profile_folder)
        commands = self.commands
        named = {verb: getattr(commands, verb) for verb in (*REQUIRED_VERBS, "start", "works")}
        verbs = {verb: writer.verb_with_glue(verb, lines) for verb, lines in named.items() if lines}
        reasons = ["These are the commands that `outlast init` was given."]
        if writer.has_glue:
            reasons.append(
                "Those with `stand-in: true` seem to be your own and not the tool, so they get no faults. "
                "They may be run twice, so `mkdir` has -p and `rm` has -f."
            )
        data = {key: writer.verb_with_glue(key, getattr(commands, key)) for key in ("put", "get") if commands.put}
        if self.in_current_folder:
            reasons.append("They failed in HOME, and worked in the folder where it was run.")
        if self.on_a_terminal:
            reasons.append("They failed without a terminal.")
        found = [
            Guess("command", writer.command()),
            Guess("user", commands.user),
            Guess("secrets", list(commands.secrets) or None, "Export these before a run." if commands.secrets else ""),
            Guess("setup", [writer.verb([line]) for line in commands.setup] or None),
            Guess("verbs", verbs, " ".join(reasons)),
            Guess("data", data or None, "`get` printed each value that `put` stored." if data else ""),
            Guess("boot", [writer.boot(line) for line in commands.boot] or None, self.boot_reason),
            Guess("single", True if self.why_single else None, self.why_single),
            Guess("images", [writer.image(image) for image in commands.images] or None),
        ]
        if writer.hidden_paths:
            reason = "The commands name these, and a disposable host would not see them by itself."
            found.append(Guess("files", sorted(writer.hidden_paths), reason))
        return found


@dataclass
class Writer:
    """Writes command lines as a profile has them."""

    recipe: Recipe
    profile_folder: Path | None
    hidden_paths: set[str] = field(default_factory=set)
    has_glue: bool = False

    def command(self) -> str:
        program = self.recipe.executable
        if "/" not in program or placeholders.OPENING in program:
            return program
        if not shutil.which(program) and not self.recipe.commands.setup:
            raise Invalid(f"{program} is not an executable file")
        return self._from_profile(program)

    def image(self, written: str) -> str:
        return self._from_profile(written) if written.endswith(ARCHIVE_SUFFIXES) else written

    def verb(self, lines: Sequence[str]) -> Any:
        return self._verb_of([self._program(line) for line in lines])

    def boot(self, line: str) -> Any:
        verb = self.verb([line])
        if line not in self.recipe.ready:
            return verb
        return {**(verb if isinstance(verb, dict) else {"args": verb}), "ready": self.recipe.ready[line]}

    def verb_with_glue(self, name: str, typed_lines: Sequence[str]) -> Any:
        tool = self.recipe.executable
        lines = glue.split(typed_lines, tool)
        programs = []
        for line, is_glue in zip(lines, glue.marks(name, lines, tool), strict=True):
            program = self._program(glue.repeatable(line) if is_glue else line)
            is_another_program = "run" in program and not any(same_program(each, tool) for each in programs_in(line))
            if is_glue or (is_another_program and len(lines) > 1):
                program["stand-in"] = is_glue
            self.has_glue |= is_glue
            programs.append(program)
        return self._verb_of(programs)

    def _verb_of(self, programs: list[dict[str, Any]]) -> Any:
        verb: dict[str, Any] = (
            programs[0] if len(programs) == 1 else {"commands": [_shortest(program) for program in programs]}
        )
        if self.recipe.in_current_folder:
            verb["cwd"] = self._on_host(".")
        if self.recipe.on_a_terminal:
            verb["tty"] = True
        return _shortest(verb)

    def _program(self, line: str) -> dict[str, Any]:
        if needs_a_shell(line):
            return {"run": ["sh", "-c", COMMAND_IN_SCRIPT.sub(self._program_in_script, line)]}
        (program, *words), keys = without_prefixes(arguments(line))
        words = [self._argument(word) for word in words]
        if "env" in keys:
            keys["env"] = {variable: _spaced(self._argument(value)) for variable, value in keys["env"].items()}
        if same_program(program, self.recipe.executable):
            return {"args": _joined(words), **keys}
        return {"run": _joined([self._argument(program) if "/" in program else program, *words]), **keys}

    def _program_in_script(self, found: re.Match[str]) -> str:
        """The tool's own name becomes a placeholder, so that `--exe` reaches into the script."""
        program = found[3].strip("'\"")
        if same_program(program, self.recipe.executable):
            return found[1] + found[2] + '"${{ tool }}"'
        return found[0]

    def _argument(self, word: str) -> str:
        """A word is taken for a path of this machine if it looks like one and exists."""
        option, _, path = word.partition("=") if word.startswith("-") else ("", "", word)
        is_path = ("/" in path or "." in path) and os.path.exists(path)
        if not is_path or any(Path(path).is_relative_to(top) for top in NOT_FILES) or os.path.ismount(path):
            return word
        return f"{option}={self._on_host(path)}" if option else self._on_host(path)

    def _on_host(self, path: str) -> str:
        absolute = os.path.abspath(path)
        written = self._from_profile(path)
        if absolute.startswith("/tmp/") or os.stat(absolute).st_dev != os.stat("/").st_dev:
            self.hidden_paths.add(written)
        return written if os.path.isabs(written) else "${{ fixture }}/" + written.removeprefix("./")

    def _from_profile(self, path: str) -> str:
        """What was given as a relative path stays one, so that the profile works in another checkout too."""
        if self.profile_folder is None or os.path.isabs(path):
            return os.path.abspath(path)
        relative = os.path.relpath(os.path.abspath(path), os.path.realpath(self.profile_folder))
        return relative if relative.startswith(".") else f"./{relative}"


def _joined(words: list[str]) -> str:
    """A placeholder is never split, so it needs no quotes for its own sake."""
    needs_quotes = [shlex.quote(plain) != plain for plain in (placeholders.PLACEHOLDER.sub("x", w) for w in words)]
    return _spaced(" ".join(shlex.quote(w) if quoted else w for w, quoted in zip(words, needs_quotes, strict=True)))


def _spaced(text: str) -> str:
    return placeholders.PLACEHOLDER.sub(r"${{ \1 }}", text)


def _shortest(program: dict[str, Any]) -> Any:
    return program["args"] if list(program) == ["args"] else program
