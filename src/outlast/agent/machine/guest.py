"""The first process of a guest; see `outlast.hosts.vm`. It sets the guest up, and starts each host's keeper.

The harness reaches it on one TCP port. A connection begins with the secret and a line that makes one of the `Requests`.
"""

from __future__ import annotations

import contextlib
import hmac
import json
import os
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import time
from typing import Any, NamedTuple

from .. import linux, proxy
from . import cgroups, keeper, uplink, writeback
from .settings import ENGINE_FOLDER, KEEPER_SOCKET, Settings

PORT = 7000
READY = "outlast: ready"
SETTINGS_FILE = "/run/guest.json"
MODPROBE = "/run/modprobe"
DISK = "/run/disk"
LINKS = "/run/links"
BASE_STORE = f"{DISK}/bases"
# The kernel asks for any other module when it is needed. Docker would load the last of these itself, and may not.
MODULES = ("virtio_blk", "crc32c", "ext4", "loop", "overlay", "tun", "br_netfilter")
SECRET_LIMIT_S = 60
POLL_S = 0.01


class GuestSettings(NamedTuple):
    secret: str
    modules: str  # This folder is TOP/lib/modules/RELEASE.
    stretch: int  # Time limits are this many times as long as on the machine.

    def save(self, path: str) -> None:
        with open(path, "w") as file:
            json.dump(self._asdict(), file)

    @classmethod
    def load(cls, path: str) -> GuestSettings:
        with open(path) as file:
            return cls(**json.load(file))


def link_of(host: str) -> str:
    return f"{LINKS}/{host}"


class Requests:
    """Each is carried out in a process of its own, and the connection is closed when it is over."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def set_the_time(self, now: float) -> None:
        time.clock_settime(time.CLOCK_REALTIME, now)

    def keep(self, settings: dict[str, Any], env: dict[str, str]) -> None:
        """Run a keeper. The answer is READY, once that listens."""
        link, store = link_of(settings["name"]), f"{DISK}/{settings['name']}"
        os.makedirs(f"{link}/{ENGINE_FOLDER}")
        Settings(**settings).save(link)
        if settings["kernel"] == "shared":
            writeback.put_off_for_good()

        def be_the_keeper() -> None:
            self._connection.close()
            os.environ.update(env)
            keeper.main(link, store, BASE_STORE)

        pid = linux.fork(be_the_keeper)
        while not os.path.exists(f"{link}/{KEEPER_SOCKET}"):
            if os.waitpid(pid, os.WNOHANG) != (0, 0):
                return
            time.sleep(POLL_S)
        self._connection.sendall(f"{READY}\n".encode())
        os.waitpid(pid, 0)
        for folder in (link, store):
            shutil.rmtree(folder, ignore_errors=True)

    def connect(self, path: str) -> None:
        with socket.socket(socket.AF_UNIX) as inner, contextlib.suppress(OSError):
            inner.connect(path)
            proxy.relay(self._connection, inner)


def main() -> None:
    settings = GuestSettings.load(SETTINGS_FILE)
    _set_up(settings)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # The kernel then reaps whatever ends.
    with socket.create_server(("", PORT)) as listener:
        print(READY, flush=True)
        while True:
            connection, _ = listener.accept()
            with connection:
                linux.fork(lambda: _serve(listener, connection, settings.secret))  # noqa: B023


def _serve(listener: socket.socket, connection: socket.socket, secret: str) -> None:
    listener.close()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    signal.alarm(SECRET_LIMIT_S)
    if not hmac.compare_digest(connection.recv(len(secret), socket.MSG_WAITALL), secret.encode()):
        return
    signal.alarm(0)
    line = b""
    while not line.endswith(b"\n"):  # What follows the line is for somebody else, and so must not be read.
        waiting = connection.recv(1 << 16, socket.MSG_PEEK)
        if not waiting:
            return
        line += connection.recv(waiting.find(b"\n") + 1 or len(waiting))
    request, arguments = json.loads(line)
    getattr(Requests(connection), request)(**arguments)


def _set_up(settings: GuestSettings) -> None:
    top = os.path.normpath(f"{settings.modules}/../../..")
    modprobe = [str(shutil.which("modprobe")), "--config", os.devnull, "--dirname", top]
    _write(MODPROBE, f'#!/bin/sh\nexec {shlex.join(modprobe)} "$@"\n')
    os.chmod(MODPROBE, 0o755)
    _write("/proc/sys/kernel/modprobe", MODPROBE)
    subprocess.run([MODPROBE, "--all", *MODULES], stdout=sys.stderr, check=False)

    linux.mount("/dev/vda", linux.folder(DISK), "ext4", linux.MS_NOATIME, "discard,noinit_itable")
    _write(BASE_STORE, "")
    _write(f"{cgroups.TOP}/cgroup.subtree_control", "+cpu +cpuset +io +memory +pids")
    # A slow guest must not save a tool's writes just because it has taken longer to come to the power cut.
    with open("/proc/sys/vm/dirty_expire_centisecs") as usual:
        _write(usual.name, str(int(usual.read()) * settings.stretch))
    _use_qemus_name_server()


def _use_qemus_name_server() -> None:
    """A host's route out asks the name server in this file. With systemd-resolved, that is a link into /run."""
    resolver = os.path.realpath("/etc/resolv.conf")
    _write("/run/resolv.conf", f"nameserver {uplink.NAME_SERVER}\n")
    with contextlib.suppress(OSError):  # The machine has none.
        linux.folder(os.path.dirname(resolver))
        linux.bind("/run/resolv.conf", resolver)


def _write(path: str, text: str) -> None:
    with open(path, "w") as file:
        file.write(text)
