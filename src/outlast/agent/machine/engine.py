"""A disposable host's own containerd and dockerd."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import time
from collections.abc import Mapping

from ..syscalls import StandIn, Watch

SOCKET = "/run/docker.sock"
CONTAINERD_SOCKET = "/run/containerd/containerd.sock"
DATA = "/var/lib/docker"
SETTINGS = "/etc/docker/daemon.json"
LOG = "/run/engine.log"
CONTAINERD_CONFIG = """
version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
"""
TIMEOUT_S = 90


class Engine:
    def __init__(self, outer_socket: str, group: int, stand_ins: Mapping[str, StandIn]) -> None:
        """`stand_ins` answer some system calls of the daemons and their containers."""
        self._stand_ins = stand_ins
        self.can_watch = True  # This is false if the kernel has refused to let system calls be watched here.
        self._daemons: dict[str, subprocess.Popen[bytes]] = {}
        self._own_settings = {
            "hosts": [f"unix://{SOCKET}", f"unix://{outer_socket}"],
            "group": str(group),
            "containerd": CONTAINERD_SOCKET,
            "exec-opts": ["native.cgroupdriver=cgroupfs"],
        }
        with open("/run/containerd.toml", "w") as file:
            file.write(CONTAINERD_CONFIG)

    def start(self, image_store: bytes = b"") -> None:
        """Return when the engine answers, which is after it has applied the restart policies.

        `image_store` is an archive to unpack into the engine's data, while containerd starts.
        """
        self._spawn_containerd()
        if image_store:
            subprocess.run(["tar", "-xf", "-", "-C", DATA], input=image_store, timeout=TIMEOUT_S, check=True)
        self._wait_until_up("containerd", CONTAINERD_SOCKET, b"")
        with open("/run/daemon.json", "w") as file:
            json.dump(read_settings() | self._own_settings, file)
        self._spawn("dockerd", "--config-file", "/run/daemon.json", watched=self.can_watch)
        self._wait_until_up("dockerd", SOCKET, b"GET /_ping HTTP/1.0\r\n\r\n")

    def stop(self) -> None:
        """Stop dockerd as an init system would; it stops the containers."""
        daemon = self._daemons["dockerd"]
        daemon.terminate()
        deadline = time.monotonic() + TIMEOUT_S
        while daemon.poll() is None:
            if time.monotonic() > deadline:
                daemon.kill()
            time.sleep(0.003)

    def _spawn_containerd(self) -> None:
        arguments = ("containerd", "--config", "/run/containerd.toml")
        try:
            self._spawn(*arguments, watched=self.can_watch)
        except (OSError, subprocess.SubprocessError):
            # A process can have only one watcher, and a system container around this host may already be it.
            self.can_watch = False
            self._spawn(*arguments)

    def _spawn(self, name: str, *arguments: str, watched: bool = False) -> None:
        """Start a daemon, unless it is running."""
        if name in self._daemons and self._daemons[name].poll() is None:
            return
        watch = Watch([], self._stand_ins) if watched else None
        with open(LOG, "ab") as log:
            self._daemons[name] = subprocess.Popen(
                [name, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                preexec_fn=watch.install if watch else None,
            )
        if watch:
            watch.follow()

    def _wait_until_up(self, name: str, path: str, request: bytes) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not _answers(path, request):
            if self._daemons[name].poll() is not None or time.monotonic() > deadline:
                with open(LOG, errors="replace") as file:
                    raise OSError(f"{name} did not start: {''.join(file.readlines()[-2:]).strip()}")
            time.sleep(0.003)


def read_settings() -> dict[str, object]:
    """A tool may change the engine's settings. To dockerd, an empty file is as good as none."""
    try:
        with open(SETTINGS) as file:
            return dict(json.loads(file.read().strip() or "{}"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise OSError(f"{SETTINGS} is not valid JSON: {error}") from None


def _answers(path: str, request: bytes) -> bool:
    """With an empty request, it is enough that the socket accepts a connection."""
    if not os.path.exists(path):
        return False
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(TIMEOUT_S)
            connection.connect(path)
            connection.sendall(request)
            return not request or b" 200 " in connection.recv(64)
    except OSError:
        return False
