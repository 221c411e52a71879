"""Noting which of the machine's files a boot has used, so that a sweep can tell later whether its build has changed.

A host sees the machine through overlays that are new at each boot, and the kernel tells two things about them.

- fanotify reports each file and folder that is opened, by any process. It holds nothing up.
- An overlay's cache of names has whatever was looked up. That adds the links that were followed, the folders that were
  searched, the files of which only the date was asked, and what a container has read under another path.
"""

from __future__ import annotations

import contextlib
import errno
import json
import os
import select
import socket
import stat
import struct

from .. import linux
from ..files import is_within
from . import shown
from .name_cache import cached_paths

FAN_CLOEXEC_NONBLOCK_UNLIMITED = 0x1 | 0x2 | 0x10 | 0x20
FAN_MARK_ADD, FAN_MARK_MOUNT, FAN_MARK_IGNORED, FAN_MARK_FILESYSTEM = 0x1, 0x10, 0x20, 0x100
FAN_OPEN, FAN_ONDIR = 0x20, 0x40000000
EVENT = struct.Struct("=16xi4x")  # This is the descriptor in `struct fanotify_event_metadata`.
EVENTS_AT_ONCE = 256
SYS_OPEN_TREE = 428
OPEN_TREE_CLONE = 1
AT_FDCWD = -100
OVERLAY_MAGIC_NUMBER = 0x794C7630
LONGEST_MESSAGE = 8192


class Reads:
    """The parent of the host's PID 1 makes this before it leaves the machine's mounts, and PID 1 inherits it."""

    def __init__(self, log: str, homes: list[str]) -> None:
        self._not_the_machines = {*homes, *shown.FRESH, *shown.KERNELS}
        self._log = os.open(log, os.O_WRONLY | os.O_APPEND)
        self._machine = os.open("/", os.O_PATH)
        self._own_descriptors = os.open("/proc/self/fd", os.O_PATH)
        self._events = linux.call("fanotify_init", FAN_CLOEXEC_NONBLOCK_UNLIMITED, os.O_RDONLY | os.O_NONBLOCK)
        self._receiver, self._sender = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._opened: dict[str, bool] = {}  # This says of each path whether the machine had it at the time.

    def watch(self, mounts: dict[str, str]) -> None:
        """PID 1 calls this with each path at which the host has files of the machine, and where that is mounted now."""
        with contextlib.suppress(OSError):  # The root comes last, and without it the boot counts as unknown.
            for path, point in sorted(mounts.items(), reverse=True):
                is_overlay = linux.magic_number(point) == OVERLAY_MAGIC_NUMBER
                flags = FAN_MARK_ADD | (FAN_MARK_FILESYSTEM if is_overlay else FAN_MARK_MOUNT)
                linux.call("fanotify_mark", self._events, flags, FAN_OPEN | FAN_ONDIR, AT_FDCWD, point)
                # This copy of the mount has nothing mounted on it, and the host can neither see nor remove it.
                tree = linux.call("syscall", SYS_OPEN_TREE, AT_FDCWD, point, OPEN_TREE_CLONE)
                socket.send_fds(self._sender, [os.fsencode(path)], [tree])
                os.close(tree)
        for descriptor in (self._log, self._machine, self._own_descriptors, self._events):
            os.close(descriptor)
        self._sender.close()
        self._receiver.close()

    def follow(self, first_pid: int) -> None:
        """Return when the boot has ended. Its line is then in the log, unless something could not be told."""
        self._sender.close()
        trees = {}
        while (message := socket.recv_fds(self._receiver, LONGEST_MESSAGE, 1))[0]:
            trees[os.fsdecode(message[0])] = message[1][0]
        with contextlib.suppress(OSError, KeyError):
            os.fchdir(self._machine)  # From here on, a relative path is the machine's.
            end = os.pidfd_open(first_pid)
            while end not in select.select([self._events, end], [], [])[0]:
                self._take_events()
            self._take_events()
            looked_up = cached_paths(trees, self._not_the_machines)
            opened = [path for path, is_there in self._opened.items() if is_there and self._is_shown(path, trees)]
            os.write(self._log, json.dumps({"opened": opened, "looked_up": looked_up}).encode() + b"\n")
        os.close(self._events)

    def _take_events(self) -> None:
        while True:
            try:
                events = os.read(self._events, EVENT.size * EVENTS_AT_ONCE)
            except BlockingIOError:
                return
            except OSError as error:
                if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
                    raise
                continue  # The file could not be opened again, as when it is the host's own and the power is cut.
            for (file,) in EVENT.iter_unpack(events):
                path = os.readlink(str(file), dir_fd=self._own_descriptors)
                if path not in self._opened:
                    self._opened[path] = os.path.lexists(f".{path}")
                if self._opened[path] and stat.S_ISREG(os.fstat(file).st_mode):
                    # Once is enough, so the kernel need not report this file again.
                    linux.call("fanotify_mark", self._events, FAN_MARK_ADD | FAN_MARK_IGNORED, FAN_OPEN, file, None)
                os.close(file)

    def _is_shown(self, path: str, trees: dict[str, int]) -> bool:
        is_hidden = any(is_within(path, top) for top in self._not_the_machines)
        return not is_hidden or any(is_within(path, top) for top in trees if top != "/")
