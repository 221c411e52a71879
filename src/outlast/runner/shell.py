"""`--shell-on-failure`: an interactive shell on the host, relayed to the user's terminal."""

from __future__ import annotations

import contextlib
import os
import select
import termios
import threading
import tty
from typing import Any

from outlast.redact import plain
from outlast.runtime.context import Context

TERMINAL = "/dev/tty"


def open_on_terminal(context: Context, why: str) -> None:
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
        context.log.emit("note", f"could not open a shell: {error}", "warn")


def _relay(context: Context, terminal: int) -> None:
    agent, ended = context.host.agent, threading.Event()

    def hear(event: dict[str, Any], data: bytes) -> None:
        with contextlib.suppress(OSError):
            while data:
                data = data[os.write(terminal, data) :]
        if event["event"] in ("done", "lost"):
            ended.set()

    topic, name = agent.listen(hear), context.values["name"]
    extra = {
        "TERM": os.environ.get("TERM", "xterm"),
        "PS1": "outlast:\\w\\$ ",
        "NAME": name,
        "TOOL": context.tool.executable,
    }
    size = list(os.get_terminal_size(terminal))
    agent.call("open_terminal", topic=topic, env=context.tool.environment(extra), cwd=context.host.home, size=size)
    while not ended.is_set():
        if select.select([terminal], [], [], 0.1)[0]:
            if not (typed := os.read(terminal, 4096)):
                return
            agent.call("type", typed)
