"""`--shell-on-failure`: an interactive shell on the host, relayed to the user's terminal."""

from __future__ import annotations

import contextlib
import os
import select
import termios
import threading
import tty

from outlast.context.context import Context
from outlast.model import events
from outlast.model.commands import Done, Lost, Notice, Printed
from outlast.player.player import Player
from outlast.redact import plain

TERMINAL = "/dev/tty"


def open_after_trouble(player: Player) -> None:
    """Open a shell if the scenario has gone wrong and its host is still there."""
    if player.verdict in ("failed", "inconclusive", "known-failure") and player.has_host and player.headline:
        _open_on_terminal(player.context, player.headline.message)


def _open_on_terminal(context: Context, why: str) -> None:
    """Return when the user leaves the shell. What passes through it is neither kept nor redacted."""
    try:
        with open(TERMINAL, "r+b", buffering=0) as terminal:
            greeting = f"\n{plain(why)}\nA shell on the host '{context.host.name}'. Leave it with `exit` to clean up.\n"
            terminal.write(greeting.encode())
            settings = termios.tcgetattr(terminal)
            try:
                tty.setraw(terminal.fileno())
                _relay(context, terminal.fileno())
            finally:
                termios.tcsetattr(terminal, termios.TCSADRAIN, settings)
    except Exception as error:
        context.log.write(events.Note(message=f"could not open a shell: {error}"))


def _relay(context: Context, terminal: int) -> None:
    agent = context.host.agent
    ended = threading.Event()

    def hear(notice: Notice) -> None:
        if isinstance(notice, Printed):
            _write_all(terminal, notice.data)
        elif isinstance(notice, Done | Lost):
            ended.set()

    variables = {
        "TERM": os.environ.get("TERM", "xterm"),
        "PS1": "outlast:\\w\\$ ",
        "NAME": context.values["name"],
        "TOOL": context.tool.executable,
    }
    env = context.tool.environment(variables)
    agent.open_terminal(agent.subscribe(hear), env, context.host.home, os.get_terminal_size(terminal))
    while not ended.is_set():
        readable, _, _ = select.select([terminal], [], [], 0.1)
        if readable:
            typed = os.read(terminal, 4096)
            if not typed:
                return
            agent.type(typed)


def _write_all(terminal: int, data: bytes) -> None:
    with contextlib.suppress(OSError):
        while data:
            data = data[os.write(terminal, data) :]
