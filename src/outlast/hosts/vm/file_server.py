"""Serving the machine's files to a guest, in the reading half of the protocol 9P2000.L.

QEMU has a server of its own, which does not do here. It shows the whole of a folder or nothing, and Linux cannot use
its device again after a suspend. This one is reached over the guest's network, and has no request that writes.

QEMU starts it when the guest connects, with that connection as its standard input.
"""

from __future__ import annotations

import contextlib
import errno
import itertools
import json
import os
import socket
import stat
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from outlast.hosts.vm.view import View

READS_FILE = "reads.jsonl"  # Each line has "opened" or "looked_up", and a path.
LARGEST_MESSAGE = 512 << 10
HEAD = struct.Struct("<IBH")  # A message starts with its size, its kind and a tag. A reply's kind is one higher.
QID = struct.Struct("<BIQ")  # This names a file by its kind, its version and a number.
QID_KINDS = {stat.S_IFDIR: 0x80, stat.S_IFLNK: 0x02}
ERROR = 7
BASIC_ATTRIBUTES = 0x7FF
BLOCK = 4096


@dataclass
class _File:
    """The guest refers to one of these by a number of its own choice, the fid."""

    path: str
    status: os.stat_result
    entries: list[bytes] = field(default_factory=list)  # If it is a folder that is being read, these are its own.


class FileServer:
    def __init__(self, view: View, log: IO[str]) -> None:
        self._view = view
        self._log = log
        self._logged: set[tuple[str, str]] = set()
        self._files: dict[int, _File] = {}
        self._numbers: dict[object, int] = {}
        self._requests: dict[int, Callable[[bytes], bytes]] = {
            8: self._statfs,
            12: self._open,
            22: self._read_link,
            24: self._attributes,
            30: self._extended_attribute,
            40: self._read_folder,
            50: lambda _: b"",  # fsync
            52: lambda _: b"\0",  # A lock is granted. The guest's kernel keeps its own processes apart.
            100: lambda _: struct.pack("<I", LARGEST_MESSAGE) + _string("9P2000.L"),
            104: self._attach,
            108: lambda _: b"",  # A request that the guest takes back has been answered already.
            110: self._walk,
            116: self._read,
            120: self._forget,
        }

    def serve(self, connection: socket.socket) -> None:
        """Answer each request in turn, until the guest has gone."""
        with connection.makefile("rb") as reader, contextlib.suppress(ConnectionError):
            while len(head := reader.read(HEAD.size)) == HEAD.size:
                size, kind, tag = HEAD.unpack(head)
                reply_kind, reply = self._answer(kind, reader.read(size - HEAD.size))
                connection.sendall(HEAD.pack(HEAD.size + len(reply), reply_kind, tag) + reply)

    def _answer(self, kind: int, request: bytes) -> tuple[int, bytes]:
        try:
            if kind not in self._requests:
                raise OSError(errno.EROFS, "the machine's files can only be read")
            return kind + 1, self._requests[kind](request)
        except OSError as error:
            return ERROR, struct.pack("<I", error.errno or errno.ENOENT)

    def _attach(self, request: bytes) -> bytes:
        root = self._files[_fid(request)] = _File("/", os.lstat("/"))
        return self._qid(root)

    def _walk(self, request: bytes) -> bytes:
        """The guest follows links itself. So none is followed here, where it could lead out of the view."""
        fid, new_fid, count = struct.unpack_from("<IIH", request)
        path, status, qids, offset = self._files[fid].path, self._files[fid].status, [], 10
        for _ in range(count):
            (length,) = struct.unpack_from("<H", request, offset)
            name = os.fsdecode(request[offset + 2 : offset + 2 + length])
            offset += 2 + length
            if "/" in name or not stat.S_ISDIR(status.st_mode):
                raise OSError(errno.ENOTDIR, path)
            path = os.path.normpath(os.path.join(path, name))
            status = self._view.status_of(path)
            self._note("looked_up", path)
            qids.append(self._qid(_File(path, status)))
        self._files[new_fid] = _File(path, status)
        return struct.pack("<H", count) + b"".join(qids)

    def _open(self, request: bytes) -> bytes:
        fid, flags = struct.unpack_from("<II", request)
        if flags & os.O_ACCMODE != os.O_RDONLY:
            raise OSError(errno.EROFS, "the machine's files can only be read")
        self._note("opened", self._files[fid].path)
        return self._qid(self._files[fid]) + struct.pack("<I", 0)

    def _read(self, request: bytes) -> bytes:
        """The file is opened for each read, because a guest may keep more open than a process can."""
        fid, offset, count = struct.unpack_from("<IQI", request)
        if not stat.S_ISREG(self._files[fid].status.st_mode):
            raise OSError(errno.EINVAL, "only a plain file can be read")
        descriptor = os.open(self._files[fid].path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            return _counted(os.pread(descriptor, count, offset))
        finally:
            os.close(descriptor)

    def _read_folder(self, request: bytes) -> bytes:
        """An offset is the number of entries that the guest has had."""
        fid, offset, room = struct.unpack_from("<IQI", request)
        folder = self._files[fid]
        if offset == 0:
            folder.entries = self._entries_of(folder)
        rest = folder.entries[offset:]
        sizes = itertools.takewhile(lambda size: size <= room, itertools.accumulate(map(len, rest)))
        return _counted(b"".join(rest[: len(list(sizes))]))

    def _entries_of(self, folder: _File) -> list[bytes]:
        if not stat.S_ISDIR(folder.status.st_mode):
            raise OSError(errno.ENOTDIR, folder.path)
        found = {".": folder, "..": folder}
        for name in os.listdir(folder.path) if os.access(folder.path, os.R_OK) else []:
            with contextlib.suppress(OSError):
                path = os.path.join(folder.path, name)
                found[name] = _File(path, self._view.status_of(path))
        return [
            self._qid(file) + struct.pack("<QB", number, stat.S_IFMT(file.status.st_mode) >> 12) + _string(name)
            for number, (name, file) in enumerate(found.items(), 1)
        ]

    def _read_link(self, request: bytes) -> bytes:
        return _string(os.readlink(self._files[_fid(request)].path))

    def _attributes(self, request: bytes) -> bytes:
        file = self._files[_fid(request)]
        status = file.status
        owner = struct.pack("<III", status.st_mode, status.st_uid, status.st_gid)
        sizes = struct.pack("<5Q", status.st_nlink, status.st_rdev, status.st_size, BLOCK, status.st_blocks)
        moments = (status.st_atime_ns, status.st_mtime_ns, status.st_ctime_ns, 0, 0)
        times = b"".join(struct.pack("<qQ", *divmod(moment, 10**9)) for moment in moments)
        return struct.pack("<Q", BASIC_ATTRIBUTES) + self._qid(file) + owner + sizes + times

    def _extended_attribute(self, _: bytes) -> bytes:
        raise OSError(errno.EOPNOTSUPP, "no extended attribute is served")

    def _statfs(self, _: bytes) -> bytes:
        return struct.pack("<II6QI", 0x01021997, BLOCK, 1, 0, 0, 1, 0, 0, 255)

    def _forget(self, request: bytes) -> bytes:
        self._files.pop(_fid(request), None)
        return b""

    def _qid(self, file: _File) -> bytes:
        """The guest keeps what it has read by this number. An inode's own would not do, since those are used again."""
        status = file.status
        identity = file.path if stat.S_ISDIR(status.st_mode) else (status.st_dev, status.st_ino, status.st_ctime_ns)
        number = self._numbers.setdefault(identity, len(self._numbers) + 1)
        return QID.pack(QID_KINDS.get(stat.S_IFMT(status.st_mode), 0), 1, number)

    def _note(self, how: str, path: str) -> None:
        if (how, path) not in self._logged:
            self._logged.add((how, path))
            print(json.dumps([how, path]), file=self._log, flush=True)


def _fid(request: bytes) -> int:
    return int.from_bytes(request[:4], "little")


def _string(text: str) -> bytes:
    encoded = os.fsencode(text)
    return struct.pack("<H", len(encoded)) + encoded


def _counted(data: bytes) -> bytes:
    return struct.pack("<I", len(data)) + data


def main() -> None:
    """Call this in the guest's folder."""
    with socket.socket(fileno=0) as connection, open(READS_FILE, "a") as log:
        connection.setblocking(True)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        FileServer(View(Path.cwd()), log).serve(connection)
