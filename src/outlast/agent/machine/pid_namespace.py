"""Giving each boot's PID namespace the id that the first one had.

A real machine's never changes, so a tool may take a lock that names another id for a foreign machine's.
The kernel always hands out the lowest free id, and all kinds of namespace draw on the same ids. So to get a certain
one, we take every lower one with spare namespaces.
"""

from __future__ import annotations

import contextlib
import os
import resource
import time
from collections.abc import Iterator

from .. import linux

# The first boot skips this many ids. Its own is then too high for other programs to take while the host is off.
HEADROOM = 1000
LIMIT_S = 3


def unshare(wanted_id: int | None, may_reboot: bool) -> None:
    """Give the caller's next child a new PID namespace, with the wanted id if that can be had in time."""
    # The old namespace is freed a little after its last process has gone, so this may take several tries.
    deadline = time.monotonic() + LIMIT_S
    while wanted_id and time.monotonic() < deadline:
        with _spares() as spares:
            if _make_lowest_free(wanted_id, spares) and _unshare_if_it_gets(wanted_id):
                return
        time.sleep(0.03)
    with _spares() as spares:
        with contextlib.suppress(OSError):
            while may_reboot and len(spares) < HEADROOM:
                spares.append(_spare())
        linux.call("unshare", linux.NEW_PIDS)


@contextlib.contextmanager
def _spares() -> Iterator[list[int]]:
    """Yield a list for open namespaces, which are all let go afterwards. The first is the caller's own.

    They are held only briefly, because while they are, the wanted id is the next that anybody would get.
    """
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (limits[1], limits[1]))
    spares = [os.open("/proc/self/ns/uts", os.O_RDONLY)]
    try:
        yield spares
    finally:
        linux.call("setns", spares[0], 0)
        for spare in spares:
            os.close(spare)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def _make_lowest_free(wanted_id: int, spares: list[int]) -> bool:
    """Take every free id below the wanted one. Return False if that one is not free."""
    with contextlib.suppress(OSError):  # There may be too few descriptors or namespaces to spare.
        spares.append(_spare())
        while (last_id := os.fstat(spares[-1]).st_ino) < wanted_id:
            spares.append(_spare())
        # A namespace is freed when the caller has both left it and closed it.
        linux.call("setns", spares[0], 0)
        os.close(spares.pop())
        return last_id == wanted_id
    return False


def _unshare_if_it_gets(wanted_id: int) -> bool:
    """Another program may have taken the id, or freed a lower one, at the last moment."""
    linux.call("unshare", linux.NEW_PIDS)
    try:
        if os.stat("/proc/self/ns/pid_for_children").st_ino == wanted_id:
            return True
    except FileNotFoundError:
        return True  # An older kernel shows the namespace only once it has a process.
    with open("/proc/self/ns/pid") as own:
        linux.call("setns", own.fileno(), 0)
    return False


def _spare() -> int:
    linux.call("unshare", linux.NEW_UTS)
    return os.open("/proc/self/ns/uts", os.O_RDONLY)
