"""Telling the processes of a profile's helper from those of the tool.

A helper is started with a variable that all its children inherit. That still shows after an exec, and in a child that
has become a daemon. A child that is given an empty environment is known by its ancestors.
"""

from __future__ import annotations

import os

from . import processes

VARIABLE = "OUTLAST_IN_HELPER"


def is_in_a_helper(pid: int) -> bool:
    """Whether this process, or one above it, is a helper."""
    mark = f"{VARIABLE}=1".encode()
    while pid > 1 and pid != os.getpid():
        if mark in processes.read_proc(f"{pid}/environ").split(b"\0"):
            return True
        process = processes.parse_stat(pid, processes.read_proc(f"{pid}/stat"))
        if process is None:
            return False
        pid = process.parent
    return False
