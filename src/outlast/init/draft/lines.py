"""Reading a command line as a person typed it."""

from __future__ import annotations

import os
import re
import shutil
from typing import Any

from outlast.files import placeholders
from outlast.files.types import arguments

ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
QUOTED = re.compile(r"""\\.|'[^']*'|"(?:[^"\\$`]|\\.)*\"""")
SHELL_SYNTAX = re.compile(r"[|&;<>()$`\n]")
REDIRECTED_STREAM = re.compile(r"[<>]&[\d-]")  # Its `&` starts no command.
COMMAND_IN_SCRIPT = re.compile(r"""(^|[|&;(`\n])(\s*(?:sudo\s+)?(?:\w+=\S*\s+)*)('[^']+'|"[^"]+"|[^\s|&;()<>`]+)""")
SHELLS = ("sh", "bash", "dash")
# What these do to a shell is lost if the rest of the line runs in another.
SHELL_STATE = frozenset({".", "cd", "eval", "exec", "export", "read", "set", "source", "trap", "umask", "unset"})


def has_name(line: str) -> bool:
    return "name" in placeholders.names_in(line)


def needs_a_shell(line: str) -> bool:
    return bool(SHELL_SYNTAX.search(syntax_of(line)))


def programs_in(line: str) -> list[str]:
    """The programs that the line starts."""
    if needs_a_shell(line):
        places = [found.span(3) for found in COMMAND_IN_SCRIPT.finditer(syntax_of(line))]
        return [line[start:end].strip("'\"") for start, end in places] or ["sh"]
    return without_prefixes(arguments(line))[0][:1]


def script_of(line: str) -> str:
    """The script that the line gives to `sh -c`, or else the line itself."""
    words = [] if needs_a_shell(line) else without_prefixes(arguments(line))[0]
    is_a_script = len(words) > 2 and os.path.basename(words[0]) in SHELLS and re.fullmatch(r"-\w*c", words[1])
    return words[2] if is_a_script and needs_a_shell(words[2]) else line


def chained_commands(line: str) -> list[str]:
    """Split `a && b`, unless the parts would mean something else if each ran by itself."""
    syntax = syntax_of(line)
    cuts = [found.start() for found in re.finditer("&&", syntax)]
    has_other_control = re.search(r"[&;(){}`\n]|\|\||\$[?!$]", syntax.replace("&&", ""))
    parts = [line[start + 2 : end].strip() for start, end in zip([-2, *cuts], [*cuts, len(line)], strict=True)]
    if not cuts or has_other_control or SHELL_STATE & set(programs_in(line)):
        return [line]
    is_whole = all(not re.fullmatch(r"(\w+=\S*\s*)*", syntax_of(part)) for part in parts)
    return parts if is_whole else [line]


def syntax_of(line: str) -> str:
    """The line with letters in place of all that a shell takes as plain text, so that positions stay the same."""
    for plain in (placeholders.PLACEHOLDER, QUOTED):
        line = plain.sub(lambda found: "x" * len(found[0]), line)
    return REDIRECTED_STREAM.sub(">xx", line)


def without_prefixes(words: list[str]) -> tuple[list[str], dict[str, Any]]:
    """Turn a leading `sudo` and leading variables into the keys that mean them."""
    keys: dict[str, Any] = {}
    while words:
        if words[0] == "sudo" and words[1:] and not words[1].startswith("-"):
            keys["sudo"] = True
        elif assignment := ASSIGNMENT.fullmatch(words[0]):
            keys.setdefault("env", {})[assignment[1]] = assignment[2]
        else:
            break
        words = words[1:]
    return words, keys


def same_program(first: str, second: str) -> bool:
    return os.path.abspath(shutil.which(first) or first) == os.path.abspath(shutil.which(second) or second)
