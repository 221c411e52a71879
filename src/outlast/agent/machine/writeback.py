"""Keeping Linux before 6.14 from writing a host's disks back early.

Every five seconds, Linux flushes a disk that has more unsynced data than its allowance. The allowance is in proportion
to how much the disk has written lately, so a new or idle disk has none, and a missing fsync would go unnoticed. Linux
6.14 gives every disk a minimum. On older kernels we earn the allowance, by writing a nameless file, the ballast, out
again and again. With cgroup v2 each cgroup has an allowance of its own, and so needs its own ballast.

The kernel's `min_ratio` would do the same, but it would stay set on the machine's loop devices after a SIGKILL, and
Linux 6.1 rounds it down to nothing when two cgroups share it.
"""

from __future__ import annotations

import contextlib
import os
import re
import signal
import socket
import time
from collections.abc import Iterator

from .. import linux

IS_OLD = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 14)
INTERVAL = "/proc/sys/vm/dirty_writeback_centisecs"
NEVER = 24 * 3600 * 100  # With 0, Linux would look at a disk as soon as something is written to it.
BALLAST = bytes(512 << 10)
WRITE_EVERY_S = 1  # The kernel halves its count of a disk's writes every three seconds.
LOOK_EVERY_S = 0.1
KEEP_S = 35  # What a cgroup wrote before it ended is written back by then in any case.
JOIN_LIMIT_S = 2
MOST_DISKS = 8
WAIT_WRITE_WAIT = 7  # These are the flags of sync_file_range(2).


def is_needed() -> bool:
    with open(INTERVAL) as interval:
        return IS_OLD and int(interval.read()) < NEVER


def put_off_for_good() -> None:
    """A guest that hosts share does this, since a ballast for each would take much of its processors."""
    with open(INTERVAL, "w") as interval:
        interval.write(str(NEVER))


def new_ballast(folder: int) -> int:
    """The file belongs to the caller's cgroup, whoever writes it later."""
    file = os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o600, dir_fd=folder)
    write_out(file)
    return file


def write_out(ballast: int) -> None:
    """Unlike fsync, this does not commit the journal, which would save the tool's renames."""
    with contextlib.suppress(OSError):  # The disk may be full, or its power cut.
        os.pwrite(ballast, BALLAST, 0)
        linux.call("sync_file_range", ballast, 0, 0, WAIT_WRITE_WAIT)


class BallastWriter:
    """A process outside the host, where the tool cannot see it, that keeps a ballast for each cgroup on each disk."""

    def __init__(self, top_cgroup: str) -> None:
        self._top_cgroup = top_cgroup
        self._socket, theirs = socket.socketpair()
        with theirs:
            self._pid = linux.fork(lambda: self._run(theirs))

    def begin(self, disks: list[int]) -> None:
        """The host calls this with the top folder of each disk, once they are mounted."""
        with self._socket:
            socket.send_fds(self._socket, [b"."], disks)

    def close(self) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)

    def _run(self, host: socket.socket) -> None:
        # It must not hold the channel to the harness open.
        os.closerange(3, host.fileno())
        os.closerange(host.fileno() + 1, os.sysconf("SC_OPEN_MAX"))
        _, disks, _, _ = socket.recv_fds(host, 1, MOST_DISKS)
        ballasts: dict[tuple[int, ...], list[int]] = {}
        last_seen: dict[tuple[int, ...], float] = {}
        write_at = 0.0
        while True:
            now = time.monotonic()
            for owner, cgroup in _busy_cgroups(self._top_cgroup):
                last_seen[owner] = now
                if not ballasts.get(owner):
                    ballasts[owner] = _ballasts_of(cgroup, disks)
            for owner in [owner for owner in ballasts if last_seen[owner] < now - KEEP_S]:
                for file in ballasts.pop(owner):
                    os.close(file)
            if now >= write_at:
                write_at = now + WRITE_EVERY_S
                for files in ballasts.values():
                    for file in files:
                        write_out(file)
            time.sleep(LOOK_EVERY_S)


def _busy_cgroups(top: str) -> Iterator[tuple[tuple[int, ...], str]]:
    """Each cgroup that has a process, after the owner of its writes, which changes as controllers are switched on."""
    for folder, _, _ in os.walk(top):
        with contextlib.suppress(OSError), open(f"{folder}/cgroup.procs") as processes:
            if processes.read():
                yield (_nearest(folder, "memory.stat"), _nearest(folder, "io.stat")), folder


def _nearest(cgroup: str, name: str) -> int:
    """The inode of a controller's file in this cgroup or the nearest above it, or 0 if none has one."""
    while os.path.exists(f"{cgroup}/cgroup.procs"):
        with contextlib.suppress(FileNotFoundError):
            return os.stat(f"{cgroup}/{name}").st_ino
        cgroup = os.path.dirname(cgroup)
    return 0


def _ballasts_of(cgroup: str, disks: list[int]) -> list[int]:
    """A child joins the cgroup for a moment, to make them. There are none if the cgroup has gone or is frozen."""
    ours, theirs = socket.socketpair()

    def make() -> None:
        with open(f"{cgroup}/cgroup.procs", "w") as processes:
            processes.write("0")
        socket.send_fds(theirs, [b"."], [new_ballast(disk) for disk in disks])

    with theirs:
        child = linux.fork(make)
    try:
        ours.settimeout(JOIN_LIMIT_S)
        return socket.recv_fds(ours, 1, MOST_DISKS)[1]
    except TimeoutError:
        return []
    finally:
        ours.close()
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
