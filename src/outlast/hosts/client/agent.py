"""The typed client of a host's agent."""

from __future__ import annotations

import dataclasses
import functools
import inspect
import io
import json
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import IO, Any, Concatenate, NamedTuple, ParamSpec, TypeVar, cast

from outlast.agent.finder import Strand
from outlast.agent.machine.engine import FirstImage
from outlast.agent.machine.operations import MachineOperations
from outlast.agent.machine.systemd_operations import SystemdOperations
from outlast.agent.messages import (
    FileChanges,
    FootprintRecord,
    TrapRecord,
)
from outlast.agent.operations import Operations
from outlast.hosts.client.channel import Channel
from outlast.model.commands import Closed, Done, Invocation, Lost, Notice, Printed, Sprung, TrapRule
from outlast.model.files import FileInfo
from outlast.model.http import HttpAnswer, NoAnswer
from outlast.model.logins import Session
from outlast.model.processes import Listener, Process
from outlast.model.units import Unit

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

CALL_LIMIT_S = 60
SURVEY_LIMIT_S = 120
ENGINE_LIMIT_S = 240
SEARCH_LIMIT_S = 300
FILL_LIMIT_S = 600
REPORT_MARGIN_S = 30  # How long after a command's own limit the agent may take to answer.


class Finished(NamedTuple):
    """The outcome of a helper command."""

    code: int  # It is 127 if the command could not start or ran out of time.
    output: str  # Both of its streams.


def _remote(
    operation: Callable[Concatenate[Any, Arguments], Result], limit_s: float = CALL_LIMIT_S
) -> Callable[Concatenate[Agent, Arguments], Result]:
    """A method that runs this method of the server on the host. It has the same signature, so mypy checks each call."""
    signature = inspect.signature(operation)

    @functools.wraps(operation)
    def method(agent: Agent, /, *positional: Arguments.args, **named: Arguments.kwargs) -> Any:
        arguments = signature.bind(agent, *positional, **named).arguments
        del arguments["self"]
        data = arguments.pop("data", b"")
        return agent._request(operation.__name__, arguments, data, limit_s)

    return method


class Agent(Channel):
    """Has one method for each operation of `outlast.agent.operations`. Any thread may call them.

    A method raises `Refused` if the operation fails on the host, and `HostLost` if the agent has gone or does not
    answer in time. An agent lasts for one boot.

        agent.write("/tmp/note", b"hello")
        assert agent.scan(["/tmp/note"])["/tmp/note"].size == 5
    """

    # These give what the operation gives. The methods below convert to and from the types of `outlast.model`.
    hello = _remote(Operations.hello)
    account = _remote(Operations.account)
    restore_session = _remote(Operations.restore_session, SURVEY_LIMIT_S)
    survey = _remote(Operations.survey, SURVEY_LIMIT_S)
    take_lease = _remote(Operations.take_lease)
    keep_lease = _remote(Operations.keep_lease)
    read = _remote(Operations.read)
    write = _remote(Operations.write)
    remove = _remote(Operations.remove)
    link = _remote(Operations.link)
    resolve = _remote(Operations.resolve)
    resolve_each = _remote(Operations.resolve_each)
    which = _remote(Operations.which)
    size = _remote(Operations.size)
    exists = _remote(Operations.exists)
    owner = _remote(Operations.owner)
    disk_of = _remote(Operations.disk_of)
    fill = _remote(Operations.fill, FILL_LIMIT_S)
    unfill = _remote(Operations.unfill)
    signal = _remote(Operations.signal)
    awaited_lock = _remote(Operations.awaited_lock)
    end = _remote(Operations.end)
    open_terminal = _remote(Operations.open_terminal)
    type = _remote(Operations.type)
    open_files = _remote(Operations.open_files)
    mapped_files = _remote(Operations.mapped_files)
    inside = _remote(Operations.inside)
    kill = _remote(Operations.kill)
    kill_marked = _remote(Operations.kill_marked)
    failed_units = _remote(Operations.failed_units)
    any_listens = _remote(Operations.any_listens)
    hold_port = _remote(Operations.hold_port)
    free_port = _remote(Operations.free_port)
    lift = _remote(Operations.lift)

    def __init__(self, reader: IO[bytes], writer: IO[bytes], stretch: int = 1) -> None:
        super().__init__(reader, writer, stretch)
        self._scanned: dict[str, dict[str, FileInfo]] = {}
        self._scanning = threading.Lock()
        self.facts = self.hello()
        self.boot_id = self.facts["boot_id"]
        self.user = self.facts["user"]
        self.python = self.facts["python"]  # The path of the interpreter that runs the agent.

    def subscribe(self, listener: Callable[[Notice], None]) -> str:
        """Return a new topic, whose notices go to `listener`.

        The listener runs on the thread that receives, so it must not call the agent.
        """
        return self._listen(lambda header, data: listener(_notice(header, data)))

    def session(self) -> Session:
        """Describe the login that the agent lives in."""
        return Session(**self._ask(Operations.session, SURVEY_LIMIT_S)())

    def scan(self, roots: Iterable[str], ignore: Iterable[str] = ()) -> dict[str, FileInfo]:
        """Describe every file at or below `roots`, by path. `ignore` has glob patterns of paths to leave out."""
        return _with_changes({}, self._ask(Operations.scan)(roots=list(roots), ignore=list(ignore)))

    def scan_again(self, roots: list[str], ignore: list[str]) -> dict[str, FileInfo]:
        """Like `scan`, for paths that are looked at again and again. A file that is as it was is the same object."""
        key = repr((roots, ignore))
        with self._scanning:
            changes = self._ask(Operations.scan_again)(roots=roots, ignore=ignore)
            return dict(_with_changes(self._scanned.setdefault(key, {}), changes))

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

    def sync(self, timeout: float = CALL_LIMIT_S) -> None:
        """Make every write so far safe from a power cut."""
        self._ask(Operations.sync, timeout)()

    def run(self, argv: list[str], env: dict[str, str] | None = None, limit: float = 60) -> Finished:
        """Run a helper command of Outlast's own, and wait for it. The tool's commands go through `spawn`."""
        ask = self._ask(Operations.run, limit + REPORT_MARGIN_S)
        return Finished(*ask(argv=argv, env=env, limit=limit * self.stretch))

    def spawn(self, topic: str, invocation: Invocation, traps: Mapping[str, TrapRule]) -> int:
        """Start a command, and return its pid. Its notices go to `topic`.

        `traps` has the traps for its system calls, each under the topic that hears of it.
        """
        return self._ask(Operations.spawn)(
            topic=topic,
            argv=invocation.argv,
            env=invocation.env,
            cwd=invocation.cwd,
            limit=invocation.limit and invocation.limit * self.stretch,
            until_closed=invocation.until_closed,
            traps={name: _trap_record(rule) for name, rule in traps.items()},
            identity="login" if invocation.logs_in else "unit",
            tty=invocation.tty,
            is_glue=invocation.owner == "glue",
            data=invocation.stdin.encode(errors="surrogateescape"),
        )

    def holders(self, topic: str) -> list[Process]:
        """Return the processes that hold a command's output pipes open."""
        return [Process(**record) for record in self._ask(Operations.holders)(topic=topic)]

    def processes(self, everything: bool = False) -> list[Process]:
        """Return what the commands have started or, with `everything`, all processes but the agent's own."""
        return [Process(**record) for record in self._ask(Operations.processes)(everything=everything)]

    def unit(self, name: str, account: str | None = None) -> Unit:
        """Describe a unit of the system, or of this account's manager. Nobody is logged in for it."""
        return Unit(**self._ask(Operations.unit)(name=name, account=account))

    def listeners(self, everything: bool = False) -> list[Listener]:
        """Return what the commands' processes listen on and, with `everything`, every other TCP port too."""
        owners = self._ask(Operations.listeners)(everything=everything)
        return [Listener(address, owner) for address, owner in owners.items()]

    def fetch(self, url: str, seconds: float) -> HttpAnswer | NoAnswer:
        """GET a URL from the host, with no proxy and no redirect. The server may keep silent for `seconds`."""
        timeout = 3 * seconds + 10  # It may do so at the connection, at the head and at the body.
        record = self._ask(Operations.fetch, timeout)(url=url, seconds=seconds * self.stretch)
        if "error" in record:
            return NoAnswer(record["error"])
        return HttpAnswer(record["status"], record["body"], record["cut"])

    def trap_api(self, topic: str, rule: TrapRule, path: str, engine: str) -> None:
        """Set a trap for Docker API calls. The first trap starts a proxy at `path` for the socket `engine`."""
        self._ask(Operations.trap_api)(topic=topic, rule=_trap_record(rule), path=path, engine=engine)

    # Only a disposable host has the rest. Steps reach them through `Host`.

    def boot_engine(self, image: FirstImage) -> None:
        """Start Docker at the beginning of a boot, or leave it dormant if it has never run on these disks."""
        self._ask(MachineOperations.boot_engine, ENGINE_LIMIT_S)(data=image.archive, import_query=image.import_query)

    def can_watch(self) -> bool:
        """Whether the kernel lets system calls be watched on this host."""
        return self._ask(MachineOperations.can_watch, ENGINE_LIMIT_S)()

    def trap_daemons(self, topic: str, rule: TrapRule) -> None:
        """Set a trap for the file changes of every process of the tool, whatever has started it."""
        self._ask(MachineOperations.trap_daemons)(topic=topic, rule=_trap_record(rule))

    def is_engine_dormant(self) -> bool:
        return self._ask(MachineOperations.is_engine_dormant, ENGINE_LIMIT_S)()

    def wake_engine(self) -> None:
        self._ask(MachineOperations.wake_engine, ENGINE_LIMIT_S)()

    def start_engine(self) -> None:
        self._ask(MachineOperations.start_engine, ENGINE_LIMIT_S)()

    def stop_engine(self) -> None:
        self._ask(MachineOperations.stop_engine, ENGINE_LIMIT_S)()

    def shut_down(self) -> None:
        """End the commands, stop Docker and sync the disks. With systemd, this only begins the shutdown."""
        self._ask(MachineOperations.shut_down, ENGINE_LIMIT_S)()

    def footprint(self) -> FootprintRecord:
        """List what has been written or mounted anywhere on the host, and the units that the tool runs in."""
        return self._ask(MachineOperations.footprint, SEARCH_LIMIT_S)()

    def sync_files(self, globs: list[str]) -> None:
        self._ask(MachineOperations.sync_files)(globs=globs)

    def pack(self, globs: list[str]) -> bytes:
        return self._ask(MachineOperations.pack)(globs=globs)

    def put_back(self, globs: list[str], archive: bytes) -> None:
        self._ask(MachineOperations.put_back)(globs=globs, data=archive)

    def last_pid(self) -> int:
        return self._ask(MachineOperations.last_pid)()

    def strangers(self) -> dict[int, str]:
        """Say of each stranger of this boot, by its pid, that it is "untouched" or what has happened to it."""
        return dict(self._ask(MachineOperations.strangers)())

    def time_of_day(self) -> float:
        return self._ask(MachineOperations.time_of_day)()

    def time_asleep(self) -> float:
        """This grows by the length of each suspend."""
        return self._ask(MachineOperations.time_asleep)()

    def move_clock(self, seconds: float) -> None:
        self._ask(MachineOperations.move_clock)(seconds=seconds)

    def suspend(self) -> None:
        """Suspend the host's guest, and return when something else has woken it."""
        self._ask(MachineOperations.suspend)()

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
        self, operation: Callable[Concatenate[Any, Arguments], Result], limit_s: float = CALL_LIMIT_S
    ) -> Callable[Arguments, Result]:
        return functools.partial(_remote(operation, limit_s), self)


def _with_changes(files: dict[str, FileInfo], packed: bytes) -> dict[str, FileInfo]:
    """Bring `files` up to date with what `Scanner.changes` has given."""
    reader = io.BytesIO(packed)
    changes: FileChanges = json.loads(reader.readline())
    texts = {file.sha256: file.text for file in files.values()} if changes["changed"] else {}
    texts |= {digest: reader.read(size).decode(errors="replace") for digest, size in changes["texts"].items()}
    for path, record in changes["changed"].items():
        files[path] = FileInfo(**record, text=texts.get(record.get("sha256")))
    for path in changes["gone"]:
        del files[path]
    return files


def _trap_record(rule: TrapRule) -> TrapRecord:
    return cast(TrapRecord, dataclasses.asdict(rule))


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
            return Sprung(**{key: value for key, value in header.items() if key not in ("topic", "event")})
        case "lost":
            return Lost(header["reason"])
        case other:
            raise ValueError(f"unknown notice '{other}'")
