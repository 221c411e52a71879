"""The shapes of the JSON that the agent and the harness exchange.

The agent cannot import `outlast.model`, so these are plain dictionaries, which `outlast.hosts.client.agent` converts.
"""

from __future__ import annotations

from typing import Literal, TypedDict

FileKind = Literal["file", "directory", "link", "socket", "special file"]


# A command runs in a login session, or as a unit would, with nobody logged in.
Identity = Literal["login", "unit"]


class UnitRecord(TypedDict):
    exists: bool
    active: str
    enabled: bool


class Greeting(TypedDict):
    boot_id: str
    python: str
    uid: int
    user: str
    machine: str
    pid_namespace: int


class _AnyFile(TypedDict):
    kind: FileKind
    mode: str


class FileContent(TypedDict, total=False):
    size: int  # Only a regular file has a size and a digest.
    sha256: str
    is_database: bool  # Only a SQLite file has this.


class FileRecord(_AnyFile, FileContent, total=False):
    target: str  # Only a link has this.


class FileChanges(TypedDict):
    changed: dict[str, FileRecord]
    gone: list[str]
    texts: dict[str, int]  # These are the digests and sizes of the small files whose content no file had before.


class ProcessRecord(TypedDict):
    pid: int
    parent: int
    state: str
    started: int
    command: str


class TrapRecord(TypedDict):
    """See `outlast.model.commands.TrapRule` for what each key means."""

    pattern: str
    action: Literal["hold", "fail", "drop", "note"]
    nth: int
    onward: bool
    once_per_kind: bool
    when: Literal["before", "after"]
    kinds: list[str]
    in_helpers: bool
    in_daemons: bool
    notes_circumstances: bool
    status: int
    message: str


class FetchRecord(TypedDict, total=False):
    """It has either `error` or the other three keys."""

    error: str
    status: int
    body: str
    cut: bool


class AccountRecord(TypedDict):
    user: str
    home: str
    path: str


class SessionRecord(TypedDict):
    env: dict[str, str]
    has_manager: bool
    lingers: bool
    services: list[str]


class GpuRecord(TypedDict):
    name: str
    driver: str
    memory_mib: int | None


class SurveyRecord(TypedDict):
    architecture: str
    os: str
    gpus: list[GpuRecord]
    nvidia_hook: bool
    network: bool
    busybox: str | None
    systemd: bool


class CleanupCommand(TypedDict):
    argv: list[str]
    env: dict[str, str]


class _AnyLease(TypedDict):
    token: str
    owner: str  # Who holds the lease, in words.
    work: str  # The folder of the owner's files.
    labels: list[dict[str, str]]  # Each is a selector of Docker objects that are the owner's.
    commands: list[CleanupCommand]  # These are run only if the owner has died.


class LeaseRecord(_AnyLease, total=False):
    """Who holds a runner, and what has to be undone after them. It is stored on the runner."""

    names: list[str]  # Each is a pattern for the names of Docker objects that are the owner's.
    engine_stopped: bool
    did_not_linger: bool
    filled: list[str]  # The folders whose disks were filled.
    away_until: float  # Until this time the lease holds with no connection, as during a reboot.


class LeaseAnswer(TypedDict):
    taken: bool
    record: LeaseRecord | None  # The record of the last owner, who may be the caller, alive or dead.
    folder: str


class FootprintRecord(TypedDict):
    files: dict[str, str]  # Each file that has been written, with a text that changes whenever it does.
    links: dict[str, str]  # Each symbolic link that has been made, with its target.
    mounts: list[str]
    units: list[str]  # The tool's processes run in these systemd units.
