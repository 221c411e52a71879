"""The process that owns a disposable host, for `isolated`, `container` and `vm` alike.

It listens on one socket. The first connection is the lifeline: when that closes, because the harness is finished or
dead, the keeper removes the host. A byte on it is a request, such as whether the host has run into a limit. Each later
connection boots the host and becomes the channel to that boot's agent. Meanwhile, the keeper switches the host off if
the machine's disk is about to fill.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import socket
import subprocess

from .. import linux
from . import bases, free_space, loop, power
from .cgroups import HostCgroup
from .disks import Disks
from .settings import ASK_LIMITS, KEEP_BASE, KEEPER_SOCKET, Settings

LIFELINE_LIMIT_S = 60


def main(link_folder: str, store: str, bases_file: str | None = None) -> None:
    """`link_folder` is shared with the harness, and `store` is where the disks go.

    Without `bases_file`, the harness sends the store of bases as an open file.
    """
    settings = Settings.load(link_folder)
    listener = _listen(f"{link_folder}/{KEEPER_SOCKET}")
    lifeline, _ = listener.accept()
    try:
        stage = _make_stage(store)
        base_store = None
        if settings.base:
            base_store = os.open(bases_file, os.O_RDWR) if bases_file else _receive_file(lifeline)
        disks = _make_disks(settings, store, stage, base_store)
        cgroup = HostCgroup(settings.cgroups, settings.most_processes, settings.most_memory)
    except (OSError, subprocess.TimeoutExpired) as error:
        _tell(lifeline, {"error": str(error)})
        return
    _tell(lifeline, {"real_disks": disks.are_real})

    machine = power.Machine(settings, disks, cgroup, stage, link_folder)
    exhausted, room = None, 0
    try:
        while True:
            readable, _, _ = select.select([lifeline, listener], [], [], free_space.seconds_to_next_check(room))
            request = lifeline.recv(1) if lifeline in readable else None
            if request == b"":
                return
            room = free_space.left(base_store or store) - settings.least_free_disk
            if room < 0:
                exhausted = "disk"
                machine.switch_off()
            if not readable:
                continue
            exhausted = exhausted or cgroup.exhausted()
            if request == ASK_LIMITS:
                _tell(lifeline, {"exhausted": exhausted})
                continue
            machine.switch_off()
            if request == KEEP_BASE:
                bases.keep(stage, settings)
                _tell(lifeline, {})
                continue
            channel, _ = listener.accept()
            with channel:
                machine.switch_on(channel, not_inherited=[lifeline, listener])
    except OSError as error:
        with contextlib.suppress(OSError):
            _tell(lifeline, {"error": str(error)})
    finally:
        machine.switch_off()
        cgroup.remove()


def _receive_file(lifeline: socket.socket) -> int:
    _, (file,), _, _ = socket.recv_fds(lifeline, 1, 1)
    os.set_inheritable(file, False)
    return file


def _make_disks(settings: Settings, store: str, stage: str, base_store: int | None) -> Disks:
    if base_store is None or not loop.is_available(stage):
        return Disks.make(store, stage, settings)
    bases.mount_store(base_store, stage)
    return bases.new_disks(stage, settings)


def _listen(path: str) -> socket.socket:
    """The socket gets its name last, because the harness connects as soon as that exists."""
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(f"{path}.new")
    os.chmod(f"{path}.new", 0o666)  # The folder above admits only its owner.
    listener.listen()
    listener.settimeout(LIFELINE_LIMIT_S)
    os.rename(f"{path}.new", path)
    return listener


def _make_stage(store: str) -> str:
    """Return a folder in memory for mount points and device nodes. Only this process and its children see it."""
    linux.call("unshare", linux.NEW_MOUNTS)
    linux.mount(None, "/", flags=linux.MS_REC | linux.MS_PRIVATE)
    stage = f"{store}/stage"
    os.makedirs(stage)
    linux.mount("tmpfs", stage, "tmpfs")
    return stage


def _tell(lifeline: socket.socket, news: dict[str, object]) -> None:
    lifeline.sendall(json.dumps(news).encode() + b"\n")
