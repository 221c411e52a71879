"""Telling the user's glue from the tool's own commands.

A tool may be several programs, as `pg_createcluster` and `pg_dropcluster` are, so being another program does not make
a command glue. A wrong mark takes a command out of every fault's reach, so a whole verb gets one only if nothing but
everyday programs run in it.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Sequence

from outlast.init.draft import lines

UTILITIES = frozenset(
    """
    [ awk cat cd chgrp chmod chown cp cut date dd dirname echo envsubst export grep head id install jq ln mkdir mktemp
    mv printf rm rmdir sed set sleep sync tail tee test touch tr true umask yes
    """.split()  # noqa: SIM905
)
# Any of these may be the tool under test. Beside another tool, they are what its user reaches for.
EVERYDAY_TOOLS = frozenset({"curl", "docker", "git", "openssl", "ssh-keygen", "systemctl", "tar", "unzip", "wget"})
PROGRAM_FOLDERS = ("bin", "sbin", ".bin")
SHORTEST_FAMILY_NAME = 3  # As in `pg_`.
LARGEST_SCRIPT = 1 << 16
# The last command of these verbs gives the answer, so its failure is about the instance whoever wrote the program.
ASKING_VERBS = ("status", "works", "get")


def split(verb_lines: Sequence[str], tool: str) -> list[str]:
    """Give the glue in `mkdir a && tool up` a command of its own."""
    found = []
    for line in verb_lines:
        parts = lines.chained_commands(line)
        is_mixed = len({_is_everyday(part, tool) for part in parts}) > 1
        found += parts if is_mixed else [line]
    return found


def marks(verb: str, verb_lines: Sequence[str], tool: str) -> list[bool]:
    """Say for each line whether it is glue."""
    is_everyday = [_is_everyday(line, tool) for line in verb_lines]
    is_the_tools = [
        not plain and _is_the_tools(line, tool) for line, plain in zip(verb_lines, is_everyday, strict=True)
    ]
    is_glue = [not own for own in is_the_tools] if any(is_the_tools) else is_everyday
    # If `docker start` is all of `start`, its failure shows that the instance is lost.
    if verb in ASKING_VERBS or (all(is_glue) and verb not in ("create", "destroy")):
        is_glue[-1] = False
    return is_glue


def repeatable(line: str) -> str:
    """A verb is run again after a fault, and its glue must not fail on what it did the first time."""
    line = re.sub(r"^(\s*(?:sudo +)?mkdir) (?!.*(?<!\S)(-\w*p|--parents))", r"\1 -p ", line)
    return re.sub(r"^(\s*(?:sudo +)?rm) (?!.*(?<!\S)(-\w*f|--force))", r"\1 -f ", line)


def _programs_of(line: str) -> list[str]:
    return lines.programs_in(lines.script_of(line))


def _is_everyday(line: str, tool: str) -> bool:
    names = {os.path.basename(program) for program in _programs_of(line)}
    return os.path.basename(tool) not in names and names <= UTILITIES | EVERYDAY_TOOLS


def _is_the_tools(line: str, tool: str) -> bool:
    """This includes a line that has another program run the tool, such as `timeout` or the user's own script."""
    programs = _programs_of(line)
    mention = re.compile(rf"(?<![\w.-]){re.escape(os.path.basename(tool))}(?![\w./-])")
    texts = [line, *map(_text_if_a_script, [*programs, *line.split()[1:2]])]
    return any(map(mention.search, texts)) or any(_is_of_the_family(program, tool) for program in programs)


def _is_of_the_family(program: str, tool: str) -> bool:
    """The two have names that start alike, or are installed together in a folder that is not on PATH."""
    if os.path.basename(program)[:SHORTEST_FAMILY_NAME] == os.path.basename(tool)[:SHORTEST_FAMILY_NAME]:
        return True
    folder, tools_folder = (os.path.dirname(os.path.realpath(shutil.which(each) or each)) for each in (program, tool))
    is_on_path = folder in map(os.path.realpath, os.get_exec_path())
    return folder == tools_folder and os.path.basename(folder) in PROGRAM_FOLDERS and not is_on_path


def _text_if_a_script(word: str) -> str:
    path = shutil.which(word) or word
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > LARGEST_SCRIPT:
            return ""
        with open(path, encoding="utf-8") as file:
            return file.read()
    except (OSError, ValueError):
        return ""
