"""What the tool said as it failed, which often tells more than its exit code does."""

from __future__ import annotations

import dataclasses
import json

from outlast.agent.machine.systemd import ENGINE_UNIT, SYSTEM_UNIT
from outlast.context.context import Context
from outlast.player.problems import Problem

JOURNAL_LINES = 400
LONGEST = 200
STOPPED_CODES = (0, 137, 143)  # A container ends with these when it is stopped or killed.


def added_to(context: Context, problem: Problem) -> Problem:
    """A loss speaks for itself. Whatever else has failed, a service that died is the likeliest to know why."""
    if problem.is_plain_harm or problem.subject or not problem.probe:
        return problem
    found = _of_a_unit(context) or _of_a_container(context) or _of_a_command(context, problem)
    if found is None:
        return problem
    who, line = found[0], context.redactor.brief(found[1].strip(), LONGEST)
    if line in problem.message:
        return problem
    first, newline, rest = problem.message.partition("\n")
    return dataclasses.replace(problem, message=f'{first}; {context.redactor.text(who)} said "{line}"{newline}{rest}')


def _of_a_unit(context: Context) -> tuple[str, str] | None:
    """The last line of the last unit that has exited with an error."""
    if "systemd" not in context.host.offers:
        return None
    whose = ["--user"] if context.host.shared else []
    journal = context.host.agent.run(["journalctl", *whose, "--boot", "--output=json", f"--lines={JOURNAL_LINES}"])
    said: dict[str, str] = {}
    found = None
    for entry in (json.loads(line) for line in journal.output.splitlines() if line.startswith("{")):
        ended = entry.get("USER_UNIT") or entry.get("UNIT")
        if ended in said and entry.get("EXIT_CODE") == "exited" and entry.get("EXIT_STATUS") != "0":
            found = f"the unit {ended}", said[ended]
        unit = entry.get("_SYSTEMD_USER_UNIT") or entry.get("_SYSTEMD_UNIT")
        is_the_tools = unit and not SYSTEM_UNIT.search(f"/{unit}") and not ENGINE_UNIT.search(f"/{unit}")
        if is_the_tools and isinstance(entry.get("MESSAGE"), str):
            said[unit] = entry["MESSAGE"]
    return found


def _of_a_container(context: Context) -> tuple[str, str] | None:
    for container in context.now.parts.get("containers", {}).values():
        if container.state in ("exited", "restarting") and container.exit_code not in STOPPED_CODES:
            lines = b"".join(context.host.engine.logs(container.id, tail=1)).decode(errors="replace").splitlines()
            if lines:
                return f"the container {container.name}", lines[-1]
    return None


def _of_a_command(context: Context, problem: Problem) -> tuple[str, str] | None:
    """Only for a step that is itself the command."""
    command = context.commands.last
    if problem.probe not in ("tool", "run", "race") or command is None or not command.done or command.succeeded:
        return None
    lines = command.tail().strip().splitlines()
    return ("it", lines[-1]) if lines else None
