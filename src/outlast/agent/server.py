"""The agent's operations, and the loop that answers the harness."""

from __future__ import annotations

import contextlib
import os
import socket
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

from . import files, network, processes, survey
from .commands import Command
from .lease import Lease
from .proxy import Proxy
from .syscalls import Watch
from .terminal import Terminal
from .traps import Trap
from .wire import Wire

PLAIN_OPERATIONS: list[Callable[..., Any]] = [
    *(files.read, files.write, files.remove, files.link, files.resolve, files.which, files.size),
    *(files.scan, files.search, network.fetch, processes.kill_marked, os.path.exists, os.sync),
    *(survey.run, survey.account, survey.survey),
]


class Server:
    """Each method named `do_X` is the operation X. A request runs in its own thread."""

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._commands: dict[str, Command] = {}
        self._traps: dict[str, Trap] = {}
        self._ports: dict[int, socket.socket] = {}
        self._proxy: Proxy | None = None
        self._lease = Lease()
        self.heard = time.monotonic()

    def serve(self) -> None:
        """Answer until the harness goes away."""
        operations = {operation.__name__: operation for operation in PLAIN_OPERATIONS}
        operations |= {name[3:]: getattr(self, name) for name in dir(self) if name.startswith("do_")}
        while frame := self._wire.receive():
            header, data = frame
            self.heard = time.monotonic()
            arguments = {**header["arguments"], **({"data": data} if data else {})}
            work = (header["id"], operations[header["operation"]], arguments)
            threading.Thread(target=self._answer, args=work, daemon=True).start()

    def _answer(self, number: int, operation: Callable[..., Any], arguments: dict[str, Any]) -> None:
        reply: dict[str, Any]
        data = b""
        try:
            result = operation(**arguments)
            reply, data = ({"raw": True}, result) if isinstance(result, bytes) else ({"result": result}, b"")
        except Exception as error:
            reply = {"error": str(error) or type(error).__name__, "errno": getattr(error, "errno", None)}
        with contextlib.suppress(OSError, ValueError):
            self._wire.send({"id": number, **reply}, data)

    def _supervisors(self) -> list[int]:
        return [command.supervisor for command in list(self._commands.values()) if command.alive]

    def do_hello(self) -> dict[str, Any]:
        with open("/proc/sys/kernel/random/boot_id") as file:
            boot_id = file.read().strip()
        return {"boot_id": boot_id, "python": sys.executable, "uid": os.geteuid(), "machine": os.uname().machine}

    def do_spawn(
        self,
        topic: str,
        argv: list[str],
        env: dict[str, str],
        cwd: str,
        limit: float | None,
        until_closed: bool,
        traps: dict[str, dict[str, Any]],
        data: bytes = b"",
    ) -> int:
        kinds = [kind for rule in traps.values() for kind in rule["kinds"]]
        watch = Watch([self._trap(*trap) for trap in traps.items()], kinds) if traps else None
        install = watch.install if watch else None
        command = self._commands[topic] = Command(self._wire, topic, argv, env, cwd, data, install)
        command.follow(limit, until_closed)
        if watch:
            watch.follow()
        return command.pid

    def do_open_terminal(self, topic: str, env: dict[str, str], cwd: str, size: list[int]) -> None:
        self._terminal = Terminal(self._wire, topic, env, cwd, size)
        self._commands[topic] = self._terminal.command

    def do_type(self, data: bytes) -> None:
        self._terminal.type(data)

    def do_signal(self, topic: str, number: int) -> bool:
        return self._commands[topic].signal(number)

    def do_holders(self, topic: str) -> list[dict[str, Any]]:
        return self._commands[topic].holders() if topic in self._commands else []

    def do_end(self, topic: str | None = None) -> None:
        """End one command's tree, or every tree."""
        only = self._commands.get(topic or "")
        processes.end_trees([pid for pid in self._supervisors() if not topic or (only and pid == only.supervisor)])

    def do_processes(self, everything: bool = False) -> list[dict[str, Any]]:
        """What the commands started; with `everything`, all but the agent's own."""
        supervisors = self._supervisors()
        ours = {1, os.getpid(), *supervisors}
        found = processes.table().values() if everything else processes.descendants(supervisors)
        return [processes.describe(process) for process in found if process.pid not in ours]

    def do_inside(self, pids: dict[str, int]) -> dict[str, list[str]]:
        """The command lines in each container, given its first process. Its execs are children of the same shim."""
        table = processes.table()
        trees = {key: processes.descendants([table[pid].parent]) for key, pid in pids.items() if pid in table}
        return {key: [processes.describe(process)["command"] for process in tree] for key, tree in trees.items()}

    def do_kill(self, pids: list[int], number: int) -> None:
        processes.send(pids, number)

    def do_listeners(self, everything: bool = False) -> dict[str, str]:
        """Each address that the commands' processes listen on, with its owner; with `everything`, any TCP port."""
        tree = processes.descendants(self._supervisors())
        holders = {name: process for process in tree for name in processes.open_files(process.pid)}
        sockets = processes.listeners(None if everything else set(holders))
        found = {address: "" for address in sockets.values() if everything and address.startswith("tcp")}
        for name in holders.keys() & sockets.keys():
            found[sockets[name]] = processes.describe(holders[name])["command"]
        return found

    def do_fill(self, folder: str) -> bool:
        return files.fill(folder)

    def do_unfill(self, folder: str) -> None:
        files.remove(os.path.join(folder, files.FILLER), durable=True)

    def do_hold_port(self, port: int) -> None:
        self._ports[port] = network.listen(port)

    def do_free_port(self, port: int) -> None:
        self._ports.pop(port).close()

    def do_trap_api(self, topic: str, rule: dict[str, Any], path: str, engine: str) -> None:
        """Set a trap in the proxy at `path`, which starts with the first."""
        if self._proxy is None:
            files.remove(path)
            self._proxy = Proxy(path, engine)
        self._proxy.traps.append(self._trap(topic, rule))

    def do_take_lease(self, token: str) -> dict[str, Any]:
        return self._lease.take(token)

    def do_keep_lease(self, record: dict[str, Any] | None, away_s: float = 0) -> None:
        self._lease.keep(record, away_s)

    def do_lift(self, topic: str) -> None:
        if topic in self._traps:
            self._traps[topic].lifted.set()

    def _trap(self, topic: str, rule: dict[str, Any]) -> Trap:
        self._traps[topic] = Trap(self._wire, topic, rule)
        return self._traps[topic]


def main(silence: str | None = None) -> None:
    """Serve over stdio. When the harness goes, however it goes, so does everything that it started here.

    Over a network a dead harness may never close the channel, so `silence` is how many seconds it may say nothing.
    """
    server = Server(Wire(sys.stdin.buffer, sys.stdout.buffer))
    serving = threading.Thread(target=server.serve, daemon=True)
    serving.start()
    while serving.is_alive() and not (silence and time.monotonic() - server.heard > float(silence)):
        serving.join(1)
    server.do_end()
    os._exit(0)
