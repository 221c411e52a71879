"""Saying what a watched call is about to do, as a kind of change and a path."""

from __future__ import annotations

import mmap
import os
import re
import stat
from collections.abc import Callable
from typing import NamedTuple

from . import daemons, locks, processes
from .caller import OWN_DESCRIPTOR, Caller
from .calls import CALLS, MAKING_KINDS, SystemCall

FCNTL_LOCKS = (6, 7, 37, 38)  # These are F_SETLK and F_OFD_SETLK, each with and without waiting.
RENAME_EXCHANGE = 2
MOST_BUFFERS = 16  # Of one call, no more than these are measured.
RWF_SYNCS = 2 | 4  # These are RWF_DSYNC and RWF_SYNC.
FOLLOWING_KINDS = ("create", "truncate", "chmod")  # On a symbolic link, these change the file that it leads to.
UNNAMED = re.compile(r"(.*)/#(\d+) \(deleted\)", re.DOTALL)  # This is how /proc shows a file made with O_TMPFILE.

Locate = Callable[[str], str]  # It says where the host has a path of the caller's.


class Sighting(NamedTuple):
    kind: str
    subject: str  # This is a path, or the command line of an exec.
    source: str = ""  # A rename moves this path, and a link gives a name to this unnamed file.
    is_exchange: bool = False  # The rename also moves `subject` to `source`.


class Sightings:
    """One for each watch.

    A file that is made with O_TMPFILE has no name until it is linked. Until then it is called `#1`, `#2` and so on, in
    the folder that it was made for, because its inode's number would differ from run to run.
    """

    def __init__(self) -> None:
        self._unnamed: dict[str, int] = {}  # These are those numbers, by what /proc calls each file.
        self._linked_in: dict[str, str] = {}  # These are the folders in which such files have got their names.

    def of(self, caller: Caller, call: SystemCall, locate: Locate) -> Sighting | None:
        """Return None if the call can do nothing to a file."""
        try:
            if call.path_at is None:
                path = self._without_a_path(caller, call, locate)
            elif call.kind == "exec":
                return Sighting("exec", " ".join(caller.strings(call.path_at)))
            else:
                return self._with_a_path(caller, call, call.path_at, locate)
        except (OSError, OverflowError):
            return None  # The call names a file or an address that is not there, and the kernel will say so.
        return Sighting(call.kind, path) if path else None

    def _without_a_path(self, caller: Caller, call: SystemCall, locate: Locate) -> str:
        """The file that a call names by a descriptor or an address. It is empty if the call is of no interest."""
        pid, arguments = caller.pid, caller.arguments
        if call.kind == "sync":
            return locate("/")
        if call.kind == "msync":
            return next((locate(path) for span, path in daemons.mappings(pid).items() if arguments[0] in span), "")
        if call.kind == "mmap" and not arguments[2] & mmap.PROT_WRITE:
            return ""
        if call.numbers == CALLS["fcntl"].numbers and arguments[1] not in FCNTL_LOCKS:
            return ""
        descriptor = caller.descriptor(call.descriptor_at)
        if call.kind == "lock" and not locks.is_locked_by_another(pid, descriptor):
            return ""
        return "" if _keeps_the_mode(caller, call, descriptor) else self._name(descriptor, locate)

    def _with_a_path(self, caller: Caller, call: SystemCall, path_at: int, locate: Locate) -> Sighting | None:
        kind = call.kind
        if call.how_at and not caller.word(caller.arguments[call.how_at]) & call.flags:
            return None
        given = caller.string(path_at)
        if kind in FOLLOWING_KINDS and (descriptor := _open_file(caller, call.descriptor_at, given)):
            is_a_change = kind != "create" and not _keeps_the_mode(caller, call, descriptor)
            return Sighting(kind, path) if is_a_change and (path := self._name(descriptor, locate)) else None

        path = _whole_path(caller, call.descriptor_at, given, locate)
        if kind in FOLLOWING_KINDS and os.path.islink(path):
            path = os.path.realpath(path)
        if kind == "rename" and call.source_at:
            source = _whole_path(caller, call.source_at[0], caller.string(call.source_at[1]), locate)
            is_exchange = call is CALLS["renameat2"] and bool(caller.arguments[4] & RENAME_EXCHANGE)
            return Sighting(kind, path, source, is_exchange)
        if not _changes_something(caller, call, path):
            return None
        return Sighting(kind, path, self._unnamed_source(caller, call, path, locate))

    def _unnamed_source(self, caller: Caller, call: SystemCall, path: str, locate: Locate) -> str:
        """If the call gives an unnamed file its first name, return what that has been called until now."""
        if not call.source_at:
            return ""
        descriptor = _open_file(caller, call.source_at[0], caller.string(call.source_at[1]))
        if not descriptor or os.stat(descriptor).st_nlink:
            return ""
        self._linked_in[os.readlink(descriptor)] = os.path.dirname(path)
        return self._name(descriptor, locate)

    def _name(self, descriptor: str, locate: Locate) -> str:
        """The path of an open file. It is empty for a pipe or a socket."""
        shown = os.readlink(descriptor)
        unnamed = UNNAMED.fullmatch(shown)
        if not unnamed:
            return locate(shown) if shown.startswith("/") else ""
        if shown in self._linked_in and os.stat(descriptor).st_nlink:  # /proc never learns the name that it has got.
            with os.scandir(self._linked_in[shown]) as entries:
                if named := next((entry.path for entry in entries if entry.inode() == int(unnamed[2])), None):
                    return named
        number = self._unnamed.setdefault(shown, len(self._unnamed) + 1)
        return locate(f"{unnamed[1]}/#{number}")


def is_a_file(pid: int, descriptor: int) -> bool:
    """A pipe or a socket is not, and nor is a descriptor that is not open."""
    try:
        return os.readlink(f"/proc/{pid}/fd/{descriptor & 0xFFFFFFFF}").startswith("/")
    except OSError:
        return False


def details_of(seen: Sighting, caller: Caller, call: SystemCall) -> dict[str, object]:
    """The keys are fields of `outlast.model.commands.Sprung`."""
    if call.kind == "write":
        return {"size": _size_of(caller, call), "is_synced": _is_synced_write(caller, call)}
    if call.kind == "exec":
        return {"search_path": _search_path_of(caller, call)}
    return {"source": seen.source, "is_exchange": seen.is_exchange}


def _is_synced_write(caller: Caller, call: SystemCall) -> bool:
    """Whether the call returns only once its data is on the disk."""
    if call is CALLS["pwritev2"] and caller.arguments[5] & RWF_SYNCS:
        return True
    info = processes.read_proc(caller.descriptor(call.descriptor_at).removeprefix("/proc/").replace("/fd/", "/fdinfo/"))
    flags = info.partition(b"\nflags:")[2].split()
    return bool(flags) and bool(int(flags[0], 8) & os.O_DSYNC)  # O_SYNC has this bit too.


def _size_of(caller: Caller, call: SystemCall) -> int:
    """How many bytes the call is to write from the caller's memory."""
    if call in (CALLS["write"], CALLS["pwrite64"]):
        return caller.arguments[2]
    if call not in (CALLS["writev"], CALLS["pwritev"], CALLS["pwritev2"]):
        return 0
    lengths = range(caller.arguments[1] + 8, caller.arguments[1] + 16 * min(caller.arguments[2], MOST_BUFFERS), 16)
    try:
        return sum(map(caller.word, lengths))
    except (OSError, OverflowError):
        return 0


def _search_path_of(caller: Caller, call: SystemCall) -> str | None:
    """The PATH that an exec gives the new program. Its variables come after its arguments."""
    assert call.path_at is not None
    try:
        variables = caller.strings(call.path_at + 1)
    except (OSError, OverflowError):
        return None
    return next((each.removeprefix("PATH=") for each in variables if each.startswith("PATH=")), None)


def _open_file(caller: Caller, descriptor_at: int | None, given: str) -> str | None:
    """If the path stands for a file that the caller has open, return a path to its descriptor."""
    if found := OWN_DESCRIPTOR.fullmatch(given):
        return f"/proc/{caller.pid}/{found[1]}"
    return None if given or descriptor_at is None else caller.descriptor(descriptor_at)


def _whole_path(caller: Caller, descriptor_at: int | None, given: str, locate: Locate) -> str:
    """Links are resolved in all but the last part."""
    given = given.rstrip("/")
    whole = given if given.startswith("/") else os.path.join(os.readlink(caller.descriptor(descriptor_at)), given)
    folder, file = os.path.split(locate(whole))
    return os.path.normpath(os.path.join(_resolved(folder), file))


def _resolved(folder: str) -> str:
    """The kernel does this several times as fast as `realpath`, but only for a folder that is there."""
    try:
        descriptor = os.open(folder, os.O_PATH)
    except OSError:
        return os.path.realpath(folder)
    try:
        return os.readlink(f"/proc/self/fd/{descriptor}")
    finally:
        os.close(descriptor)


def _changes_something(caller: Caller, call: SystemCall, path: str) -> bool:
    if call.kind == "lock":
        return locks.is_held(path, is_exclusive_creation=not call.only_looks)
    if call.kind == "create":
        return not os.path.lexists(path) and os.path.isdir(os.path.dirname(path))
    if call.kind in MAKING_KINDS:
        return not os.path.lexists(path)
    is_a_folder = stat.S_ISDIR(os.lstat(path).st_mode)
    if call.kind in ("unlink", "rmdir"):  # Many programs try the one, and then the other.
        return is_a_folder == (call.kind == "rmdir")
    return not _keeps_the_mode(caller, call, path)


def _keeps_the_mode(caller: Caller, call: SystemCall, path: str) -> bool:
    """Whether this is a chmod to the mode that the file has already."""
    if call.mode_at is None:
        return False
    return stat.S_IMODE(caller.arguments[call.mode_at] & 0xFFFF) == stat.S_IMODE(os.stat(path).st_mode)
