"""A disposable host's own containerd and dockerd. On new disks they are dormant until something needs them."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ..syscalls import StandIn, Watch
from ..traps import Trap
from .daemon import Daemon
from .dormant import Doorbell, Hold, make_bridge

SOCKET = "/run/docker.sock"
PID_FILE = "/run/docker.pid"
CONTAINERD_SOCKET = "/run/containerd/containerd.sock"
DATA = "/var/lib/docker"
CONTAINERD_DATA = "/var/lib/containerd"
SETTINGS = "/etc/docker/daemon.json"
# With these, the host pulls images from where the machine does.
REGISTRY_SETTINGS = ("registry-mirrors", "insecure-registries")
LOG = "/run/engine.log"
STORE_ARCHIVE = "/run/images.tar"
# A dormant dockerd is given these in place of its socket and its pid file, which have to exist before it wakes.
WAKING_SOCKET = "/run/docker/waking.sock"
WAKING_PID_FILE = "/run/docker/waking.pid"
CONTAINERD_CONFIG = """
version = 2
disabled_plugins = ["io.containerd.grpc.v1.cri", "io.containerd.internal.v1.opt"]
"""
PING = b"GET /_ping HTTP/1.0\r\n\r\n"
TIMEOUT_S = 90


class FirstImage(NamedTuple):
    """The image that a new engine has by the time it answers anyone."""

    archive: bytes
    # With this query of Docker's API, the archive is a root to import, and STORE_ARCHIVE is then made for other hosts.
    # Without one, it is such a STORE_ARCHIVE, which is quicker to unpack.
    import_query: str | None


class _Dormancy(NamedTuple):
    """All that the first start has yet to deal with."""

    image: FirstImage
    containerd_hold: Hold
    dockerd_hold: Hold
    containerd_bell: Doorbell
    dockerd_bell: Doorbell


class Engine:
    def __init__(
        self,
        outer_socket: str,
        group: int,
        stand_ins: Mapping[str, StandIn],
        daemon_traps: list[Trap] | None,
        sync_disk: Callable[[], None],
        give_up: Callable[[str], None],
    ) -> None:
        """`stand_ins` answer some system calls of the daemons and their containers. `daemon_traps` catch the latter.

        `give_up` ends the scenario if the engine does not wake. The tool that was waiting for it is not to blame.
        """
        self._outer_socket = outer_socket
        self._group = group
        self._stand_ins = stand_ins
        self._daemon_traps = daemon_traps
        self._sync_disk = sync_disk
        self._give_up = give_up
        self.can_watch = True  # This is false if the kernel has refused to let system calls be watched here.
        self._daemons: dict[str, Daemon] = {}
        self._dormancy: _Dormancy | None = None
        self._undertaker: threading.Thread | None = None
        self._lock = threading.RLock()
        with open("/run/containerd.toml", "w") as file:
            file.write(CONTAINERD_CONFIG)

    def boot(self, image: FirstImage) -> None:
        """An engine that has ever run on these disks starts at once, because it may have containers to bring back."""
        if os.listdir(CONTAINERD_DATA):
            self.start()
            return
        with self._lock:
            self._lie_dormant(image)
            # A tool's own settings may open a port, or keep dockerd from starting. Without a watch, nothing holds it.
            if read_settings().keys() - {"storage-driver", *REGISTRY_SETTINGS} or not self.can_watch:
                self.start()
            else:
                make_bridge()

    def is_dormant(self) -> bool:
        """While the engine is waking, this waits for the outcome."""
        with self._lock:
            return self._dormancy is not None and self._undertaker is not None and self._undertaker.is_alive()

    def wake(self) -> None:
        """Start the engine if it is dormant. One that has been stopped or killed stays down."""
        with self._lock:
            if not self.is_dormant():
                return
            try:
                self.start()
            except (OSError, subprocess.SubprocessError) as error:
                self._give_up(f"the host's engine did not start: {error}")

    def start(self) -> None:
        """Return when the engine answers, which is after it has applied the restart policies."""
        with self._lock:
            dormancy, self._dormancy = self._dormancy, None
            if dormancy:
                self._start_for_the_first_time(dormancy)
                return
            self._spawn_containerd()
            self._wait_until("containerd", lambda: _answers(CONTAINERD_SOCKET, b""))
            self._spawn_dockerd(SOCKET, PID_FILE)
            self._wait_until("dockerd", lambda: _answers(SOCKET, PING))

    def stop(self) -> None:
        """Stop dockerd as an init system would; it stops the containers."""
        with self._lock:
            daemon = self._daemons["dockerd"]
            daemon.signal(signal.SIGTERM)
            deadline = time.monotonic() + TIMEOUT_S
            while daemon.is_running:
                if time.monotonic() > deadline:
                    daemon.signal(signal.SIGKILL)
                time.sleep(0.003)
            if self._undertaker:
                self._undertaker.join()

    def _lie_dormant(self, image: FirstImage) -> None:
        os.makedirs(os.path.dirname(WAKING_SOCKET), mode=0o700, exist_ok=True)
        dormancy = self._dormancy = _Dormancy(
            image=image,
            containerd_hold=Hold(),
            dockerd_hold=Hold(),
            containerd_bell=Doorbell(CONTAINERD_SOCKET, 0, self.wake),
            dockerd_bell=Doorbell(SOCKET, self._group, self.wake),
        )
        self._spawn_containerd(dormancy.containerd_hold)
        if self.can_watch:
            self._spawn_first_dockerd(dormancy)

    def _spawn_first_dockerd(self, dormancy: _Dormancy) -> None:
        self._spawn_dockerd(WAKING_SOCKET, WAKING_PID_FILE, dormancy.dockerd_hold)
        daemon = self._daemons["dockerd"]
        with open(PID_FILE, "w") as file:
            file.write(str(daemon.pid))

        def clear_up_after_it() -> None:
            """It does not know its socket and its pid file by these names, so it cannot remove them itself."""
            if daemon.wait() != -signal.SIGKILL:
                for path in (SOCKET, PID_FILE):
                    with contextlib.suppress(FileNotFoundError):
                        os.unlink(path)
            dormancy.dockerd_bell.refuse()

        self._undertaker = threading.Thread(target=clear_up_after_it, daemon=True)
        self._undertaker.start()

    def _start_for_the_first_time(self, dormancy: _Dormancy) -> None:
        """The socket gets its name last, so that no client finds the engine without its image."""
        image = dormancy.image
        dormancy.containerd_hold.released.set()
        self._spawn_containerd()
        if not image.import_query:
            subprocess.run(["tar", "-xf", "-", "-C", DATA], input=image.archive, timeout=TIMEOUT_S, check=True)
        self._wait_until(
            "containerd", lambda: dormancy.containerd_bell.is_replaced() and _answers(CONTAINERD_SOCKET, b"")
        )
        dormancy.dockerd_hold.released.set()
        if not (self._undertaker and self._undertaker.is_alive()):
            self._spawn_first_dockerd(dormancy)
        self._wait_until("dockerd", lambda: _answers(WAKING_SOCKET, PING))
        if image.import_query:
            _import(image.archive, image.import_query)
            _pack_image_store()
        self._sync_disk()  # The image is part of the host, so no power cut may take it.
        os.rename(WAKING_SOCKET, SOCKET)

    def _spawn_containerd(self, hold: Hold | None = None) -> None:
        argv = ["containerd", "--config", "/run/containerd.toml"]
        try:
            self._spawn(argv, hold)
        except OSError:
            # A process can have only one tracer, and this one may have one already. The machine may also forbid ptrace.
            self.can_watch = False
            self._spawn(argv, hold)

    def _spawn_dockerd(self, socket_path: str, pid_file: str, hold: Hold | None = None) -> None:
        own_settings = {
            "hosts": [f"unix://{socket_path}", f"unix://{self._outer_socket}"],
            "pidfile": pid_file,
            "group": str(self._group),
            "containerd": CONTAINERD_SOCKET,
            "exec-opts": ["native.cgroupdriver=cgroupfs"],
        }
        with open("/run/daemon.json", "w") as file:
            json.dump(read_settings() | own_settings, file)
        self._spawn(["dockerd", "--config-file", "/run/daemon.json"], hold)

    def _spawn(self, argv: list[str], hold: Hold | None) -> None:
        """Start a daemon, unless it is running."""
        name = argv[0]
        if name in self._daemons and self._daemons[name].is_running:
            return
        stand_ins = {**self._stand_ins, **(hold.stand_ins if hold else {})}
        watch = Watch([], stand_ins, self._daemon_traps if name == "containerd" else None) if self.can_watch else None
        # HUP asks dockerd to reload, and would kill it before it has set its own handler.
        self._daemons[name] = Daemon(argv, LOG, watch, ignored=[signal.SIGHUP] if name == "dockerd" else [])

    def _wait_until(self, name: str, is_up: Callable[[], bool]) -> None:
        deadline = time.monotonic() + TIMEOUT_S
        while not is_up():
            if not self._daemons[name].is_running or time.monotonic() > deadline:
                with open(LOG, errors="replace") as file:
                    raise OSError(f"{name} did not start: {''.join(file.readlines()[-2:]).strip()}")
            time.sleep(0.003)


class NoEngine:
    """A guest needs no Docker. If the machine has none, the scenario ends as soon as something asks for the engine."""

    can_watch = True

    def __init__(self, why: str, give_up: Callable[[str], None]) -> None:
        self._why = why
        self._give_up = give_up

    def boot(self, image: FirstImage) -> None:
        Doorbell(SOCKET, 0, self.start)

    def is_dormant(self) -> bool:
        return True

    def wake(self) -> None:
        """A command may only have asked about the network."""

    def start(self) -> None:
        self._give_up(self._why)

    def stop(self) -> None:
        pass


def read_settings() -> dict[str, object]:
    """A tool may change the engine's settings. To dockerd, an empty file is as good as none."""
    try:
        with open(SETTINGS) as file:
            return dict(json.loads(file.read().strip() or "{}"))
    except FileNotFoundError:
        return {}
    except ValueError as error:
        raise OSError(f"{SETTINGS} is not valid JSON: {error}") from None


def _import(root: bytes, query: str) -> None:
    head = f"POST /images/create?{query} HTTP/1.0\r\nContent-Length: {len(root)}\r\n\r\n"
    with _sent(WAKING_SOCKET, head.encode() + root) as connection, connection.makefile("rb") as reader:
        answer = reader.read()
    if b'"status":"sha256:' not in answer:
        raise OSError(f"its first image was not imported: {answer[-200:].decode(errors='replace').strip()}")


def _pack_image_store() -> None:
    """An engine with another kind of store has no such folders, and each host then imports the image for itself."""
    packing = ["tar", "-cf", f"{STORE_ARCHIVE}.new", "-C", DATA, "--exclude=backingFsBlockDev", "image", "overlay2"]
    if subprocess.run(packing, capture_output=True, timeout=TIMEOUT_S).returncode == 0:
        os.rename(f"{STORE_ARCHIVE}.new", STORE_ARCHIVE)


def _answers(path: str, request: bytes) -> bool:
    """With an empty request, it is enough that the socket accepts a connection."""
    if not os.path.exists(path):
        return False
    try:
        with _sent(path, request) as connection:
            return not request or b" 200 " in connection.recv(64)
    except OSError:
        return False


@contextlib.contextmanager
def _sent(path: str, request: bytes) -> Iterator[socket.socket]:
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(TIMEOUT_S)
        connection.connect(path)
        connection.sendall(request)
        yield connection
