"""Finding a command that brings an instance back after a reboot, when `--start` was not given."""

from __future__ import annotations

import re

from outlast.init.draft import lines
from outlast.init.draft.recipe import Commands

STARTING_WORDS = ("start", "up", "resume", "restart")
SUBCOMMAND = re.compile(r"(?<=\s)[a-z][a-z-]*(?!\S)")


def candidates(commands: Commands) -> list[str]:
    """Most tools start an instance as they report on it, with another word: `vm status NAME` gives `vm start NAME`."""
    status = commands.status[-1]
    shared_words = {word for line in commands.destroy for word in line.split()}
    syntax = lines.syntax_of(status)
    # A placeholder's own words and quoted text are all `x` in the syntax.
    own_words = [
        found for found in SUBCOMMAND.finditer(syntax) if found[0] not in shared_words and set(found[0]) != {"x"}
    ]
    own_words = [found for found in own_words if found[0] not in lines.programs_in(status)]
    if not own_words or not lines.has_name(status) or re.search("[|;&]", syntax):
        return []
    start, end = own_words[0].span()
    return [status[:start] + word + status[end:] for word in STARTING_WORDS]


def verb_for(number: int) -> str:
    """The name under which a candidate is in the profile that is being tried."""
    return f"maybe-start-{number}"
