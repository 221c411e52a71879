"""Shims: programs that stand before a helper on the tool's PATH, and misbehave on some calls."""

from __future__ import annotations

import dataclasses
import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from outlast.agent import helpers
from outlast.context.tool import Tool
from outlast.errors import Inconclusive
from outlast.hosts.protocol import Host

PROGRAM = Path(__file__).with_name("shim_program.py")


@dataclass(frozen=True)
class Misbehaviour:
    args: str  # It applies to the calls in whose arguments this regular expression is found.
    # This is what it does after printing. `pass` runs the real program, and `kill` ends the command that has called it.
    action: Literal["exit", "hang", "pass", "kill"]
    exit: int
    stdout: str
    stderr: str
    hold_pipes: bool
    ignore_term: bool
    run_first: bool = False
    in_helpers: bool = False  # If true, it also applies to the calls that a profile's helper makes.


@dataclass(frozen=True)
class Shim:
    program: str
    real: str
    misbehaviour: Misbehaviour
    held: str  # A call hangs for as long as this file exists.
    witness: str  # A call that matches empties this file. Any account can, and that needs no room on the disk.


class Shims:
    """One program can have several shims. The newest that matches a call is the one that applies."""

    def __init__(self, host: Host, tool: Tool) -> None:
        self._host = host
        self._tool = tool
        self._in_force: list[Shim] = []
        self._count = 0

    def add(self, program: str, misbehaviour: Misbehaviour) -> Shim:
        real = self._host.agent.which(program, self._tool.search_path)
        if not real:
            raise Inconclusive(f"there is no {program} on the tool's PATH to put a shim before")
        self._count += 1
        stem = f"{self._host.work}/shimmed/{self._count}"
        shim = Shim(program, real, misbehaviour, held=f"{stem}.held", witness=f"{stem}.sprung")
        self._in_force.insert(0, shim)
        self._host.agent.write(shim.held, b"")
        self._host.agent.write(shim.witness, b"not called yet\n", 0o666)
        self._install(program, real)
        return shim

    def remove(self, shim: Shim) -> None:
        self._in_force.remove(shim)
        self._install(shim.program, shim.real)
        self._host.agent.remove(shim.held)

    def was_called(self, shim: Shim) -> bool:
        return self._host.agent.size(shim.witness) == 0

    def _install(self, program: str, real: str) -> None:
        agent = self._host.agent
        rules = [
            {**dataclasses.asdict(shim.misbehaviour), "held": shim.held, "witness": shim.witness}
            for shim in self._in_force
            if shim.program == program
        ]
        settings = json.dumps({"real": real, "rules": rules, "helper_variable": helpers.VARIABLE})
        script = f"{self._host.work}/shimmed/{program}"
        agent.write(script, PROGRAM.read_text().replace('SETTINGS = "{}"', f"SETTINGS = {settings!r}").encode())
        run_script = shlex.join([agent.python, "-I", "-S", script])
        agent.write(f"{self._tool.shim_folder}/{program}", f'#!/bin/sh\nexec {run_script} "$@"\n'.encode(), 0o755)
