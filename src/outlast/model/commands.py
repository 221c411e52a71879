"""Commands and traps as the harness asks for them, and the notices that a host sends about them."""

from __future__ import annotations

import dataclasses
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, get_args

from outlast.model.processes import Process

COMMAND_LIMIT_S = 120

Stream = Literal["stdout", "stderr"]
FileChange = Literal[
    "create",
    "write",
    "allocate",
    "truncate",
    "chmod",
    "rename",
    "unlink",
    "mkdir",
    "rmdir",
    "link",
    "symlink",
    "mmap",
    "msync",
]
Sync = Literal["fsync", "syncfs", "sync"]
# A "flock" is any lock that is taken on an open file, and a "lock" is an attempt at one that another process holds.
SystemCall = Literal[FileChange, Sync, "exec", "flock", "lock"]
FILE_CHANGES: tuple[FileChange, ...] = get_args(FileChange)
SYNCS: tuple[Sync, ...] = get_args(Sync)
# Whose doing a command is. It is unknown for another program among a verb's commands, if the profile does not say.
Owner = Literal["tool", "glue", "unknown"]


@dataclass(frozen=True)
class Invocation:
    argv: list[str]
    env: dict[str, str]
    cwd: str
    stdin: str = ""
    limit: float | None = COMMAND_LIMIT_S  # After this many seconds its whole process tree is ended.
    until_closed: bool = False  # If true, the limit also covers the closing of its output pipes.

    sudo: bool = False
    tty: bool = False  # If true, it runs on a terminal, on which `stdin` is typed.
    logs_in: bool = True  # If false, an account's command runs as a unit would, with nobody logged in.
    # For a verb of several commands, these run first, and `limit` covers them all.
    earlier: tuple[Invocation, ...] = ()
    own_limit: float | None = None  # This is a further limit, on one of those commands alone.
    owner: Owner = "tool"
    # For a command of the tool, these are the verb, or else its first argument, and the instance that it is for.
    verb: str | None = None
    instance: str = ""
    value: str | None = None  # It is a `data.put`, which is to store this in the instance.

    @property
    def parts(self) -> list[Invocation]:
        """The commands in the order in which they run."""
        return [*self.earlier, dataclasses.replace(self, earlier=())]

    @property
    def is_all_glue(self) -> bool:
        return all(part.owner == "glue" for part in self.parts)

    def each(self, change: Callable[[Invocation], Invocation]) -> Invocation:
        """Make the same change to each of its commands."""
        *earlier, last = map(change, self.parts)
        return dataclasses.replace(last, earlier=tuple(earlier))

    def __str__(self) -> str:
        return " && ".join(shlex.join(["sudo", *part.argv] if part.sudo else part.argv) for part in self.parts)


@dataclass(frozen=True)
class TrapRule:
    """Which Docker API calls or system calls a trap catches, and what happens to them."""

    pattern: str  # A regular expression for the whole call, such as "POST /containers/create" or "write /a/b".
    action: Literal["hold", "fail", "drop", "note"] = "hold"
    nth: int = 1
    onward: bool = False  # If true, every matching call after the nth is caught too.
    once_per_kind: bool = False  # With `onward`, only the first of each kind of system call is.
    when: Literal["before", "after"] = "before"  # Whether the engine acts on an API call first.
    kinds: tuple[SystemCall, ...] = ()  # The system calls to watch.
    in_helpers: bool = False  # If true, the calls that a profile's helper makes are caught too.
    in_daemons: bool = False  # If true, it catches the tool's other processes, and those that have left its command.
    notes_circumstances: bool = False  # If true, `dies_of_ctrl_c` and `follows_a_pid` are found out.
    status: int = 500  # The HTTP status of an API call that is made to fail.
    message: str = ""


@dataclass(frozen=True)
class Printed:
    """A command wrote to one of its pipes. What a terminal shows counts as stdout."""

    stream: Stream
    data: bytes


@dataclass(frozen=True)
class Done:
    """A command has exited, or was ended at its limit."""

    code: int | None  # It is negative if a signal killed the command.
    timed_out: bool
    exit_s: float | None  # How long the command took to exit, or None if it had not by its limit.
    holders: list[Process]  # The processes that still held its output pipes.


@dataclass(frozen=True)
class Closed:
    """No process holds a command's output pipes any more."""


@dataclass(frozen=True)
class Sprung:
    """A trap has caught a call."""

    call: str
    pid: int
    program: str
    source: str = ""  # This and the rest are as in `Traced`.
    is_synced: bool = False
    is_exchange: bool = False
    dies_of_ctrl_c: bool = False
    follows_a_pid: bool = True
    size: int = 0
    search_path: str | None = None  # An exec gives the new program this PATH.
    in_daemon: bool = False  # Only a trap that waits for either a command or a daemon says this.


@dataclass(frozen=True)
class Lost:
    """The agent has gone, so no more notices will come."""

    reason: str


Notice = Printed | Done | Closed | Sprung | Lost
