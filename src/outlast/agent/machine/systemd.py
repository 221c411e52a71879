"""Talking to the systemd of a host that has one."""

from __future__ import annotations

import contextlib
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from typing import NoReturn

from .. import processes
from ..traps import Trap
from .engine import FirstImage

PROGRAM = "/lib/systemd/systemd"
CONTROL_SOCKET = "/run/systemd/private"
LIMIT_S = 120
BOOT_JOBS_LIMIT_S = 30
# The processes in these units are the system's own. So are those of a login's holder; see `login.is_holder`.
SYSTEM_UNIT = re.compile(
    r"/(init\.scope|systemd-[^/]*|dbus[^/]*\.service|polkit\.service|outlast-[^/]*|user-runtime-dir@[^/]*)$"
)
ENGINE_UNIT = re.compile(r"/(docker|containerd)\.service|/docker[/-]|/cri-containerd-[0-9a-f]{64}")


def become_systemd() -> NoReturn:
    for stream in (0, 1, 2):
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    os.execve(PROGRAM, [PROGRAM, "--system", "--unit=multi-user.target"], {"container": "outlast"})


def power_off() -> None:
    os.kill(1, signal.SIGRTMIN + 4)


def run_checked(*argv: str) -> str:
    done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=LIMIT_S)
    if done.returncode:
        raise OSError(f"`{' '.join(argv)}` failed: {done.stderr.strip()}")
    return done.stdout


def wait_until_it_answers() -> None:
    deadline = time.monotonic() + LIMIT_S
    while not os.path.exists(CONTROL_SOCKET):
        if time.monotonic() > deadline:
            raise OSError("systemd did not start")
        time.sleep(0.005)


def wait_until_booted(is_held_up: Callable[[], bool]) -> None:
    """A unit that never finishes starting is the tool's affair, so the boot goes on without it."""
    deadline = time.monotonic() + BOOT_JOBS_LIMIT_S
    with subprocess.Popen(["systemctl", "is-system-running", "--wait"], stdout=subprocess.DEVNULL) as asking:
        while asking.returncode is None and time.monotonic() < deadline and not is_held_up():
            with contextlib.suppress(subprocess.TimeoutExpired):
                asking.wait(0.1)
        asking.kill()


def unit_of(pid: int) -> str:
    """The path of the process's cgroup in the tree that systemd goes by."""
    paths = dict(line.split(":", 2)[1:] for line in processes.read_proc(f"{pid}/cgroup").decode().splitlines())
    return paths.get("name=systemd") or paths.get("", "")


class SystemdEngine:
    """The distribution's own Docker units."""

    can_watch = True

    def __init__(self, outer_socket: str, daemon_traps: list[Trap] | None) -> None:
        """It is made before PID 1 forks the agent, so that both have it."""
        self._outer_socket = outer_socket
        self._daemon_traps = daemon_traps
        self._leave = os.eventfd(0)

    def wait_for_leave_to_boot(self) -> None:
        """PID 1 waits here, so that the harness can set its traps before any unit has started."""
        os.eventfd_read(self._leave)

    def give_leave_to_boot(self) -> None:
        os.eventfd_write(self._leave, 1)

    def boot(self, image: FirstImage) -> None:
        """It is never dormant, because a tool can ask systemd about its units. The harness provides the image."""
        self.start()

    def is_dormant(self) -> bool:
        return False

    def wake(self) -> None:
        pass

    def start(self) -> None:
        wait_until_it_answers()
        run_checked("systemctl", "start", "docker.socket", "docker.service")
        os.chmod(self._outer_socket, 0o666)  # On the machine, the folder above admits only its owner.
        wait_until_booted(lambda: any(trap.is_holding for trap in self._daemon_traps or []))

    def stop(self) -> None:
        """The socket stops too, or the next look at the engine would start it again."""
        run_checked("systemctl", "stop", "docker.socket", "docker.service")
