"""What a scenario did, in words for someone who does not know Outlast."""

from __future__ import annotations

import posixpath

from outlast.model.facts import NAME
from outlast.model.results import Item, Result
from outlast.player.stage import ANY_NAME

SENTENCES = {
    "reboot": "Reboot the machine.",
    "power-cut": "Cut the power, and boot again.",
    "put-data": "Put some data into the instance.",
    "restart-engine": "Restart Docker.",
    "stop-engine": "Stop Docker.",
    "fill-disk": "Fill the disk.",
    "lift": "End that fault.",
    "stop-daemon": "Stop the tool's daemon.",
    "logout": "Log out.",
    "kill-container": "Kill the container.",
    "stop-container": "Stop the container.",
    "upgrade-tool": "Replace the previous release by the new one.",
    "break-api": "Make a call to Docker go wrong.",
    "shim": "Make a helper program go wrong.",
}
MOST_LATER_COMMANDS = 4


def in_plain_words(result: Result) -> list[str]:
    """The steps, and then the commands that the promises ran as a person would."""
    items = [item for phase in result.phases for item in phase.items]
    sentences = [_sentence(item) for item in items if item.section == "do" and item.name != "wait"]
    judging = next((item for item in items if item.status == "failed" and item.section != "do"), None)
    lines = dict.fromkeys(_line(command.line) for command in judging.commands) if judging else {}
    sentences += [f"Run `{line}`." for line in list(lines)[:MOST_LATER_COMMANDS]]
    return [ANY_NAME.sub(NAME, sentence) for sentence in sentences]


def _sentence(item: Item) -> str:
    lines = [f"`{_line(command.line)}`" for command in item.commands]
    if item.name == "race" and len(lines) > 1:
        return f"Start {lines[0]}, and hold it half-way. Run {lines[1]} meanwhile, and then let the first go on."
    if item.name in ("tool", "record", "run", "shell") and lines:
        return f"Run {lines[0]}." + ("" if item.message in ("", "exited 0") else f" ({item.message})")
    if item.name in SENTENCES:
        _, _, options = item.text.partition(": ")
        return SENTENCES[item.name] + (f" ({options})" if options and item.name != "lift" else "")
    return f"Do the step `{item.text}`."


def _line(line: str) -> str:
    program, _, arguments = line.partition(" ")
    return f"{posixpath.basename(program)} {arguments}".strip()
