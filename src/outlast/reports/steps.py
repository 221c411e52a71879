"""What a scenario did, in words for someone who does not know Outlast."""

from __future__ import annotations

import re

from outlast.model.results import Failure, Item, Output, Result
from outlast.reports.circumstances import STRUCK
from outlast.reports.tools_words import command_line

SENTENCES = {
    "reboot": "Reboot the machine.",
    "power-cut": "Cut the power, and boot again.",
    "restart-engine": "Restart Docker.",
    "stop-engine": "Stop Docker.",
    "fill-disk": "Fill the disk.",
    "lift": "End that fault.",
    "stop-daemon": "Kill or freeze the daemon.",
    "logout": "Log out.",
    "kill-container": "Kill the container.",
    "stop-container": "Stop the container.",
    "upgrade-tool": "Replace the previous release by the new one.",
    "break-api": "Make a call to Docker go wrong.",
    "shim": "Make a helper program go wrong.",
}
STRIKES = {"power-cut": "Cut the power", "fill-disk": "Fill the disk", "INT": "Press Ctrl-C"}
OUR_OPTIONS = re.compile(r"\b(id|fault): [\w-]+(, )?")  # These only tie one step to another.
VALUE = re.compile(r"\bv[0-9a-f]{16}\b")


def in_plain_words(result: Result, failure: Failure) -> list[str]:
    """The steps, and then the commands that followed, up to the one that fails."""
    items = [item for phase in result.phases for item in phase.items if item.section == "do" and item.name != "wait"]
    sentences = [*filter(None, map(_sentence, items)), *map(_run, failure.commands)]
    return [command_line(sentence) for sentence in sentences]


def _sentence(item: Item) -> str | None:
    commands = item.commands
    if item.name == "race" and len(commands) > 1:
        first, *others = (f"`{command_line(each.line)}`" for each in commands)
        return f"Start {first}, and hold it half-way. Run {' and '.join(others)} meanwhile, and then let it go on."
    if item.name == "put-data":
        puts = [each for each in commands if VALUE.search(each.line)]
        return _run(puts[0]) if puts else "Save a file in its volumes." if "marker" in item.message else None
    if struck := STRUCK.match(item.message):
        strike = STRIKES.get(struck[1], f"Send it SIG{struck[1].removeprefix('SIG')}")
        return f"Start `{command_line(commands[0].line)}`. {strike} at its call `{struck[2]}`."
    if item.name in ("tool", "record", "run", "shell") and commands:
        return _run(commands[0])
    if item.name in SENTENCES:
        options = OUR_OPTIONS.sub("", item.text.partition(": ")[2]).strip("{}, ")
        return SENTENCES[item.name] + (f" ({options})" if options and item.name != "lift" else "")
    return f"Do this: {item.text}."


def _run(command: Output) -> str:
    ending = "" if command.ending in ("exited 0", "did not end") else f" It {command.ending}."
    return f"Run `{command_line(command.line)}`.{ending}"
