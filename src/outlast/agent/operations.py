"""What the harness can ask of any host."""

from __future__ import annotations

import os
import shutil
import socket
import sys
from collections.abc import Callable, Sequence

from . import daemons, files, locks, network, processes, session, survey, units
from .commands import Command
from .finder import Finder, Strand
from .lease import Lease
from .messages import (
    AccountRecord,
    FetchRecord,
    Greeting,
    Identity,
    LeaseAnswer,
    LeaseRecord,
    ProcessRecord,
    SessionRecord,
    SurveyRecord,
    TrapRecord,
    UnitRecord,
)
from .processes import Process
from .proxy import Proxy
from .scanning import Scanner
from .syscalls import Watch
from .terminal import Terminal
from .traps import Trap
from .wire import Wire

TERMINAL_SIZE = (80, 24)
READ_LIMIT = 64 << 20


class Operations:
    """Each public method is an operation, and `outlast.hosts.client.agent.Agent` has it under the same name.

    Arguments and results travel as JSON, except that an argument named `data` and a result may be bytes. Each request
    runs in a thread of its own.
    """

    _sees_every_process = False

    def __init__(self, wire: Wire) -> None:
        self._wire = wire
        self._commands: dict[str, Command] = {}  # By topic.
        self._traps: dict[str, Trap] = {}  # By topic.
        self._scanners: dict[str, Scanner] = {}
        self._held_ports: dict[int, socket.socket] = {}
        self._proxy: Proxy | None = None
        self._terminal: Terminal | None = None
        self._lease = Lease()

    # The host

    def hello(self) -> Greeting:
        with open("/proc/sys/kernel/random/boot_id") as file:
            boot_id = file.read().strip()
        return {
            "boot_id": boot_id,
            "python": sys.executable,
            "uid": os.geteuid(),
            "user": survey.user_name(),
            "machine": os.uname().machine,
            "pid_namespace": os.stat("/proc/self/ns/pid").st_ino,
        }

    def account(self) -> AccountRecord:
        return survey.account()

    def session(self) -> SessionRecord:
        return session.describe()

    def restore_session(self, work: str, stop_lingering: bool) -> None:
        session.restore(work, stop_lingering)

    def survey(self, path: str) -> SurveyRecord:
        """Measure the host's hardware and system, looking for programs on this PATH."""
        return survey.survey(path)

    def take_lease(self, token: str) -> LeaseAnswer:
        return self._lease.take(token)

    def keep_lease(self, record: LeaseRecord | None, away_s: float = 0) -> None:
        """Store the lease's record, or give the lease up with None. It holds for `away_s` with no connection."""
        self._lease.keep(record, away_s)

    # Files

    def read(self, path: str) -> bytes | None:
        return files.read(path, READ_LIMIT)

    def write(
        self, path: str, data: bytes = b"", mode: int | None = None, append: bool = False, durable: bool = True
    ) -> None:
        """Write a file, and make the folders above it. A durable write is synced to the disk."""
        files.write(path, data, mode, append, durable)

    def remove(self, path: str, durable: bool = False) -> bool:
        return files.remove(path, durable)

    def link(self, path: str, target: str) -> None:
        files.link(path, target)

    def resolve(self, path: str) -> str:
        return os.path.realpath(path)

    def resolve_each(self, paths: list[str]) -> list[str]:
        return [os.path.realpath(path) for path in paths]

    def which(self, program: str, path: str) -> str | None:
        return shutil.which(program, path=path)

    def size(self, path: str) -> int:
        return os.stat(path).st_size

    def exists(self, path: str) -> bool:
        return os.path.exists(path)

    def owner(self, path: str) -> str:
        return files.owner(path)

    def scan(self, roots: list[str], ignore: list[str]) -> bytes:
        return Scanner(roots, ignore, None).changes()

    def scan_again(self, roots: list[str], ignore: list[str]) -> bytes:
        """Return what differs from the last time that this was asked for these paths."""
        key = repr((roots, ignore))
        if key not in self._scanners:
            self._scanners[key] = Scanner(roots, ignore, self.mapped_files if self._sees_every_process else None)
        return self._scanners[key].changes()

    def search(
        self, roots: list[str], ignore: list[str], needles: list[str], strands: list[tuple[str, int]] | None = None
    ) -> list[tuple[str, int]]:
        """JSON cannot hold bytes, so each needle comes decoded as Latin-1."""
        finder = Finder([needle.encode("latin-1") for needle in needles], [Strand(*strand) for strand in strands or []])
        return files.search(roots, ignore, finder)

    def disk_of(self, path: str) -> tuple[int, str]:
        return files.disk_of(path)

    def sync(self) -> None:
        os.sync()

    def fill(self, folder: str, leave: int = 0) -> bool:
        """Fill the disk that holds `folder`. Steps use `Host.fill`, which first checks that this is allowed."""
        return files.fill(folder, leave)

    def unfill(self, folder: str) -> None:
        files.remove(os.path.join(folder, files.FILLER), durable=True)

    # Commands

    def run(self, argv: list[str], env: dict[str, str] | None = None, limit: float = 60) -> tuple[int, str]:
        return survey.run(argv, env, limit)

    def spawn(
        self,
        topic: str,
        argv: list[str],
        env: dict[str, str],
        cwd: str,
        limit: float | None,
        until_closed: bool,
        traps: dict[str, TrapRecord],
        data: bytes = b"",
        identity: Identity = "login",
        tty: bool = False,
        is_glue: bool = False,
    ) -> int:
        """`data` is the command's standard input. No trap for daemons catches what glue has started."""
        watch = self._watch([self._add_trap(name, rule) for name, rule in traps.items()], is_glue)
        become = self._identify(identity, env)

        def before_exec() -> None:
            # Root installs the watch, so that the command can still gain rights through sudo.
            if watch:
                watch.install()
            if become:
                become()

        terminal = Terminal(*TERMINAL_SIZE) if tty else None
        command = Command(self._wire, topic, argv, env, cwd, data, before_exec, terminal)
        self._commands[topic] = command
        command.follow(limit, until_closed)
        if watch:
            watch.follow()
        return command.pid

    def signal(self, topic: str, number: int) -> bool:
        return self._commands[topic].signal(number)

    def holders(self, topic: str) -> list[ProcessRecord]:
        return self._commands[topic].holders() if topic in self._commands else []

    def awaited_lock(self, topic: str) -> str | None:
        """Return a file that a command has open, and on which a process outside it holds a write lock."""
        tree = processes.descendants([self._commands[topic].supervisor])
        return locks.awaited([process.pid for process in tree])

    def end(self, topic: str | None = None) -> None:
        """End one command with all that it started, or every command if there is no topic."""
        if not topic:
            processes.end_trees(self._supervisors())
        elif topic in self._commands:
            self._commands[topic].end_tree()

    def open_terminal(self, topic: str, env: dict[str, str], cwd: str, size: Sequence[int]) -> None:
        """Start an interactive shell on a terminal of this many columns and rows."""
        self._terminal = Terminal(*size)
        argv = ["bash", "--norc", "-i"] if shutil.which("bash", path=env["PATH"]) else ["sh", "-i"]
        become = self._identify("login", env)
        self._commands[topic] = Command(self._wire, topic, argv, env, cwd, b"", become, self._terminal)
        self._commands[topic].follow(None, until_closed=False)

    def type(self, data: bytes) -> None:
        """Type on the terminal that was opened last."""
        if self._terminal is None:
            raise OSError("no terminal is open")
        self._terminal.type(data)

    # Processes

    def processes(self, everything: bool = False) -> list[ProcessRecord]:
        found = list(processes.table().values()) if everything else self._tools_processes()
        hidden = self._hidden_pids()
        return [processes.describe(process) for process in found if process.pid not in hidden]

    def open_files(self, pids: list[int]) -> list[str]:
        return sorted({path for pid in pids for path in processes.open_files(pid)})

    def mapped_files(self) -> list[str]:
        return daemons.mapped_files()

    def inside(self, pids: dict[str, int]) -> dict[str, list[str]]:
        """Given the first process of each container, return the command lines in each."""
        table = processes.table()
        found = {}
        for container, pid in pids.items():
            if pid in table:
                # What `docker exec` starts is not below the container's first process, but below the same shim.
                shim = table[pid].parent
                found[container] = [processes.command_line(process.pid) for process in processes.descendants([shim])]
        return found

    def kill(self, pids: list[int], number: int) -> None:
        processes.send(pids, number)

    def kill_marked(self, marker: str) -> None:
        processes.kill_marked(marker)

    # systemd

    def unit(self, name: str, account: str | None) -> UnitRecord:
        return units.describe(name, account)

    def failed_units(self, account: str | None = None) -> list[str]:
        return units.failed(account)

    # The network

    def listeners(self, everything: bool = False) -> dict[str, str]:
        return network.listeners(self._tools_processes(), everything)

    def any_listens(self, pids: list[int]) -> bool:
        """Given the first process of each of some containers, say whether anything listens in one."""
        return any(map(network.has_a_listener, pids))

    def hold_port(self, port: int) -> None:
        self._held_ports[port] = network.listen(port)

    def free_port(self, port: int) -> None:
        self._held_ports.pop(port).close()

    def fetch(self, url: str, seconds: float) -> FetchRecord:
        return network.fetch(url, seconds)

    # Traps

    def trap_api(self, topic: str, rule: TrapRecord, path: str, engine: str) -> None:
        if self._proxy is None:
            files.remove(path)
            self._proxy = Proxy(path, engine)
        in_force = [trap for trap in self._proxy.traps if not trap.lifted.is_set()]
        self._proxy.traps = [*in_force, self._add_trap(topic, rule)]

    def lift(self, topic: str) -> None:
        """Lift a trap, and let go of any call that it holds."""
        if topic in self._traps:
            self._traps[topic].lifted.set()

    def _identify(self, identity: Identity, env: dict[str, str]) -> Callable[[], None] | None:
        """Return what makes a new process the tool's account's, and add that account's variables to `env`."""
        return None

    def _tools_processes(self) -> list[Process]:
        return processes.descendants(self._supervisors())

    def _hidden_pids(self) -> set[int]:
        return {1, os.getpid(), *self._supervisors()}

    def _watch(self, traps: list[Trap], is_glue: bool) -> Watch | None:
        return Watch(traps) if traps else None

    def _add_trap(self, topic: str, rule: TrapRecord) -> Trap:
        """The commands of one verb share a trap, so that its calls are counted across all of them."""
        if topic not in self._traps:
            self._traps[topic] = Trap(self._wire, topic, rule)
        return self._traps[topic]

    def _supervisors(self) -> list[int]:
        commands = list(self._commands.values())  # Another thread may add one meanwhile.
        return [command.supervisor for command in commands if command.alive]
