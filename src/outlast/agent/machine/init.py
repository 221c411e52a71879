"""PID 1 of a disposable host."""

from __future__ import annotations

import os

from .. import linux
from ..server import Server
from ..wire import Wire
from . import root
from .disks import Disks
from .engine import Engine
from .flushes import FlushMonitor
from .operations import MachineOperations
from .settings import Settings


def run(wire: Wire, disks: Disks, settings: Settings) -> None:
    """Start the agent, and reap orphans until it exits."""
    flushes = FlushMonitor(disks)
    engine = Engine(f"{root.ENGINE_LINK}/docker.sock", settings.group, settings.cgroup, flushes.sync)
    agent_pid = linux.fork(Server(wire, MachineOperations(wire, disks, engine, flushes)).serve)
    while True:
        ended_pid, _ = os.wait()
        if ended_pid == agent_pid:
            return
