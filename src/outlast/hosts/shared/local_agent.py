"""The agent's process for a `local` host. The next one is started ahead, since Python takes a while to start."""

from __future__ import annotations

import atexit
import contextlib
import subprocess
from typing import NamedTuple

from outlast.hosts import ledger
from outlast.hosts.base_host import PYTHON
from outlast.hosts.client.channel import agent_command

DISMISS_LIMIT_S = 15


class LocalAgent(NamedTuple):
    token: str  # The process is marked with this, so its host's claim must have it too.
    process: subprocess.Popen[bytes]


# A spare needs no claim: it has done nothing, and it exits as soon as this process closes its input or dies.
_spares: list[LocalAgent] = []


def take() -> LocalAgent:
    """Return an agent that has served no host."""
    while _spares:
        spare = _spares.pop()
        if spare.process.poll() is None:
            return spare
    return _start()


def start_a_spare() -> None:
    _spares.append(_start())


def dismiss(process: subprocess.Popen[bytes]) -> None:
    """Close an agent's input, upon which it ends what it started, and wait for it."""
    assert process.stdin
    with contextlib.suppress(OSError):
        process.stdin.close()
    try:
        process.wait(DISMISS_LIMIT_S)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _start() -> LocalAgent:
    token = ledger.new_token()
    process = subprocess.Popen(
        agent_command(PYTHON, "server"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={ledger.MARKER: token},
        cwd="/",
        start_new_session=True,
    )
    return LocalAgent(token, process)


@atexit.register
def _dismiss_spares() -> None:
    for spare in _spares:
        dismiss(spare.process)
