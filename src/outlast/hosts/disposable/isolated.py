"""The `isolated` host: namespaces, disks and a Docker engine of its own, on this machine."""

from __future__ import annotations

import contextlib
import os
import subprocess
from collections.abc import Callable
from pathlib import Path

from outlast.agent.machine import capabilities
from outlast.hosts.base_host import PYTHON
from outlast.hosts.client.channel import agent_command
from outlast.hosts.disposable.host import DisposableHost


class IsolatedHost(DisposableHost):
    name = "isolated"

    @classmethod
    def problem(cls) -> str | None:
        if missing := super().problem():
            return missing
        return None if capabilities.has(os.getpid(), capabilities.SYS_ADMIN) else "it needs root: run it with sudo"

    def _start_keeper(self, link: Path, env: dict[str, str]) -> Callable[[], str | None]:
        log = self._claim.folder / "keeper.log"
        with log.open("wb") as output:
            # A session of its own keeps Ctrl-C away from it; it learns of the end through its lifeline.
            keeper = subprocess.Popen(
                agent_command(PYTHON, "machine.keeper", str(link), str(self._claim.folder / "store")),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd="/",
                start_new_session=True,
            )
        self._undo.callback(_reap, keeper)

        def last_words() -> str | None:
            if keeper.poll() is None:
                return None
            return log.read_text().strip().rpartition("\n")[2]

        return last_words


def _reap(keeper: subprocess.Popen[bytes]) -> None:
    """By now it has dropped the lifeline, or never had one. Its loop devices are free once it has exited."""
    with contextlib.suppress(subprocess.TimeoutExpired):
        keeper.wait(1)
    keeper.kill()
    keeper.wait(30)
