"""Switching a disposable host on and off. Each boot has namespaces of its own, which go when it is switched off."""

from __future__ import annotations

import contextlib
import os
import signal
import socket
from collections.abc import Iterator

from .. import linux
from ..wire import Wire
from . import init, root
from .disks import Disks
from .settings import ENGINE_FOLDER, Settings

NAMESPACES = linux.NEW_MOUNTS | linux.NEW_PIDS | linux.NEW_NETWORK | linux.NEW_UTS | linux.NEW_IPC


class Machine:
    def __init__(self, settings: Settings, disks: Disks, stage: str, link_folder: str) -> None:
        self._settings = settings
        self._disks = disks
        self._stage = stage
        self._engine_link = f"{link_folder}/{ENGINE_FOLDER}"
        self._boot_pid: int | None = None  # This process is the parent of the host's PID 1.

    @property
    def is_on(self) -> bool:
        return self._boot_pid is not None

    def switch_on(self, channel: socket.socket, not_inherited: list[socket.socket]) -> None:
        """Start a boot, and return at once. Its agent answers on `channel`."""

        def boot() -> None:
            for inherited in not_inherited:
                inherited.close()
            self._run_until_off(Wire(channel.makefile("rb"), channel.makefile("wb")))

        self._boot_pid = linux.fork(boot)

    def switch_off(self) -> None:
        """Kill every process of the boot at once, and wait until its disks are free."""
        assert self._boot_pid
        os.kill(self._boot_pid, signal.SIGTERM)
        os.waitpid(self._boot_pid, 0)
        self._boot_pid = None
        for disk in self._disks.all:
            disk.wait_until_unmounted()

    def _run_until_off(self, wire: Wire) -> None:
        with _reporting_failure(wire):
            linux.call("unshare", NAMESPACES)
        # The first child in a new PID namespace is its PID 1. When that dies, the kernel kills all the others.
        first_pid = linux.fork(lambda: self._be_first_process(wire))
        signal.signal(signal.SIGTERM, lambda *_: os.kill(first_pid, signal.SIGKILL))
        os.waitpid(first_pid, 0)

    def _be_first_process(self, wire: Wire) -> None:
        with _reporting_failure(wire):
            root.enter(self._stage, self._disks, self._engine_link, self._settings.shared)
            root.protect(self._settings.suite)
            init.run(wire, self._disks, self._settings)


@contextlib.contextmanager
def _reporting_failure(wire: Wire) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        wire.send({"fatal": f"the host did not boot: {error}"})
        raise
