"""The process that owns a disposable host, for `isolated` and `container` alike.

It listens on one socket. The first connection is the lifeline: when that closes, because the harness is finished or
dead, the keeper removes the host. Each later connection boots the host and becomes the channel to that boot's agent.
"""

from __future__ import annotations

import json
import os
import select
import socket

from .. import linux
from . import cgroups, power
from .disks import Disks
from .settings import KEEPER_SOCKET, Settings

LIFELINE_LIMIT_S = 60


def main(link_folder: str, store: str) -> None:
    """`link_folder` is shared with the harness, and `store` is where the disks go."""
    settings = Settings.load(link_folder)
    listener = _listen(f"{link_folder}/{KEEPER_SOCKET}")
    lifeline, _ = listener.accept()
    try:
        stage = _make_stage(store)
        disks = Disks.make(store, stage)
    except OSError as error:
        _greet(lifeline, {"error": str(error)})
        return
    _greet(lifeline, {"real_disks": disks.are_real})

    machine = power.Machine(settings, disks, stage, link_folder)
    while True:
        readable, _, _ = select.select([lifeline, listener], [], [])
        if machine.is_on:
            machine.switch_off()
            cgroups.remove(settings.cgroup)
        if lifeline in readable:
            return
        channel, _ = listener.accept()
        with channel:
            machine.switch_on(channel, not_inherited=[lifeline, listener])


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


def _greet(lifeline: socket.socket, greeting: dict[str, object]) -> None:
    lifeline.sendall(json.dumps(greeting).encode() + b"\n")
