"""The last lines of the logs of the tool's daemons, which often say why it has failed."""

from __future__ import annotations

from outlast.context import file_names, naming
from outlast.context.context import Context
from outlast.player.last_words import STOPPED_CODES

LINES = 8
LONGEST = 1200
MOST_LOGS = 3


def last_lines(context: Context) -> dict[str, str]:
    """The keys say whose log it is."""
    logs = _of_boot_commands(context) | _of_containers(context) | _of_files(context)
    tails = {name: "\n".join(text.strip().splitlines()[-LINES:]) for name, text in logs.items() if text.strip()}
    redactor = context.redactor
    return {redactor.text(name): redactor.brief(tails[name], LONGEST) for name in list(tails)[:MOST_LOGS]}


def _of_boot_commands(context: Context) -> dict[str, str]:
    return {"the daemon's output": "\n".join(command.tail() for command in context.boots.in_the_foreground)}


def _of_containers(context: Context) -> dict[str, str]:
    return {
        f"the container {each.name}": b"".join(context.host.engine.logs(each.id, tail=LINES)).decode(errors="replace")
        for each in context.now.parts.get("containers", {}).values()
        if each.state in ("exited", "restarting") and each.exit_code not in STOPPED_CODES
    }


def _of_files(context: Context) -> dict[str, str]:
    """A profile usually ignores its logs, so the snapshots do not have them. The instance's own come first."""
    agent, state = context.host.agent, context.tool.paths(context.tool.profile.file.state, context.names)
    # A scan would read every file, and what a profile ignores may be large.
    listed = agent.run(["find", *state, "-type", "f", "-size", "+0"]).output.splitlines() if state else []
    paths = sorted(path for path in listed if path.startswith("/") and file_names.is_log(path))
    paths.sort(key=lambda path: naming.owner_of(context, path) not in (None, naming.shown(context, context.names[0])))
    tails = {path: agent.run(["tail", "-n", str(LINES), "--", path]).output for path in paths[:MOST_LOGS]}
    return {context.short(path): tail for path, tail in tails.items() if "\0" not in tail}
