"""The typed client of a host's agent."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, Any, Concatenate, NamedTuple, ParamSpec, TypeVar

from outlast.agent.finder import Strand
from outlast.agent.machine.operations import MachineOperations
from outlast.agent.machine.systemd_operations import SystemdOperations
from outlast.agent.messages import (
    AccountRecord,
    FootprintRecord,
    Greeting,
    LeaseAnswer,
    LeaseRecord,
    SurveyRecord,
    TrapRecord,
)
from outlast.agent.operations import Operations
from outlast.hosts.client.channel import CALL_LIMIT_S, READ_LIMIT, Channel
from outlast.model.commands import Closed, Done, Invocation, Lost, Notice, Printed, Sprung, TrapRule
from outlast.model.files import FileInfo
from outlast.model.http import HttpAnswer, NoAnswer
from outlast.model.logins import Session
from outlast.model.processes import Listener, Process
from outlast.model.units import Unit

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

SURVEY_LIMIT_S = 120
ENGINE_LIMIT_S = 240
SEARCH_LIMIT_S = 300
FILL_LIMIT_S = 600
REPORT_MARGIN_S = 30  # How long after a command's own limit the agent may take to answer.


class Finished(NamedTuple):
    """The outcome of a helper command."""

    code: int  # It is 127 if the command could not start or ran out of time.
    output: str  # Both of its streams.


class DiskPlace(NamedTuple):
    device: int
    folder: str  # This folder exists on that device. It is outside the path that was asked about, if any is.


class Agent(Channel):
    """Has one method for each operation of `outlast.agent.operations`. Any thread may call them.

    A method raises `Refused` if the operation fails on the host, and `HostLost` if the agent has gone or does not
    answer in time. An agent lasts for one boot.

        agent.write("/tmp/note", b"hello")
        assert agent.scan(["/tmp/note"])["/tmp/note"].size == 5
    """

    def __init__(self, reader: IO[bytes], writer: IO[bytes]) -> None:
        super().__init__(reader, writer)
        self.facts = self.hello()
        self.boot_id = self.facts["boot_id"]
        self.user = self.facts["user"]
        self.python = self.facts["python"]  # The path of the interpreter that runs the agent.

    def subscribe(self, listener: Callable[[Notice], None]) -> str:
        """Return a new topic, whose notices go to `listener`.

        The listener runs on the thread that receives, so it must not call the agent.
        """
        return self.listen(lambda header, data: listener(_notice(header, data)))

    # The host

    def hello(self) -> Greeting:
        return self._ask(Operations.hello)()

    def account(self) -> AccountRecord:
        """Describe the account that the agent runs as, with the PATH of its login shell."""
        return self._ask(Operations.account)()

    def session(self) -> Session:
        """Describe the login that the agent lives in."""
        return Session(**self._ask(Operations.session, SURVEY_LIMIT_S)())

    def restore_session(self, work: str, stop_lingering: bool) -> None:
        """Remove the account's units that name the folder `work`."""
        self._ask(Operations.restore_session, SURVEY_LIMIT_S)(work=work, stop_lingering=stop_lingering)

    def survey(self, path: str) -> SurveyRecord:
        """Measure the host's hardware and system, looking for programs on this PATH."""
        return self._ask(Operations.survey, SURVEY_LIMIT_S)(path=path)

    def take_lease(self, token: str) -> LeaseAnswer:
        """Try to take the runner's lease."""
        return self._ask(Operations.take_lease)(token=token)

    def keep_lease(self, record: LeaseRecord | None, away_s: float = 0) -> None:
        """Store the lease's record, or give the lease up with None. It holds for `away_s` with no connection."""
        self._ask(Operations.keep_lease)(record=record, away_s=away_s)

    # Files

    def read(self, path: str) -> bytes | None:
        """Return a file's bytes, or None if it is not there."""
        return self._ask(Operations.read)(path=path, limit=READ_LIMIT)

    def write(
        self, path: str, data: bytes, mode: int | None = None, append: bool = False, durable: bool = True
    ) -> None:
        """Write a file, and make the folders above it. A durable write is synced to the disk."""
        self._ask(Operations.write)(path=path, data=data, mode=mode, append=append, durable=durable)

    def remove(self, path: str, durable: bool = False) -> bool:
        """Remove a file or a tree. Return False if it was not there."""
        return self._ask(Operations.remove)(path=path, durable=durable)

    def link(self, path: str, target: str) -> None:
        """Make `path` a symbolic link in one step, even if it exists."""
        self._ask(Operations.link)(path=path, target=target)

    def resolve(self, path: str) -> str:
        """Return the path with its symbolic links followed."""
        return self._ask(Operations.resolve)(path=path)

    def which(self, program: str, path: str) -> str | None:
        """Find a program on this PATH."""
        return self._ask(Operations.which)(program=program, path=path)

    def size(self, path: str) -> int:
        return self._ask(Operations.size)(path=path)

    def exists(self, path: str) -> bool:
        return self._ask(Operations.exists)(path=path)

    def owner(self, path: str) -> str:
        """Return the name of the account that owns this path."""
        return self._ask(Operations.owner)(path=path)

    def scan(self, roots: Iterable[str], ignore: Iterable[str] = ()) -> dict[str, FileInfo]:
        """Describe every file at or below `roots`, by path. `ignore` has glob patterns of paths to leave out."""
        records = self._ask(Operations.scan)(roots=list(roots), ignore=list(ignore))
        return {path: FileInfo(**record) for path, record in records.items()}

    def search(
        self, roots: Iterable[str], ignore: Iterable[str], needles: Sequence[bytes], strands: Sequence[Strand] = ()
    ) -> list[tuple[str, int]]:
        """Return each place where a needle or a run of a strand occurs, with its number as `Finder` counts them.

        The search looks inside archives, where a place is "archive!member", but not into other mounts.
        """
        texts = [needle.decode("latin-1") for needle in needles]
        found = self._ask(Operations.search, SEARCH_LIMIT_S)(
            roots=list(roots), ignore=list(ignore), needles=texts, strands=list(strands)
        )
        return [(place, index) for place, index in found]

    def disk_of(self, path: str) -> DiskPlace:
        """Find the file system that holds this path, or that would hold it if it existed."""
        return DiskPlace(*self._ask(Operations.disk_of)(path=path))

    def sync(self, timeout: float = CALL_LIMIT_S) -> None:
        """Make every write so far safe from a power cut."""
        self._ask(Operations.sync, timeout)()

    def fill(self, folder: str) -> bool:
        """Fill the disk that holds `folder`. Steps use `Host.fill`, which first checks that this is allowed."""
        return self._ask(Operations.fill, FILL_LIMIT_S)(folder=folder)

    def unfill(self, folder: str) -> None:
        self._ask(Operations.unfill)(folder=folder)

    # Commands

    def run(self, argv: list[str], env: dict[str, str] | None = None, limit: float = 60) -> Finished:
        """Run a helper command of Outlast's own, and wait for it. The tool's commands go through `spawn`."""
        return Finished(*self._ask(Operations.run, limit + REPORT_MARGIN_S)(argv=argv, env=env, limit=limit))

    def spawn(self, topic: str, invocation: Invocation, traps: Mapping[str, TrapRule]) -> int:
        """Start a command, and return its pid. Its notices go to `topic`.

        `traps` has the traps for its system calls, each under the topic that hears of it.
        """
        return self._ask(Operations.spawn)(
            topic=topic,
            argv=invocation.argv,
            env=invocation.env,
            cwd=invocation.cwd,
            limit=invocation.limit,
            until_closed=invocation.until_closed,
            traps={name: _trap_record(rule) for name, rule in traps.items()},
            identity="login" if invocation.logs_in else "unit",
            tty=invocation.tty,
            data=invocation.stdin.encode(errors="surrogateescape"),
        )

    def signal(self, topic: str, number: int) -> bool:
        """Signal a command's process group, as a terminal does. Return False if the command has already exited."""
        return self._ask(Operations.signal)(topic=topic, number=number)

    def holders(self, topic: str) -> list[Process]:
        """Return the processes that hold a command's output pipes open."""
        return [Process(**record) for record in self._ask(Operations.holders)(topic=topic)]

    def awaited_lock(self, topic: str) -> str | None:
        """Return a file that a command has open, and on which a process outside it holds a write lock."""
        return self._ask(Operations.awaited_lock)(topic=topic)

    def end(self, topic: str | None = None) -> None:
        """End one command with all that it started, or every command if there is no topic."""
        self._ask(Operations.end)(topic=topic)

    def open_terminal(self, topic: str, env: dict[str, str], cwd: str, size: Sequence[int]) -> None:
        """Start an interactive shell on a terminal of this many columns and rows."""
        self._ask(Operations.open_terminal)(topic=topic, env=env, cwd=cwd, size=list(size))

    def type(self, data: bytes) -> None:
        """Type on the terminal that was opened last."""
        self._ask(Operations.type)(data=data)

    # Processes

    def processes(self, everything: bool = False) -> list[Process]:
        """Return what the commands have started or, with `everything`, all processes but the agent's own."""
        return [Process(**record) for record in self._ask(Operations.processes)(everything=everything)]

    def open_files(self, pids: list[int]) -> list[str]:
        """Return the paths that these processes have open."""
        return self._ask(Operations.open_files)(pids=pids)

    def inside(self, pids: dict[str, int]) -> dict[str, list[str]]:
        """Given the first process of each container, return the command lines in each."""
        return self._ask(Operations.inside)(pids=pids)

    def kill(self, pids: list[int], number: int) -> None:
        """Send a signal to each of these processes that is still there."""
        self._ask(Operations.kill)(pids=pids, number=number)

    def kill_marked(self, marker: str) -> None:
        """Kill the processes whose environment holds this NAME=VALUE."""
        self._ask(Operations.kill_marked)(marker=marker)

    # systemd

    def unit(self, name: str, account: str | None = None) -> Unit:
        """Describe a unit of the system, or of this account's manager. Nobody is logged in for it."""
        return Unit(**self._ask(Operations.unit)(name=name, account=account))

    def failed_units(self, account: str | None = None) -> list[str]:
        return self._ask(Operations.failed_units)(account=account)

    # The network

    def listeners(self, everything: bool = False) -> list[Listener]:
        """Return what the commands' processes listen on and, with `everything`, every other TCP port too."""
        owners = self._ask(Operations.listeners)(everything=everything)
        return [Listener(address, owner) for address, owner in owners.items()]

    def hold_port(self, port: int) -> None:
        """Listen on a TCP port, and never answer."""
        self._ask(Operations.hold_port)(port=port)

    def free_port(self, port: int) -> None:
        self._ask(Operations.free_port)(port=port)

    def fetch(self, url: str, seconds: float) -> HttpAnswer | NoAnswer:
        """GET a URL from the host, with no proxy and no redirect. The server may keep silent for `seconds`."""
        timeout = 3 * seconds + 10  # It may do so at the connection, at the head and at the body.
        record = self._ask(Operations.fetch, timeout)(url=url, seconds=seconds)
        if "error" in record:
            return NoAnswer(record["error"])
        return HttpAnswer(record["status"], record["body"], record["cut"])

    # Traps

    def trap_api(self, topic: str, rule: TrapRule, path: str, engine: str) -> None:
        """Set a trap for Docker API calls. The first trap starts a proxy at `path` for the socket `engine`."""
        self._ask(Operations.trap_api)(topic=topic, rule=_trap_record(rule), path=path, engine=engine)

    def lift(self, topic: str) -> None:
        """Lift a trap, and let go of any call that it holds."""
        self._ask(Operations.lift)(topic=topic)

    # Only a disposable host has the rest. Steps reach them through `Host`.

    def start_engine(self, image_store: bytes = b"") -> None:
        """Start Docker, after unpacking this archive into its data folder if one is given."""
        self._ask(MachineOperations.start_engine, ENGINE_LIMIT_S)(data=image_store)

    def stop_engine(self) -> None:
        self._ask(MachineOperations.stop_engine, ENGINE_LIMIT_S)()

    def shut_down(self) -> None:
        """End the commands, stop Docker and sync the disks. With systemd, this only begins the shutdown."""
        self._ask(MachineOperations.shut_down, ENGINE_LIMIT_S)()

    def footprint(self) -> FootprintRecord:
        """List what has been written or mounted anywhere on the host, and the units that the tool runs in."""
        return self._ask(MachineOperations.footprint, SEARCH_LIMIT_S)()

    def last_pid(self) -> int:
        return self._ask(MachineOperations.last_pid)()

    def strangers(self) -> dict[int, str]:
        """Say of each stranger of this boot, by its pid, that it is "untouched" or what has happened to it."""
        return dict(self._ask(MachineOperations.strangers)())

    def log_out(self) -> bool:
        """End the account's session, and wait for logind. Return False if there was none. This needs systemd."""
        return self._ask(SystemdOperations.log_out, ENGINE_LIMIT_S)()

    def change_address(self) -> str:
        """Give the uplink another address, and return it. This needs systemd."""
        return self._ask(SystemdOperations.change_address)()

    def add_mount(self, mount_id: str, path: str) -> None:
        """Mount an empty file system there, now and at every boot. This needs systemd."""
        self._ask(SystemdOperations.add_mount)(mount_id=mount_id, path=path)

    def watch_flushes(self) -> None:
        """From now on, notice when a program outside the host syncs the machine's disks."""
        self._ask(MachineOperations.watch_flushes)()

    def cut_power(self, flag: int, sync_first: bool = False) -> bool:
        """Freeze every process and stop the disks dead. `flag` is one of `CUT_FLAGS`.

        Return True if a program outside the host has synced its disks since the host itself last did.
        """
        return self._ask(MachineOperations.cut_power)(flag=flag, sync_first=sync_first)

    def _ask(
        self, operation: Callable[Concatenate[Any, Arguments], Result], timeout: float = CALL_LIMIT_S
    ) -> Callable[Arguments, Result]:
        """Return a function that runs this method of the server on the host. It takes arguments by name.

        It has the method's signature, so mypy checks each call against the server's side.
        """

        def remote(*positional: Any, **arguments: Any) -> Any:
            assert not positional, "an operation's arguments are passed by name"
            data = arguments.pop("data", b"")
            return self.call(operation.__name__, data, timeout, **arguments)

        return remote


def _trap_record(rule: TrapRule) -> TrapRecord:
    return {
        "pattern": rule.pattern,
        "action": rule.action,
        "nth": rule.nth,
        "onward": rule.onward,
        "when": rule.when,
        "kinds": list(rule.kinds),
        "status": rule.status,
        "message": rule.message,
    }


def _notice(header: dict[str, Any], data: bytes) -> Notice:
    match header["event"]:
        case "stdout":
            return Printed("stdout", data)
        case "stderr":
            return Printed("stderr", data)
        case "done":
            holders = [Process(**record) for record in header["holders"]]
            return Done(header["code"], header["timed_out"], header["exit_s"], holders)
        case "closed":
            return Closed()
        case "sprung":
            return Sprung(header["call"])
        case "lost":
            return Lost(header["reason"])
        case other:
            raise ValueError(f"unknown notice '{other}'")
