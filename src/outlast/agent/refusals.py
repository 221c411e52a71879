"""Telling the harness that a process could not do something because it is watched, so that it is not blamed."""

from __future__ import annotations

import contextlib

from . import processes
from .wire import Wire

_wires: list[Wire] = []  # An agent has one. Its watches are older than its server, so they cannot be handed it.


def report_on(wire: Wire) -> None:
    _wires.append(wire)


def report(pid: int, what: str) -> None:
    """`what` follows the name of the program in a sentence."""
    for wire in _wires:
        with contextlib.suppress(OSError, ValueError):  # The harness has gone.
            wire.send({"refused": f"`{processes.program_of(pid)}` {what}"})
