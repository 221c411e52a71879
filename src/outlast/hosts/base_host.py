"""What all hosts have in common, and the answers of a host that offers nothing."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from docker import APIClient

from outlast.errors import Inconclusive, Skipped
from outlast.hosts.client.agent import Agent
from outlast.hosts.docker.engine import DockerEngine
from outlast.hosts.ledger import Claim
from outlast.hosts.protocol import KERNEL_NEEDS, HostRequest
from outlast.model.boots import NORMAL_BOOT, BootFaults
from outlast.model.logins import LoginEffects

PYTHON = os.path.realpath(sys.executable)
SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"


class BaseHost:
    """See `outlast.hosts.protocol.Host` for what each member means."""

    name: str
    shared: bool
    offers: frozenset[str]
    agent: Agent
    engine: DockerEngine
    engine_env: dict[str, str]
    home: str
    work: str
    own_home = True
    remote = False
    keeps_bases = False
    can_become_base = False
    stretch = 1
    kernel: str | None = None
    kernel_option: str | None = None

    def __init__(self, files: HostRequest, token: str | None = None) -> None:
        self.files = files
        self.env: dict[str, str] = {}
        self.login_env: dict[str, str] = {}
        # The tool runs in another folder, where a relative entry of PATH would mean something else.
        self.path = os.pathsep.join(map(os.path.abspath, os.environ.get("PATH", SYSTEM_PATH).split(os.pathsep)))
        self._undo = contextlib.ExitStack()  # `close` undoes these, newest first.
        self._claim = Claim.new(token)
        self._undo.callback(self._claim.release)
        self.token = self._claim.token
        self.marker = self._claim.env

    @property
    def user(self) -> str:
        return self.agent.user

    @property
    def docker(self) -> APIClient:
        return self.engine.client

    @classmethod
    def describe(cls) -> str:
        return cls.name

    @contextlib.contextmanager
    def starting(self) -> Iterator[None]:
        """A host that fails to start leaves nothing behind, and the first error is the one reported."""
        try:
            yield
        except BaseException:
            with contextlib.suppress(Exception):
                self.close()
            raise

    def place(self, path: Path) -> str:
        return str(path)

    def own(self, labels: dict[str, str]) -> None:
        pass

    def own_names(self, names: str) -> None:
        pass

    def defer_cleanup(self, argv: list[str], env: dict[str, str]) -> None:
        pass

    def fill(self, folder: str, leave: int = 0) -> bool:
        return self.agent.fill(folder, leave)

    def sync(self) -> None:
        pass

    def expect_power_cut(self) -> None:
        pass

    def reboot(self, faults: BootFaults = NORMAL_BOOT) -> None:
        raise self._not_offered("reboot")

    def power_cut(self, lose: str, faults: BootFaults = NORMAL_BOOT) -> None:
        raise self._not_offered("power-cut")

    def set_clock(self, seconds: float) -> None:
        raise self._not_offered("clock")

    def suspend(self, seconds: float) -> None:
        raise self._not_offered("clock")

    def login_effects(self) -> LoginEffects:
        return LoginEffects()

    def become_base(self) -> None:
        raise self._not_offered("disposable")

    def switch_off_at(self, deadline: float | None) -> None:
        pass

    def exhausted_limit(self) -> str | None:
        return None

    def wake_engine(self) -> None:
        pass

    def stop_engine(self) -> None:
        raise self._not_offered("engine-faults")

    def start_engine(self) -> None:
        raise self._not_offered("engine-faults")

    def close(self) -> None:
        self._undo.close()

    def _not_offered(self, need: str) -> Inconclusive:
        return Inconclusive(f"the host '{self.name}' does not offer {need}")


def require(name: str, offers: frozenset[str], needs: frozenset[str]) -> None:
    if lacking := sorted(needs - offers):
        advice = "; pass --allow network" if "network" in lacking and "disposable" in offers else ""
        advice += "; pass --host vm" if KERNEL_NEEDS.intersection(lacking) else ""
        raise Skipped(f"needs {', '.join(lacking)}, which the host '{name}' does not offer{advice}")
