"""Finding processes by their command lines."""

from __future__ import annotations

import re

from outlast.context.context import Context
from outlast.model.processes import Process


def find_processes(context: Context, pattern: str, everything: bool) -> list[Process]:
    """Without `everything`, only the processes that the scenario's commands started are searched."""
    return [process for process in context.host.agent.processes(everything) if re.search(pattern, process.command)]
